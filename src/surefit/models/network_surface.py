"""A network's loss on some rows, with its exact gradient and Hessian products."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from surefit.data.basis import Basis
from surefit.data.batches import Feed, load, working_type
from surefit.data.columns import level_text
from surefit.data.dataset import Dataset, Features
from surefit.data.memory import MemorySource
from surefit.errors import InputError
from surefit.kernels.columns import ALL_ROWS
from surefit.kernels.compiler import portable_partial, tiered
from surefit.kernels.primitives import Array, aligned_zeros, copy, packs, padded, portable
from surefit.kernels.tiers import worth_compiling
from surefit.models import losses
from surefit.models.network import (
    Layers,
    Network,
    Shape,
    backward,
    forward,
    layers_of,
    textbook_order,
)
from surefit.models.network_curvature import HessianProducts
from surefit.models.posing import count_scores, raw_basis
from surefit.models.row_sums import apply_loss
from surefit.models.shared_batches import among_threads
from surefit.models.specs import Linear, Softmax
from surefit.models.surface import Batches
from surefit.models.terms import quoted

MOST_PARAMETERS = 20_000_000
_FUSED_ROWS = 64
_NUMPY_CELLS = 1_000_000


class _Work(NamedTuple):
    feed: Feed
    shape: Shape
    weights: Array
    """The parameters in the block's precision; `sums` is their gradient."""
    sums: Array
    hidden: Array
    scratch: Array
    scores: Array
    bends: Array
    per_weight: float


@portable
def _gradient(
    loss: losses.Loss, work: _Work, order: Array, start: int, stop: int, params: Array, out: Array
) -> float:
    """As `Batches.gradient`; with an empty `out`, only the loss is found."""
    block, scores, summed = work.feed.block, work.scores, 0.0
    copy(work.weights[: len(params)], params)
    layers, sums = layers_of(work.weights, work.shape), layers_of(work.sums, work.shape)
    for at in packs(work.sums):
        work.sums[at] = 0.0
    for first in range(start, stop, scores.shape[1]):
        load(work.feed, order, first, min(first + scores.shape[1], stop))
        forward(block, layers, work.hidden, scores)
        summed += apply_loss(loss, block.sides, scores, work.bends)
        if len(out):
            backward(block, layers, work.hidden, scores, work.scratch, sums)
    share = work.per_weight / (stop - start)
    copy(out, work.sums[: len(out)])
    for at in packs(out):
        out[at] = out[at] * share
    return summed * share


