"""Named columns, whatever holds them."""

import io
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from surefit.data.columns import (
    MISSING,
    Column,
    Filling,
    as_array,
    as_category,
    as_column,
    is_dask,
    library_of,
    readable,
)
from surefit.data.sparse import SparsePanel, is_sparse
from surefit.errors import InputError, counted, listing, suggestion
from surefit.kernels.primitives import Array

if TYPE_CHECKING:
    import polars as pl

Names = Sequence[str] | str | None

_NUMBER_OR_DATE = re.compile(r"^\W*\d(?![A-Z]$)|[ -]\d{4}$", re.MULTILINE)


class Table:
    """Columns that are converted only when they are asked for.

    `matrix` is set where every column lies in one array of numbers, which is then read as it is.
    `named` is false where the names were made up here. `notes` say what was assumed in reading,
    and `remarks` what was assumed of each column that has been asked for.
    """

    categorical: frozenset[str] = frozenset()
    excluded: frozenset[str] = frozenset()
    has_dates = True
    """False where any dates have already become plain numbers."""
    index: Any = None
    """Of columns that come from pandas. It says how their rows are ordered."""
    habits: Any = None
    """What is known of the text file that holds the columns."""
    store: Any = None
    """What holds the rows, if they are read a part at a time."""

    def __init__(
        self,
        names: tuple[str, ...],
        rows: int,
        values_at: Callable[[int], Any],
        matrix: Array | None = None,
        named: bool = True,
        notes: tuple[str, ...] = (),
    ) -> None:
        self.names, self.rows, self.values_at = names, rows, values_at
        self.matrix, self.named, self.notes = matrix, named, notes
        self.remarks: dict[str, Sequence[str]] = {}
        self._positions: dict[str, int] = {}

    def __len__(self) -> int:
        return self.rows

    def column(self, name: str) -> Column:
        """As what it holds. Text that is numbers or dates becomes so, and a stray is an error."""
        if self.categorical and self.own_name(name) in self.categorical:
            return as_category(self.labels(name))
        return self._interpreted(name)

    def _interpreted(self, name: str) -> Column:
        column = self.labels(name)
        if column.levels is None or not self.may_hide_numbers(name, column.levels):
            return column
        from surefit.data.reading.meaning import read_levels

        column, self.remarks[name] = read_levels(column)
        return column

    def may_hide_numbers(self, name: str, levels: tuple[Any, ...]) -> bool:
        """Whether a frame's text is worth reading as numbers or dates."""
        # Whole numbers are made text in order to be labels.
        if not _may_be_numbers(levels) or all(type(t) is str and t.isdigit() for t in levels):
            return False
        kind = str(getattr(self.values_at(self.position(name)), "dtype", "")).lower()
        return not kind.startswith(("categor", "enum"))

    def in_brief(self, name: str) -> Column:
        """Enough of a column to show whether it is text, and whether it has just two values."""
        return self.column(name)

    def filling(self, column: Column) -> Filling:
        """Of one of this table's columns."""
        _, values, levels = column
        if levels is None:
            return Filling(len(values), int(np.count_nonzero(values == values)))
        present = int(np.count_nonzero(values != MISSING))
        # A frame's categories can outnumber those that its rows have.
        count = len(levels) if 2 * len(levels) <= present else len(np.unique(values[values >= 0]))
        return Filling(len(values), present, count)

    def labels(self, name: str) -> Column:
        """With any text left as text, for a column of classes, groups or declared categories."""
        column = as_column(self.values_at(self.position(name)), name)
        if len(column.values) != self.rows:
            raise InputError(
                f"Column {name!r} has {len(column.values):,} rows, "
                f"but {self.names[0]!r} has {self.rows:,}."
            )
        return column

    def check_alignment(self, given: Any, what: str) -> None:
        """Rows are paired by position, which pandas users do not expect of a reordered column."""
        if self.index is None or library_of(given) != "pandas" or not hasattr(given, "iloc"):
            return
        if not self.index.equals(given.index) and self.index.isin(given.index).all():
            raise InputError(
                f"The data and {what} have the same index in different orders. Put them in "
                f"one order, or pass {what} with .to_numpy() to pair the rows by position."
            )

    def written(self, name: str) -> Column:
        """With no guess at what a label means, for matching to those that a model knows."""
        return self.labels(name)

    def own_name(self, name: str) -> str:
        """The table's spelling of a name."""
        return name

    def position(self, name: str) -> int:
        if not self._positions:
            counts = Counter(self.names)
            self._positions = {n: k if counts[n] == 1 else -1 for k, n in enumerate(self.names)}
        if name not in self._positions:
            raise InputError(
                f"There is no column {name!r}.{suggestion(name, self.names)} "
                f"The columns are {listing(self.names, 12)}."
            )
        if self._positions[name] < 0:
            raise InputError(f"Several columns are named {name!r}. Give each its own name.")
        return self._positions[name]

    def to_frame(self) -> "pl.DataFrame":
        """The columns as a fit sees them, in Polars: dates are days since 1970, and NaN is null."""
        import polars as pl

        return pl.DataFrame(
            pl.Series(name, values, nan_to_null=True)
            if levels is None
            else pl.Series(name, [*levels, None], strict=False).gather(values)
            for name, values, levels in map(self.column, self.names)
        )

    def __repr__(self) -> str:
        size = f"A table of {counted(self.rows, 'row')}, with {listing(self.names, 20)}."
        return "\n".join([size, *self.notes])

    def renamed(self, names: Sequence[str]) -> "Table":
        table = Table(tuple(names), self.rows, self.values_at, self.matrix)
        table.index = self.index
        table.categorical = frozenset(names[self.position(name)] for name in self.categorical)
        return table


