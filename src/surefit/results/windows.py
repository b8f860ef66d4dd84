"""Choosing what part of a loss surface to look at: a plane, and a window on it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from surefit.kernels.primitives import Array
from surefit.models.plane import Plane
from surefit.models.surface import Surface
from surefit.solvers.history import History
from surefit.solvers.line_methods import principal_curvatures
from surefit.verdicts.curvature import extreme_eigenpairs

_LADDER = 2.0 ** np.arange(-12, 10, 0.5)
_BLOWN_UP = 4
_MOST_WALKED = 20
_MOST_LOPSIDED = 6


class View(NamedTuple):
    plane: Plane
    labels: Sequence[str]
    remark: str = ""
    """What the picture leaves out."""


def across_curvature(surface: Surface, at: Array) -> View:
    """Along the eigenvectors of the Hessian's largest and smallest eigenvalues."""
    (top,), (steep,) = extreme_eigenpairs(surface, at, 1, 1e-4)
    (bottom,), (gentle,) = extreme_eigenpairs(surface, at, 1, 1e-4, smallest=True)
    labels = [
        f"direction of greatest curvature ({top:.3g})",
        f"direction of least curvature ({bottom:.3g})",
    ]
    remark = f"A slice of the {len(at):,} parameters along two eigenvectors of the Hessian"
    return View(Plane(surface, at, _orthonormal(steep, gentle)), labels, remark)


def along_paths(surface: Surface, at: Array, paths: Sequence[History]) -> View | None:
    """The plane through `at` that lies closest to the paths. None if they never move."""
    points = np.vstack([tame(path) for path in paths])
    moves = points[:: len(points) // 500 + 1] - at
    if not moves.any():
        return None
    _, sizes, axes = np.linalg.svd(moves, full_matrices=False)
    shares = np.append(sizes**2, 0) / sizes.dot(sizes)
    # The paths then run from the lower left.
    axes = axes[:2] * np.where(axes[:2] @ moves[0] > 0, -1, 1)[:, None]
    labels = [
        f"{name} direction of the path ({share:.1%} of it)"
        for name, share in zip(("main", "second"), shares)
    ]
    remark = f"A slice of the {len(at):,} parameters, with paths projected onto it"
    return View(Plane(surface, at, _orthonormal(axes[0], axes[-1])), labels, remark)


def _orthonormal(first: Array, second: Array) -> Array:
    if abs(first.dot(second)) > 0.9:
        second = np.eye(1, len(first), int(np.abs(first).argmin()))[0]
    second = second - first * first.dot(second)
    return np.array([first, second / np.linalg.norm(second)], float)


def tame(path: History, beyond: int = 0) -> Array:
    """The points of a run. Of one that diverged, those up to `beyond` after the loss blew up."""
    wild = np.abs(path.loss - path.loss[0]) > _BLOWN_UP * (abs(path.loss[0]) or 1.0)
    if path.ending != "diverged" or not wild.any():
        return path.params
    return path.params[: max(int(wild.argmax()), 2) + beyond]


def whole_window(surface: Surface, centre: Callable[[], Array], scale: float | None) -> Array:
    """In every parameter. Where they are many, it is about as wide as a start is large."""
    if len(surface.names) <= _MOST_WALKED:
        return window_around(Plane.whole(surface), centre(), scale)
    start = surface.start(0)
    return start[:, None] + np.array([-1, 1]) * (np.abs(start).mean() or 1.0)


def window_around(plane: Plane, centre: Array, scale: float | None) -> Array:
    """Rows (low, high) that reach as far as the loss takes to change by a few times `scale`."""
    with np.errstate(all="ignore"):
        centre = centre if scale is None else _back_from_a_tail(plane, centre, scale)
        base = float(plane.losses(centre[None])[0])
        change = scale or max(abs(base), 1.0)
        curvatures, axes = principal_curvatures(plane.hessian(centre))
        lengths = np.sqrt(2 * change / np.maximum(np.abs(curvatures), 1e-4))
        moves = (axes * lengths).T
        # Where the curvature all but vanishes, it says nothing of how far to look.
        limit = 1e3 * np.maximum(np.abs(centre), 1.0) * (1 if scale is None else 1e9)
        moves /= np.maximum(np.abs(moves / limit).max(axis=1, keepdims=True), 1)
        ends = np.array(
            [centre + _reach(plane, centre, base, change, m) for m in (*moves, *-moves)]
        )
    below, above = centre - ends.min(axis=0), ends.max(axis=0) - centre
    fallback = np.where(centre == 0, 1.0, np.abs(centre))
    widest = np.where(below + above > 0, np.maximum(below, above), fallback)
    sides = np.array([below, above])
    sides = np.where(sides > 0, sides, widest)
    sides = np.minimum(sides, _MOST_LOPSIDED * sides[::-1])
    if scale is None:
        # A bare function's other valleys tend to lie as far away as this one is from zero.
        sides = np.maximum(sides, np.minimum(2 * np.abs(centre), 20 * widest))
    return np.column_stack([centre - sides[0], centre + sides[1]])


def _back_from_a_tail(plane: Plane, centre: Array, scale: float) -> Array:
    """Separated classes leave a fit far out on a plain, and all the shape lies nearer to zero."""
    points = 2.0 ** np.arange(1, -40, -0.5)[:, None] * centre
    if not (plane.losses(points[:5]) < 1e-3 * scale).all():
        return centre
    return points[np.argmax(plane.losses(points) > scale / 4)]


def _reach(plane: Plane, centre: Array, base: float, change: float, move: Array) -> Array:
    """To a little past the rim of a valley, or some way up a wall. Nowhere, if all is level."""
    changes = np.abs(plane.losses(centre + _LADDER[:, None] * move) - base)
    changes = np.maximum.accumulate(np.nan_to_num(changes, nan=np.inf, posinf=np.inf))
    if not changes[-1] > 1e-6 * change:
        return 0 * move
    rim = _LADDER[np.argmax(changes >= min(change, 0.7 * changes[-1]))]
    wall = _LADDER[max(int(changes.searchsorted(3 * change)) - 1, 0)]
    return min(2.5 * rim, wall) * move


def window_for_paths(points: Array, natural: Array) -> Array:
    """Around the points, with a margin. `natural` gives a width where they hardly move."""
    low, high, widths = points.min(axis=0), points.max(axis=0), natural[:, 1] - natural[:, 0]
    share = ((high - low) / widths).max()
    if not share > 1e-6:
        return natural
    half = np.maximum(0.72 * (high - low), 0.15 * min(share, 1) * widths)
    return np.column_stack([(low + high) / 2 - half, (low + high) / 2 + half])
