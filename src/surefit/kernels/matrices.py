"""Primitives on matrices whose rows are padded to whole packs, as a layer's weights are."""

import numpy as np

from surefit.kernels.primitives import Values


def multiply(out: Values, left: Values, right: Values, add: bool) -> None:
    """out = left @ right, or out += that. `left` may have any layout, and be larger than needed."""
    left = left[: len(out), : len(right)]
    if add:
        out += left @ right
    else:
        np.matmul(left, right, out=out)


def add_picked_rows(out: Values, table: Values, picks: Values) -> None:
    """out[i] += table[picks[i]]."""
    out += table[picks]


def add_to_picked_rows(table: Values, picks: Values, values: Values) -> None:
    """table[picks[i]] += values[i]."""
    np.add.at(table, picks, values)


def transpose(out: Values, values: Values) -> None:
    """out[i, j] = values[j, i]. `out` may be wider than needed."""
    out[:, : len(values)] = values.T


def shaped(values: Values, rows: int, columns: int) -> Values:
    """The start of a contiguous vector, seen as a matrix."""
    return values[: rows * columns].reshape(rows, columns)


def pick(out: Values, values: Values, picks: Values) -> None:
    """out[i] = values[picks[i]]. `out` may be longer than needed."""
    out[: len(picks)] = values[picks]
