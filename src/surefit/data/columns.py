"""One column from any library, as numbers or as category codes, without a copy where possible."""

import numbers
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from surefit.errors import InputError, row_name
from surefit.kernels.columns import KIND_CODES
from surefit.kernels.primitives import Array

MISSING = -1
MICROSECONDS_A_DAY = 86_400_000_000
NO_LABEL = ("NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N", "?")
"""The usual spellings of a missing value among text."""
_FLOAT64 = np.dtype(np.float64)


class Column(NamedTuple):
    """Numbers, with NaN for a missing one; or codes into the sorted `levels`, with `MISSING`."""

    name: str
    values: Array
    levels: tuple[Any, ...] | None = None


class DateColumn(Column):
    """Dates and times, as the days since 1970 began."""

    __slots__ = ()


class TruthColumn(Column):
    """True and false, which became 1 and 0 so that a missing one could be NaN."""

    __slots__ = ()


class Filling(NamedTuple):
    """Of a column's `rows`, how many have a value, and how many different labels they have."""

    rows: int
    present: int
    distinct: int = 0


def is_dask(value: Any) -> bool:
    return type(value).__module__.startswith(("dask.array", "dask.dataframe"))


def library_of(value: Any) -> str:
    """The top-level package that defines the type of `value`, or one of its base types."""
    for kind in type(value).__mro__:
        library = kind.__module__.partition(".")[0]
        if library in ("pandas", "polars", "pyarrow", "torch"):
            return library
    return ""


def level_text(level: Any) -> str:
    """A level as it appears in names. The levels 1, 1.0 and "1" are the same."""
    return str(int(level)) if isinstance(level, float) and level.is_integer() else str(level)


def as_array(values: Any, what: str) -> Array:
    """A NumPy array that shares memory with `values` if it can."""
    if type(values) is np.ndarray:
        return values
    if library_of(values) == "torch":
        if values.layout is not sys.modules["torch"].strided:
            raise InputError(f"Pass {what} as a dense tensor, or as a SciPy sparse matrix.")
        values = values.detach().cpu()
        return (values.float() if values.dtype is sys.modules["torch"].bfloat16 else values).numpy()
    if isinstance(values, np.ma.MaskedArray):
        blank: Any = np.nan if values.dtype.kind in "fiub" else None
        return np.where(values.mask, blank, values.data)
    try:
        array = np.asarray(values)
        # NumPy turns a list that mixes text with numbers or NaN into text.
        return np.array(values, dtype=object) if array.dtype.kind == "U" else array
    except ValueError as error:
        raise InputError(f"The rows of {what} differ in length.") from error


def readable(values: Array) -> Array:
    """Numbers in a type that the kernels read."""
    if values.dtype in KIND_CODES and values.flags.aligned:
        return values
    return values.astype(np.float32 if values.dtype == np.float16 else _FLOAT64)


def as_column(values: Any, name: str) -> Column:
    if type(values) is not np.ndarray:
        if isinstance(values, Column):
            return values._replace(name=name)
        library = library_of(values)
        if library in ("pandas", "polars", "pyarrow") and hasattr(values, "columns"):
            if len(values.columns) != 1:
                raise InputError(f"{name} must be one column, but it has {len(values.columns)}.")
            values = values.iloc[:, 0] if library == "pandas" else values[:, 0]
        if library == "pandas":
            return _from_pandas(values, name)
        if library in ("polars", "pyarrow"):
            return _from_polars(values, name)
        values = as_array(values, name)
    if values.ndim != 1:
        if values.ndim > 2 or (values.ndim == 2 and values.shape[1] != 1):
            raise InputError(f"{name} must be one column, but its shape is {values.shape}.")
        values = values.reshape(-1)
    if values.dtype.kind in "fiub":
        return Column(name, readable(values))
    if values.dtype.kind == "M":
        instants = values.astype("datetime64[us]")
        days = instants.view(np.int64) / MICROSECONDS_A_DAY
        return DateColumn(name, np.where(np.isnat(instants), np.nan, days))
    if values.dtype.kind in "OUST":
        return _from_objects(values.tolist(), name)
    raise _unusable(name, values.dtype)


def as_category(column: Column) -> Column:
    """The column with each distinct number as a level."""
    name, values, levels = column
    if levels is not None:
        return column
    if type(column) is DateColumn:
        name, codes, days = as_category(Column(name, values))
        seconds = np.round(np.multiply(days or (), 86_400)).astype("datetime64[s]")
        return Column(name, codes, (*np.datetime_as_string(seconds, "auto").tolist(),))
    if type(column) is TruthColumn:
        name, codes, truths = as_category(Column(name, values))
        return Column(name, codes, tuple(map(bool, truths or ())))
    if not len(values):
        return Column(name, values.astype(np.int8), ())
    low, high = values[values.argmin()], values[values.argmax()]
    is_high = values == high
    if low < high and np.count_nonzero(is_high) + np.count_nonzero(values == low) == len(values):
        return Column(name, is_high.view(np.int8), (low.item(), high.item()))
    distinct = np.unique(values)
    if values.dtype.kind != "f" or not np.isnan(distinct[-1]):
        return Column(name, _small(distinct.searchsorted(values), distinct), (*distinct.tolist(),))
    codes = np.where(np.isnan(values), MISSING, distinct.searchsorted(values))
    return Column(name, _small(codes, distinct), (*distinct[:-1].tolist(),))


