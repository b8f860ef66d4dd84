"""Loss against step, for one run or several."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from surefit.plots.marks import draw_curve
from surefit.plots.style import add_legend, add_title, literal, run_style
from surefit.solvers.history import History


def draw_histories(ax: Any, runs: Mapping[str, History]) -> None:
    handles = []
    for k, (label, run) in enumerate(runs.items()):
        label = literal(label) + ("" if run.ending == "finished" else f" ({run.ending})")
        style = {"linewidth": 1.5, "markersize": 4, "label": label, **run_style(k)}
        # Matplotlib's log scale overflows near the largest float.
        losses, every = np.clip(run.loss, -1e150, 1e150), 1 if len(run) <= 30 else 0.12
        handles.append(draw_curve(ax, run.step, losses, markevery=every, **style))
    # A run that diverged leaves the picture, so that the others stay legible.
    sound = [run.loss for run in runs.values() if run.ending != "diverged"]
    losses = np.concatenate(sound or [run.loss for run in runs.values()])
    low, high = losses.min(), losses.max()
    logarithmic = 0 <= low < high / 20
    ax.set_yscale("log" if logarithmic else "linear")
    if 0 < len(sound) < len(runs) and low < high:
        bottom = losses[losses > 0].min() / 2 if logarithmic else low - (high - low) / 20
        ax.set_ylim(bottom, 10 * high if logarithmic else 2 * high - low)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.set(xlabel="step", ylabel="loss")
    add_legend(ax, handles)
    noisy = not all(run.over_all_rows for run in runs.values())
    add_title(ax, "Loss against step", ["Averaged over the batches between entries"] * noisy)
