"""A file as a table, whose columns are given their meaning when they are first used."""

import os
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import polars as pl

from surefit.data.columns import Column
from surefit.data.parts import sizes
from surefit.data.paths import data_files
from surefit.data.reading.contents import (
    PARQUET,
    SAVED_INDEX,
    WORKBOOKS,
    contents,
    is_typed,
    refuse_options,
    refuse_sheet,
    title_of,
)
from surefit.data.reading.delimited import read_delimited
from surefit.data.reading.layout import Layout, Sheet, data_rows
from surefit.data.reading.meaning import Habits, Reading, as_written, read_cells
from surefit.data.reading.options import ReadOptions, option
from surefit.data.tables import Table, open_table
from surefit.errors import InputError


class FileTable(Table):
    """A file's rows, which `fit` and `predict` take in place of its path.

    Names are matched whatever their letter case, and with `_`, `-` and a space taken as one.
    """

    def __init__(
        self, names: Sequence[str], cells: pl.DataFrame, habits: Habits, notes: Sequence[str] = ()
    ) -> None:
        super().__init__(tuple(names), cells.height, cells.to_series, notes=tuple(notes))
        self.habits, self._reading_notes = habits, self.notes
        self._readings: dict[tuple[int, bool], Reading] = {}
        self._alike: dict[str, list[str]] = {}
        for name in self.names:
            self._alike.setdefault(_name_key(name), []).append(name)

    def _interpreted(self, name: str) -> Column:
        return self._read(name, False)

    def labels(self, name: str) -> Column:
        return self._read(name, True)

    def written(self, name: str) -> Column:
        return as_written(name, self.values_at(self.position(name)), self.habits.options)

    def _read(self, name: str, as_labels: bool) -> Column:
        at = self.position(name)
        if (at, as_labels) not in self._readings:
            found = read_cells(name, self.values_at(at), self.habits, as_labels)
            self._readings[at, as_labels] = found
        column, self.remarks[name] = self._readings[at, as_labels]
        return column._replace(name=name)

    def own_name(self, name: str) -> str:
        alike = self._alike.get(_name_key(name), ())
        return alike[0] if len(alike) == 1 else name

    def position(self, name: str) -> int:
        try:
            return super().position(self.own_name(name))
        except InputError as error:
            hints = list(self._reading_notes)
            if len(self.names) == 1 and not hints:
                hints.append(f"If there are more, give the {option('delimiter')}.")
            raise InputError(" ".join([str(error), *hints])) from None


def _name_key(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip()


def read_file(source: Any, options: ReadOptions | None = None) -> Table:
    """From a path, a folder, a glob, "-" for standard input, or an open file.

    Several files, or a large one, give a table that is read a part at a time.
    """
    options = options or ReadOptions()
    if isinstance(source, (str, os.PathLike)) and source != "-":
        paths, root = data_files(source)
        if root or os.path.getsize(paths[0]) > sizes.GLANCED_FROM_BYTES:
            from surefit.data.parts.files import store_of

            if store := store_of(paths, root, options):
                return store.table()
    return read_whole(source, options)


def read_whole(source: Any, options: ReadOptions) -> Table:
    """The contents show the format."""
    title = title_of(source)
    try:
        raw = contents(source)
        if is_typed(raw):
            return _typed_table(raw, options)
        if raw.startswith(WORKBOOKS):
            from surefit.data.reading.workbook import read_workbook

            return _table(read_workbook(raw, options), options)
        refuse_sheet(options)
        return _table(read_delimited(raw, options), options)
    except (InputError, pl.exceptions.PolarsError, OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {title}: {str(error).splitlines()[0]}.") from None


def _typed_table(raw: bytes, options: ReadOptions) -> Table:
    refuse_options(options)
    frame = (pl.read_parquet if raw.startswith(PARQUET) else pl.read_ipc)(raw)
    return open_table(frame.drop(pl.selectors.matches(SAVED_INDEX)))


def kept_columns(layout: Layout, cells: pl.DataFrame) -> dict[int, str]:
    """An unnamed, empty column is only a delimiter at the end of each line."""
    return {
        k: name or f"Unnamed: {k}"
        for k, name in enumerate(layout.names)
        if name or cells[:, k].cast(pl.String).str.contains(r"\S").any()
    }


def _table(sheet: Sheet, options: ReadOptions) -> Table:
    rows, notes = data_rows(sheet, options.footer)
    is_run = not len(rows) or rows[-1] == len(rows) - 1
    cells = sheet.body.head(len(rows)) if is_run else sheet.body[rows]
    names = kept_columns(sheet.layout, cells)
    habits = Habits(options, sheet.decimals, lambda row: sheet.layout.first + int(rows[row]) + 1)
    notes = [*sheet.notes, *sheet.layout.notes, *notes]
    return FileTable(list(names.values()), cells[:, list(names)], habits, notes)
