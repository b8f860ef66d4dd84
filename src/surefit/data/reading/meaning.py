"""What a column of text holds: numbers, dates, truth values or labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from surefit.data.columns import (
    MISSING,
    Column,
    DateColumn,
    TruthColumn,
    as_category,
    as_column,
    distinct_text,
    level_text,
)
from surefit.data.reading import words
from surefit.data.reading.dates import Dates, look_like_dates, settle_dates
from surefit.data.reading.numbers import Numbers, comma_remark, look_like_numbers, settle_numbers
from surefit.data.reading.options import ReadOptions, option
from surefit.errors import InputError, counted, listing, row_name, setting
from surefit.kernels.primitives import Array

_SAMPLE = 2000
_TRUTH = {"false": False, "true": True}


@dataclass(frozen=True)
class Habits:
    """What is known of the file that a column came from."""

    options: ReadOptions = field(default_factory=ReadOptions)
    decimals: dict[str, str] = field(default_factory=lambda: {".": ".", ",": "."})
    line: Callable[[int], int] | None = None
    """The line on which a row stands."""


class Reading(NamedTuple):
    column: Column
    remarks: Sequence[str]
    """What was assumed. Each completes a sentence that begins "In this column,"."""


def read_cells(name: str, cells: pl.Series, habits: Habits, as_labels: bool) -> Reading:
    """`as_labels` is for classes and declared categories, among which no word is a mistake."""
    if cells.dtype != pl.String:
        column = as_column(cells, name)
        return Reading(
            _whole_labels(column) if as_labels and cells.dtype.is_integer() else column, ()
        )
    if not as_labels and (plain := plain_numbers(name, cells, habits)):
        return plain
    return read_distinct(name, *distinct_text(cells), habits, as_labels)


def as_written(name: str, cells: pl.Series, options: ReadOptions) -> Column:
    """Only an empty cell is missing, and any that the user named."""
    if cells.dtype != pl.String:
        return as_column(cells, name)
    distinct, codes = distinct_text(cells)
    labels = words.tidied(distinct)
    return _spread(
        name, labels.set(words.missing_among_labels(labels, options.na or ()), None), codes
    )


def read_levels(column: Column) -> Reading:
    """A frame's text is taken as it is, unless it is numbers or dates."""
    name, codes, levels = column
    cells = pl.Series(map(level_text, levels or ()), dtype=pl.String)
    found = read_distinct(name, cells, codes.astype(np.int64), Habits(), False)
    return found if found.column.levels is None else Reading(column, ())


def plain_numbers(name: str, cells: pl.Series, habits: Habits) -> Reading | None:
    """A short cut for the usual column, which has no thousands marks and no units."""
    if habits.options.na is not None or not cells.head(50).str.contains(r"^\W*\d").any():
        return None
    text, remarks = cells, []
    if habits.decimals.get(".") != ".":
        if habits.decimals.get(",") != "," or cells.str.contains(".", literal=True).any():
            return None
        text = cells.str.replace(",", ".", literal=True)
        remarks = [comma_remark()] if (text != cells).any() else []
    values = text.cast(pl.Float64, strict=False)
    if 2 * values.null_count() > len(values):
        return None
    others = words.tidied(cells.filter(values.is_null()).drop_nulls().unique())
    if not words.missing_among_numbers(others, None).all():
        return None
    return Reading(Column(name, values.to_numpy()), remarks + on_missing(others, True))


def read_distinct(
    name: str,
    distinct: pl.Series,
    codes: Array,
    habits: Habits,
    as_labels: bool,
    counts: pl.Series | None = None,
) -> Reading:
    """From a column's distinct cells, and which of them each row has, or else their `counts`."""
    cells, na = words.tidied(distinct), habits.options.na
    if counts is None:
        counts = pl.Series(np.bincount(codes + 1, minlength=len(cells) + 1)[1:])
    missing = words.missing_among_numbers(cells, na)
    meaning = settle(name, cells.filter(~missing), counts.filter(~missing), habits, as_labels)
    if meaning and (found := read_as(meaning, name, cells, missing, codes, habits, as_labels)):
        return found
    if missing.all() and not as_labels:
        return Reading(Column(name, np.full(len(codes), np.nan)), ())
    return _as_labels(name, cells, counts, codes, habits.options)


