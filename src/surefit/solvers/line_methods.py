"""Methods that choose a direction and then a length: steepest descent, Newton and L-BFGS.

Each is an endless series of lower points, which ends when it can find none.
"""

import math
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh, norm

from surefit.errors import InputError
from surefit.kernels.primitives import EPSILON, Array
from surefit.models.surface import Surface
from surefit.solvers.quasi_newton import Memory
from surefit.solvers.schedules import Rate, rates_of

MOST_DENSE_PARAMETERS = 5_000
_EXACT, _WOLFE = 1e-12, 0.9
_MOST_TRIALS = 120


class Place(NamedTuple):
    params: Array
    loss: float
    gradient: Array
    """Zero in a parameter that it presses against a bound."""


def place_at(surface: Surface, params: Array) -> Place:
    bounds = getattr(surface, "bounds", None)
    params = params if bounds is None else np.clip(params, *bounds)
    loss, gradient = surface.loss_and_gradient(params)
    if bounds is not None:
        pressed = np.where(gradient > 0, params <= bounds[0], params >= bounds[1])
        gradient = np.where(pressed, 0.0, gradient)
    finite = abs(loss) + np.abs(gradient).sum() < math.inf
    return Place(params, loss if finite else math.inf, gradient)


def steepest_descent(surface: Surface, here: Place) -> Iterator[Place]:
    while here.gradient.any():
        direction = -here.gradient / np.abs(here.gradient).max()
        there = along_line(surface, here, direction, _natural_length(surface, here, direction))
        if there is here:
            return
        yield (here := there)


def newton(surface: Surface, here: Place, rate: Rate) -> Iterator[Place]:
    if len(here.params) > MOST_DENSE_PARAMETERS:
        raise InputError(
            f"Newton needs the whole Hessian, so it takes at most {MOST_DENSE_PARAMETERS:,} "
            f"parameters, not {len(here.params):,}. Use LBFGS."
        )
    for taken in count():
        step = rates_of(rate, taken, 1)[0] * newton_step(surface, here)
        for _ in range(_MOST_TRIALS):
            there = place_at(surface, here.params + step)
            if _is_better(there, here):
                break
            if not -here.gradient.dot(step) > EPSILON * abs(here.loss):
                return
            step /= 2
        else:
            return
        yield (here := there)


def lbfgs(surface: Surface, here: Place, length: int) -> Iterator[Place]:
    def first_guess(vector: Array) -> Array:
        _, change, curvature = memory.pairs[-1]
        length = norm(change, check_finite=False)  # whose square may underflow
        return vector / length * (curvature / length)

    memory = Memory(first_guess, length)
    while True:
        there = here
        if memory.pairs:
            there = along_line(surface, here, memory.solve(-here.gradient), 1.0, _WOLFE)
        if there is here:
            memory.pairs.clear()
            if (there := next(steepest_descent(surface, here), here)) is here:
                return
        memory.add(there.params - here.params, there.gradient - here.gradient)
        yield (here := there)


def principal_curvatures(hessian: Array) -> tuple[Array, Array]:
    """Eigenvalues after scaling to a unit diagonal, which removes units, and their directions."""
    lengths = np.sqrt(np.abs(hessian.diagonal()))
    lengths[~(lengths > 1e-150)] = 1.0
    scaled = np.clip(np.nan_to_num(hessian / lengths / lengths[:, None]), -1e100, 1e100)
    curvatures, axes = eigh(scaled, driver="evd")
    return curvatures, axes / lengths[:, None]


def newton_step(surface: Surface, here: Place) -> Array:
    """-H⁻¹ g with each curvature taken as its size, so that the step leads downhill."""
    moving, step = np.arange(len(here.params)), np.zeros(len(here.params))
    if (bounds := getattr(surface, "bounds", None)) is not None:
        moving = np.flatnonzero((here.gradient != 0) | (here.params != bounds).all(axis=0))
    if len(moving):
        curvatures, axes = principal_curvatures(
            surface.hessian(here.params)[np.ix_(moving, moving)]
        )
        sizes = np.abs(curvatures)
        floor = 16 * EPSILON * len(sizes) * sizes.max()
        # Along a flat direction Newton's rule says nothing, so plain descent takes over.
        step[moving] = axes @ (-here.gradient[moving] @ axes / np.where(sizes > floor, sizes, 1.0))
    return step


def along_line(
    surface: Surface, here: Place, direction: Array, length: float, flatness: float = _EXACT
) -> Place:
    """The first lower point where the slope has fallen to `flatness` of its size, or the best."""
    first_slope = float(here.gradient.dot(direction))
    if not first_slope < 0:
        return here
    best, near, near_slope, far, far_slope = here, 0.0, first_slope, math.inf, math.nan
    for trial in range(_MOST_TRIALS):
        there = place_at(surface, here.params + length * direction)
        slope = float(there.gradient.dot(direction))
        lower = there.loss <= best.loss + _rounding(best)
        if lower and abs(slope) <= -flatness * first_slope:
            best = there
            break
        if lower and slope < 0:
            best, near, near_slope = there, length, slope
        else:
            far, far_slope = length, slope
        if far == math.inf:
            length *= 2
        elif far - near <= 1e-13 * far:
            break
        elif far_slope > 0 and trial % 3 != 2 and there.loss < math.inf:
            length = near + (far - near) * near_slope / (near_slope - far_slope)
        else:
            length = (near + far) / 2 if near else far / 8
    return best if _is_better(best, here) else here


def _natural_length(surface: Surface, here: Place, direction: Array) -> float:
    """Where the slope would change by as much as its size; the minimum, on a quadratic."""
    slope = -float(here.gradient.dot(direction))
    curvature = abs(float(direction.dot(surface.hessian_product(here.params, direction))))
    # Near an inflection that is far too long, and would leap over the nearest valley.
    return min(slope / curvature if curvature > 0 else 1.0, 2 * abs(here.loss) / slope or 1.0)


def _rounding(place: Place) -> float:
    return 8 * EPSILON * abs(place.loss)


def _is_better(there: Place, here: Place) -> bool:
    """The loss settles at half the digits, so after that the gradient decides."""
    if abs(there.loss - here.loss) > _rounding(here):
        return there.loss < here.loss
    return bool(np.linalg.norm(there.gradient) < 0.9 * np.linalg.norm(here.gradient))
