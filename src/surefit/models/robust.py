"""Where Huber's loss turns from a square into a line, whatever the target's units."""

from collections.abc import Callable

import numpy as np

from surefit.kernels.primitives import Array

HUBER_BEND = 1.345
"""In standard deviations. It keeps 95% of the efficiency of least squares on normal errors."""

_NORMAL_QUARTILE = 0.6744897501960817
_MOST_ROUNDS = 100


def robust_deviation(residuals: Array, weights: Array | None = None) -> float:
    """The median size of the residuals, scaled to be the standard deviation of normal ones."""
    sizes = np.abs(residuals)
    if weights is None:
        return float(np.median(sizes)) / _NORMAL_QUARTILE
    sides = [np.quantile(s * sizes, 0.5, weights=weights, method="inverted_cdf") for s in (1, -1)]
    return float(sides[0] - sides[1]) / 2 / _NORMAL_QUARTILE


def least_deviation(target: Array) -> float:
    """Where most rows are fitted exactly, the deviation would shrink into their rounding."""
    sizes = np.abs(target, dtype=float)
    return 1e-11 * (float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0)


def settle_deviation(refit: Callable[[float], float], deviation: float) -> float:
    """The deviation that reproduces itself.

    `refit(d)` fits with the bend at `HUBER_BEND` × d, and gives `robust_deviation` of that fit.
    """
    for _ in range(_MOST_ROUNDS):
        if not deviation > 0:
            break
        before, deviation = deviation, refit(deviation)
        if abs(deviation - before) <= 1e-10 * before:
            break
    return deviation