def same_values(first: Column, second: Column) -> bool:
    return np.array_equal(first.values, second.values, equal_nan=True)


def keeping_levels(column: Column, used: Array) -> Column:
    """The column without the levels that are not `used`; their rows become missing."""
    assert column.levels is not None
    if used.all():
        return column
    levels = tuple(level for level, keep in zip(column.levels, used) if keep)
    renumbered = np.append(np.where(used, np.cumsum(used) - 1, MISSING), MISSING)
    return Column(column.name, _small(renumbered, levels)[column.values], levels)


def require_numbers(column: Column, role: str) -> Column:
    if column.levels is None:
        return column
    words = [code for code, level in enumerate(column.levels) if not _is_number(level)]
    if not words:
        return Column(column.name, np.array([*map(float, column.levels), np.nan])[column.values])
    row = int(np.isin(column.values, words).argmax())
    value = column.levels[column.values[row]]
    raise InputError(f"{role} {column.name!r} must hold numbers, but {row_name(row)} is {value!r}.")


def _is_number(level: Any) -> bool:
    try:
        float(level)
    except (TypeError, ValueError):
        return False
    return True


def _small(codes: Array, levels: Any) -> Array:
    return codes.astype(np.min_scalar_type(-len(levels) - 1), copy=False)


def _sorted_levels(name: str, codes: Array, levels: Sequence[Any]) -> Column:
    if not len(levels):
        return Column(name, np.full(len(codes), np.nan))
    try:
        order = sorted(range(len(levels)), key=levels.__getitem__)
    except TypeError:
        order = sorted(range(len(levels)), key=lambda code: str(levels[code]))
    if order != list(range(len(levels))):
        codes = _small(np.append(np.argsort(order), MISSING), levels)[codes]
    return Column(name, _small(codes, levels), tuple(levels[code] for code in order))


def _from_objects(items: list[Any], name: str) -> Column:
    try:
        distinct = dict.fromkeys(items)
    except TypeError:
        raise _unusable(name, "nested lists") from None
    absent = getattr(sys.modules.get("pandas"), "NA", None)
    levels = [item for item in distinct if item is not None and item is not absent and item == item]
    code_of = {level: code for code, level in enumerate(levels)}
    codes = np.fromiter((code_of.get(item, MISSING) for item in items), np.int64, len(items))
    return _from_distinct(name, codes, levels)


def _from_distinct(name: str, codes: Array, levels: list[Any]) -> Column:
    if all(isinstance(level, (numbers.Number, np.bool_)) for level in levels):
        complete = len(levels) and codes.min() != MISSING
        if complete and all(isinstance(level, (int, np.integer, np.bool_)) for level in levels):
            return as_column(np.array(levels)[codes], name)
        truths = levels and all(isinstance(level, (bool, np.bool_)) for level in levels)
        values = np.array([*map(float, levels), np.nan])[codes]
        return (TruthColumn if truths else Column)(name, values)
    return _sorted_levels(name, codes, levels)


def _from_pandas(series: Any, name: str) -> Column:
    kind = series.dtype
    if kind.name == "category":
        return _sorted_levels(name, series.array.codes, kind.categories.tolist())
    if kind.kind in "fiub":
        if isinstance(kind, np.dtype) or not series.isna().any():
            return as_column(np.asarray(series), name)
        values = series.to_numpy(dtype=_FLOAT64, na_value=np.nan)
        return (TruthColumn if kind.kind == "b" else Column)(name, values)
    if kind.kind == "M":
        return as_column(
            series.to_numpy(dtype="datetime64[us]", na_value=np.datetime64("NaT")), name
        )
    if kind.kind in "mc":
        raise _unusable(name, kind)
    try:
        codes, levels = series.factorize()
    except TypeError:
        raise _unusable(name, "nested lists") from None
    return _from_distinct(name, codes, levels.tolist())


def _from_polars(values: Any, name: str) -> Column:
    import polars as pl

    series = values if isinstance(values, pl.Series) else pl.Series(values)
    kind = series.dtype
    if kind in (pl.String, pl.Categorical, pl.Enum):
        levels, codes = distinct_text(series)
        return _sorted_levels(name, codes, levels.to_list())
    if kind in (pl.Date, pl.Datetime):
        return as_column(series.to_numpy(), name)
    if not (kind.is_numeric() or kind in (pl.Boolean, pl.Null)):
        raise _unusable(name, kind)
    if kind.is_decimal() or kind == pl.Int128 or (series.has_nulls() and not kind.is_float()):
        series = series.cast(pl.Float64)
    return (TruthColumn if kind == pl.Boolean else Column)(name, readable(series.to_numpy()))


def distinct_text(series: Any) -> tuple[Any, Array]:
    """The sorted values of a Polars column of text, and each row's place among them."""
    import polars as pl

    levels = series.unique().drop_nulls().cast(pl.String).sort()
    codes = series.cast(pl.Enum(levels)).to_physical().cast(pl.Int32).fill_null(MISSING)
    return levels, codes.to_numpy()


def _unusable(name: str, kind: object) -> InputError:
    return InputError(f"Column {name!r} holds {kind}, which is not numbers, dates or text.")
