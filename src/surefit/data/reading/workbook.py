"""The cells of one sheet of an Excel or OpenDocument workbook."""

import io
import zipfile
from contextlib import suppress

import fastexcel
import polars as pl

from surefit.data.reading.contents import check_size
from surefit.data.reading.layout import HEAD_ROWS, Sheet, find_layout
from surefit.data.reading.options import ReadOptions, option
from surefit.errors import InputError, listing, suggestion


def read_workbook(raw: bytes, options: ReadOptions) -> Sheet:
    with suppress(zipfile.BadZipFile):  # the older format is no archive
        check_size(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(raw)).filelist))
    try:
        book = fastexcel.read_excel(raw)
        name, cells = _chosen_sheet(book, options.sheet)
    except fastexcel.FastExcelError as error:
        raise InputError(f"it is no workbook, or is damaged or locked ({error})") from None
    notes = []
    if options.sheet is None and len(book.sheet_names) > 1:
        others = listing(repr(other) for other in book.sheet_names if other != name)
        notes.append(f"The sheet is {name!r}, not {others}; {option('sheet')} changes that.")
    head = cells.head(HEAD_ROWS + (options.header or 0)).fill_null("").rows()
    layout = find_layout(head, options.header)
    body = cells[layout.first :, : len(layout.names)]
    return Sheet(layout, body, {".": ".", ",": options.decimal or "."}, tuple(notes))


def _chosen_sheet(
    book: fastexcel.ExcelReader, wanted: str | int | None
) -> tuple[str, pl.DataFrame]:
    """By its name or its number; or else the first visible one that is more than a cover."""
    names = book.sheet_names
    if wanted is not None:
        known = {str(k + 1): name for k, name in enumerate(names)}
        known |= {name.casefold(): name for name in names}
        if (name := known.get(str(wanted).casefold())) is None:
            raise InputError(
                f"it has no sheet {wanted!r}.{suggestion(wanted, names)} It has {listing(names)}"
            )
        names = [name]
    chosen = None
    for name in names:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        if sheet.width and (wanted is not None or sheet.visible == "visible"):
            numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float")
            cells = pl.DataFrame(map(_exact, sheet.to_polars(), numbers.to_polars()))
            if any(column.count() > 1 for column in numbers.to_polars()):
                return name, cells
            chosen = chosen or (name, cells)
    if chosen is None:
        raise InputError("it is empty")
    return chosen


def _exact(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """The cells as text. The library's own text rounds numbers to nine decimal places."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, text).alias(text.name)
