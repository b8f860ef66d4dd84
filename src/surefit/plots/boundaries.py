"""A classifier's regions and boundaries, and the contours of a prediction, over two features."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.plots.marks import draw_classes, draw_contours, draw_points
from surefit.plots.sample import Sample, expected
from surefit.plots.style import add_legend, add_title, colour, literal, show_dates
from surefit.results.classes import likeliest

_SIDE = 160
MOST_CLASSES = 12
_CHANCES = np.array([0.1, 0.25, 0.75, 0.9])


def draw_boundary(ax: Any, sample: Sample, features: Sequence[str]) -> None:
    if len(sample.record.classes or ()) > MOST_CLASSES:
        raise InputError(f"A boundary plot shows at most {MOST_CLASSES} classes.")
    points = [sample.values(name) for name in features]
    x, y = map(_across, points)
    scores = sample.typical_scores(dict(zip(features, map(np.ravel, np.meshgrid(x, y)))))
    remarks = sample.remarks_along(features)
    if sample.record.classes is None:
        _draw_prediction(ax, sample, [*points, sample.adjusted(features)], x, y, scores)
        add_title(ax, "The prediction, and each row's value", remarks)
    else:
        labels = [literal(label, 24) for label in sample.record.classes]
        handles = draw_classes(ax, points[0], points[1], sample.target, labels)
        handles += _draw_regions(ax, x, y, scores, labels)
        add_legend(ax, handles, below=True)
        add_title(ax, f"The predicted {literal(sample.record.target, 30)}", remarks)
    ax.set(xlabel=literal(features[0]), ylabel=literal(features[1]))
    for axis, name in zip((ax.xaxis, ax.yaxis), features):
        if name in sample.inputs.dates:
            show_dates(axis)


def _across(values: Array) -> Array:
    margin = max(0.06, 0.6 / len(values)) * (np.ptp(values) or abs(values[0]) or 1.0)
    return np.linspace(values.min() - margin, values.max() + margin, _SIDE)


def _draw_prediction(
    ax: Any, sample: Sample, points: list[Array], x: Array, y: Array, scores: Array
) -> None:
    values = expected(sample.record, scores).reshape(_SIDE, _SIDE)
    scale: dict[str, Any] = {"cmap": "viridis", "norm": Normalize(points[2].min(), points[2].max())}
    image = ax.pcolormesh(x, y, values, shading="gouraud", rasterized=True, **scale)
    ax.figure.colorbar(image, ax=ax, label=literal(sample.record.target))
    levels = MaxNLocator(8).tick_values(points[2].min(), points[2].max())
    if np.nanmax(values) - np.nanmin(values) > 1e-9 * np.ptp(levels):
        draw_contours(ax, x, y, values, levels, colors="white", linestyles="solid")
    if len(points[2]) <= 500:
        scale.update(edgecolors="black", linewidths=0.7)
    draw_points(ax, points[0], points[1], color=None, c=points[2], alpha=1, **scale)


def _draw_regions(ax: Any, x: Array, y: Array, scores: Array, labels: list[str]) -> list[Any]:
    """A region is the contour of its class's lead over the rest, so its edge is exact."""
    present, single = np.unique(likeliest(scores)), len(scores) == 1
    scores = (np.vstack([0 * scores, scores]) if single else scores).reshape(-1, _SIDE, _SIDE)
    for k in present:
        lead = scores[k] - np.delete(scores, k, axis=0).max(axis=0)
        ax.contourf(x, y, lead, [0, lead.max() + 1], colors=[colour(k)], alpha=0.13)
        if len(present) > 1:
            draw_contours(ax, x, y, lead, [0], False, linewidths=1.4, zorder=3)
    handles = [Line2D([], [], color="black", label="boundary")] * (len(present) > 1)
    odds = np.log(_CHANCES / (1 - _CHANCES))
    crossed = (scores[1].min() < odds) & (odds < scores[1].max())
    # Under separation the contours would all lie on the boundary.
    if single and crossed.any() and (np.abs(scores[1]) < odds[-1]).mean() > 0.05:
        lines = draw_contours(ax, x, y, scores[1], odds[crossed], False, linestyles="dashed")
        ax.clabel(lines, fontsize="x-small", fmt=dict(zip(odds, map(str, _CHANCES))))
        style: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 0.6}
        handles.append(Line2D([], [], label=f"probability of {labels[1]}", **style))
    return handles
