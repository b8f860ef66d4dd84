"""What kind of point this is: a minimum, a maximum, a saddle, or none of them."""

from enum import StrEnum

import numpy as np

from surefit.errors import InputError
from surefit.kernels.primitives import EPSILON, Array
from surefit.models.surface import Surface
from surefit.solvers import line_methods
from surefit.solvers.line_methods import Place, newton_step, principal_curvatures
from surefit.verdicts.curvature import extreme_eigenpairs
from surefit.verdicts.point import (
    CLEAR,
    MOST_JUDGED_PARAMETERS,
    bend_along,
    curvature_lasts,
    greatest_fall,
)
from surefit.verdicts.verdict import CLOSE


class PointKind(StrEnum):
    MINIMUM = "minimum"
    """The gradient vanishes, and the loss curves up in every direction."""
    MAXIMUM = "maximum"
    SADDLE = "saddle"
    """It curves up in some directions and down in others."""
    FLAT = "flat"
    """The gradient vanishes, but some curvature does too, so the Hessian cannot decide."""
    NOT_STATIONARY = "not_stationary"

    def __repr__(self) -> str:
        return repr(self.value)


def classify(surface: Surface, params: Array, scale: float | None) -> PointKind:
    """`scale` is the constant model's loss, or None for a bare function. Bounds play no part."""
    with np.errstate(all="ignore"):
        here = Place(params, *surface.loss_and_gradient(params))
        if not np.isfinite(here.loss):
            raise InputError("The loss is not finite at this point.")
        if not np.isfinite(here.gradient).all():
            return PointKind.NOT_STATIONARY
        tolerance = 64 * EPSILON * abs(here.loss) + CLOSE * (1.0 if scale is None else scale)
        if len(params) > MOST_JUDGED_PARAMETERS:
            return _by_products(surface, here, tolerance)
        return _by_hessian(surface, here, tolerance, bare=scale is None)


def _by_hessian(surface: Surface, here: Place, tolerance: float, bare: bool) -> PointKind:
    hessian, step = surface.hessian(here.params), newton_step(surface, here)
    # A bare function's values have no known scale, so the step itself must be short too.
    far = bare and (np.abs(step) > CLOSE**0.5 * np.maximum(np.abs(here.params), 1)).any()
    if far or not -here.gradient.dot(step) / 2 <= tolerance:
        return PointKind.NOT_STATIONARY
    if not np.isfinite(hessian).all():
        return PointKind.NOT_STATIONARY if here.gradient.any() else PointKind.FLAT
    curvatures, axes = principal_curvatures(hessian)
    clear = np.abs(curvatures) > CLEAR
    if abs(curvatures[0]) <= CLEAR and _can_fall(surface, here, tolerance):
        return PointKind.NOT_STATIONARY
    # Newton's own step, which unlike `step` leads to a saddle or a maximum.
    target = here.params - 2 * axes[:, clear] @ ((here.gradient @ axes)[clear] / curvatures[clear])
    if clear.all() and not curvature_lasts(surface, target, curvatures, axes):
        return PointKind.FLAT
    ends = {0, len(curvatures) - 1} if len(curvatures) > 20 else range(len(curvatures))
    for k in ends:
        if clear[k] and bend_along(surface, here, axes[:, k], tolerance) * curvatures[k] < 0:
            return PointKind.FLAT  # a kink, where the Hessian misleads
    if clear.all() and (curvatures[0] > 0 or curvatures[-1] < 0):
        return PointKind.MINIMUM if curvatures[0] > 0 else PointKind.MAXIMUM
    both = curvatures[0] < -CLEAR and curvatures[-1] > CLEAR
    return PointKind.SADDLE if both else PointKind.FLAT


def _can_fall(surface: Surface, here: Place, tolerance: float) -> bool:
    return greatest_fall(here, line_methods.lbfgs(surface, here, 20), tolerance) > tolerance


def _by_products(surface: Surface, here: Place, tolerance: float) -> PointKind:
    if (steepness := float(here.gradient.dot(here.gradient))) > 0:
        bend = abs(here.gradient.dot(surface.hessian_product(here.params, here.gradient)))
        if steepness**2 > 2 * tolerance * bend:
            return PointKind.NOT_STATIONARY
    top = extreme_eigenpairs(surface, here.params, 1, 1e-3)[0][0]
    bottom = extreme_eigenpairs(surface, here.params, 1, 1e-3, smallest=True)[0][0]
    ends = np.array([bottom, top]) / max(abs(top), abs(bottom), 1e-300)
    if ends[0] > -1e-5 and _can_fall(surface, here, tolerance):
        return PointKind.NOT_STATIONARY
    if ends[0] > 1e-5 or ends[1] < -1e-5:
        return PointKind.MINIMUM if ends[0] > 0 else PointKind.MAXIMUM
    return PointKind.SADDLE if ends[0] < -1e-5 and ends[1] > 1e-5 else PointKind.FLAT
