"""A loss surface as a heat map with contours, with optimisers' paths and stationary points."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import BoundaryNorm

from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.plots import style
from surefit.plots.marks import draw_curve
from surefit.plots.style import add_legend, literal, run_style

_BANDS = 14
_LEAST_MARKED_STEP = 0.018
_MARKS: dict[str, dict[str, Any]] = {
    "lowest minimum": {"marker": "*", "markersize": 14, "color": "white"},
    "minimum": {"marker": "o", "markersize": 7, "color": "white"},
    "saddle": {"marker": "X", "markersize": 7.5, "color": style.ORANGE},
    "maximum": {"marker": "^", "markersize": 7.5, "color": "black", "markeredgecolor": "white"},
    "flat": {"marker": "D", "markersize": 6, "color": style.PINK},
    "centre of the slice": {"marker": "P", "markersize": 8, "color": "white"},
}


def draw_surface(ax: Any, x: Array, y: Array, loss: Array) -> None:
    if min(loss.shape) < 2:
        raise InputError("A heat map needs at least two values along each axis.")
    across, up = np.argsort(x), np.argsort(y)
    x, y, loss = x[across], y[up], loss[np.ix_(up, across)]
    x, y, loss = _refined(x, y, loss)
    levels = _levels(loss[np.isfinite(loss)])
    beyond = bool((loss > levels[-1]).any())
    shown = np.ma.masked_invalid(np.clip(loss, levels[0], 2 * levels[-1] - levels[0]))
    shades = colormaps["YlGnBu_r"]
    norm = BoundaryNorm(levels, shades.N, extend="max" if beyond else "neither")
    ax.set_facecolor("0.8")  # where the loss is not defined
    filled = ax.contourf(x, y, shown, levels, cmap=shades, norm=norm, extend=norm.extend)
    lines = ax.contour(x, y, shown, levels[1:], colors="black", linewidths=0.3, alpha=0.45)
    lines.set_linestyle("-")
    for drawn in (filled, lines):
        drawn.set_rasterized(True)
    bar = ax.figure.colorbar(filled, ax=ax, label="loss")
    bar.set_ticks(levels[::2], labels=list(map(_shortest, levels[::2])))
    bar.minorticks_off()
    ax.locator_params(nbins=6, steps=[1, 2, 5, 10])
    ax.spines[:].set_visible(True)
    ax.set(xlim=(x[0], x[-1]), ylim=(y[0], y[-1]))


def _refined(x: Array, y: Array, loss: Array) -> tuple[Array, Array, Array]:
    """Straight lines between the points of a coarse grid would break a narrow valley into beads."""
    distinct = (np.diff(x) > 0).all() and (np.diff(y) > 0).all()
    if min(loss.shape) < 15 or max(loss.shape) > 100 or not (distinct and np.isfinite(loss).all()):
        return x, y, loss
    from scipy.interpolate import RectBivariateSpline

    across, up = (np.linspace(each[0], each[-1], 200) for each in (x, y))
    smooth = RectBivariateSpline(y, x, loss)(up, across)
    # Beside a cliff a spline rings, and would invent valleys.
    if smooth.min() < loss.min() - 0.02 * (np.median(loss) - loss.min()):
        return x, y, loss
    return across, up, np.clip(smooth, loss.min(), loss.max())


def _levels(losses: Array) -> Array:
    """Round values, closer together near the floor, so that both valleys and walls show."""
    if not len(losses):
        raise InputError("The loss is not finite anywhere in this window.")
    low, quarter, middle, high = np.quantile(losses, [0, 0.25, 0.6, 1], method="lower")
    if high - low <= 1e-12 * abs(low):
        return low + np.array([-1, 1]) * (abs(low) or 1.0) / 10
    rise = high - low
    if middle > low:
        rise = min(rise, 30 * (middle - low))
    knee = max(quarter - low, rise / 1e4) / (1 if quarter - low > rise / 6 else 8)
    levels = low + knee * np.sinh(np.linspace(0, np.arcsinh(rise / knee), _BANDS + 1))
    units = 10 ** np.floor(np.log10(np.gradient(levels) / 2))
    rounded = np.round(levels / units) * units
    rounded[0] = np.floor(levels[0] / units[0]) * units[0]
    rounded[-1] = np.ceil(levels[-1] / units[-1]) * units[-1]
    return np.unique(rounded)


def _shortest(level: float) -> str:
    if 1e-4 <= abs(level) < 1e6 or not level:
        return f"{level:.12g}"
    return np.format_float_scientific(level, 11, trim="-", exp_digits=1).replace("+", "")


def draw_profile(ax: Any, x: Array, loss: Array) -> None:
    """The surface of one parameter."""
    order = np.argsort(x)
    draw_curve(ax, x[order], loss[order], color=style.BLUE, zorder=2)
    ax.set(xlim=(x.min(), x.max()), ylim=ax.get_ylim())


def draw_overlays(
    ax: Any, paths: Mapping[str, Array], marks: Mapping[str, Sequence[Array]], legend: bool
) -> None:
    """Paths and marks are (points, 2), in the axes' coordinates."""
    handles, (low, high) = [], np.array([ax.get_xlim(), ax.get_ylim()]).T
    for k, (label, points) in enumerate(paths.items()):
        # A diverging run's coordinates would overflow the renderer.
        points = np.clip(points, low - 1e4 * (high - low), high + 1e4 * (high - low))
        # A step gets a marker only if that would not touch its neighbour's.
        apart = np.abs(np.diff(points, axis=0) / (high - low)).max(axis=1) > _LEAST_MARKED_STEP
        look = run_style(k) | {"markevery": [*np.flatnonzero(apart), -1], "linewidth": 1.6}
        look.update(markeredgecolor="white", markeredgewidth=0.5, markersize=5)
        ax.plot(*points.T, color="white", linewidth=3, alpha=0.85, zorder=3)
        handles.append(draw_curve(ax, points[:, 0], points[:, 1], label=literal(label), **look))
    if paths:
        starts = np.array([points[0] for points in paths.values()])
        handles += _draw_marks(ax, starts, "start", marker="s", markersize=6, color="0.75")
    for kind, look in _MARKS.items():
        if len(marks.get(kind, ())):
            handles += _draw_marks(ax, np.array(marks[kind]), kind, **look)
    if legend:
        add_legend(ax, handles, below=True)


def _draw_marks(ax: Any, points: Array, label: str, **look: Any) -> list[Any]:
    look = {"markeredgecolor": "black", "markeredgewidth": 0.7} | look
    return ax.plot(*points.T, linestyle="", label=label, zorder=4, **look)
