"""The loss of a linear-predictor model at many points, in one pass over the rows."""

from typing import Any

import numpy as np

from surefit.data.blocks import BEND, OFFSET, TARGET, WEIGHT, Block, apply_design
from surefit.data.memory import MemorySource
from surefit.data.source import Pass
from surefit.kernels.primitives import Array, Values, portable
from surefit.kernels.threads import in_order
from surefit.kernels.tiers import worth_compiling
from surefit.models.linear_problem import LinearProblem
from surefit.models.losses import Loss, huber, softmax
from surefit.models.row_sums import apply_loss

_CELLS_AT_ONCE = 16_000
_POINTS_FOR_A_THREAD = 16_384


@portable
def _add_losses(
    loss: Loss, block: Block, scratch: Values, given: tuple[Any, ...], sums: tuple[Values, ...]
) -> None:
    points = given[0]
    scores, bends = scratch[: points.shape[1]], scratch[points.shape[1] :]
    for k in range(len(points)):
        apply_design(block, points[k], scores)
        sums[0][k] += apply_loss(loss, block.sides, scores, bends)


def _add_all_at_once(
    loss: Loss, block: Block, scratch: Values, given: tuple[Any, ...], sums: tuple[Values, ...]
) -> None:
    """The same for NumPy, where a call costs as much as a thousand numbers."""
    sides, (_, count, slots) = block.sides, given[0].shape
    step = max(_CELLS_AT_ONCE // (count * sides.shape[1]), 1)
    for first in range(0, len(given[0]), step):
        points = given[0][first : first + step]
        scores = np.empty((count, len(points), sides.shape[1]))
        each_score = points.swapaxes(0, 1).reshape(-1, slots)
        apply_design(block, each_score, scores.reshape(len(each_score), -1))
        if count > 1:
            each = softmax(scores, slice(None), sides[TARGET], np.empty_like(scores))
        elif len(sides) > BEND:
            each = huber(scores[0] + sides[OFFSET], sides[TARGET], sides[BEND])[0]
        else:
            each = loss(scores[0] + sides[OFFSET], sides[TARGET])[0]
        sums[0][first : first + step] += each @ sides[WEIGHT]


def summed_losses(problem: LinearProblem, points: Array) -> Array:
    """`evaluate(x).loss` for each row x of `points`."""
    source = rows = problem.source
    fused, visit = False, _add_losses
    if type(rows) is MemorySource:
        fused = worth_compiling(len(points) * rows.count * problem.scores / 100)
        source = MemorySource(rows.features, rows.sides, rows.rows, rows.count, rows.basis, fused)
        visit = _add_losses if fused else _add_all_at_once

    def of_part(part: Array) -> Array:
        task = Pass(visit, problem.loss, 2 * problem.scores, ((len(part),),))
        return source.add_up(task, (part.reshape(len(part), problem.scores, -1),))[0]

    # A table of one block leaves the threads idle, so they share the points.
    step = _POINTS_FOR_A_THREAD if fused and source.resident() is not None else len(points)
    parts = np.split(points, range(step, len(points), step))
    summed = np.concatenate([*in_order(of_part, parts)]) + problem.constant
    if problem.penalty is not None:
        summed += np.vecdot(problem.penalty_pull(points.T).T, points) / 2
    return summed
