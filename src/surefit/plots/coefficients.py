"""The estimates with their intervals."""

from typing import Any

import numpy as np

from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.plots.style import BLUE, GREY, VERMILION, add_title, literal
from surefit.results import inference
from surefit.results.layout import number
from surefit.results.record import Record

MOST_TERMS = 20
_COMPARABLE = 30


def draw_coefficients(ax: Any, record: Record) -> None:
    if record.model.kind == "network":
        raise InputError("A single weight of a network means nothing, so they are not drawn.")
    lower, upper = inference.intervals(record, 0.95)
    shown, remarks = _chosen(record)
    names = [record.names[k] for k in shown]
    words = dict.fromkeys(record.undetermined, "undetermined")
    words.update(dict.fromkeys(record.diverging, "diverges"))
    known = np.array([name not in words for name in names])
    values = np.where(known, np.array([record.params, lower, upper])[:, shown], np.nan)
    sizes = np.fmax.reduce(np.abs(values), initial=0.0)
    nonzero = sizes[sizes > 0]
    if record.model.kind != "curve" and (
        not len(nonzero) or nonzero.max() < _COMPARABLE * nonzero.min()
    ):
        ax.set_xlabel("estimate")
    else:
        # On one scale, the terms with large units would look like zero.
        values = values / np.where(sizes > 0, sizes, 1.0)
        ax.set(xticks=[0], xlim=(-1.08, 1.08), xlabel="estimate, each on its own scale")
    rows = np.arange(len(shown))
    ax.axvline(0, color=GREY, linewidth=1)
    ax.hlines(rows, values[1], values[2], color=BLUE, linewidth=2)
    ax.plot(values[0], rows, "o", color=BLUE, markersize=5)
    ax.set_yticks(rows, [literal(name, 28) for name in names])
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.grid(axis="y", color="0.92")
    ax.set_axisbelow(True)
    side = ax.secondary_yaxis("right")
    side.set_yticks(
        rows, [words.get(record.names[k]) or number(record.params[k], 3) for k in shown]
    )
    side.spines[:].set_visible(False)
    for label, is_known in zip(side.get_yticklabels(), known):
        label.set_color("black" if is_known else VERMILION)
    for each in (ax, side):
        each.tick_params(axis="y", length=0, labelsize="small" if len(rows) > 12 else "medium")
    has_intervals = np.isfinite(values[1]).any()
    add_title(ax, "Estimates with 95% intervals" if has_intervals else "Estimates", remarks)


def _chosen(record: Record) -> tuple[Array, list[str]]:
    """Without a linear model's intercepts, whose size depends on where zero happens to lie."""
    terms = np.flatnonzero([name.rpartition(":")[2] != "intercept" for name in record.names])
    if record.model.kind == "curve" or not len(terms):
        terms = np.arange(len(record.names))
    if len(terms) <= MOST_TERMS:
        return terms, []
    has_errors = (record.stderr > 0).any()
    strength = np.abs(record.params)
    if has_errors:
        strength = strength / np.where(record.stderr > 0, record.stderr, np.inf)
    best = np.sort(terms[np.argsort(-strength[terms], kind="stable")[:MOST_TERMS]])
    return best, [f"The {MOST_TERMS} {'clearest' if has_errors else 'largest'} of {len(terms):,}"]
