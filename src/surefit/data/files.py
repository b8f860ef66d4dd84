"""Reading a CSV or Parquet file."""

import os
from pathlib import Path

import polars as pl

from surefit.data.tables import Table
from surefit.errors import InputError, suggestion

_MISSING_WORDS = ["", "NA", "N/A", "NaN", "nan", "null", "NULL"]


def read_file(location: str | os.PathLike[str]) -> Table:
    path = Path(location).expanduser()
    if not path.is_file():
        neighbours = os.listdir(path.parent) if path.parent.is_dir() else []
        raise InputError(f"There is no file {str(path)!r}.{suggestion(path.name, neighbours)}")
    try:
        if path.suffix.lower() in (".parquet", ".pq"):
            frame = pl.read_parquet(path, glob=False)
        else:
            frame = pl.read_csv(
                path, glob=False, infer_schema_length=None, null_values=_MISSING_WORDS
            )
    except (pl.exceptions.PolarsError, OSError) as error:
        raise InputError(f"Cannot read {str(path)!r}: {str(error).splitlines()[0]}") from error
    return Table(tuple(frame.columns), frame.height, frame.to_series)
