"""Text files as a store. They are parsed once, and their cells are set aside for the passes."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from surefit.data.files import FileTable, kept_columns, read_whole
from surefit.data.parts import sizes
from surefit.data.parts.files import File, files_note, folder_columns, naming, require_same_columns
from surefit.data.parts.runs import Parts, Place, Spill
from surefit.data.parts.store import Store, require_room
from surefit.data.reading.layout import Sheet, data_rows, inner_rows
from surefit.data.reading.meaning import Habits
from surefit.data.reading.options import ReadOptions
from surefit.data.reading.streaming import sheets_of
from surefit.data.tables import Table
from surefit.errors import listing
from surefit.progress import progress


@dataclass
class _Piece:
    """Some rows of one file. The cells and the `lines` on which they stand are in the spill."""

    file: int
    rows: int
    lines: int
    cells: list[int]
    """For each of that file's own columns."""
    is_text: list[bool]


class TextFiles(Store):
    def __init__(self, files: Sequence[File], options: ReadOptions) -> None:
        self._files, self._options, self._spill = files, options, Spill()
        self._pieces: list[_Piece] = []
        self._folders, self._size = folder_columns(files), 0
        columns, notes, decimals = zip(*self._parse_all())
        named = [[*own.values(), *self._extra(k, own)] for k, own in enumerate(columns)]
        require_same_columns(files, named)
        self._names = named[0]
        self._own = [_positions(self._names, own) for own in columns]
        self._habits = Habits(options, decimals[0])
        self.places, before = [], Counter[int]()
        for piece in self._pieces:
            title = files[piece.file].title if files[1:] else ""
            self.places.append(Place(before[piece.file], piece.rows, title))
            before[piece.file] += piece.rows
        self.text = [k for k in range(len(self._names)) if any(self._text_in(k))]
        self._notes = _merged_notes(files, notes)
        self._set_head()

    def _extra(self, number: int, own: dict[int, str]) -> list[str]:
        return [name for name in self._files[number].folders if name not in own.values()]

    def _parse_all(self) -> Iterator[tuple[dict[int, str], list[str], dict[str, str]]]:
        """For each file: its columns by their places in it, its notes and its decimal marks."""
        for number, sheets in self._sheets():
            columns: dict[int, str] = {}
            for sheet, rows, notes in sheets:  # noqa: B007
                columns |= kept_columns(sheet.layout, cells := _rows_of(sheet, rows))
                if len(rows):
                    self._size += int(cells.estimated_size())
                    lines = self._spill.put(_as_runs(sheet.layout.first + 1 + rows))
                    stored = [self._spill.put(column) for column in cells]
                    is_text = [kind == pl.String for kind in cells.dtypes]
                    self._pieces.append(_Piece(number, len(rows), lines, stored, is_text))
            yield dict(sorted(columns.items())), notes, sheet.decimals

    def _sheets(self, as_text: bool = False) -> Iterator[tuple[int, Iterator[Any]]]:
        """Each file's sheets, with their rows of data. The last has the notes on them all."""

        def of_file(number: int, file: File, before: int) -> Iterator[Any]:
            gaps, seen = 0, partial(self._has_seen, number)
            with naming(file.path):
                file.require_unchanged()
                for sheet, is_last, read in sheets_of(file.path, self._options, as_text):
                    report(before + read, file.path.name)
                    if is_last:
                        rows, notes = data_rows(sheet, self._options.footer, gaps, seen)
                        yield sheet, rows, [*sheet.notes, *sheet.layout.notes, *notes]
                    else:
                        gaps += sheet.body.height - len(rows := inner_rows(sheet.body))
                        yield sheet, rows, []

        ends = np.cumsum([0, *(file.stamp[0] for file in self._files)]).tolist()
        with progress("Parsing", ends[-1]) as report:
            for number, file in enumerate(self._files):
                yield number, of_file(number, file, ends[number])

    def _has_seen(self, number: int, at: int, cell: str) -> bool:
        earlier = [piece for piece in self._pieces if piece.file == number and piece.is_text[at]]
        return any((self._spill.get(piece.cells[at]) == cell).any() for piece in earlier)

    def _text_in(self, position: int) -> list[bool]:
        """For each piece."""
        of_folder = self._folders.schema.get(self._names[position]) == pl.String
        places = [self._own[piece.file][position] for piece in self._pieces]
        return [of_folder if at is None else p.is_text[at] for p, at in zip(self._pieces, places)]

    def as_text(self, position: int) -> bool:
        if all(is_text := self._text_in(position)) or not any(is_text):
            return False
        pieces = iter(self._pieces)
        for number, sheets in self._sheets(as_text=True):
            for sheet, rows, _ in sheets:
                if len(rows):
                    piece, at = next(pieces), self._own[number][position]
                    if at is not None:
                        piece.cells[at] = self._spill.put(_rows_of(sheet, rows)[:, at])
                        piece.is_text[at] = True
        self._set_head()
        return True

    def _set_head(self) -> None:
        every = range(len(self._names))
        if self._pieces:
            head = self._part(every, self._pieces[0], sizes.HEAD_ROWS)
        else:
            head = FileTable(self._names, pl.DataFrame({str(k): [] for k in every}), self._habits)
        head.notes = self._notes
        # Outlines refer to the head, so it is changed in place.
        self.head = vars(self).get("head", head)
        vars(self.head).update(vars(head))

    def parts(self, positions: Collection[int]) -> Parts:
        return Parts(self.places, self._pieces, partial(self._part, frozenset(positions)))

    def _part(self, positions: Collection[int], piece: _Piece, most: int | None = None) -> Table:
        cells = self._cells(positions, piece)
        cells = cells if most is None else cells[np.arange(min(most, piece.rows))]
        habits = replace(self._habits, line=partial(_line, self._spill, piece.lines))
        return FileTable(self._names, cells, habits)

    def _cells(self, positions: Collection[int], piece: _Piece) -> pl.DataFrame:
        def column(k: int, at: int | None) -> pl.Series:
            if k not in positions:
                return pl.Series([None]).new_from_index(0, piece.rows)
            if at is None:
                return self._folders[self._names[k]].new_from_index(piece.file, piece.rows)
            return self._spill.get(piece.cells[at])

        return pl.DataFrame({str(k): column(k, at) for k, at in enumerate(self._own[piece.file])})

    def whole(self, purpose: str) -> Table:
        require_room(self._size, purpose)
        if len(self._files) == 1 and not self._folders.width:
            return read_whole(self._files[0].path, self._options)
        for position in self.text:
            self.as_text(position)
        frames = [self._cells(range(len(self._names)), piece) for piece in self._pieces]
        if not frames:
            return self.head
        return FileTable(self._names, pl.concat(frames, how="vertical_relaxed"), self._habits)


