"""Choosing the next word from its probabilities."""

from dataclasses import dataclass

import numpy as np

from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.settings import require_number


@dataclass(frozen=True)
class Sampling:
    """Applied in this order: the temperature, then `top_k`, then `top_p`."""

    temperature: float
    top_k: int | None
    top_p: float

    def __post_init__(self) -> None:
        require_number("temperature", self.temperature)
        if self.top_k is not None:
            require_number("top_k", self.top_k, 1, whole=True)
        require_number("top_p", self.top_p)
        if not 0 < self.top_p <= 1:
            raise InputError(f"top_p must be above 0 and at most 1, not {self.top_p!r}.")

    def draw(self, chances: Array, uniform: float) -> int:
        """The place of a word in `chances`, which need not sum to one. `uniform` is in [0, 1)."""
        if self.temperature == 0:
            return int(chances.argmax())
        kept = None
        if self.top_k is not None and self.top_k < len(chances):
            kept = chances.argpartition(-self.top_k)[-self.top_k :]
            chances = chances[kept]
        if self.temperature != 1:
            chances = (chances / chances.max()) ** min(1 / self.temperature, 1e30)
        if self.top_p == 1:
            sums = chances.cumsum(dtype=np.float64)
            place = sums.searchsorted(uniform * sums[-1], "right")
        else:
            # Sorting the values is several times faster than sorting their places.
            falling = np.sort(chances)[::-1]
            sums = falling.cumsum(dtype=np.float64)
            rank = sums.searchsorted(uniform * sums[sums.searchsorted(self.top_p * sums[-1])])
            equals = np.flatnonzero(chances == falling[rank])
            place = equals[rank - np.count_nonzero(chances > falling[rank])]
        return int(place if kept is None else kept[place])
