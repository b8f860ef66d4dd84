"""Finding the table among a file's rows: below titles and units, and above totals and notes."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress, count
from typing import NamedTuple

import numpy as np
import polars as pl

from surefit.data.reading.options import option
from surefit.data.reading.words import BLANKS, means_no_number
from surefit.errors import InputError, counted, listing
from surefit.kernels.primitives import Array

HEAD_ROWS = 200
"""How many of a file's first rows are searched for the header, and for its habits."""

Row = Sequence[str]

_NUMBER_LIKE = re.compile(r"[-+−(]?[$€£¥₹]?\s?[-+]?[.,]?\d").match
_COMMENT = re.compile(r"#(?! of )|//|```|sep=|.*:$").match
_TOTAL = re.compile(
    r"(grand |overall )?(totals?|sum|average|mean|gesamt|summe|totale|totaal|итого|合計|合计) ?:?",
    re.IGNORECASE,
).fullmatch
_FOOTNOTE = re.compile(r"[#*`†©]|\S+:|(\S+ ){3}|\(?\d+ rows").match
_LONGEST_FOOTER = 20


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]
    """Empty for a column that the header leaves unnamed."""
    first: int
    """How many of the file's rows come before the data."""
    notes: tuple[str, ...] = ()


class Sheet(NamedTuple):
    """A file cut into cells. A column is text, unless it was found to hold plain numbers."""

    layout: Layout
    body: pl.DataFrame
    """Every row from `layout.first` on, with nulls for empty cells."""
    decimals: dict[str, str]
    """The decimal mark to assume where a lone point or comma could also mark thousands."""
    notes: tuple[str, ...]


