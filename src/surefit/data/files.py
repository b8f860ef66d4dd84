"""Reading a CSV or Parquet file."""

import os

import polars as pl

from surefit.data.paths import existing_file
from surefit.data.tables import Table
from surefit.errors import InputError
from surefit.writing import protect

_MISSING_WORDS = ["", "NA", "N/A", "NaN", "nan", "null", "NULL"]


def read_file(location: str | os.PathLike[str]) -> Table:
    path = existing_file(location)
    protect(path)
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
