"""The loss of a curve, for optimisers and pictures."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from surefit.data.batches import Feed, load
from surefit.data.dataset import Dataset
from surefit.kernels.primitives import Array, aligned_zeros, padded, portable
from surefit.models.curve import Curve
from surefit.models.curve_problem import CurveProblem, should_compile
from surefit.models.curve_sums import GRADIENT, GRAM, LOSS, TOTALS, add_curve_sums, sums_shape
from surefit.models.formulas.formula import BENDS, SLOPES, Formula
from surefit.models.losses import huber
from surefit.models.shared_batches import among_threads
from surefit.models.surface import Batches, batches_by_passes

_FUSED_ROWS, _NUMPY_ROWS = 264, 16_000


class CurveSurface:
    def __init__(self, model: Curve, formula: Formula, dataset: Dataset, bend: float) -> None:
        self.model, self.dataset, self.names, self.rows = (
            model,
            dataset,
            formula.names,
            dataset.count,
        )
        self.formula, self._bend, self._weight = formula, bend, dataset.total_weight()
        self.problem = self._posed(should_compile(formula, self.rows, "surface"))
        self.bounds = tuple(self.problem.limits[:2]) if model.bounds else None

    def _posed(self, fused: bool) -> CurveProblem:
        problem = CurveProblem.of(self.model, self.formula, self.dataset, fused)
        return replace(problem, bend=self._bend)

    def start(self, seed: int) -> Array:
        return self.problem.clipped(np.ones(len(self.names)))

    def loss(self, params: Array) -> float:
        return self.problem.loss(params) / self._weight

    def losses(self, points: Array) -> Array:
        """The loss at each row of `points`."""
        fused = should_compile(self.formula, self.rows * len(points) / 100, "landscape")
        problem = self._posed(True) if fused > self.problem.source.fused else self.problem
        return problem.losses(points) / self._weight

    def loss_and_gradient(self, params: Array) -> tuple[float, Array]:
        sums = self.problem.sums(params, SLOPES) / self._weight
        return float(sums[TOTALS, LOSS]), sums[GRADIENT, : len(params)]

    def hessian(self, params: Array) -> Array:
        count, sums = len(params), self.problem.sums(params, BENDS) / self._weight
        return sums[GRAM : GRAM + count, :count] + sums[GRAM + count :, :count]

    def hessian_product(self, params: Array, vector: Array) -> Array:
        return self.hessian(params) @ vector

    def batches(self, size: int, fused: bool) -> Batches:
        if self.dataset.in_parts and size == self.rows:
            return batches_by_passes(len(self.names), lambda _, at: self.loss_and_gradient(at))
        problem, count = self._posed(fused and self.formula.tape is not None), len(self.names)
        fused = problem.source.fused
        given = problem.tape, self.formula.pairs, problem.bend, SLOPES

        def make(rows: int) -> Batches:
            width = padded(min(rows, _FUSED_ROWS if fused else _NUMPY_ROWS))
            feed = Feed.of(problem.source, width)
            scratch = aligned_zeros((problem.scratch_rows, width))
            point, sums = problem.points(np.zeros(count)), np.zeros(sums_shape(count))
            work = _Work(feed, scratch, given, point, sums, self.rows / self._weight)
            return Batches(_gradient, work, fused, None, count)

        return among_threads(make, size, 4 * problem.scratch_rows)


class _Work(NamedTuple):
    feed: Feed
    scratch: Array
    given: tuple[Any, ...]
    point: Array
    sums: Array
    per_weight: float


@portable
def _gradient(work: _Work, order: Array, start: int, stop: int, params: Array, out: Array) -> float:
    sums, width = work.sums, work.scratch.shape[1]
    count, share = (len(sums) - GRAM) // 2, work.per_weight / (stop - start)
    sums[:] = 0.0
    for k in range(count):
        work.point[k] = params[k]
    for first in range(start, stop, width):
        load(work.feed, order, first, min(first + width, stop))
        add_curve_sums(huber, work.feed.block, work.scratch, work.given, work.point, sums)
    for k in range(count):
        out[k] = sums[GRADIENT, k] * share
    return sums[TOTALS, LOSS] * share
