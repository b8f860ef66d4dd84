"""One block's part of the loss of a curve, and of its derivatives.

For P parameters the sums are one array. Its rows are the `TOTALS`, the `GRADIENT`, P rows of the
Gauss-Newton matrix JᵀWJ from `GRAM` on, and P rows of what the true Hessian adds to that.
"""

import math
from typing import Any

import numpy as np

from surefit.data.blocks import BEND, TARGET, WEIGHT, Block
from surefit.kernels.primitives import (
    Array,
    Values,
    add_dots,
    packs,
    portable,
    spread,
    total,
    where,
)
from surefit.kernels.tape import play
from surefit.models.formulas.formula import BENDS, LINEAR_SLOPES, VALUE, Formula

TOTALS, GRADIENT, GRAM = range(3)
LOSS, TARGET_SQUARES = range(2)


def sums_shape(parameters: int) -> tuple[int, int]:
    return GRAM + 2 * parameters, max(parameters, 2)


@portable
def row_loss(
    loss: Any, value: Values, sides: Values, at: Values, bend: float, reweighted: bool = False
) -> tuple[Values, Values, Values]:
    """`loss` is Huber's, which with an infinite bend is the squared loss.

    Far from a minimum, `reweighted` curvature is safer than the zero that an outlier has.
    """
    bends = bend * sides[BEND, at] if len(sides) > BEND else spread(bend)
    amount, pull, curvature = loss(value, sides[TARGET, at], bends)
    if reweighted and bend < math.inf:
        curvature = where(curvature > 0.0, 1.0, pull / (value - sides[TARGET, at]))
    weight = sides[WEIGHT, at]
    return weight * amount, weight * pull, weight * curvature


@portable
def add_curve_sums(
    loss: Any, block: Block, scratch: Values, given: tuple[Any, ...], point: Array, out: Array
) -> None:
    """`scratch` has the formula's rows, and then one more than it has parameters."""
    tape, pairs, bend, stage = given
    sides, count = block.sides, (len(out) - GRAM) // 2
    slopes, weighted = scratch[1 : 1 + count], scratch[len(scratch) - count - 1 :]
    play(tape, block.terms, point, scratch, stage)
    summed, squares = 0.0, 0.0
    for at in packs(sides):
        amount, pull, curvature = row_loss(loss, scratch[0, at], sides, at, bend, stage != BENDS)
        target, weighted[0, at] = sides[TARGET, at], pull
        summed, squares = summed + amount, squares + sides[WEIGHT, at] * target * target
        for k in range(0 if stage == VALUE else count):
            weighted[1 + k, at] = curvature * slopes[k, at]
    out[TOTALS, LOSS] += total(summed)
    out[TOTALS, TARGET_SQUARES] += total(squares)
    if stage != VALUE:
        add_dots(out[GRADIENT:], weighted, slopes)
    for pair in range(len(pairs) if stage == BENDS else 0):
        bent = 0.0
        for at in packs(sides):
            bent = bent + weighted[0, at] * scratch[1 + count + pair, at]
        j, k, part = pairs[pair, 0], pairs[pair, 1], total(bent)
        out[GRAM + count + j, k] += part
        if j != k:
            out[GRAM + count + k, j] += part


@portable
def add_point_by_point(
    loss: Any, block: Block, scratch: Values, given: tuple[Any, ...], sums: tuple[Values, ...]
) -> None:
    """`add_curve_sums` for each of the points, which come last in `given`."""
    points = given[4]
    for k in range(len(points)):
        add_curve_sums(loss, block, scratch, given[:4], points[k], sums[0][k])


def add_all_at_once(
    loss: Any, block: Block, scratch: Values, given: tuple[Any, ...], sums: tuple[Values, ...]
) -> None:
    """The same short of `BENDS`, for NumPy, where a call costs as much as a thousand numbers."""
    formula: Formula = given[0]
    (bend, stage, points), sides, count = given[2:], block.sides, len(formula.names)
    used = np.flatnonzero(formula.linear) if stage == LINEAR_SLOPES else np.arange(count)
    step = max(20_000 // sides.shape[1], 1)
    for first in range(0, len(points), step):
        some, out = points[first : first + step], sums[0][first : first + step]
        rows = formula.results(block.terms, some.T[:, :, None], stage)
        value = np.broadcast_to(rows[0], (len(some), sides.shape[1]))
        if bend < math.inf:
            amount, pull, curvature = row_loss(loss, value, sides, slice(None), bend, True)
            out[:, TOTALS, LOSS] += amount.sum(axis=1)
        else:
            residual, curvature = value - sides[TARGET], sides[WEIGHT]
            pull = residual * curvature
            out[:, TOTALS, LOSS] += np.vecdot(pull, residual) / 2
        out[:, TOTALS, TARGET_SQUARES] += sides[WEIGHT] @ np.square(sides[TARGET])
        if stage != VALUE:
            slopes = np.empty((len(used), *value.shape))
            for into, k in zip(slopes, used):
                into[:] = rows[1 + k]
            left = np.concatenate([pull[None], slopes * curvature]).transpose(1, 0, 2)
            out[:, np.append(GRADIENT, GRAM + used)[:, None], used] += left @ slopes.transpose(
                1, 2, 0
            )


@portable
def add_losses_across(
    loss: Any, block: Block, scratch: Values, given: tuple[Any, ...], sums: tuple[Values, ...]
) -> None:
    """The losses alone, for compiled code. Points lie along the lanes, so short tables fill them.

    `points` is (parameters, count), and `rows` is scratch as wide, for `Formula.across_points`.
    """
    tape, bend, points, rows = given
    sides, out = block.sides, sums[0]
    for row in range(sides.shape[1]):
        if sides[WEIGHT, row]:
            play(tape, points, block.terms[:, row], rows, VALUE)
            for at in packs(out):
                out[at] = out[at] + row_loss(loss, rows[0, at], sides, row, bend, False)[0]