def _may_be_numbers(levels: tuple[Any, ...]) -> bool:
    """A quick test that spares ordinary labels a closer look."""
    texts = "\n".join(map(str, levels[:: 1 + len(levels) // 200]))
    return _NUMBER_OR_DATE.search(texts) is not None


def as_names(given: Any) -> tuple[str, ...]:
    """From one name or several. A frame's columns may be named by numbers."""
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(map(str, given if several else [given]))


def with_roles(data: Any, categorical: Names, exclude: Names) -> Any:
    """The data, with columns that are categories whatever they hold, and some left out."""
    if categorical is None and exclude is None:
        return data
    table = copy(open_table(data))

    def own(given: Any) -> frozenset[str]:
        given = [] if given is None else list(map(table.own_name, as_names(given)))
        for name in set(given).difference(table.names):
            table.position(name)
        return frozenset(given)

    table.categorical |= own(categorical)
    table.excluded |= own(exclude)
    if table.categorical:
        if isinstance(table, SparseTable):
            raise InputError(
                "The columns of a sparse matrix are numbers, and cannot be categories."
            )
        table.matrix = None
    return table


class SparseTable(Table):
    def __init__(self, panel: SparsePanel, names: tuple[str, ...], named: bool) -> None:
        super().__init__(names, panel.shape[1], panel.column, named=named)
        self.panel = panel

    def renamed(self, names: Sequence[str]) -> "Table":
        return SparseTable(self.panel, tuple(names), named=True)

    def panel_of(self, names: tuple[str, ...]) -> SparsePanel:
        if names == self.names:
            return self.panel
        return self.panel.on_columns([self.position(name) for name in names])


def open_table(data: Any) -> Table:
    """A table from an array, a tensor, a frame, a dictionary of columns, records or a path."""
    if type(data) is np.ndarray:
        return _from_array(data)
    if isinstance(data, Table):
        return data
    if isinstance(data, (str, os.PathLike, io.IOBase)):
        from surefit.data.files import read_file

        return read_file(data)
    if is_sparse(data):
        panel = SparsePanel.of(data)
        return SparseTable(panel, default_names(len(panel)), named=False)
    library = library_of(data)
    if library == "pandas":
        return _from_pandas(data)
    if library in ("polars", "pyarrow"):
        return _from_polars(data)
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if isinstance(data, (list, tuple)) and data and isinstance(data[0], Mapping):
        names = dict.fromkeys(name for record in data for name in record)
        return _from_mapping({name: [record.get(name) for record in data] for name in names})
    if is_dask(data):
        raise refuse_dask("This")
    array = as_array(data, "the data")
    if array.ndim == 0 and array.dtype.kind not in "fiub":
        raise InputError(
            f"The data must be an array, a data frame or a path, not {type(data).__name__}."
        )
    return _from_array(array)


def refuse_dask(purpose: str) -> InputError:
    return InputError(
        f"{purpose} needs all the rows in memory, and Dask holds them in parts. "
        "Pass data.compute(), or a sample."
    )


@lru_cache(maxsize=16)
def default_names(count: int) -> tuple[str, ...]:
    return ("x",) if count == 1 else tuple(f"x{k + 1}" for k in range(count))


def _from_array(array: Array) -> Table:
    if array.dtype.names:
        return _from_mapping({name: array[name] for name in array.dtype.names})
    if array.ndim > 2:
        raise InputError(f"The data must be rows by columns, but its shape is {array.shape}.")
    if array.ndim < 2:
        array = array.reshape(-1, 1)
    matrix = readable(array) if array.dtype.kind in "fiub" else None
    columns = (array if matrix is None else matrix).T
    return Table(default_names(len(columns)), len(array), columns.__getitem__, matrix, named=False)


def _from_mapping(columns: Mapping[Any, Any]) -> Table:
    values = [[each] if np.isscalar(each) or each is None else each for each in columns.values()]
    table = Table(tuple(map(str, columns)), len(values[0]) if values else 0, values.__getitem__)
    for name, each in zip(table.names, values):
        if hasattr(each, "iloc") and len(each) == table.rows:
            table.index = each.index if table.index is None else table.index
            table.check_alignment(each, f"the column {name!r}")
    return table


def _from_pandas(frame: Any) -> Table:
    if frame.ndim == 1:
        return _from_series(frame)
    labels = frame.columns.tolist()
    table = Table(tuple(map(str, labels)), len(frame), lambda k: frame[labels[k]])
    table.index = frame.index
    return table


def _from_polars(data: Any) -> Table:
    import polars as pl

    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    elif library_of(data) == "pyarrow":
        data = pl.DataFrame(data) if hasattr(data, "schema") else pl.Series(data)
    if isinstance(data, pl.Series):
        return _from_series(data)
    return Table(tuple(data.columns), data.height, data.to_series)


def _from_series(series: Any) -> Table:
    named = series.name not in (None, "")
    table = Table((str(series.name) if named else "x",), len(series), lambda _: series, named=named)
    table.index = series.index if hasattr(series, "iloc") else None
    return table
