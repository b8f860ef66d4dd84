"""Rates that change from step to step. Any function of the step 0, 1, 2, ... is one too."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.settings import require_number, require_positive

Rate: TypeAlias = float | Callable[[Any], Any]


@dataclass(frozen=True)
class StepDecay:
    """`rate`, multiplied by `factor` after every `every` steps."""

    rate: float
    factor: float
    every: int = 1

    def __post_init__(self) -> None:
        require_positive("rate", self.rate)
        require_positive("factor", self.factor)
        require_number("every", self.every, 1, whole=True)

    def __call__(self, step: Any) -> Any:
        return self.rate * np.power(float(self.factor), step // self.every)


@dataclass(frozen=True)
class CosineDecay:
    """From `rate` to zero over `steps` steps, along half a cosine."""

    rate: float
    steps: int

    def __post_init__(self) -> None:
        require_positive("rate", self.rate)
        require_number("steps", self.steps, 1, whole=True)

    def __call__(self, step: Any) -> Any:
        return self.rate * (1 + np.cos(np.pi * np.minimum(step / self.steps, 1))) / 2


def rates_of(rate: Rate, first: int, count: int) -> Array:
    """The rates of `count` steps from step `first`."""
    if not callable(rate):
        return np.full(count, float(rate))
    if isinstance(rate, (StepDecay, CosineDecay)):
        return np.asarray(rate(np.arange(first, first + count)))
    rates = np.fromiter(map(rate, range(first, first + count)), float, count)
    if not (valid := (rates >= 0) & (rates < np.inf)).all():
        at = int(valid.argmin())
        raise InputError(f"The schedule gives the rate {rates[at]:g} at step {first + at:,}.")
    return rates