def _rows_of(sheet: Sheet, rows: Any) -> pl.DataFrame:
    return sheet.body if len(rows) == sheet.body.height else sheet.body[rows]


def _as_runs(lines: Any) -> Any:
    """The rows at which the line numbers jump, and the lines there."""
    starts = np.flatnonzero(np.diff(lines, prepend=-1) != 1)
    return starts, lines[starts]


def _line(spill: Spill, stored: int, row: int) -> int:
    starts, lines = spill.get(stored)
    run = starts.searchsorted(row, "right") - 1
    return int(lines[run] + row - starts[run])


def _positions(names: Sequence[str], own: dict[int, str]) -> list[int | None]:
    """Where each column lies in one file; None if a folder gives it. Namesakes keep their order."""
    places: dict[str, list[int]] = {}
    for at, name in own.items():
        places.setdefault(name, []).append(at)
    return [places[name].pop(0) if name in places else None for name in names]


def _merged_notes(files: Sequence[File], notes: Sequence[list[str]]) -> tuple[str, ...]:
    about: dict[str, list[str]] = {}
    for file, own in zip(files, notes):
        for note in own:
            about.setdefault(note, []).append(file.title)
    merged = [
        note if len(titles) == len(files) else f"In {listing(titles, 3)}: {note}"
        for note, titles in about.items()
    ]
    return (*files_note(files), *merged)
