"""Products with a network's Hessian: the derivative of `backward` along a direction."""

from typing import Any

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
_KEPT_BYTES = 200_000_000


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
        self.source, self.shape, self.weight = source, shape, weight
        self.dtype, exact = np.dtype(dtype), layers_of(point, shape)
        self.layers = layers_of(self._cast(point), shape)
        self.step = min(padded(max(_CELLS_IN_A_BLOCK // sum(shape), 64)), padded(source.count))
        self.scratch = np.empty((self.step, shape.units), dtype)
        room = _KEPT_BYTES // (self.step * sum(shape) * (self.dtype.itemsize + 1))
        self.pulls: dict[int, tuple[Array, Array]] = {}
        self.kept: dict[int, tuple[Block, Array, Array]] = {}
        for start in range(0, source.count, self.step):
            # In double precision, since large scores would lose their differences.
            block = self._block(start)
            hidden = np.empty((block.sides.shape[1], shape.units))
            slopes, bends = np.empty((2, shape.scores, len(hidden)))
            forward(block, exact, hidden, slopes)
            apply_loss(loss, block.sides, slopes, bends)
            self.pulls[start] = self._without_dust(slopes), self._without_dust(bends)
            if len(self.kept) < room:
                self.kept[start] = self._cast_block(block), self._cast(hidden), hidden > 0

    def __call__(self, vector: Array) -> Array:
        sums = np.zeros(self.shape.size, self.dtype)
        direction, into = layers_of(vector, self.shape), layers_of(sums, self.shape)
        for start, pulls in self.pulls.items():
            self._add(direction, into, *self.kept.get(start) or self._again(start), *pulls)
        sums /= self.weight
        return sums

    def _block(self, start: int) -> Block:
        return self.source.block(start, min(start + self.step, self.source.count))

    def _again(self, start: int) -> tuple[Block, Array, Array]:
        """A block that could not be kept, its hidden units, and which of them are active."""
        block = self._cast_block(self._block(start))
        hidden = np.empty((block.sides.shape[1], self.shape.units), self.dtype)
        find_inputs(block, self.layers.inner, hidden)
        return block, np.maximum(hidden, 0, out=hidden), hidden > 0

    def _without_dust(self, values: Array) -> Array:
        """Subnormal numbers would slow every product many times over."""
        return self._cast(values * (np.abs(values) > np.sqrt(np.finfo(self.dtype).tiny)))

    def _cast_block(self, block: Block) -> Block:
        return block._replace(terms=self._cast(block.terms), sides=self._cast(block.sides))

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
        moved, outer = self.scratch[: len(hidden)], self.layers.outer
        find_inputs(block, direction.inner, moved)
        moved *= active
        changes = outer @ moved.T + direction.outer @ hidden.T + direction.intercepts[:, None]
        if len(changes) > 1:
            changes = (changes - (changes * bends).sum(axis=0)) * block.sides[WEIGHT]
        changes *= bends
        sums.intercepts[:] += changes.sum(axis=1)
        sums.outer[:] += changes @ hidden + slopes @ moved
        np.matmul(np.vstack([changes, slopes]).T, np.vstack([outer, direction.outer]), out=moved)
        moved *= active
        add_through_inputs(sums.inner, block, moved)
