"""Writing a table as CSV that a spreadsheet can open safely."""

from typing import BinaryIO

import polars as pl

# A spreadsheet runs text that begins with one of these signs, unless it is a plain number.
_FORMULA = r"^\s*[=+\-@＝＋－＠]\s*\S|^[\t\r]"
_NUMBER = r"^\s*[+\-][\d.,]+([eE][+\-]?\d+)?%?\s*$"
_CELLS_AT_ONCE = 1 << 20


def write_csv(frame: pl.DataFrame, file: BinaryIO, header: bool = True) -> None:
    """UTF-8, with every digit of each number. NaN is written as an empty cell."""
    names = _as_text(pl.Series(frame.columns)).to_list()
    columns = [_safe(column).alias(name) for column, name in zip(frame, names)]
    # In a single column an empty cell would be an empty line, which readers skip.
    safe, empty = pl.DataFrame(columns), '""' if frame.width == 1 else ""
    step = 1 + _CELLS_AT_ONCE // frame.width
    for start in range(0, frame.height or 1, step):
        # Written from Python, a closed pipe raises the error that callers know how to handle.
        text = safe.slice(start, step).write_csv(
            include_header=header and not start, null_value=empty
        )
        file.write(text.encode())


def _safe(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return column.fill_nan(None)
    if column.dtype == pl.String:
        return _as_text(column)
    if column.dtype in (pl.Categorical, pl.Enum):
        return _as_text(column.cast(pl.String))
    return column


def _as_text(cells: pl.Series) -> pl.Series:
    """With an apostrophe before each cell that would otherwise be run."""
    distinct = cells.unique()
    formulas = distinct.filter(distinct.str.contains(_FORMULA) & ~distinct.str.contains(_NUMBER))
    return cells.replace(formulas, "'" + formulas) if len(formulas) else cells
