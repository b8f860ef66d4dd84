"""Whether the model suits the rows: predictions against the truth, and what is left over."""

from typing import Any

import numpy as np

from surefit.kernels.primitives import Array
from surefit.plots.curves import commonest_classes, spread_along
from surefit.plots.marks import draw_curve, draw_points
from surefit.plots.sample import Sample
from surefit.plots.style import BLUE, GREY, add_legend, add_title, literal
from surefit.results.classes import likeliest

_MOST_IN_A_MATRIX = 10
_FEWEST_FOR_A_TREND = 60


def draw_predictions(ax: Any, sample: Sample) -> None:
    if sample.record.classes is not None:
        _draw_confusion(ax, sample)
        return
    name, predicted = literal(sample.record.target, 30), sample.expected
    draw_points(ax, predicted, sample.target)
    middle = float(np.median(sample.target))
    line = ax.axline((middle, middle), slope=1, color=GREY, linewidth=1, label="a perfect fit")
    ax.set(xlabel=f"predicted {name}", ylabel=f"observed {name}")
    add_legend(ax, [line], loc="upper left")
    add_title(ax, "Observed against predicted", sample.remarks)


def draw_residuals(ax: Any, sample: Sample, feature: str | None) -> None:
    """Against a feature, or else the prediction. Classes have residuals only in groups."""
    if sample.record.classes is not None and feature is None:
        _draw_calibration(ax, sample)
        return
    residuals, quantity = _residuals(sample)
    x = sample.expected if feature is None else sample.values(feature)
    if feature is not None:
        spread_along(ax, sample, feature)
    ax.axhline(0, color=GREY, linewidth=1)
    draw_points(ax, x, residuals)
    if len(x) >= _FEWEST_FOR_A_TREND:
        places, means, _ = _in_groups(x, residuals, None)
        add_legend(ax, [draw_curve(ax, places, means, marker=".", label="local mean")])
    along = f"predicted {literal(sample.record.target, 30)}"
    ax.set(xlabel=along if feature is None else literal(feature), ylabel=quantity)
    add_title(ax, "Residuals", sample.remarks)


def _residuals(sample: Sample) -> tuple[Array, str]:
    """Scaled so that each has the same spread, if the model is right."""
    if sample.record.classes is not None:
        own = np.take_along_axis(sample.expected, sample.target[:, None], axis=1)[:, 0]
        if len(sample.record.classes) > 2:
            return 1 - own, "1 − probability of the row's class"
        return sample.target - sample.expected[:, 1], "outcome − probability"
    residuals, quantity = sample.target - sample.expected, "observed − predicted"
    if sample.record.model.kind == "poisson":
        residuals = residuals / np.sqrt(np.maximum(sample.expected, 1e-300))
        quantity = f"({quantity}) / √predicted"
    if sample.sigma is not None:
        residuals, quantity = residuals / sample.sigma, f"({quantity}) / sigma"
    if sample.weights is not None:
        residuals = residuals * np.sqrt(sample.weights / sample.weights.mean())
        quantity = f"{quantity}, weighted"
    return residuals, quantity


def _in_groups(x: Array, y: Array, weights: Array | None) -> tuple[Array, Array, Array]:
    """The means of x and y, and the effective count, in groups of about equal size along x."""
    count = int(np.clip(np.sqrt(len(x)) / 2, 3, 15))
    groups = np.quantile(x, np.arange(1, count) / count).searchsorted(x)
    weights = np.ones(len(x)) if weights is None else weights.astype(float)
    sums = np.array([np.bincount(groups, weights * each) for each in (1, x, y, weights)])
    total, xs, ys, squares = sums[:, sums[0] > 0]
    return xs / total, ys / total, total**2 / squares


def _draw_calibration(ax: Any, sample: Sample) -> None:
    record = sample.record
    assert record.classes is not None
    if len(record.classes) == 2:
        chance, happened = sample.expected[:, 1], sample.target == 1
        name = literal(record.classes[1], 20)
        ax.set(xlabel=f"predicted probability of {name}", ylabel=f"share of rows that are {name}")
    else:
        chance, happened = sample.expected.max(axis=1), sample.target == likeliest(sample.scores)
        ax.set(xlabel="probability of the predicted class", ylabel="share of rows that are in it")
    places, shares, counts = _in_groups(chance, happened, sample.weights)
    # Wilson's interval, which stays honest at shares of 0 and 1.
    pull = 1.96**2 / counts
    centre = (shares + pull / 2) / (1 + pull)
    reach = np.sqrt(np.maximum(shares * (1 - shares), 0) * pull + pull**2 / 4) / (1 + pull)
    ax.vlines(places, centre - reach, centre + reach, color=BLUE, linewidth=1.2)
    points = draw_points(ax, places, shares, label="groups of rows, with 95% intervals")
    line = ax.axline((places[0], places[0]), slope=1, color=GREY, lw=1, label="a perfect match")
    add_legend(ax, [points, line])
    add_title(ax, "Are the probabilities right?", sample.remarks)


def _draw_confusion(ax: Any, sample: Sample) -> None:
    classes, remarks = sample.record.classes or [], sample.remarks
    shown = commonest_classes(sample, _MOST_IN_A_MATRIX)
    labels = [literal(classes[k], 16) for k in shown] + ["the rest"] * (len(shown) < len(classes))
    place = np.full(len(classes), len(shown))
    place[shown] = np.arange(len(shown))
    counts = np.zeros((len(labels), len(labels)), int)
    np.add.at(counts, (place[sample.target], place[likeliest(sample.scores)]), 1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    edges = np.arange(len(labels) + 1) - 0.5
    ax.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white")
    size = "medium" if len(labels) <= 6 else "x-small"
    for (row, column), count in np.ndenumerate(counts):
        ink = "white" if shares[row, column] > 0.6 else "black"
        ax.text(column, row, f"{count:,}", ha="center", va="center", color=ink, fontsize=size)
    crowded = sum(map(len, labels)) > 36
    ax.set_xticks(range(len(labels)), labels, **{"rotation": 35, "ha": "right"} if crowded else {})
    ax.set_yticks(range(len(labels)), labels)
    name = literal(sample.record.target, 30)
    ax.set(xlabel=f"predicted {name}", ylabel=f"true {name}", ylim=edges[[-1, 0]])
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    add_title(ax, "Rows by true and predicted class", remarks)
