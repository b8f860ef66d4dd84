"""The gradient of a linear-predictor model on one batch of rows, for an optimiser's loop."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from surefit.data.batches import Feed, load
from surefit.data.blocks import add_transposed, apply_design
from surefit.kernels.compiler import portable_partial
from surefit.kernels.matrices import multiply, shaped, transpose
from surefit.kernels.primitives import (
    Array,
    add_scattered,
    aligned_zeros,
    copy,
    packs,
    padded,
    portable,
    total,
)
from surefit.kernels.sparse import add_entry_sums
from surefit.models.linear_problem import LinearProblem
from surefit.models.losses import Loss
from surefit.models.row_sums import apply_loss
from surefit.models.shared_batches import among_threads
from surefit.models.surface import Batches, Surface

_CACHED_CELLS = 16_000
_NUMPY_CELLS = 500_000
_HELD_CELLS = 4_000_000


class _Work(NamedTuple):
    feed: Feed
    coefficients: Array
    """(scores, slots padded), in the block's precision; `sums` has the same shape."""
    sums: Array
    scores: Array
    bends: Array
    by_row: Array
    """The block's terms, transposed."""
    factors: Array
    """Zero for a coefficient that is held, and one over the mean weight for the others."""
    per_weight: float


@portable
def _one_score(
    loss: Loss, work: _Work, order: Array, start: int, stop: int, params: Array, out: Array
) -> float:
    block, scores, summed = work.feed.block, work.scores, 0.0
    copy(work.coefficients[0, : len(params)], params)
    for at in packs(out):
        out[at] = 0.0
    for first in range(start, stop, scores.shape[1]):
        load(work.feed, order, first, min(first + scores.shape[1], stop))
        apply_design(block, work.coefficients, scores)
        summed += apply_loss(loss, block.sides, scores[:1], work.bends)
        add_transposed(shaped(out, 1, len(out)), block, scores[:1])
    return _to_mean(work, summed, stop - start, out)


@portable
def _many_scores(
    loss: Loss, work: _Work, order: Array, start: int, stop: int, params: Array, out: Array
) -> float:
    block, scores, sums, summed = work.feed.block, work.scores, work.sums, 0.0
    count, width = sums.shape
    for k in range(count):
        copy(work.coefficients[k], params[k * width : (k + 1) * width])
        for at in packs(sums):
            sums[k, at] = 0.0
    for first in range(start, stop, scores.shape[1]):
        load(work.feed, order, first, min(first + scores.shape[1], stop))
        apply_design(block, work.coefficients, scores)
        summed += apply_loss(loss, block.sides, scores, scores)
        transpose(work.by_row, block.terms)
        multiply(sums[:, : work.by_row.shape[1]], scores, work.by_row, True)
        add_entry_sums(sums, len(block.terms), block.entries, scores, False)
        for category in range(len(block.slots)):
            add_scattered(sums.T, block.slots[category], scores)
    for k in range(count):
        copy(out[k * width : (k + 1) * width], sums[k])
    return _to_mean(work, summed, stop - start, out)


@portable
def _to_mean(work: _Work, summed: float, rows: int, out: Array) -> float:
    share = 1.0 / rows
    for at in packs(out):
        out[at] = out[at] * (work.factors[at] * share)
    return summed * work.per_weight * share


