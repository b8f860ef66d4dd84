"""Matching new rows to the columns that a model was fitted on."""

import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from surefit.data.cleaning import missing_numbers
from surefit.data.columns import (
    MISSING,
    NO_LABEL,
    Column,
    DateColumn,
    as_category,
    level_text,
    require_numbers,
)
from surefit.data.dataset import Features, features_of
from surefit.data.tables import SparseTable, Table, open_table
from surefit.errors import InputError, counted, listing, row_name
from surefit.kernels.primitives import Array


@dataclass(slots=True)
class Inputs:
    """The names of a model's features, and the levels of those that are categories."""

    names: tuple[str, ...]
    levels: dict[str, tuple[Any, ...]]
    dates: tuple[str, ...] = ()
    """The features that were dates, and so count the days since 1970 began."""

    @classmethod
    def of(cls, features: Features) -> "Inputs":
        levels = {column.name: column.levels or () for column in features.categories}
        return cls(features.names, levels, features.dates)

    def read(self, table: Table) -> tuple[Features, int, Array | None]:
        """The features, the number of rows, and which rows lack a category, if any can.

        Named columns are matched by name, and an array's by position.
        """
        dates = self.dates if table.named and table.has_dates else None
        if not table.named and table.names != self.names:
            table = self._by_position(table)
        if table.matrix is not None and table.names == self.names and not self.levels:
            return Features(self.names, self.names, [table.matrix.T], []), table.rows, None
        if isinstance(table, SparseTable) and not self.levels:
            panel = table.panel_of(self.names)
            return Features(self.names, self.names, [panel], []), table.rows, None
        columns, absent = [], np.zeros(table.rows, bool) if self.levels else None
        if len(set(map(table.own_name, self.names))) < len(self.names):
            raise InputError(f"The data need a column for each of {listing(self.names, 20)}.")
        for name in self.names:
            if absent is not None and name in self.levels:
                codes = recoded(table.written(name), self.levels[name])
                absent |= codes == MISSING
                columns.append(Column(name, np.maximum(codes, 0), self.levels[name]))
            else:
                column = table.column(name)
                if dates is not None and (name in dates) != (type(column) is DateColumn):
                    _refuse_other_kind(column, name in dates)
                columns.append(require_numbers(column, "Column"))
        return features_of(columns), table.rows, absent

    def _by_position(self, table: Table) -> Table:
        wanted, given = len(self.names), len(table.names)
        if given != wanted and set(self.names) <= set(table.names):
            return table
        if given == 1 and table.rows == wanted != 1 and table.matrix is not None:
            table, given = open_table(table.matrix.T), wanted
        if given != wanted:
            raise InputError(
                f"The model takes {counted(wanted, 'column')} ({listing(self.names)}), "
                f"but the data have {given:,}."
            )
        return table if set(self.names) == set(table.names) else table.renamed(self.names)


def refuse_infinity(features: Features, rows: int) -> None:
    list(missing_numbers(features.number_names, features.panels, np.ones(rows, bool)))


def _refuse_other_kind(column: Column, wants_dates: bool) -> None:
    if column.levels is not None and not wants_dates:
        return
    if column.levels is not None or not np.isnan(column.values).all():
        wanted = "dates, such as 2024-01-31" if wants_dates else "numbers, not dates"
        raise InputError(f"Column {column.name!r} must hold {wanted}, as it did in the fit.")


def _likeness(level: Any) -> Any:
    """What `007` shares with 7, and `true` with True."""
    text = unicodedata.normalize("NFC", level_text(level)).strip().casefold()
    if text in ("true", "false"):
        return int(text == "true")
    with suppress(ValueError):
        return int(text)
    with suppress(ValueError):
        return float(text.replace(",", "."))
    return text


def recoded(column: Column, known: tuple[Any, ...]) -> Array:
    if not len(column.values):
        return np.empty(0, np.int32)
    name, codes, levels = as_category(column)
    code_of = {level_text(level): code for code, level in enumerate(known)}
    unseen = MISSING - 1
    mapping = [code_of.get(level_text(level), unseen) for level in levels or ()]
    if unseen in mapping:
        alike: dict[Any, int] = {}
        for code, likeness in enumerate(map(_likeness, known)):
            alike[likeness] = unseen if likeness in alike else code
        for k, level in enumerate(levels or ()):
            if mapping[k] == unseen:
                mapping[k] = alike.get(_likeness(level), MISSING if level in NO_LABEL else unseen)
    found = np.array([*mapping, MISSING], np.int32)[codes]
    if unseen in mapping and found.min() == unseen:
        row = int(found.argmin())
        raise InputError(
            f"Column {name!r} has {level_text((levels or ())[codes[row]])!r} in {row_name(row)}, "
            f"which the model has not seen. It knows {listing(code_of)}."
        )
    return found