class NetworkSurface:
    def __init__(self, model: Network, dataset: Dataset, basis: Basis | None = None) -> None:
        """The inputs are those of `basis`; by default, the raw columns."""
        self.model, self.dataset, self.rows = model, dataset, dataset.count
        self.basis = basis or replace(raw_basis(Linear(), dataset), sparse=False)
        classifies = dataset.target.levels is not None
        classes = count_scores(Softmax(), dataset.target) if classifies else 1
        self.shape = Shape(self.basis.size, model.hidden, classes if classes > 2 else 1)
        if self.shape.size > MOST_PARAMETERS:
            raise InputError(
                f"The network has {self.shape.size:,} parameters, and the limit is "
                f"{MOST_PARAMETERS:,}. Use fewer hidden units."
            )
        self.row_loss = losses.logistic if classifies else losses.squared
        self.positions = self._positions(self.shape)
        self._last: tuple[Array, float, Array] | None = None

    @cached_property
    def names(self) -> list[str]:
        features, units = self.dataset.features, [f"h{k + 1}" for k in range(self.shape.units)]
        if len(set(inputs := _input_names(features))) < len(inputs):
            inputs = _input_names(quoted(features))
        classes = self.dataset.target.levels if self.shape.scores > 1 else None
        prefixes = [f"{level_text(name)}:" for name in classes] if classes else [""]
        outputs = [prefix + term for prefix in prefixes for term in ["intercept", *units]]
        return outputs + [f"{unit}:{name}" for unit in units for name in inputs]

    def layers(self, params: Array) -> Layers:
        return layers_of(self._laid_out(params), self.shape)

    def flattened(self, layers: Layers) -> Array:
        return np.concatenate([part.ravel() for part in layers])[self.positions]

    def start(self, seed: int) -> Array:
        """Normal, with the variances that keep each layer's output as large as its input."""
        rng, (slots, units, scores) = np.random.default_rng([seed, 1]), self.shape
        inner = rng.normal(size=(slots, units)) / np.sqrt(len(self.dataset.features.names) + 1)
        outer = rng.normal(size=(scores, units)) / np.sqrt(units)
        return self.flattened(Layers(inner, outer, np.zeros(scores)))

    def loss(self, params: Array) -> float:
        return self._on_all_rows(params, with_gradient=False)[0]

    def loss_and_gradient(self, params: Array) -> tuple[float, Array]:
        # A run's end point is looked at once for its history and once for its verdict.
        last = self._last
        if last is None or not np.array_equal(last[0], params):
            self._last = last = (params.copy(), *self._on_all_rows(params, with_gradient=True))
        return last[1], last[2].copy()

    def _on_all_rows(self, params: Array, with_gradient: bool) -> tuple[float, Array]:
        # The work space is taken and put back, so that calls from two threads never share it.
        batches = self.__dict__.pop("_whole", None) or self.batches(
            self.rows, worth_compiling(self.rows * self.shape.size / 10), np.float64
        )
        point, out = np.zeros((2, padded(batches.size)))
        point[batches.positions] = params
        with np.errstate(all="ignore"):
            gradient = tiered(batches.fused, batches.gradient)
            loss = gradient(
                batches.data, ALL_ROWS, 0, self.rows, point, out[: len(out) * with_gradient]
            )
        self._whole = batches
        return float(loss), out[batches.positions]

    def batches(self, size: int, fused: bool, dtype: Any = None) -> Batches:
        dtype = dtype or working_type(self.dataset)
        source, itemsize = (
            MemorySource.of(self.dataset, self.basis, fused),
            np.dtype(dtype).itemsize,
        )
        fused = source.fused
        shape = self.shape._replace(units=padded(self.shape.units, itemsize))
        rows = _FUSED_ROWS if fused else self._numpy_rows()
        per_weight, positions = self.rows / self.dataset.total_weight(), self._positions(shape)
        gradient = portable_partial(_gradient, self.row_loss)

        def make(share: int) -> Batches:
            feed = Feed.of(source, min(share, rows), dtype)
            length = feed.block.sides.shape[1]
            weights, sums = aligned_zeros((2, padded(shape.size, itemsize)), dtype)
            hidden, scratch = aligned_zeros((2, length, shape.units), dtype)
            scores, bends = aligned_zeros((2, shape.scores, length), dtype)
            work = _Work(feed, shape, weights, sums, hidden, scratch, scores, bends, per_weight)
            return Batches(gradient, work, fused, positions, shape.size)

        return among_threads(make, size, 2 * shape.size)

    def hessian(self, params: Array) -> Array:
        product, size = self.hessian_operator(params), len(params)
        hessian = np.empty((size, size))
        for row, position in zip(hessian, self.positions):
            row[:] = product(np.eye(1, size, position)[0])[self.positions]
        return hessian

    def hessian_product(self, params: Array, vector: Array) -> Array:
        return self.hessian_operator(params)(self._laid_out(vector))[self.positions]

    def hessian_operator(self, params: Array, dtype: Any = np.float64) -> HessianProducts:
        """Its vectors hold parameter k at `positions[k]`."""
        source, weight = (
            MemorySource.of(self.dataset, self.basis, False),
            self.dataset.total_weight(),
        )
        point = self._laid_out(params)
        return HessianProducts(source, self.row_loss, self.shape, point, weight, dtype)

    def _laid_out(self, params: Array) -> Array:
        vector = np.empty(self.shape.size)
        vector[self.positions] = params
        return vector

    def _numpy_rows(self) -> int:
        return max(_NUMPY_CELLS // sum(self.shape), 256)

    def _positions(self, shape: Shape) -> Array:
        return textbook_order(shape, self.shape.units, np.arange(shape.slots))


def _input_names(features: Features) -> list[str]:
    levels = (f"{c.name}={level_text(v)}" for c in features.categories for v in c.levels or ())
    return ["intercept", *features.number_names, *levels]
