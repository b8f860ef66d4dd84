"""The data with the fitted curve and its bands, along one feature."""

from contextlib import suppress
from typing import Any

import numpy as np

from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.plots.marks import draw_curve, draw_points
from surefit.plots.sample import Sample, expected
from surefit.plots.style import (
    GREY,
    VERMILION,
    add_legend,
    add_title,
    colour,
    literal,
    marker,
    show_dates,
)
from surefit.results.bands import band

MOST_GROUPS = 5
_POINTS = 600
_MOST_ERROR_BARS = 300


def draw_fit(ax: Any, sample: Sample, feature: str) -> None:
    record, x = sample.record, sample.values(feature)
    grid, group = spread_along(ax, sample, feature), grouping(sample)
    varied = [feature, group] if group else [feature]
    y = sample.adjusted(varied)
    if len(record.classes or ()) > 2:
        handles = _draw_each_class(ax, sample, feature, grid)
    elif group:
        handles = _draw_groups(ax, sample, feature, grid, group, y)
    else:
        handles = [draw_points(ax, x, y, label="data")]
        handles += _draw_mean(ax, sample, {feature: grid}, VERMILION, "fit", alone=True)
    if sample.sigma is not None and len(x) <= _MOST_ERROR_BARS:
        ax.errorbar(x, y, sample.sigma, fmt="none", ecolor=GREY, elinewidth=0.8, zorder=2)
    ax.set(xlabel=literal(feature), ylabel=_quantity(sample))
    add_legend(ax, handles, title=literal(group) if group else None)
    add_title(ax, "The data and the fit", sample.remarks_along(varied))


def grouping(sample: Sample) -> str | None:
    """The category that gets a curve for each level, if there is just one and they are few."""
    levels = sample.inputs.levels
    if len(levels) != 1 or len(sample.record.classes or ()) > 2:
        return None
    return next((name for name in levels if len(levels[name]) <= MOST_GROUPS), None)


def spread_along(ax: Any, sample: Sample, feature: str) -> Array:
    """Even steps across a feature, on a log scale if its values span decades, as doses do."""
    x = sample.values(feature)
    positive = x[x > 0]
    if feature in sample.inputs.dates:
        show_dates(ax.xaxis)
    if x.min() < 0 or len(positive) < 3 or not _spans_decades(positive):
        return np.linspace(x.min(), x.max(), _POINTS)
    grid = np.geomspace(positive.min(), positive.max(), _POINTS)
    if x.min() > 0:
        ax.set_xscale("log")
        return grid
    ax.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(grid[0])), linscale=0.6)
    return np.append(np.linspace(0, grid[0], 50), grid)


def _spans_decades(positive: Array) -> bool:
    low, middle, high = np.quantile(positive, [0.1, 0.5, 0.9])
    return bool(high > 100 * low and high > 8 * middle)


def _draw_groups(
    ax: Any, sample: Sample, feature: str, grid: Array, group: str, y: Array
) -> list[Any]:
    (_, codes, levels), x, handles = sample.table.labels(group), sample.values(feature), []
    for k in np.unique(codes):
        own, label = codes == k, literal((levels or ())[k])
        style = {"color": colour(k), "marker": marker(k), "label": label}
        handles.append(draw_points(ax, x[own], y[own], len(x), **style))
        along = grid[(grid >= x[own].min()) & (grid <= x[own].max())]
        if len(along):
            _draw_mean(ax, sample, {feature: along, group: np.full(len(along), k)}, colour(k), "")
    return handles


def _draw_mean(
    ax: Any, sample: Sample, varied: dict[str, Array], hue: str, label: str, alone: bool = False
) -> list[Any]:
    record, grid = sample.record, next(iter(varied.values()))
    mean = expected(record, sample.typical_scores(varied))
    handles = [draw_curve(ax, grid, mean[:, 1] if record.classes else mean, color=hue, label=label)]
    if ends := _band(sample, varied, "confidence"):
        handles.append(_draw_band(ax, grid, *ends, hue, 0.25, "95% band of the fit"))
    measured = record.classes is None and record.model.kind != "poisson"
    if alone and measured and (ends := _band(sample, varied, "prediction")):
        handles.append(_draw_band(ax, grid, *ends, hue, 0.09, "95% of new values"))
    return handles


def _draw_each_class(ax: Any, sample: Sample, feature: str, grid: Array) -> list[Any]:
    """Each class's probability, and beneath the curves a row of ticks for its members."""
    record, x, handles = sample.record, sample.values(feature), []
    chances = expected(record, sample.typical_scores({feature: grid}))
    ends = _band(sample, {feature: grid}, "confidence")
    for row, k in enumerate(commonest_classes(sample)):
        style = {"color": colour(row), "linestyle": ("-", "--", "-.", ":")[row % 4]}
        label = literal((record.classes or ())[k])
        handles.append(draw_curve(ax, grid, chances[:, k], label=label, **style))
        if ends:
            _draw_band(ax, grid, ends[0][:, k], ends[1][:, k], colour(row), 0.15, "")
        own = x[sample.target == k]
        ticks = {"marker": "|", "linewidths": 1, "edgecolors": None, "s": 30, "color": colour(row)}
        draw_points(ax, own, np.full(len(own), -0.04 * (row + 1)), len(x), **ticks)
    ax.set_yticks(np.linspace(0, 1, 6))
    return handles


def commonest_classes(sample: Sample, most: int = 8) -> Array:
    counts = np.bincount(sample.target, minlength=len(sample.record.classes or ()))
    return np.sort(np.argsort(-counts, kind="stable")[:most])


def _band(sample: Sample, varied: dict[str, Array], kind: str) -> tuple[Array, Array] | None:
    """None where the fit has no intervals, or they are unbounded all along."""
    table, offset = sample.typical(varied)
    with suppress(InputError):
        lower, upper = band(sample.record, table, 0.95, kind, offset, None, None)
        width = upper - lower
        if (width < (1 if sample.record.classes else np.inf)).any():
            return lower, upper
    return None


def _draw_band(
    ax: Any, x: Array, lower: Array, upper: Array, hue: str, alpha: float, label: str
) -> Any:
    """A very wide band is cut off, so that it does not squash the data."""
    low, high = ax.dataLim.intervaly
    ends = np.clip([lower, upper], low - (high - low) / 2, high + (high - low) / 2)
    return ax.fill_between(x, *ends, color=hue, alpha=alpha, linewidth=0, label=label)


def _quantity(sample: Sample) -> str:
    record = sample.record
    if record.classes is None:
        return literal(record.target)
    if len(record.classes) > 2:
        return f"probability of each {literal(record.target, 24)}"
    return f"probability of {literal(record.target, 16)} = {literal(record.classes[1], 14)}"
