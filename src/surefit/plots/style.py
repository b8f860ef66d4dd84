"""What every figure shares: colours and markers, axes, legends, and users' text."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from matplotlib import dates, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from surefit.data.columns import level_text
from surefit.errors import InputError
from surefit.results.layout import visible

# Okabe and Ito's palette, which colour-blind readers can tell apart. Markers differ too.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PINK, SKY, YELLOW, GREY = "#CC79A7", "#56B4E9", "#F0E442", "#555555"
_COLOURS = (BLUE, VERMILION, GREEN, PINK, ORANGE, SKY, "black", YELLOW)
_MARKERS = "os^DvP<X>*h"
SIZE = (6.4, 4.4)
_LETTERS_AN_INCH = 16
_RUN_COLOURS = (VERMILION, "black", PINK, ORANGE, GREEN, SKY)


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def run_style(number: int) -> dict[str, Any]:
    """The same in every figure, and visible on the heat map's blues and yellows."""
    return {"color": _RUN_COLOURS[number % len(_RUN_COLOURS)], "marker": marker(number)}


def marker(number: int) -> str:
    return _MARKERS[number % len(_MARKERS)]


def literal(name: Any, most: int = 40) -> str:
    """A user's name as a label of bounded length, in which $...$ is not read as mathematics."""
    text = visible(level_text(name))
    if len(text) > most:
        text = f"{text[: most // 2]}…{text[1 - most // 2 :]}"
    return text.replace("$", r"\$")


@contextmanager
def drawing_on(ax: Any) -> Iterator[Any]:
    """The given axes, or those of a new pyplot figure, which is closed again if drawing fails."""
    if ax is not None and not isinstance(ax, Axes):
        raise InputError(f"ax must be one Matplotlib Axes, not {type(ax).__name__}.")
    with ExitStack() as undo, np.errstate(all="ignore"):
        if ax is None:
            from matplotlib import pyplot

            figure, ax = pyplot.subplots(figsize=SIZE, layout="constrained")
            undo.callback(pyplot.close, figure)
        ax.spines[["top", "right"]].set_visible(False)
        yield ax
        undo.pop_all()


def detached_axes(size: tuple[float, float] = SIZE) -> Any:
    """Axes that pyplot does not know of, so they open no window and need no closing."""
    return Figure(figsize=size, layout="constrained").subplots()


def add_legend(ax: Any, handles: Sequence[Any], below: bool = False, **style: Any) -> None:
    """Handles are given, since Matplotlib would drop a label that begins with an underscore."""
    if not handles:
        return
    labels = [handle.get_label() for handle in handles]
    if below:
        room = ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi * _LETTERS_AN_INCH
        columns = max(n for n in range(1, len(labels) + 1) if n == 1 or _letters(labels, n) <= room)
        under = offset_copy(ax.transAxes, ax.figure, y=-34, units="points")
        style.update(loc="upper center", bbox_to_anchor=(0.5, 0), bbox_transform=under)
        style.update(ncols=columns, frameon=False, columnspacing=1.2)
    ax.legend(handles, labels, fontsize="small", title_fontsize="small", framealpha=0.9, **style)


def _letters(labels: Sequence[str], columns: int) -> int:
    """The width of a legend. A handle and a gap are as wide as seven letters."""
    return sum(int(part.max()) + 7 for part in np.array_split([*map(len, labels)], columns))


def add_title(ax: Any, title: str, remarks: Sequence[str] = ()) -> None:
    """The remarks go beneath it, in small type."""
    ax.set_title(title, loc="left", pad=7 + 11 * len(remarks))
    ax.yaxis.get_offset_text().set(x=-0.01, ha="right")
    if remarks:
        place = {"xycoords": "axes fraction", "xytext": (0, 4), "textcoords": "offset points"}
        ax.annotate("\n".join(remarks), (0, 1), fontsize="small", color=GREY, va="bottom", **place)


def show_dates(axis: Any) -> None:
    """For days since 1970 began, which is how Matplotlib counts them too."""
    locator = dates.AutoDateLocator(maxticks=7, minticks=3)
    axis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))


def as_bytes(figure: Any, form: str) -> bytes:
    """The same figure gives the same file. In SVG, text stays text, for the browser's fonts."""
    file = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(form)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "surefit"}), _glyphs_for(form):
        figure.savefig(file, format=form, dpi=150, metadata=undated)
    return file.getvalue()


@contextmanager
def _glyphs_for(form: str) -> Iterator[None]:
    with warnings.catch_warnings():
        if form == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
        yield
