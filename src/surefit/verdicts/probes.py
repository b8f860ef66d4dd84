"""Finding a Hessian's flat directions, or showing that it has none, from products alone.

Conjugate gradients on H e = 0 remove every part of e that has curvature. From a random e, what is
left is a random flat direction, and so moves every parameter that any flat direction moves. If
nothing is left, then no direction is flat, unless e missed it: a chance of about 1 in 100,000.
"""

import math
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

import numpy as np

from surefit.kernels.primitives import Array
from surefit.models.linear_curvature import LinearCurvature
from surefit.models.rewriting import shortest
from surefit.solvers.conjugate import Preconditioner, conjugate_gradients
from surefit.solvers.solution import Flat
from surefit.solvers.truncated import MOST_PASSES, confined

_VANISHED = 1e-5
_FLAT = 1e-20
"""Curvature against a unit diagonal."""


class Remainder(NamedTuple):
    """What is left of a vector once every part with curvature is gone."""

    vector: Array
    flat: Flat | None
    """None if nothing is left but a rewriting of the same model."""
    bend: float
    least_curvature: float
    """A lower bound, against the preconditioner, among the directions that are not flat."""


def probe(
    curvature: LinearCurvature, preconditioner: Preconditioner, free: Array | None = None
) -> Remainder | None:
    """Among the `free` coefficients. None if the Hessian is too ill-conditioned to tell."""
    scales = preconditioner.scales()
    start = np.random.default_rng(0).normal(size=len(scales)) * scales
    if free is None:
        found = flat_part(curvature, preconditioner, scales, start)
        return found and _with_constants(found, start * (preconditioner.diagonal == 0))
    found = flat_part(curvature, confined(preconditioner, free), scales, start * free)
    if found and found.flat:
        found.flat.root[~free] = 0.0  # the others are exactly zero, so they blur no parameter
    return found


def _with_constants(found: Remainder, direction: Array) -> Remainder:
    """Constant columns are exactly flat, and so move the intercept however small their units."""
    if found.flat is None or not direction.any():
        return found
    directions = np.column_stack([found.flat.directions, direction])
    return found._replace(flat=Flat(directions, np.append(found.flat.blur, 0.0), found.flat.root))


def project(
    curvature: LinearCurvature, precondition: Callable[[Array], Array], scales: Array, vector: Array
) -> Remainder | None:
    """The nearest flat direction to a vector of any size, as the preconditioner measures."""
    unit = math.sqrt(np.mean(np.square(vector / scales))) or 1.0
    found = flat_part(curvature, precondition, scales, vector / unit)
    return found and found._replace(vector=found.vector * unit)


def as_flat(direction: Array, scales: Array, noise: float) -> Flat:
    """A coefficient moves along it if it changes by more than `noise` times its scale."""
    sketch = np.random.default_rng(1).normal(size=(len(scales), 4)) * scales[:, None] / 2
    return Flat(direction[:, None], np.array([noise]), sketch)


def flat_part(
    curvature: LinearCurvature, precondition: Callable[[Array], Array], scales: Array, vector: Array
) -> Remainder | None:
    problem, passes, gain = curvature.problem, 0, 1.0
    weight = scales.reshape(curvature.shape)[:, :1] if problem.source.basis.intercept else None
    blur = (problem.blur / (scales.reshape(curvature.shape) if weight is None else weight)).ravel()

    def essence(vector: Array) -> Array:
        return shortest(problem.source.basis, vector.reshape(curvature.shape)).ravel()

    def length(vector: Array) -> float:
        return float(np.linalg.norm(essence(vector) / scales))

    # Each round starts from a product with the rows, which renews the digits that the last lost.
    for _ in range(8):
        if (left := length(vector)) <= _VANISHED:
            return Remainder(vector, None, 0.0, 0.5 / gain)
        pulled, bend = curvature.times(vector)
        rounding = min(float(np.square(blur * vector).sum()), 1e-12)
        flat_enough = max(_FLAT * min(left, 1.0) ** 2, rounding)
        if bend <= flat_enough:
            noise = max(2e-7 * min(left, 1.0), 100 * math.sqrt(bend))
            return Remainder(vector, as_flat(vector, scales, noise), bend, 0.5 / gain)
        steps = conjugate_gradients(curvature.times, precondition, -pulled)
        first = next(steps)
        state, size = first, first.size
        for state in islice(steps, MOST_PASSES - passes):
            rest = bend - state.fall
            if rest <= max(flat_enough / 4, 1e-13 * bend) or state.size <= 1e-20 * size:
                break
            if rest < _VANISHED**2 and length(vector + state.step) <= _VANISHED:
                break
        vector, passes, gain = vector + state.step, passes + state.passes, gain + state.gain
    return None
