"""Settling what a column means from all of its parts, by the rules for a table in memory."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from surefit.data.columns import MISSING, Column, Filling, as_category, as_column, require_numbers
from surefit.data.parts.census import Census, as_kind, census_of, distinct_cells, merge_censuses
from surefit.data.parts.store import Store
from surefit.data.reading import meaning, words
from surefit.data.reading.dates import Dates
from surefit.data.reading.meaning import Habits, Reading
from surefit.data.reading.numbers import Numbers
from surefit.data.tables import Table

_MANY_LABELS = 1000


class Sense(NamedTuple):
    read: Callable[[Table, int], Column]
    """From a part and the column's position. Every part's labels get the same codes."""
    remarks: Sequence[str] = ()
    filling: Filling | None = None
    """Of labels."""
    costly: bool = False
    """Whether reading it takes much longer than copying it would."""
    is_complete: bool = True
    """False where the labels are too many to list, so that each part numbers its own."""


def settle(store: Store, position: int, as_labels: bool) -> Sense:
    """`as_labels` is for classes and declared categories."""
    if not as_labels and position not in store.text:
        return Sense(_as_numbers)
    name, habits = store.head.names[position], store.head.habits
    if not as_labels and habits is not None:
        if (remarks := _remarks_if_plain(store, position)) is not None:
            return Sense(_as_numbers, remarks, costly=True)
        store.as_text(position)
    of_part = partial(census_of, position)
    census = store.parts([position]).reduce(of_part, merge_censuses, f"Reading {name}")
    cells, counts = census.cells()
    if not as_labels and cells.dtype != pl.String:
        return Sense(_as_numbers)
    if not as_labels and (habits or store.head.may_hide_numbers(name, tuple(cells))):  # noqa: SIM102
        if sense := _as_written_numbers(name, cells, counts, habits or Habits()):
            return sense
    if habits is None:
        found = Reading(as_column(cells, name), ())
    elif cells.dtype == pl.String:
        found = meaning.read_distinct(name, cells, np.arange(len(cells)), habits, as_labels, counts)
    else:
        found = meaning.read_cells(name, cells, habits, as_labels)
    if any(type(level) is str for level in found.column.levels or ()) and store.as_text(position):
        return settle(store, position, as_labels)
    column = as_category(found.column) if as_labels else found.column
    return _as_labels(store, census, cells, counts, Reading(column, found.remarks))


def _as_numbers(table: Table, position: int) -> Column:
    return require_numbers(table.column(table.names[position]), "Column")


def _remarks_if_plain(store: Store, position: int) -> list[str] | None:
    """A text file's usual column, in which only words such as `NA` stand among the numbers."""

    def of_part(table: Table) -> Sequence[str] | None:
        cells = table.values_at(position)
        if cells.dtype != pl.String or cells.null_count() == len(cells):
            return ()
        found = meaning.plain_numbers("", cells, table.habits)
        return found and found.remarks

    remarks: dict[str, None] = {}
    for found in store.parts([position]).each(of_part, f"Reading {store.head.names[position]}"):
        if found is None:
            return None
        remarks.update(dict.fromkeys(found))
    return list(remarks)


def _as_written_numbers(
    name: str, distinct: pl.Series, counts: pl.Series, habits: Habits
) -> Sense | None:
    cells = words.tidied(distinct)
    missing = words.missing_among_numbers(cells, habits.options.na)
    found = meaning.settle(name, cells.filter(~missing), counts.filter(~missing), habits, False)
    if found is None:
        return None
    remarks = [*found.remarks, *meaning.on_missing(cells.filter(missing), True)]
    return Sense(partial(_parsed, found), remarks, costly=True)


def _parsed(found: Numbers | Dates, table: Table, position: int) -> Column:
    distinct, codes = distinct_cells(table, position)
    cells, habits = words.tidied(as_kind(distinct, pl.String())), table.habits or Habits()
    missing = words.missing_among_numbers(cells, habits.options.na)
    reading = meaning.read_as(found, table.names[position], cells, missing, codes, habits, False)
    assert reading is not None
    return reading.column


def _as_labels(
    store: Store, census: Census, cells: pl.Series, counts: pl.Series, found: Reading
) -> Sense:
    """`found` has a row for each of the `cells`."""
    name, values, levels = found.column
    if census.stands_for > 1:
        filling = Filling(store.rows, census.present, census.counted.height * census.stands_for)
        return Sense(_own_labels, found.remarks, filling, is_complete=False)
    if levels is None:
        lookup = Column(name, np.append(values, np.nan))
        return Sense(partial(_looked_up, cells, lookup), found.remarks)
    lookup = Column(name, np.append(values, values.dtype.type(MISSING)), levels)
    filling = Filling(store.rows, int(counts.filter(values != MISSING).sum()), len(levels))
    read = partial(_looked_up, cells, lookup)
    return Sense(read, found.remarks, filling, costly=len(levels) > _MANY_LABELS)


def _own_labels(table: Table, position: int) -> Column:
    cells, codes = distinct_cells(table, position)
    return Column(table.names[position], codes, tuple(cells))


def _looked_up(cells: pl.Series, lookup: Column, table: Table, position: int) -> Column:
    """`lookup` has what each of the sorted `cells` stands for, and then what no cell does."""
    own, codes = distinct_cells(table, position)
    places = np.full(len(own) + 1, MISSING)
    if len(own) and len(cells):
        places[:-1] = cells.search_sorted(as_kind(own, cells.dtype), "left").to_numpy()
    return lookup._replace(values=lookup.values[places][codes])