def read_as(
    meaning: Numbers | Dates,
    name: str,
    cells: pl.Series,
    missing: pl.Series,
    codes: Array,
    habits: Habits,
    as_labels: bool,
) -> Reading | None:
    """A cell that does not fit is an error; or, `as_labels`, it shows that the cells are text."""
    values = meaning.values(cells).set(missing, None)
    stray = (values.is_null() & ~missing).to_numpy()
    if not stray.any():
        remarks = [*meaning.remarks, *on_missing(cells.filter(missing), True)]
        kind = DateColumn if isinstance(meaning, Dates) else Column
        column = kind(*_spread(name, values, codes))
        return Reading(_whole_labels(column) if as_labels else column, remarks)
    if not as_labels:
        raise _stray(name, cells, np.append(stray, False)[codes], codes, meaning.noun, habits)
    return None


def settle(
    name: str, cells: pl.Series, counts: pl.Series, habits: Habits, as_labels: bool
) -> Numbers | Dates | None:
    """How the distinct cells, none of them missing, are to be read. None if they are labels."""
    step = 1 + len(cells) // _SAMPLE
    sample, weights = cells.gather_every(step), counts.gather_every(step)
    if not sample.str.contains(r"\d").any():
        return None
    if as_labels:
        # A code such as 007, or a dose such as 5 mg, is a label as it was written.
        is_bare = cells.str.contains(r"^[-+]?(0|[1-9][0-9]*)([.,][0-9]*)?([eE][-+]?[0-9]+)?$")
        return settle_numbers(name, cells, habits.decimals) if is_bare.all() else None
    if _mostly(look_like_numbers(sample), weights):
        return settle_numbers(name, cells, habits.decimals)
    if _mostly(look_like_dates(sample), weights):
        return settle_dates(name, cells, habits.options.dates)
    return None


def _mostly(fits: pl.Series, counts: pl.Series) -> bool:
    """Whether the cells that do not fit are strays, and not the labels of a column of text."""
    fitting, rows = int(fits.sum()), int(counts.sum())
    others = len(fits) - fitting
    if others > 20 and 5 * others > len(fits) and 2 * len(fits) > rows:
        return False  # ticket numbers, say, of which some have letters
    return 2 * int(counts.filter(fits).sum()) > rows or fitting > max(others, 2)


def _as_labels(
    name: str, cells: pl.Series, counts: pl.Series, codes: Array, options: ReadOptions
) -> Reading:
    missing = words.missing_among_labels(cells, options.na)
    present = cells.filter(~missing)
    remarks = on_missing(cells.filter(missing), False)
    if present.str.to_lowercase().is_in(list(_TRUTH)).all():
        labels = cells.str.to_lowercase().replace_strict(_TRUTH, default=None)
    else:
        meaning = words.settle_words(present, counts.filter(~missing), options.match_case)
        labels = meaning.values(cells).set(missing, None)
        remarks += meaning.remarks
    return Reading(_spread(name, labels, codes), remarks)


def _spread(name: str, labels: pl.Series, codes: Array) -> Column:
    """From what each distinct cell stands for, to the whole column."""
    _, values, levels = as_column(labels, name)
    if codes.min(initial=0) == MISSING:
        values = np.append(values, np.nan if levels is None else values.dtype.type(MISSING))
    return (TruthColumn if labels.dtype == pl.Boolean else Column)(name, values[codes], levels)


def _whole_labels(column: Column) -> Column:
    """The classes 0 and 1 are not 0.0 and 1.0, even where a missing one made the column floats."""
    name, codes, levels = as_category(column)
    if all(float(level).is_integer() for level in levels or ()):
        levels = tuple(map(int, levels or ()))
    return Column(name, codes, levels)


def on_missing(cells: pl.Series, among_numbers: bool) -> list[str]:
    obvious = {"", "na", "nan"} if among_numbers else {""}
    if not (said := sorted({cell for cell in cells if cell.lower() not in obvious})):
        return []
    verb = "marks" if len(said) == 1 else "mark"
    return [f"{listing(map(repr, said))} {verb} a missing value; {option('na')} changes that"]


def _stray(
    name: str, cells: pl.Series, stray: Array, codes: Array, noun: str, habits: Habits
) -> InputError:
    row, others = int(stray.argmax()), int(stray.sum()) - 1
    cell = cells[int(codes[row])]
    cell = cell if len(cell) <= 60 else f"{cell[:57]}..."
    place, remedy = row_name(row), ""
    if habits.line is not None:
        place += f", on line {habits.line(row)}"
        remedy = f", or read it as missing with {option('na', cell)}"
    more = f" The same goes for {counted(others, 'later row')}." if others else ""
    return InputError(
        f"Column {name!r} has {cell!r} in {place}, which is not {noun} like the rest.{more} "
        f"Correct it{remedy}. A fit can also take the column as labels "
        f"({setting('categorical')}), or leave it out ({setting('exclude')})."
    )
