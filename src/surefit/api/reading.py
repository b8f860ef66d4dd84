"""`read`: a file as a table, with a say in what is assumed."""

from collections.abc import Sequence
from typing import Any

from surefit.data.files import read_file
from surefit.data.reading.options import ReadOptions
from surefit.data.tables import Table


def read(
    source: Any,
    *,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: int | None = None,
    footer: int | None = None,
    sheet: str | int | None = None,
    na: Sequence[str] | str | None = None,
    dates: str | None = None,
    match_case: bool = False,
) -> Table:
    """Read a file as `fit` and `predict` do. Each argument overrules what would be assumed.

    Args:
        source: A path, "-" for standard input, or an open file: CSV, Excel, Parquet or Arrow.
            A folder or a glob gives the rows of all its files.
        delimiter: What separates cells: one character, "tab" or "space".
        decimal: The decimal mark, "." or ",". The other one then marks thousands.
        encoding: Any that Python knows, such as "cp1251".
        header: The number of the line of names, from 1. 0 says that there is none.
        footer: How many rows at the end are not data.
        sheet: A workbook's sheet, by its name or its number from 1.
        na: The words that mark a missing value, in place of the usual ones. An empty cell does too.
        dates: "dmy" or "mdy": whether 01/02/2024 has the day or the month first.
        match_case: Whether `male` and `Male` are different labels.

    Raises:
        InputError: The file cannot be read. The message names the line and the cause.
    """
    options = ReadOptions(
        delimiter, decimal, encoding, header, footer, sheet, na, dates, match_case
    )
    return read_file(source, options)