def row_batches(
    problem: LinearProblem, positions: Array, size: int, dtype: type[np.floating[Any]]
) -> Batches:
    """Without the penalty. `positions` are those of the parameters among the coefficients."""
    source, count, slots = problem.source, problem.scores, len(problem.blur)
    itemsize = np.dtype(dtype).itemsize
    width = padded(slots, itemsize if count > 1 else 8)
    cells = _CACHED_CELLS if source.fused else _NUMPY_CELLS
    rows = max(cells // (source.dense + count + 3) // 32 * 32, 256 // itemsize)
    if count == 1 and size == source.count <= _HELD_CELLS // (source.dense + 5):
        rows = size  # Every step takes the same rows, so their block is filled only once.
    places = positions // slots * width + positions % slots
    factors, per_weight = aligned_zeros((count * width,)), source.count / problem.weight
    factors[places] = per_weight
    gradient = portable_partial(_one_score if count == 1 else _many_scores, problem.loss)

    def make(share: int) -> Batches:
        feed = Feed.of(source, min(share, rows), dtype)
        length = feed.block.sides.shape[1]
        coefficients, sums = aligned_zeros((2, count, width), dtype)
        scores, bends = aligned_zeros((count, length), dtype), aligned_zeros((1, length), dtype)
        by_row = aligned_zeros((length * (count > 1), padded(source.dense, itemsize)), dtype)
        work = _Work(feed, coefficients, sums, scores, bends, by_row, factors, per_weight)
        return Batches(gradient, work, source.fused, places, count * width)

    return among_threads(make, size, (source.dense + 8) * (count + 4))


class _Quadratic(NamedTuple):
    """loss + gradient · d + ½ dᵀ hessian d, where d is the parameters less `origin`."""

    origin: Array
    loss: float
    gradient: Array
    hessian: Array
    moved: Array


@portable
def _add_quadratic(form: _Quadratic, params: Array, out: Array) -> float:
    moved, pulled, summed = form.moved[:1], form.moved[1:], 0.0
    for at in packs(params):
        moved[0, at] = params[at] - form.origin[at]
    multiply(pulled, moved, form.hessian, False)
    for at in packs(params):
        out[at] = out[at] + (form.gradient[at] + pulled[0, at])
        summed = summed + moved[0, at] * (form.gradient[at] + 0.5 * pulled[0, at])
    return form.loss + total(summed)


@portable
def _quadratic_alone(
    form: _Quadratic, order: Array, start: int, stop: int, params: Array, out: Array
) -> float:
    for at in packs(out):
        out[at] = 0.0
    return _add_quadratic(form, params, out)


@portable
def _with_quadratic(
    gradient: Any, data: Any, order: Array, start: int, stop: int, params: Array, out: Array
) -> float:
    return gradient(data[0], order, start, stop, params, out) + _add_quadratic(data[1], params, out)


def _quadratic(
    places: Array,
    size: int,
    origin: Array | float,
    loss: float,
    gradient: Array | float,
    hessian: Array,
) -> _Quadratic:
    vectors, matrix = aligned_zeros((4, padded(size))), aligned_zeros((padded(size), padded(size)))
    vectors[0, places], vectors[1, places] = origin, gradient
    matrix[np.ix_(places, places)] = hessian
    return _Quadratic(vectors[0], loss, vectors[1], matrix, vectors[2:])


def whole_quadratic(surface: Surface, fused: bool) -> Batches:
    """For least squares on every row: the rows are summed once, and no step looks at them."""
    size = len(surface.names)
    zero = np.zeros(size)
    hessian, gradient = surface.hessian(zero), surface.loss_and_gradient(zero)[1]
    # About a point near the minimum, a small loss is not the difference of two large numbers.
    lengths = np.sqrt(hessian.diagonal()) + 1e-150
    scaled = hessian / lengths / lengths[:, None] + 1e-10 * np.eye(size)
    origin = np.linalg.solve(scaled, -gradient / lengths) / lengths
    form = _quadratic(np.arange(size), size, origin, *surface.loss_and_gradient(origin), hessian)
    return Batches(_quadratic_alone, form, fused)


def with_penalty(batches: Batches, hessian: Array) -> Batches:
    """Adds ½ φᵀ hessian φ."""
    assert batches.positions is not None
    form = _quadratic(batches.positions, batches.size, 0.0, 0.0, 0.0, hessian)
    inner = batches.gradient
    gradient = (
        portable_partial(_with_quadratic, inner)
        if batches.fused
        else partial(_with_quadratic, inner)
    )
    return batches._replace(gradient=gradient, data=(batches.data, form))
