"""The path that an optimiser took."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from surefit.kernels.primitives import Array

_MOST_ENTRIES = 2048
_MOST_VALUES = 250_000
LOSS, NORM, SUMMED_LOSS = range(3)


@dataclass(frozen=True, eq=False)
class History:
    """One entry for each recorded step, from the start (step 0) to the end point.

    A long run keeps evenly spaced steps, at most 2,049, so its memory is bounded.
    """

    step: Array
    epoch: Array
    """How many passes over the rows had been made."""
    loss: Array
    params: Array
    """(entries, parameters)."""
    gradient_norm: Array
    ending: str = "finished"
    """Or "diverged", or "interrupted"."""
    over_all_rows: bool = True
    """False for a large run on batches. Then, between the first and last entries, the loss is the
    mean over the batches up to the next entry, and the gradient is that of one batch."""
    optimizer: str = ""
    """Its name."""

    def __len__(self) -> int:
        return len(self.step)


class Log(NamedTuple):
    """Entry k is step k × `stride`. Compiled loops write to it."""

    params: Array
    figures: Array
    stride: int

    @classmethod
    def empty(cls, size: int, steps: int, dtype: DTypeLike = float) -> "Log":
        entries = min(max(_MOST_VALUES // size, 4), _MOST_ENTRIES, steps + 2) // 2 * 2
        return cls(np.empty((entries, size), dtype), np.zeros((entries, 3)), 1)

    @property
    def last_step(self) -> int:
        """The first step for which there is no room."""
        return len(self.params) * self.stride

    def thinned(self) -> "Log":
        """With every other entry dropped, which frees half of the room."""
        params, figures, half = self.params, self.figures, len(self.params) // 2
        params[:half] = params[::2]
        figures[::2, SUMMED_LOSS] += figures[1::2, SUMMED_LOSS]
        figures[:half] = figures[::2]
        figures[half:] = 0.0
        return Log(params, figures, 2 * self.stride)
