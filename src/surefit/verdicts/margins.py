"""What a direction does to the rows: by how much it favours each row's own class over each other.

A row and a class that is not its own make a pair. The direction's margin on the pair is the score
that it adds to the own class, less what it adds to the other. A count of zero is like the
first of two classes. Any other count loses by a change either way, so its margin is never positive.
"""

import math
from typing import NamedTuple

import numpy as np

from surefit.data.blocks import TARGET, WEIGHT, Block, apply_design, dense_rows
from surefit.data.memory import add_each
from surefit.kernels.compiler import tiered
from surefit.kernels.primitives import (
    EPSILON,
    Array,
    Values,
    largest,
    maximum,
    minimum,
    packs,
    portable,
    where,
)
from surefit.models.linear_problem import LinearProblem
from surefit.models.losses import poisson
from surefit.models.row_sums import to_margins

_NO_PAIR, _KEPT, _RULED_OUT = 0.0, 1.0, 2.0


class Spread(NamedTuple):
    """A direction's margins, on the pairs that the problem keeps and on those that it rules out."""

    largest_kept: float
    """In absolute value."""
    least_kept: float
    least_ruled_out: float
    rounding: float


def spread(problem: LinearProblem, direction: Array) -> Spread:
    kernel = tiered(problem.source.fused, _find_extremes)
    directions = direction.reshape(problem.scores, -1), problem.away

    def extremes(block: Block) -> Array:
        found = np.empty(4)
        kernel(block, *directions, _counts(problem), _room(problem, block), found)
        return found

    found: Array = problem.source.reduce(extremes, lambda a, b: np.minimum(a, b), problem.scores)
    least, greatest, other, term = found
    sizes = np.abs(direction).reshape(problem.scores, -1)
    dense, levels = np.split(sizes, [problem.source.dense], axis=1)
    level = levels.max(initial=0.0) * problem.source.scattered_reach
    rounding = 4 * EPSILON * (-term * dense.sum(axis=1).max() + level)
    return Spread(max(-least, -greatest, 0.0), least, other, rounding)


@portable
def _find_extremes(
    block: Block, direction: Values, away: Values, counts: bool, room: Values, found: Values
) -> None:
    """The least kept margin, minus the greatest, the least ruled out, minus the largest term."""
    margins, states = room[0], room[1]
    _find_margins(block, direction, counts, margins)
    _find_states(block, away, counts, states)
    least, greatest, other, term = math.inf, -math.inf, math.inf, 1.0
    for k in range(len(margins)):
        for at in packs(margins):
            margin, state = margins[k, at], states[k, at]
            least = minimum(where(state == _KEPT, margin, math.inf), least)
            greatest = maximum(where(state == _KEPT, margin, -math.inf), greatest)
            other = minimum(where(state == _RULED_OUT, margin, math.inf), other)
    for k in range(len(block.terms)):
        for at in packs(margins):
            term = maximum(abs(block.terms[k, at]), term)
    found[0], found[1] = -largest(-least), -largest(greatest)
    found[2], found[3] = -largest(-other), -largest(term) if len(block.terms) else -1.0


def least_above(problem: LinearProblem, direction: Array, floor: float) -> float:
    """The least margin that exceeds `floor`."""

    def least(block: Block) -> float:
        margins, states = _room(problem, block)
        _find_margins(block, direction.reshape(problem.scores, -1), _counts(problem), margins)
        _find_states(block, problem.away, _counts(problem), states)
        return float(margins[(states != _NO_PAIR) & (margins > floor)].min(initial=np.inf))

    return problem.source.reduce(least, min, problem.scores)


class Counts(NamedTuple):
    rows: int
    """Those that rule out some class."""
    pairs: Array
    """[k, l]: how many rows of class k rule out class l."""
    class_rows: Array


def ruled_out_counts(problem: LinearProblem) -> Counts:
    classes = max(problem.scores, 2)

    def counts(block: Block) -> list[Array]:
        ruled_out = _ruled_out(problem, block)
        involved = np.flatnonzero(ruled_out.any(axis=0))
        labels, present = block.sides[TARGET], block.sides[WEIGHT] > 0
        members = labels[involved] == np.arange(classes)[:, None]
        against = ruled_out[:, involved] if problem.scores > 1 else members[::-1]
        pairs = members.astype(float) @ against.T.astype(float)
        sizes = [np.count_nonzero((labels == k) & present) for k in range(classes)]
        return [np.array([len(involved)]), pairs, np.array(sizes)]

    rows, pairs, class_rows = problem.source.reduce(counts, add_each, problem.scores)
    return Counts(int(rows[0]), pairs.astype(np.int64), class_rows)


def ruled_out_margins(problem: LinearProblem, directions: Array, most: int) -> Array | None:
    """Each direction's margin on the ruled-out pairs that any moves; None if over `most`."""
    scores, slots = problem.scores, len(problem.blur)
    stacked = directions.reshape(scores, slots, -1)

    def gather(block: Block) -> Array | None:
        others, rows = np.nonzero(_ruled_out(problem, block))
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


def _counts(problem: LinearProblem) -> bool:
    return problem.loss is poisson


def _room(problem: LinearProblem, block: Block) -> Array:
    return np.empty((2, problem.scores, block.sides.shape[1]))


def _ruled_out(problem: LinearProblem, block: Block) -> Array:
    states = _room(problem, block)[0]
    tiered(problem.source.fused, _find_states)(block, problem.away, _counts(problem), states)
    return states == _RULED_OUT


@portable
def _find_margins(block: Block, direction: Values, counts: bool, margins: Values) -> None:
    apply_design(block, direction, margins)
    to_margins(margins, block.sides[TARGET])
    if counts:
        for at in packs(margins):
            margin = margins[0, at]
            margins[0, at] = where(block.sides[TARGET, at] > 0.0, -abs(margin), margin)


@portable
def _find_states(block: Block, away: Values, counts: bool, states: Values) -> None:
    """Whether each (class, row) entry is a pair, and if so whether `away` rules it out."""
    if len(away):
        _find_margins(block, away, counts, states)
    least = 1.0 if len(away) else math.inf
    for k in range(len(states)):
        own = k if len(states) > 1 else -1
        for at in packs(states):
            is_pair = (block.sides[WEIGHT, at] > 0.0) & (block.sides[TARGET, at] != own)
            states[k, at] = where(
                is_pair, where(states[k, at] > least, _RULED_OUT, _KEPT), _NO_PAIR
            )
