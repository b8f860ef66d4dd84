"""Levenberg-Marquardt on a curve: in one call for a small table, pass by pass for a large."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from surefit.data.blocks import Block
from surefit.kernels.compiler import compiled
from surefit.kernels.primitives import Array, portable
from surefit.models.curve_problem import CurveProblem
from surefit.models.curve_sums import (
    GRADIENT,
    GRAM,
    LOSS,
    TARGET_SQUARES,
    TOTALS,
    add_curve_sums,
    sums_shape,
)
from surefit.models.losses import huber
from surefit.solvers.marquardt import (
    FULL_PRECISION,
    LAST_STEP,
    descend,
    is_plain_minimum,
    work_shape,
)

MOST_PASSES = 1000
_SAMPLE_FROM, _SAMPLE_ROWS = 50_000, 4_000
_NO_SLOTS = np.empty((0, 0), np.int32)


class Ends(NamedTuple):
    """Where each of several descents ended."""

    params: Array
    losses: Array
    """Summed over the rows. Infinite where the formula had no value at the start."""
    plain: Array
    """Whether `is_plain_minimum` holds."""
    roots: Array


@portable
def _on_block(rows: Any, point: Array, stage: int, out: Array) -> None:
    block, scratch, tape, pairs, bend = rows
    add_curve_sums(huber, block, scratch, (tape, pairs, bend, stage), point, out)


@portable
def descend_each(
    tape: Any,
    terms: Array,
    slots: Array,
    sides: Array,
    scratch: Array,
    pairs: Array,
    limits: Array,
    points: Array,
    sums: Array,
    work: Array,
    found: Array,
    bend: float,
    tolerance: float,
    most: int,
) -> None:
    """Descend from all but the last two `points`, which are spare.

    The descents take turns through the rows, as many at a time as `scratch` is wide: so all use
    the same rows, or each has its own. `found` gets the root, then a row with the loss and `plain`.
    """
    width, count = scratch.shape[1], work.shape[1]
    spare = (sums[1], points[len(found) :], work)
    for k in range(len(found)):
        first = k * width % sides.shape[1]
        block = Block(terms[:, first : first + width], slots, sides[:, first : first + width])
        rows, params = (block, scratch, tape, pairs, bend), points[k]
        exact = descend(_on_block, rows, params, limits, sums[0], spare, tolerance, most, False)
        found[k, count, 0] = sums[0, TOTALS, LOSS]
        plain = exact and is_plain_minimum(sums[0], params, limits, work, found[k])
        found[k, count, 1] = 1.0 if plain else 0.0


def descend_in(
    problem: CurveProblem, block: Block, width: int, starts: Array, tolerance: float, most: int
) -> Ends:
    """`descend_each` on a block that holds the rows of one table, or of one for each start."""
    formula, (runs, count) = problem.formula, starts.shape
    points = np.empty((runs + 2, count + len(problem.constants)))
    points[:runs] = problem.points(starts)
    found = np.zeros((runs, count + 1, count + 1))
    arguments = (
        *(
            problem.tape,
            block.terms,
            _NO_SLOTS,
            block.sides,
            np.empty((problem.scratch_rows, width)),
        ),
        *(formula.pairs, problem.limits, points, np.empty((2, *sums_shape(count)))),
        *(np.empty(work_shape(count)), found, problem.bend, tolerance, most),
    )
    if problem.source.fused:
        compiled(descend_each)(*arguments)
    else:
        with np.errstate(all="ignore"):
            descend_each(*arguments)
    last = found[:, count]
    return Ends(points[:runs, :count], last[:, 0], last[:, 1], found[:, :count, :count])


def descend_from(
    problem: CurveProblem, starts: Array, tolerance: float = FULL_PRECISION, most: int = MOST_PASSES
) -> Ends:
    """Descend from each row of `starts`."""
    if (block := problem.source.resident()) is not None:
        return descend_in(problem, block, block.sides.shape[1], starts, tolerance, most)

    def evaluate(_: None, point: Array, stage: int, out: Array) -> None:
        out += problem.sums(point, stage)

    near = np.zeros(len(starts), bool)
    if problem.source.count >= _SAMPLE_FROM and tolerance <= FULL_PRECISION:
        # A sample's minimum leaves two or three Newton steps. It is used only if it is plain.
        rough = descend_from(problem.sample(_SAMPLE_ROWS), starts, most=min(most, 200))
        near = rough.plain > 0
        starts = np.where(near[:, None], rough.params, starts)
    ends = [
        _descend(evaluate, start, close, problem.limits, LAST_STEP if close else tolerance, most)
        for start, close in zip(starts, near)
    ]
    return Ends(*map(np.array, zip(*ends)))


def _descend(
    evaluate: Callable[..., None],
    start: Array,
    near: bool,
    limits: Array,
    tolerance: float,
    most: int,
) -> tuple[Array, float, bool, Array]:
    count, params = len(start), start.copy()
    sums, work = np.zeros((2, *sums_shape(count))), np.empty(work_shape(count))
    spare, root = (sums[1], np.empty((2, count)), work), np.zeros((count, count))
    with np.errstate(all="ignore"):
        exact = descend(evaluate, None, params, limits, sums[0], spare, tolerance, most, near)
        plain = exact and is_plain_minimum(sums[0], params, limits, work, root)
    loss = sums[0, TOTALS, LOSS]
    if plain and tolerance == LAST_STEP:
        # The sums have shown where the minimum is, so going there needs no further pass.
        gradient, parts = sums[0, GRADIENT, :count], sums[0, GRAM:, :count]
        axes, hessian = root[:, root.any(axis=0)], parts[:count] + parts[count:]
        step = -axes @ np.linalg.solve(axes.T @ hessian @ axes, gradient @ axes)
        if (limits[0] <= params + step).all() and (params + step <= limits[1]).all():
            params, loss = params + step, max(loss + gradient @ step / 2, 0.0)
    return params, loss, plain, root


def descend_held(
    problem: CurveProblem, path: list[Array], k: int, value: float
) -> tuple[Array, float]:
    """The best point with p[k] at `value`, and its loss. `path` holds those for earlier values."""
    last, starts = path[-1], [path[-1]]
    if len(path) > 1:
        # The path may go on as a line or as a power; or all may grow alike, as an edge sharpens.
        before = path[-2]
        starts.append(last + (last - before) * ((value - last[k]) / (last[k] - before[k])))
        power = np.log(value / last[k]) / np.log(last[k] / before[k])
        starts.append(last * (last / before) ** power)
        starts.append(np.where(problem.formula.linear, last, last * (value / last[k])))
    points = problem.clipped(np.where(np.isfinite(starts), starts, last))
    points[:, k] = value
    ends = descend_from(problem.holding(k, points[0]), points, 1e-14, 60)
    best = ends.losses.argmin()
    return ends.params[best], float(ends.losses[best])


def sums_along(problem: CurveProblem, params: Array, axes: Array, stage: int) -> Array:
    """The sums in the coordinates q of params + axes q.

    Each row's slopes are turned before they are multiplied, so axes that undo a near dependence
    keep the digits that JᵀWJ would lose.
    """
    count, plain = axes.shape[1], problem.sums(params, stage)

    def products(block: Block) -> Array:
        slopes, pull, curvature = problem.row_terms(block, params)
        used = axes.any(axis=1)
        slopes = axes[used].T @ slopes[used]
        return np.vstack([pull, curvature * slopes]) @ slopes.T

    sums = np.zeros(sums_shape(count))
    sums[TOTALS, :2] = plain[TOTALS, :2]
    sums[GRADIENT : GRAM + count, :count] = problem.source.reduce(products, operator.add)
    bends = np.nan_to_num(plain[GRAM + len(params) :, : len(params)], posinf=0, neginf=0)
    sums[GRAM + count :, :count] = axes.T @ bends @ axes
    return sums


def descend_along(problem: CurveProblem, params: Array, axes: Array, size: float) -> Array:
    """Descend in the coordinates of `sums_along`. The bounds are walls. `size` is `magnitude`."""

    def evaluate(_: None, point: Array, stage: int, out: Array) -> None:
        moved = params + axes @ point
        if (problem.clipped(moved) == moved).all():
            out += sums_along(problem, moved, axes, stage)
            out[TOTALS, TARGET_SQUARES] = size
        else:
            out[TOTALS, LOSS] = np.inf

    count = axes.shape[1]
    limits = np.array(np.broadcast_arrays(-np.inf, np.inf, np.zeros(count)))
    return params + axes @ _descend(evaluate, np.zeros(count), True, limits, FULL_PRECISION, 30)[0]
