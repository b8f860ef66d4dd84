"""Recognising data that lie in parts, without the cost of importing what reads them."""

import os
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from surefit.data.columns import is_dask
from surefit.data.parts import sizes
from surefit.data.tables import Table, open_table
from surefit.kernels.primitives import Array


def opened(data: Any) -> Any:
    """A table with a `store`, if the data lie in parts. Otherwise a path's table, or the data."""
    if isinstance(data, (str, os.PathLike)):
        return open_table(data)
    if isinstance(data, np.memmap) and data.nbytes > sizes.STREAMED_FROM_BYTES:
        from surefit.data.parts.arrays import MappedArray

        return MappedArray(data).table()
    if is_dask(data):
        from surefit.data.parts.cluster import DaskCollection

        return DaskCollection(data).table()
    return data


def for_each_row(data: Any, function: Callable[..., Array], **beside: Any) -> Any:
    """`function(table, **beside)`, a part at a time if need be. It gives an entry for each row."""
    if type(data) is not np.ndarray:
        data = opened(data)
    table: Any = open_table(data)
    if table.store is None or not table.rows:
        return function(table, **beside)
    return table.gathered(function, beside)


def part_by_part(table: Any, function: Callable[[Table], Any]) -> Iterable[Any]:
    """`function` of each part in turn, or of the whole of a table in memory."""
    if table.store is None or not table.rows:
        return [function(table)]
    return table.each_part(function, table.outline(), {})[1].each(lambda done: done, "Predicting")
