"""The update rules, as the textbook writes them.

Each takes the parameters φ, the batch gradient g and the running means m and v, and returns φ, m
and v after step t = 1, 2, ... These very functions run on arrays and, compiled, on SIMD registers.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from surefit.kernels.primitives import Values, portable, sqrt


class Constants(NamedTuple):
    beta: float = 0.0
    gamma: float = 0.0
    epsilon: float = 0.0
    decay: float = 0.0


Updated: TypeAlias = tuple[Values, Values, Values]
Rule: TypeAlias = Callable[[Values, Values, Values, Values, float, float, Constants], Updated]


@portable
def descent(
    phi: Values, g: Values, m: Values, v: Values, rate: float, t: float, c: Constants
) -> Updated:
    return phi - rate * g, m, v


@portable
def momentum(
    phi: Values, g: Values, m: Values, v: Values, rate: float, t: float, c: Constants
) -> Updated:
    m = c.beta * m + (1 - c.beta) * g
    return phi - rate * m, m, v


@portable
def look_ahead(phi: Values, m: Values, rate: float, c: Constants) -> Values:
    """Nesterov's method is `momentum` with the gradient taken here."""
    return phi - rate * c.beta * m


@portable
def adam(
    phi: Values, g: Values, m: Values, v: Values, rate: float, t: float, c: Constants
) -> Updated:
    m = c.beta * m + (1 - c.beta) * g
    v = c.gamma * v + (1 - c.gamma) * g * g
    # Both means start at zero; dividing by the weight so far takes that bias out.
    m_hat, v_hat = m * (1 / (1 - c.beta**t)), v * (1 / (1 - c.gamma**t))
    return phi - rate * m_hat / (sqrt(v_hat) + c.epsilon), m, v


@portable
def decaying_adam(
    phi: Values, g: Values, m: Values, v: Values, rate: float, t: float, c: Constants
) -> Updated:
    return adam(phi * (1 - rate * c.decay), g, m, v, rate, t, c)
