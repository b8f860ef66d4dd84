"""A low point of a surface that has no solver of its own, to centre a window on."""

import numpy as np

from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.models.plane import losses_at
from surefit.models.surface import Surface
from surefit.solvers.optimizers import LBFGS, Newton
from surefit.solvers.running import run
from surefit.verdicts.classify import PointKind, classify

_STARTS = 30
_FAR = 20
_MOST_FOR_NEWTON = 200


def lowest_nearby(surface: Surface) -> Array:
    """Downhill from the usual start, or from one nearby if the loss has no value there."""
    first = surface.start(0)
    starts = np.vstack(
        [first, first + np.random.default_rng(0).normal(0, 3, (_STARTS, len(first)))]
    )
    finite = np.isfinite(losses_at(surface, starts))
    if not finite.any():
        raise InputError("The loss is not finite near the usual start. Give a window.")
    start = starts[finite.argmax()]
    path = run(surface, Newton() if len(start) <= _MOST_FOR_NEWTON else LBFGS(100), start, 0)
    end = path.params[-1]
    ran_off = np.abs(end).max() > _FAR and not hasattr(surface, "dataset")
    if not ran_off or classify(surface, end, None) == PointKind.MINIMUM:
        return end
    # The function falls for ever, and then the origin is as good a place as any.
    return 0 * start if np.isfinite(losses_at(surface, 0 * start[None]))[0] else start
