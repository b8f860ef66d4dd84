"""Cutting a text file into cells a piece at a time, as `delimited` cuts it whole."""

import codecs
import gzip
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from surefit.data.parts import sizes
from surefit.data.reading.contents import GZIP, WORKBOOKS, refuse_sheet
from surefit.data.reading.delimited import Dialect, cut, encoding_of, require_text, survey
from surefit.data.reading.layout import HEAD_ROWS, Sheet
from surefit.data.reading.options import ReadOptions, option
from surefit.errors import InputError

_WIDE_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE


def sheets_of(path: Path, options: ReadOptions, as_text: bool) -> Iterator[tuple[Sheet, bool, int]]:
    """Each piece, whether it is the last, and how many of the file's bytes have been read.

    A piece's `layout.first` counts the rows before it. With `as_text`, no number is parsed.
    """
    with path.open("rb") as file:
        start = file.peek(4)
        if start.startswith(WORKBOOKS):
            from surefit.data.reading.workbook import read_workbook

            yield read_workbook(file.read(), options), True, file.tell()
        else:
            refuse_sheet(options)
            stream = gzip.GzipFile(fileobj=file) if start.startswith(GZIP) else file
            for sheet, is_last in _pieces(stream, options, as_text):
                yield sheet, is_last, file.tell()


def _pieces(file: Any, options: ReadOptions, as_text: bool) -> Iterator[tuple[Sheet, bool]]:
    notes: list[str] = []
    blocks, text, surveyed = _utf8_blocks(file, options.encoding, notes), b"", 0
    while surveyed < 2 * (HEAD_ROWS + (options.header or 0)) and (block := next(blocks, None)):
        text, surveyed = text + block, surveyed + block.count(b"\n")
    text = require_text(text)
    dialect, sheet = survey(text, options)
    if as_text:
        dialect = replace(dialect, types=(pl.String,) * len(dialect.types))
    layout, lines = sheet.layout, 0
    for block in blocks:
        # The last piece must hold any totals and notes, so it is never short.
        end = _last_row_end(text, dialect) if 4 * len(block) > sizes.TEXT_BYTES else 0
        if end:
            body = _typed(cut(text[:end], dialect, layout, lines), dialect)
            yield sheet._replace(layout=layout, body=body), False
            layout = replace(layout, first=layout.first + body.height)
            dialect, lines = replace(dialect, skipped_lines=0), lines + text.count(b"\n", 0, end)
        text = text[end:] + block
    body = _typed(cut(text, dialect, layout, lines), dialect)
    if lines and (options.footer or 0) >= body.height:
        raise InputError(f"it is streamed, and so long a {option('footer')} cannot be skipped")
    yield Sheet(layout, body, sheet.decimals, (*notes, *sheet.notes)), True


def _utf8_blocks(file: Any, encoding: str | None, notes: list[str]) -> Iterator[bytes]:
    """None is empty. The encoding is chosen by the first block that is not plain ASCII."""
    decoder, line_ends = None, io.IncrementalNewlineDecoder(None, translate=True)
    unended = 0
    while True:
        raw = file.read(sizes.TEXT_BYTES) + file.readline(sizes.TEXT_BYTES)
        if encoding is None and not raw.isascii():
            encoding, said = encoding_of(raw[:4096] if raw.startswith(_WIDE_MARKS) else raw)
            notes += said
        try:
            decoder = decoder or (encoding and codecs.getincrementaldecoder(encoding)())
            text = decoder.decode(raw, not raw) if decoder else raw.decode()
        except (LookupError, UnicodeError) as error:
            raise InputError(
                f"it is not text in {encoding!r} ({error}). Give its {option('encoding')}"
            ) from None
        if block := line_ends.decode(text, not raw).encode():
            last = block.rfind(b"\n")
            unended = len(block) - 1 - last + (unended if last < 0 else 0)
            if unended > sizes.LONGEST_LINE:
                raise InputError(
                    f"it has a line of over {sizes.LONGEST_LINE / 1e6:g} MB, so it is not a table"
                )
            yield block
        if not raw:
            return


def _last_row_end(text: bytes, dialect: Dialect) -> int:
    """After the last line feed that is not inside a cell. Only a cell's first sign opens quotes."""
    end = text.rfind(b"\n") + 1
    if b'"' not in text:
        return end
    before = re.escape(dialect.delimiter + "\n" + " " * dialect.padded).encode()
    closed = re.compile(
        rb'(?:[^"]++|(?<![^%b])"(?:[^"]++|"")*+"|(?<=[^%b])")*+' % (before, before)
    ).match
    while end and (found := closed(text, 0, end)) and found.end() < end:
        if end - found.end() > 2 * sizes.TEXT_BYTES:
            return end  # the quote is never closed, and cutting will say on which line it is
        end = text.rfind(b"\n", 0, found.end()) + 1
    return end


def _typed(body: pl.DataFrame, dialect: Dialect) -> pl.DataFrame:
    """One odd cell leaves a piece as text, but its other columns need be parsed only once."""

    def parsed(cells: pl.Series, kind: Any) -> pl.Series:
        values = cells.cast(kind, strict=False)
        return values if values.null_count() == cells.null_count() else cells

    return pl.DataFrame(map(parsed, body, dialect.types))
