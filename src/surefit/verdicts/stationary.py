"""The points in a window where the gradient vanishes."""

import math
from typing import NamedTuple

import numpy as np

from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.models.plane import Plane, affordable_points
from surefit.models.surface import Surface
from surefit.verdicts.classify import PointKind, classify
from surefit.verdicts.convexity import proof

MOST_PARAMETERS = 20
_MOST_ON_A_GRID = 3
_GRID_POINTS = 65_000
_MOST_STARTS, _RANDOM_STARTS = 1000, 300
_MOST_STEPS = 60
_SAME = 1e-5
"""Points are one if they are within this share of the window."""


class StationaryPoint(NamedTuple):
    params: Array
    loss: float
    kind: PointKind


def check_size(size: int) -> None:
    if size > MOST_PARAMETERS:
        raise InputError(
            f"Stationary points are sought in at most {MOST_PARAMETERS} parameters, not {size:,}."
        )


def stationary_points(
    surface: Surface, window: Array, scale: float | None
) -> list[StationaryPoint]:
    """Lowest first. `window` has a row (low, high) for each parameter.

    A flat valley or a plateau is stationary all over, so flat points of one loss count as one.
    """
    low, width = window[:, 0], window[:, 1] - window[:, 0]
    found: list[StationaryPoint] = []
    seen = np.empty((0, len(window)))
    with np.errstate(all="ignore"):
        starts, stride = _starts(surface, window)
        # All the stationary points of a convex loss are its one valley's floor.
        for start in starts[:3] if proof(surface) else starts:
            end = _root(surface, low, width, start, stride)
            if end is None or (np.abs(seen - end).max(axis=1) < _SAME).any():
                continue
            seen, params = np.vstack([seen, end]), low + width * end
            point = StationaryPoint(params, surface.loss(params), classify(surface, params, scale))
            if point.kind != PointKind.NOT_STATIONARY and not _repeats(point, found, scale):
                found.append(point)
    return sorted(found, key=lambda point: point.loss)


def _repeats(point: StationaryPoint, found: list[StationaryPoint], scale: float | None) -> bool:
    return point.kind == PointKind.FLAT and any(
        other.kind == point.kind
        and math.isclose(other.loss, point.loss, rel_tol=1e-9, abs_tol=1e-14 * (scale or 1))
        for other in found
    )


def _starts(surface: Surface, window: Array) -> tuple[Array, float]:
    """In shares of the window; and the longest step to take from them."""
    size = len(window)
    if size > _MOST_ON_A_GRID:
        return np.random.default_rng(0).uniform(size=(_RANDOM_STARTS, size)), 0.2
    points = min(affordable_points(surface), _GRID_POINTS)
    side = int(np.clip(points ** (1 / size), 9, 4000))
    losses = Plane.whole(surface).grid([np.linspace(low, high, side) for low, high in window]).T
    # Each node takes a Newton step by finite differences. Those that land nearby give a start.
    slopes = [np.gradient(losses, axis=k, edge_order=2) for k in range(size)]
    bends = np.array([[np.gradient(slope, axis=k) for k in range(size)] for slope in slopes])
    gradients, hessians = np.reshape(slopes, (size, -1)).T, bends.reshape(size, size, -1).T
    usable = np.isfinite(hessians).all(axis=(1, 2)) & hessians.any(axis=(1, 2))
    gradients, hessians = gradients[usable, :, None], hessians[usable]
    steps = -(np.linalg.pinv(hessians, 1e-9, hermitian=True) @ gradients)[:, :, 0]
    lengths, nodes = np.abs(steps).max(axis=1), np.argwhere(usable.reshape(losses.shape))
    near = np.argsort(lengths)[: np.count_nonzero(lengths <= 1.5)]
    ends = nodes[near] + steps[near]
    firsts = np.sort(np.unique(np.round(ends), axis=0, return_index=True)[1])
    return ends[firsts[:_MOST_STARTS]] / (side - 1), 2 / side


def _root(surface: Surface, low: Array, width: Array, at: Array, stride: float) -> Array | None:
    """Newton's method on the gradient, which is drawn to saddles and maxima as to minima."""
    travelled = 0.0
    for _ in range(_MOST_STEPS):
        params = low + width * at
        gradient = surface.loss_and_gradient(params)[1] * width
        hessian = surface.hessian(params) * width * width[:, None]
        if not (np.isfinite(gradient).all() and np.isfinite(hessian).all()):
            return None
        step = -np.linalg.lstsq(hessian, gradient, rcond=1e-13)[0]
        if (length := np.abs(step).max()) < 1e-13:
            break
        at, travelled = at + step * min(1, stride / length), travelled + min(length, stride)
        if travelled > 12 * stride:
            return None
    inside = np.abs(at - 0.5).max() <= 0.5 + 1e-9
    return at if inside and np.isfinite(surface.loss(low + width * at)) else None
