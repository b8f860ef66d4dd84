"""What a direction does to the rows: by how much it favours each row's own class over each other.

A row and a class that is not its own make a pair. The direction's margin on the pair is the score
that it adds to the own class, less what it adds to the other.
"""

from typing import NamedTuple

import numpy as np

from surefit.data.blocks import TARGET, WEIGHT, Block, apply_design, dense_rows
from surefit.data.memory import add_each
from surefit.kernels.primitives import EPSILON, Array
from surefit.models.linear_problem import LinearProblem
from surefit.models.row_sums import to_margins


class Spread(NamedTuple):
    """A direction's margins, on the pairs that the problem keeps and on those that it rules out."""

    largest_kept: float
    """In absolute value."""
    least_kept: float
    least_ruled_out: float
    rounding: float


def spread(problem: LinearProblem, direction: Array) -> Spread:
    def extremes(block: Block) -> Array:
        margins = _margins(problem, block, direction)
        pairs, ruled_out = _pairs(problem, block)
        kept, others = margins[pairs & ~ruled_out], margins[ruled_out]
        least, greatest = kept.min(initial=np.inf), kept.max(initial=-np.inf)
        term = max(block.terms.max(initial=1.0), -block.terms.min(initial=0.0))
        return np.array([least, -greatest, others.min(initial=np.inf), -term])

    least, greatest, other, term = problem.source.reduce(extremes, np.minimum, problem.scores)
    sizes = np.abs(direction).reshape(problem.scores, -1)
    dense, levels = np.split(sizes, [problem.source.dense], axis=1)
    level = levels.max(initial=0.0) * len(problem.source.basis.level_counts)
    rounding = 4 * EPSILON * (-term * dense.sum(axis=1).max() + level)
    return Spread(max(-least, -greatest, 0.0), least, other, rounding)


def least_above(problem: LinearProblem, direction: Array, floor: float) -> float:
    """The least margin that exceeds `floor`."""

    def least(block: Block) -> float:
        margins = _margins(problem, block, direction)
        return float(margins[_pairs(problem, block)[0] & (margins > floor)].min(initial=np.inf))

    return problem.source.reduce(least, min, problem.scores)


def ruled_out_counts(problem: LinearProblem) -> tuple[int, Array, Array]:
    """The rows that rule out some class; the count for each pair of classes; each class's rows."""
    classes = max(problem.scores, 2)

    def counts(block: Block) -> list[Array]:
        ruled_out = _pairs(problem, block)[1]
        members = (block.sides[TARGET] == np.arange(classes)[:, None]) & (block.sides[WEIGHT] > 0)
        against = ruled_out if problem.scores > 1 else ruled_out & members[::-1]
        pairs = members.astype(float) @ against.T.astype(float)
        return [ruled_out.any(axis=0).sum(keepdims=True), pairs, members.sum(axis=1)]

    rows, pairs, class_rows = problem.source.reduce(counts, add_each, problem.scores)
    return int(rows[0]), pairs.astype(np.int64), class_rows


def ruled_out_margins(problem: LinearProblem, directions: Array, most: int) -> Array | None:
    """Each direction's margin on the ruled-out pairs that any moves; None if over `most`."""
    scores, slots = problem.scores, len(problem.blur)
    stacked = directions.reshape(scores, slots, -1)

    def gather(block: Block) -> Array | None:
        others, rows = np.nonzero(_pairs(problem, block)[1])
        involved, index = np.unique(rows, return_inverse=True)
        changes = dense_rows(block, slots)[involved] @ stacked
        own = block.sides[TARGET, rows].astype(int)
        if scores == 1:
            margins = changes[0, index] * (2 * own[:, None] - 1)
        else:
            margins = changes[own, index] - changes[others, index]
        return join(margins[np.abs(margins).max(axis=1) > 1e-9], margins[:0])

    def join(first: Array | None, second: Array | None) -> Array | None:
        if first is None or second is None:
            return None
        distinct = np.unique(np.vstack([first, second]), axis=0)
        return distinct if len(distinct) <= most else None

    return problem.source.reduce(gather, join, slots + scores * directions.shape[1])


def _margins(problem: LinearProblem, block: Block, direction: Array) -> Array:
    margins = np.empty((problem.scores, block.sides.shape[1]))
    apply_design(block, direction.reshape(problem.scores, -1), margins)
    to_margins(margins, block.sides[TARGET])
    return margins


def _pairs(problem: LinearProblem, block: Block) -> tuple[Array, Array]:
    """Which (class, row) entries are pairs, and which of those the problem rules out."""
    pairs = block.sides[WEIGHT, None] > 0
    if problem.scores > 1:
        pairs = pairs & (block.sides[TARGET] != np.arange(problem.scores)[:, None])
    if not len(problem.away):
        return pairs, np.zeros_like(pairs)
    return pairs, pairs & (_margins(problem, block, problem.away) > 1.0)
