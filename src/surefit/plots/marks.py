"""Points, curves and contours, from plain arrays. Each returns what a legend needs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from surefit.kernels.primitives import Array
from surefit.plots.style import BLUE, VERMILION, colour, marker


def draw_points(ax: Any, x: Array, y: Array, crowd: int = 0, **style: Any) -> Any:
    """Smaller and fainter as the `crowd` grows, which by default is these points alone."""
    crowd = crowd or len(x)
    usual: dict[str, Any] = {"s": np.clip(400 / np.sqrt(crowd + 1), 6, 50), "color": BLUE}
    usual.update(alpha=np.clip(22 / np.sqrt(crowd + 1), 0.35, 0.9), rasterized=crowd > 500)
    usual.update(edgecolors="white", linewidths=0.4 if crowd <= 500 else 0, zorder=2.5)
    return ax.scatter(x, y, **usual | style)


def draw_curve(ax: Any, x: Array, y: Array, **style: Any) -> Any:
    return ax.plot(x, y, **{"color": VERMILION, "linewidth": 2, "zorder": 3} | style)[0]


def draw_classes(ax: Any, x: Array, y: Array, codes: Array, labels: Sequence[str]) -> list[Any]:
    """A rarer class lies above a commoner one."""
    handles = []
    for k, label in enumerate(labels):
        own = codes == k
        style = {"color": colour(k), "marker": marker(k), "zorder": 2.9 - own.mean() / 2}
        handles.append(draw_points(ax, x[own], y[own], len(x), label=label, **style))
    return handles


def draw_contours(
    ax: Any, x: Array, y: Array, values: Array, levels: Any, labelled: bool = True, **style: Any
) -> Any:
    """`values[j, i]` is at x[i], y[j]."""
    if "cmap" not in style:
        style = {"colors": "black", "linewidths": 0.6} | style
    lines = ax.contour(x, y, values, levels=levels, **style)
    if labelled:
        ax.clabel(lines, fontsize="x-small", fmt="%g", colors=style.get("colors", "black"))
    return lines