def last_rows(rows: Sequence[Row]) -> Sequence[Row]:
    """Those of a file's first rows that are surest to be data."""
    later = rows[len(rows) // 2 :][-24:]
    return later[: len(later) - min(3, len(later) // 3)]


def find_layout(head: Sequence[Row], header: int | None) -> Layout:
    """`header` is the number of the row of names, from 1; or 0 if there is none."""
    rows = {k: [cell.strip(BLANKS) for cell in row] for k, row in enumerate(head)}
    rows = {k: row for k, row in rows.items() if any(row)}
    if not rows:
        raise InputError("it is empty")
    if header and header - 1 not in rows:
        raise InputError(f"line {header}, which {option('header')} names, is empty")
    sample = last_rows(list(rows.values()))
    numeric = _number_columns(sample)
    notes: list[str] = []
    if header is None:
        header = _header_line(head, rows, sample, numeric)
        said = f"The header is line {header}, and what is above it was skipped"
        if header != min(rows) + 1:
            said = said if header else "There is no header, so the columns are x1, x2 and so on"
            notes.append(f"{said}; {option('header')} changes that.")
    if not header:
        width = max(k + 1 for row in sample for k, cell in enumerate(row) if cell)
        first = next((k for k, row in rows.items() if _is_data(row, numeric)), 0) if notes else 0
        names = ("x",) if width == 1 else tuple(f"x{k + 1}" for k in range(width))
        return Layout(names, first, tuple(notes))
    below = rows.get(header, [])
    if has_units := _is_units(below, numeric):
        notes.append(f"Line {header + 1} was skipped as units: {listing(filter(None, below))}.")
    return Layout(_names(rows[header - 1]), header + has_units, tuple(notes))


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _number_columns(sample: Sequence[Row]) -> list[int]:
    votes = [0] * max(map(len, sample))
    for row in sample:
        for k, cell in enumerate(row):
            votes[k] += 1 if _NUMBER_LIKE(cell) else 0 if means_no_number(cell) else -1
    return [k for k, vote in enumerate(votes) if vote > 0]


def _words(row: Row, numeric: Sequence[int]) -> int:
    """How many of the number columns have a word in this row."""
    cells = (row[k] for k in numeric if k < len(row))
    return sum(not (_NUMBER_LIKE(cell) or means_no_number(cell)) for cell in cells)


def _is_data(row: Row, numeric: Sequence[int]) -> bool:
    numbers = sum(bool(_NUMBER_LIKE(row[k])) for k in numeric if k < len(row))
    return 2 * numbers > len(numeric) and not _words(row, numeric) and not _COMMENT(row[0])


def _header_line(
    head: Sequence[Row], rows: dict[int, list[str]], sample: Sequence[Row], numeric: list[int]
) -> int:
    """The row above the data that names the most number columns."""
    usual = max(map(_filled, sample))
    wide = [k for k, row in rows.items() if 2 * _filled(row) > usual]
    if not numeric:
        return 1 + next((k for k in wide if not _COMMENT(rows[k][0])), wide[0])
    # Details above a table can hold numbers too, but seldom for three lines on end.
    runs = (all(_is_data(rows[k], numeric) for k in wide[at : at + 3]) for at in range(len(wide)))
    start = next(compress(count(), runs), len(wide))
    above = [k for k in wide[:start] if _words(rows[k], numeric)]
    if not above:
        return wide[0] + 1 if _is_header_of_numbers([rows[k] for k in wide], numeric) else 0

    def merit(k: int) -> tuple[int, ...]:
        row, last = rows[k], head[wide[-1]]
        is_prose = _COMMENT(row[0]) or head[k][-1].startswith(" ") > last[-1].startswith(" ")
        gaps = k - sum(earlier < k for earlier in rows)
        return len({*row} - {""}) + _words(row, numeric), not is_prose, gaps, -k

    return max(above, key=merit) + 1


def _is_header_of_numbers(rows: Sequence[Row], numeric: Sequence[int]) -> bool:
    """Such as `country,2019,2020`, or the `0,1,2` of a frame that had no names."""
    first = [cell for cell in rows[0] if cell]
    if len(first) > 1 and first == [str(k) for k in range(len(first))]:
        return True
    labels = [(k, cell) for k, cell in enumerate(rows[0]) if cell and k not in numeric]
    recurs = any(k < len(row) and row[k] == cell for k, cell in labels for row in rows[1:])
    return bool(labels) and not recurs


def _is_units(row: Row, numeric: Sequence[int]) -> bool:
    if _filled(row) > 1 and not "".join(row).strip("-"):
        return True
    if not _words(row, numeric) or any(_NUMBER_LIKE(row[k]) for k in numeric if k < len(row)):
        return False
    # A word under the only number column, beside a label, is a row of data with a mistake in it.
    labelled = any(cell[:1].isalnum() for k, cell in enumerate(row) if k not in numeric)
    return len(numeric) > 1 or (len(row) > 1 and not labelled)


def _names(row: Row) -> tuple[str, ...]:
    names = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in row]
    names[0] = re.sub(r"^# (?=\S+$)", "", names[0])  # as numpy.savetxt writes it
    return tuple(names)


def data_rows(
    sheet: Sheet, footer: int | None, gaps: int = 0, seen: Callable[[int, str], bool] | None = None
) -> tuple[Array, list[str]]:
    """Which of the body's rows are data, and notes on those that are not.

    For the last piece of a file, the earlier ones had `gaps`, and `seen(column, cell)` asks them.
    """
    body, notes = sheet.body, []
    rows = _filled_rows(body)
    if footer is None and (footer := _footer_length(body, rows, seen)):
        first = int(rows[-footer])
        notes.append(
            f"Skipped {counted(footer, 'row')} of totals or notes, from line "
            f"{sheet.layout.first + first + 1}; {option('footer', 0)} keeps them."
        )
    rows = rows[: max(len(rows) - (footer or 0), 0)]
    if len(rows) and body.width == 1:
        # An empty row of a single column is a missing value.
        return np.arange(rows[-1] + 1), notes
    if len(rows) and (gaps := gaps + int(rows[-1]) + 1 - len(rows)):
        notes.append(f"Skipped {counted(gaps, 'empty row')}.")
    return rows, notes


def inner_rows(body: pl.DataFrame) -> Array:
    """`data_rows` for a piece of a file that goes on."""
    return np.arange(body.height) if body.width == 1 else _filled_rows(body)


def _filled_rows(body: pl.DataFrame) -> Array:
    keep = np.ones(body.height, bool)
    keep[_empty_rows(body)] = False
    return np.flatnonzero(keep)


def _empty_rows(body: pl.DataFrame) -> Array:
    rows = None
    for column in sorted(body, key=lambda column: column.dtype == pl.String):
        cells = column if rows is None else column.gather(rows)
        if cells.dtype == pl.String:
            cells = cells.str.strip_chars(BLANKS).replace("", None)
        empty = cells.is_null().arg_true().to_numpy()
        rows = empty if rows is None else rows[empty]
        if not len(rows):
            break
    return np.empty(0, int) if rows is None else rows


def _footer_length(body: pl.DataFrame, rows: Array, seen: Callable[[int, str], bool] | None) -> int:
    length = 0
    for row in rows[2:][::-1][:_LONGEST_FOOTER].tolist():
        cells = ["" if cell is None else str(cell).strip(BLANKS) for cell in body.row(row)]
        is_note = _filled(cells) == 1 < body.width and _FOOTNOTE(cells[0])
        at = 0 if is_note else next((k for k, cell in enumerate(cells) if _TOTAL(cell)), None)
        if at is None or (body[:, at] == body[row, at]).sum() > 1:
            break
        if seen is not None and seen(at, body[row, at]):
            break
        length += 1
    return length
