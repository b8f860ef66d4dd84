"""Averaging an optimiser's path.

At a constant rate, steps on batches jitter about the floor of a valley. The mean of the recent
points lies lower, much as if the rate had been brought down, and the run can still go on.
"""

from collections.abc import Callable

from surefit.kernels.primitives import Array
from surefit.solvers.schedules import Rate
from surefit.solvers.stepping import Stepping

_POWER = 7
_LOOKS = 100


class Averaging(Stepping):
    """`params` is a mean in which step t weighs t⁶, so half of it is the last tenth of the run."""

    _mean: Array | None = None

    @property
    def params(self) -> Array:
        return super().params if self._mean is None else self._mean.copy()

    def advance(self, until: int, rate: Rate, report: Callable[[int], None]) -> bool:
        while (before := self.taken) < until:
            # Neighbouring points are much alike, so a few of them serve as well as all.
            if not super().advance(min(before + 2 + before // _LOOKS, until), rate, report):
                return False
            point = super().params
            if self._mean is not None:
                self._mean -= point
                self._mean *= (before / self.taken) ** _POWER
                point += self._mean
            self._mean = point
        return True
