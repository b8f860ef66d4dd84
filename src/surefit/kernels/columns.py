"""Copying rows of the user's columns into a block, whatever their types and layout."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from surefit.kernels.compiler import compiled
from surefit.kernels.primitives import Array, Values, namespace, portable

READABLE = tuple(map(np.dtype, ("f8", "f4", "i8", "i4", "i2", "i1", "u4", "u2", "u1", "?")))
"""The types that are read where they lie; any other must be converted first."""

KIND_CODES = {kind: code for code, kind in enumerate(READABLE)}

ALL_ROWS: Array = np.empty(0, np.int64)
_NO_COLUMNS = np.empty((0, 3), np.int64)


def describe(panels: Sequence[Array]) -> Array:
    """The address, stride and type of each column, for compiled code.

    A panel is a (columns, rows) view. One table of addresses serves arrays and frames of any mix
    of types with one compiled reader and no copy. The caller keeps the panels alive.
    """
    if not panels:
        return _NO_COLUMNS
    table, first, write = np.empty((sum(map(len, panels)), 3), np.int64), 0, compiled(_describe)
    for panel in panels:
        first = write(table, first, panel, KIND_CODES[panel.dtype])
    return table


@portable
def _describe(table: Array, first: int, panel: Array, kind: int) -> int:
    address, (across, down) = np.int64(panel.ctypes.data), panel.strides
    for k in range(len(panel)):
        table[first + k, 0] = address + k * across
        table[first + k, 1], table[first + k, 2] = down, kind
    return first + len(panel)


def read_columns(
    out: Values, panels: Any, rows: Array, start: int, stop: int, centre: Values, scale: Values
) -> None:
    """out[j, i] = (column j at row start + i, less centre[j]) × scale[j].

    The last row before `stop` is repeated to the end of `out`. `rows` picks and orders the rows,
    unless it is `ALL_ROWS`. Compiled code takes `describe(panels)` in place of the panels.
    """
    chosen = rows[start:stop] if len(rows) else slice(start, stop)
    count, library = stop - start, namespace(out)
    values = out[:, :count]
    if converted := out.dtype != library.float64:
        values = library.empty(values.shape, dtype=library.float64, device=out.device)
    first = 0
    for panel in panels:
        values[first : first + len(panel)] = panel[:, chosen]
        first += len(panel)
    values -= centre[:, None]
    values *= scale[:, None]
    if converted:
        out[:, :count] = values
    out[:, count:] = out[:, count - 1 : count]
