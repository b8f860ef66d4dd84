"""The verdict on a point of any surface, from the loss and its derivatives there and nearby."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from surefit.kernels.primitives import EPSILON, Array
from surefit.models.surface import Surface
from surefit.solvers import line_methods
from surefit.solvers.line_methods import Place, newton_step, principal_curvatures
from surefit.verdicts.finding import Finding
from surefit.verdicts.verdict import CLOSE, Verdict

MOST_JUDGED_PARAMETERS = 500
CLEAR = 1e-9
"""A curvature beyond this, against a unit diagonal, is not rounding."""

UNVERIFIED = Finding(
    Verdict.UNVERIFIED,
    "No way down was found from here, but the loss is too flat, or not smooth enough, for its "
    "curvature to show that this is a minimum.",
)


def can_fall(fall: float, loss: float, exactly: bool = False) -> Finding:
    how_much = f"{'' if exactly else 'at least '}{fall:.3g}"
    return Finding(Verdict.NOT_CONVERGED, f"The loss, {loss:.6g}, can still fall by {how_much}.")


def judge_point(
    surface: Surface, here: Place, scale: float, at_rest: Callable[[], Finding] | None = None
) -> Finding:
    """`scale` is the loss that "close" is measured against.

    `at_rest` judges a stationary point that is no saddle, where a Hessian alone cannot.
    """
    tolerance = CLOSE * scale + 64 * EPSILON * abs(here.loss)
    with np.errstate(all="ignore"):
        if (fall := _first_fall(surface, here, tolerance)) > tolerance:
            return can_fall(fall, here.loss)
        if len(here.params) > MOST_JUDGED_PARAMETERS:
            fall = greatest_fall(here, line_methods.lbfgs(surface, here, 20), tolerance)
            return can_fall(fall, here.loss) if fall > tolerance else UNVERIFIED
        return _by_curvature(surface, here, tolerance, at_rest)


def _first_fall(surface: Surface, here: Place, tolerance: float) -> float:
    """One short step downhill, which settles most cases at the price of one pass."""
    steepness = float(here.gradient.dot(here.gradient))
    if not steepness > 0 or len(here.params) <= 20:
        return 0.0
    step = here.gradient * (100 * tolerance / steepness)
    return here.loss - surface.loss(here.params - step) if np.abs(step).max() < 1e-3 else 0.0


def greatest_fall(here: Place, places: Iterator[Place], tolerance: float) -> float:
    fall = 0.0
    for there in islice(places, 30):
        fall, before = here.loss - there.loss, fall
        if fall > tolerance and fall < 1.1 * before:
            break
    return fall


def _by_curvature(
    surface: Surface, here: Place, tolerance: float, at_rest: Callable[[], Finding] | None
) -> Finding:
    hessian, step = surface.hessian(here.params), newton_step(surface, here)
    if not np.isfinite(hessian).all():
        return UNVERIFIED
    curvatures, axes = principal_curvatures(hessian)
    stationary = -here.gradient.dot(step) / 2 <= tolerance
    concave = stationary and curvatures[0] < -CLEAR
    if concave and bend_along(surface, here, axes[:, 0], tolerance) < 0:
        kind = "a maximum" if curvatures[-1] < -CLEAR else "a saddle point"
        return Finding(
            Verdict.SADDLE,
            f"The gradient vanishes here, but this is {kind}: the loss curves down in "
            f"{np.count_nonzero(curvatures < -CLEAR)} of {len(curvatures)} directions. "
            "Start somewhere else.",
        )
    convex = stationary and at_rest is None and curvatures[0] > CLEAR
    if convex and curvature_lasts(surface, here.params + 2 * step, curvatures, axes):
        return Finding(
            Verdict.LOCAL_MINIMUM,
            "The gradient vanishes here, and the loss curves up in every direction. Only one "
            "start was tried, so there may be a lower minimum elsewhere.",
        )
    fall = greatest_fall(here, line_methods.newton(surface, here, 1.0), tolerance)
    if fall <= tolerance:
        fall = greatest_fall(here, line_methods.lbfgs(surface, here, 20), tolerance)
    if fall > tolerance:
        return can_fall(fall, here.loss)
    return at_rest() if stationary and at_rest else UNVERIFIED


def curvature_lasts(surface: Surface, further: Array, curvatures: Array, axes: Array) -> bool:
    """On a flat inflection or an endless tail, the curvature fades within two Newton steps."""
    roots = axes / np.sqrt(np.abs(curvatures))
    change = roots.T @ surface.hessian(further) @ roots - np.diag(np.sign(curvatures))
    return bool(np.isfinite(change).all() and np.abs(np.linalg.eigvalsh(change)).max() < 0.5)


def bend_along(surface: Surface, here: Place, axis: Array, tolerance: float) -> float:
    """How the loss itself bends nearby, or 0: at a kink, a Hessian can mislead."""
    for length in np.sqrt(max(tolerance, 1e-30)) * np.array([1, 30, 1000]):
        sides = [surface.loss(here.params + sign * length * axis) for sign in (1, -1)]
        if abs(bend := sum(sides) / 2 - here.loss) > 4 * EPSILON * abs(here.loss):
            return bend
    return 0.0
