"""Cutting a text file into cells."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest

import polars as pl

from surefit.data.reading.layout import HEAD_ROWS, Layout, Row, Sheet, find_layout, last_rows
from surefit.data.reading.numbers import assumed_decimals
from surefit.data.reading.options import ReadOptions, option
from surefit.errors import InputError, counted

# What Excel writes. Given every encoding to choose from, a detector garbles short Western text.
_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
_ENCODINGS_TRIED = list(_ENCODINGS)
# In order of preference: between semicolons or tabs, regular commas are decimal marks.
_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
_WHOLE = re.compile(r"(?:(?:-?(?:0|[1-9][0-9]{0,17}))?\n)*+").fullmatch
_PLAIN = re.compile(r"(?:(?:(?!0[0-9])-?[0-9]{0,17}\.?[0-9]*(?:[eE][-+]?[0-9]+)?)\n)*+").fullmatch


@dataclass(frozen=True)
class Dialect:
    """How to cut a file's UTF-8 text into cells."""

    delimiter: str
    skipped_lines: int
    types: tuple[type[pl.DataType], ...]
    """Of each column, going by its first rows. Numbers are parsed as the text is cut."""
    padded: bool
    """Whether spaces come between a delimiter and a quote, which the fast parser cannot read."""


def read_delimited(raw: bytes, options: ReadOptions) -> Sheet:
    text, notes = as_utf8(raw, options.encoding)
    dialect, sheet = survey(text, options)
    body = cut(text, dialect, sheet.layout)
    return sheet._replace(body=body, notes=(*notes, *sheet.notes))


def as_utf8(raw: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    """With no byte-order mark, and with every line ended by a line feed."""
    encoding, notes = encoding_of(raw) if encoding is None else (encoding, [])
    try:
        text = require_text(raw if encoding == "utf_8" else raw.decode(encoding).encode())
    except (LookupError, UnicodeError) as error:
        raise InputError(f"it is not text in {encoding!r} ({error})") from None
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text, notes


def encoding_of(raw: bytes) -> tuple[str, list[str]]:
    from charset_normalizer import from_bytes

    # A table of numbers looks like noise, so the scores are ignored: the first that fits wins.
    found = from_bytes(raw, threshold=math.inf, cp_isolation=_ENCODINGS_TRIED)
    encoding = min((match.encoding for match in found), key=_ENCODINGS_TRIED.index, default="")
    if not encoding:
        raise InputError(f"it is not text in a usual encoding. Give {option('encoding')}")
    note = f"The text was read as {_ENCODINGS[encoding]}; {option('encoding')} changes that."
    return encoding, [note] * (encoding != "utf_8")


def require_text(text: bytes) -> bytes:
    """The start of a file in UTF-8, without any byte-order mark."""
    text = text.removeprefix("\ufeff".encode())
    if text.count(b"\0", 0, 1000) > min(len(text), 1000) / 8:
        raise InputError(f"it is not text, or it needs its {option('encoding')} named")
    return text


def survey(text: bytes, options: ReadOptions) -> tuple[Dialect, Sheet]:
    """All that the start of the text shows. The sheet has no rows yet."""
    wanted = HEAD_ROWS + (options.header or 0)
    lines = [line.decode() for line in islice(io.BytesIO(text), wanted)]
    delimiter, notes = options.delimiter or _sniffed(lines), []
    if options.delimiter is None and delimiter != ",":
        said = f"Cells are separated by {_DELIMITERS[delimiter]}"
        notes.append(f"{said}; {option('delimiter')} changes that.")
    records = list(_records(iter(lines), delimiter, strict=False))
    layout = find_layout([row for _, row in records], options.header)
    rows = [row for _, row in records[layout.first :]]
    decimals = assumed_decimals(rows, delimiter, options.decimal)
    columns = list(zip_longest(*rows, fillvalue=""))
    columns += [()] * (len(layout.names) - len(columns))
    types = [
        _type_of(cells, decimals) if options.na is None and k < len(layout.names) else pl.String
        for k, cells in enumerate(columns)
    ]
    padded = delimiter == " " or any(f'{delimiter} "' in line for line in lines)
    skipped = records[layout.first - 1][0] if layout.first else 0
    sheet = Sheet(layout, pl.DataFrame(), decimals, tuple(notes))
    return Dialect(delimiter, skipped, tuple(types), padded), sheet


def _sniffed(lines: Sequence[str]) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    sample = "".join(map(str, last_rows([line for line in lines if line.strip()])))
    try:
        return sniffer.sniff(sample, "".join(_DELIMITERS)).delimiter
    except csv.Error:  # a single column has no delimiter
        return ","


def _type_of(cells: Row, decimals: dict[str, str]) -> type[pl.DataType]:
    joined = "\n".join([*cells, ""])
    if not joined.strip():
        return pl.String
    if _WHOLE(joined):
        return pl.Int64
    return pl.Float64 if decimals.get(".") == "." and _PLAIN(joined) else pl.String


def cut(text: bytes, dialect: Dialect, layout: Layout, before: int = 0) -> pl.DataFrame:
    """The rows below the header. A later cell that is not of its column's type makes all text.

    `before` counts the file's lines that come before this text.
    """
    width = len(layout.names)
    if text.endswith(b'"'):
        text += b"\n"  # Polars panics if the last byte opens a quote
    for types in () if dialect.padded else (dialect.types, (pl.String,) * len(dialect.types)):
        with suppress(pl.exceptions.PolarsError):
            body = pl.read_csv(
                text,
                has_header=False,
                separator=dialect.delimiter,
                skip_lines=dialect.skipped_lines,
                schema={str(k): kind for k, kind in enumerate(types)},
                missing_columns="insert",
                truncate_ragged_lines=False,
            )
            if b'"' in text and body.height != _count_lines(text) - dialect.skipped_lines:
                break  # a cell spans lines, or a loose quote has swallowed some
            if all(spare.null_count() == body.height for spare in body.get_columns()[width:]):
                return body[:, :width]
    return _cut_slowly(text, dialect, width, before)


def _count_lines(text: bytes) -> int:
    return text.count(b"\n") + (not text.endswith(b"\n"))


def _cut_slowly(text: bytes, dialect: Dialect, width: int, before: int) -> pl.DataFrame:
    """This reads loose quotes as a spreadsheet does, and can say on which line a fault is."""
    lines = islice(map(bytes.decode, io.BytesIO(text)), dialect.skipped_lines, None)
    rows = []
    for line, row in _records(lines, dialect.delimiter, True, before + dialect.skipped_lines):
        if any(map(str.strip, row[width:])):
            raise InputError(
                f"line {line} has {counted(len(row), 'cell')}, but the table has "
                f"{counted(width, 'column')}. A cell with {dialect.delimiter!r} in it needs "
                f"quotes. If the file was misread, give {option('delimiter')} or {option('header')}"
            )
        rows.append(row[:width])
    columns = list(zip_longest([None] * width, *rows))
    return pl.DataFrame(
        pl.Series(str(k), cells[1:], pl.String).replace("", None) for k, cells in enumerate(columns)
    )


def _records(
    lines: Iterator[str], delimiter: str, strict: bool, before: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of the line on which it ends."""
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    ended = before
    try:
        for row in reader:
            yield (ended := before + reader.line_num), row
    except csv.Error as error:
        raise InputError(
            f"a quote on line {ended + 1} is not closed, or a cell there is too long ({error})"
        ) from None
