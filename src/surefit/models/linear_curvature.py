"""A linear-predictor problem's Hessian at one point, where it is too large to hold.

Passes give its product with a vector, its diagonal, and its first few rows.
"""

from typing import Any

import numpy as np

from surefit.data.blocks import WEIGHT, Block, add_squares, add_transposed, apply_design
from surefit.data.memory import Pass, add_each
from surefit.kernels.primitives import Array, Values, packs, portable, total
from surefit.models.linear_problem import NOWHERE, LinearProblem
from surefit.models.losses import Loss, squared
from surefit.models.row_sums import evaluate_rows

_WEIGHTED_AT_ONCE = 64


class LinearCurvature:
    """Of the summed loss without any penalty. Vectors hold every score's slots."""

    def __init__(self, problem: LinearProblem, x: Array) -> None:
        self.problem, self.shape = problem, (problem.scores, len(problem.blur))
        # The curvature of a square is the same everywhere, so its scores are not needed.
        point = NOWHERE if problem.loss is squared else x.reshape(self.shape)
        self._given = problem.source.arranged(point), problem.source.arranged(problem.away)

    def times(self, vector: Array) -> tuple[Array, float]:
        """H v, and vᵀ H v. The second is summed over the rows, so it keeps its digits near zero."""
        problem = self.problem
        task = Pass(_add_product, problem.loss, 2 * problem.scores, (self.shape, (1,)))
        pulled, bend = problem.source.add_up(task, (*self._given, vector.reshape(self.shape)))
        return pulled.ravel(), bend.item()

    def outline(self, head: int) -> tuple[Array, Array]:
        """Of each score's own block: the diagonal, and the first rows as (scores, head, slots)."""
        problem, (scores, slots) = self.problem, self.shape
        together = min(head, max(_WEIGHTED_AT_ONCE // scores, 1)) or 1
        shapes = self.shape, (head * scores, slots)
        task = Pass(_add_outline, problem.loss, (2 + together) * scores, shapes)
        diagonal, rows = problem.source.add_up(task, self._given)
        rows = rows.reshape(head, scores, slots).swapaxes(0, 1)
        return np.ascontiguousarray(diagonal), np.ascontiguousarray(rows)

    def of_intercepts(self) -> Array:
        problem = self.problem

        def sums_of(block: Block) -> list[Array]:
            scores, bends = np.empty((2, problem.scores, block.sides.shape[1]))
            _find_bends(problem.loss, block, *self._given, scores, bends)
            if problem.scores == 1:
                return [bends.sum(keepdims=True)]
            springs = (bends * block.sides[WEIGHT]) @ bends.T
            np.fill_diagonal(springs, 0.0)
            return [np.diag(springs.sum(axis=0)) - springs]

        return problem.source.reduce(sums_of, add_each, 2 * problem.scores)[0]


@portable
def _find_bends(
    loss: Loss, block: Block, coefficients: Values, away: Values, scores: Values, bends: Values
) -> None:
    if len(coefficients):
        evaluate_rows(loss, block, coefficients, away, scores, bends)
    else:
        for at in packs(bends):
            bends[0, at] = block.sides[WEIGHT, at]


@portable
def _add_product(
    loss: Loss, block: Block, scratch: Values, given: tuple[Any, ...], sums: tuple[Values, ...]
) -> None:
    coefficients, away, direction = given
    count = len(direction)
    changes, bends = scratch[:count], scratch[count:]
    _find_bends(loss, block, coefficients, away, changes, bends)
    apply_design(block, direction, changes)
    summed = 0.0
    for at in packs(changes):
        mean, weight = 0.0, 1.0
        if count > 1:
            weight = block.sides[WEIGHT, at]
            for k in range(count):
                mean = mean + bends[k, at] * changes[k, at]
        for k in range(count):
            change = changes[k, at] - mean
            changes[k, at] = weight * bends[k, at] * change
            summed = summed + changes[k, at] * change
    sums[1][0] += total(summed)
    add_transposed(sums[0], block, changes)


@portable
def _add_outline(
    loss: Loss, block: Block, scratch: Values, given: tuple[Any, ...], sums: tuple[Values, ...]
) -> None:
    diagonal, rows = sums
    count = len(diagonal)
    bends, weighted = scratch[count : 2 * count], scratch[2 * count :]
    _find_bends(loss, block, given[0], given[1], scratch[:count], bends)
    if count > 1:
        for k in range(count):
            for at in packs(bends):
                bends[k, at] = block.sides[WEIGHT, at] * bends[k, at] * (1.0 - bends[k, at])
    add_squares(diagonal, block, bends)
    for first in range(0, len(rows), len(weighted)):
        last = min(first + len(weighted), len(rows))
        for row in range(first, last):
            term, k = row // count, row % count
            for at in packs(bends):
                weighted[row - first, at] = bends[k, at] * block.terms[term, at]
        add_transposed(rows[first:last], block, weighted[: last - first])
