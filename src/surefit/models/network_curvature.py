"""Products with a network's Hessian: the derivative of `backward` along a direction."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from surefit.data.blocks import WEIGHT, Block
from surefit.data.memory import MemorySource
from surefit.kernels.primitives import Array, padded
from surefit.models.losses import Loss
from surefit.models.network import (
    Layers,
    Shape,
    add_through_inputs,
    find_inputs,
    forward,
    layers_of,
)
from surefit.models.row_sums import apply_loss

_CELLS_IN_A_BLOCK = 4_000_000
_KEPT_BYTES = 250_000_000


class _Passed(NamedTuple):
    """A block after the forward pass. `slopes` and `bends` are as `apply_loss` leaves them."""

    block: Block
    hidden: Array
    active: Array
    slopes: Array
    bends: Array


class HessianProducts:
    """For many products at one point. Vectors are laid out as `layers_of` reads them."""

    def __init__(
        self,
        source: MemorySource,
        loss: Loss,
        shape: Shape,
        point: Array,
        weight: float,
        dtype: Any,
    ) -> None:
        self.source, self.loss, self.shape, self.weight = source, loss, shape, weight
        self.dtype, self.layers = np.dtype(dtype), layers_of(point, shape)
        self.outer = self.layers.outer.astype(dtype)
        self.step = min(padded(max(_CELLS_IN_A_BLOCK // sum(shape), 64)), padded(source.count))
        self.scratch = np.empty((self.step, shape.units), dtype)
        room = _KEPT_BYTES // (self.step * sum(shape) * (self.dtype.itemsize + 1))
        self.starts = range(0, source.count, self.step)
        self.kept = list(self._passes(self.starts[:room]))

    def __call__(self, vector: Array) -> Array:
        sums = np.zeros(self.shape.size, self.dtype)
        direction, into = layers_of(vector, self.shape), layers_of(sums, self.shape)
        for passes in (self.kept, self._passes(self.starts[len(self.kept) :])):
            for passed in passes:
                self._add(direction, into, *passed)
        sums /= self.weight
        return sums

    def _passes(self, starts: range) -> Iterator[_Passed]:
        """In double precision, so that no unit changes sides of its kink."""
        for start in starts:
            block = self.source.block(start, min(start + self.step, self.source.count))
            hidden = np.empty((block.sides.shape[1], self.shape.units))
            slopes, bends = np.empty((2, self.shape.scores, len(hidden)))
            forward(block, self.layers, hidden, slopes)
            apply_loss(self.loss, block.sides, slopes, bends)
            block = block._replace(terms=self._cast(block.terms), sides=self._cast(block.sides))
            # Subnormal numbers would slow every product many times over.
            least = np.sqrt(np.finfo(self.dtype).tiny)
            slopes, bends = (self._cast(each * (np.abs(each) > least)) for each in (slopes, bends))
            yield _Passed(block, self._cast(hidden), hidden > 0, slopes, bends)

    def _cast(self, values: Array) -> Array:
        return values.astype(self.dtype, copy=False)

    def _add(
        self,
        direction: Layers,
        sums: Layers,
        block: Block,
        hidden: Array,
        active: Array,
        slopes: Array,
        bends: Array,
    ) -> None:
        """Pearlmutter's method (1994). ReLU″ is zero."""
        moved = self.scratch[: len(hidden)]
        find_inputs(block, direction.inner, moved)
        moved *= active
        changes = self.outer @ moved.T + direction.outer @ hidden.T + direction.intercepts[:, None]
        if len(changes) > 1:
            changes = (changes - (changes * bends).sum(axis=0)) * block.sides[WEIGHT]
        changes *= bends
        sums.intercepts[:] += changes.sum(axis=1)
        sums.outer[:] += changes @ hidden + slopes @ moved
        np.matmul(
            np.vstack([changes, slopes]).T, np.vstack([self.outer, direction.outer]), out=moved
        )
        moved *= active
        add_through_inputs(sums.inner, block, moved)
