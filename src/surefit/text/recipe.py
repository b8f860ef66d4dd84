"""The sizes and settings of the learned model. Each is a constant, or follows the corpus's size."""

import math
from dataclasses import dataclass

import numpy as np

from surefit.kernels.primitives import Array, aligned_zeros, padded
from surefit.text.network import Weights

RATE = 0.005
DROPOUT = (0.1, 0.2)
"""Of the embeddings, and of the hidden units."""
DRAWN_WORDS = 512
"""How many words a training step scores besides those of its rows."""
ROWS_FOR_A_THREAD = 256

_UNITS_FOR_A_DIMENSION = 4
_EPOCHS_REMEMBERED = 3


@dataclass(frozen=True)
class Recipe:
    words: int
    """In the vocabulary."""
    samples: int
    context: int
    dimensions: int

    @property
    def width(self) -> int:
        """The dimensions, in whole packs. The spare ones start at zero, and so never move."""
        return padded(self.dimensions, 4)

    @property
    def units(self) -> int:
        return _UNITS_FOR_A_DIMENSION * self.width

    @property
    def size(self) -> int:
        return ((self.context + 1) * self.units + self.words + 1) * self.width

    @property
    def batch_size(self) -> int:
        """The power of two nearest to twice the root of the number of samples."""
        return min(max(2 ** round(math.log2(4 * self.samples) / 2), 64), 4096)

    @property
    def steps_per_epoch(self) -> int:
        return max(-(-self.samples // self.batch_size), 2)

    @property
    def decay(self) -> float:
        """Left alone, a weight fades over a few epochs, so a larger corpus is held back less."""
        return 1 / (RATE * max(_EPOCHS_REMEMBERED * self.steps_per_epoch, 300))

    def weights(self, params: Array, fixed: Array | None = None) -> Weights:
        """Views of the parameters, with these embeddings if they are `fixed`."""
        second = self.context * self.width * self.units
        rest = params[second:].reshape(-1, self.width)
        outer, vectors = rest[: self.units], rest[self.units :]
        inner = params[:second].reshape(-1, self.units)
        return Weights(inner, outer, vectors, vectors if fixed is None else fixed)

    def start(self, rng: np.random.Generator) -> Array:
        """Adam's steps are all of one size, so small embeddings learn faster than large layers."""
        params = aligned_zeros((self.size,), np.float32)
        inner, outer, vectors, _ = self.weights(params)
        used = slice(self.dimensions)
        for part, deviation in [
            (inner.reshape(self.context, self.width, -1)[:, used], 2 / math.sqrt(len(inner))),
            (outer[:, used], 2 / math.sqrt(self.units)),
            (vectors[:, used], 0.05),
        ]:
            part[:] = rng.standard_normal(part.shape, np.float32) * deviation
        return params

    def random_embeddings(self, rng: np.random.Generator) -> Array:
        table = aligned_zeros((self.words + 1, self.width), np.float32)
        table[:, : self.dimensions] = rng.normal(0, 0.2, (len(table), self.dimensions))
        return table
