"""Primitives on the non-zero entries of a block's rows. Each does nothing if `entries` is None."""

from typing import Any, NamedTuple

import numpy as np

from surefit.kernels.primitives import Array, Values


class Entries(NamedTuple):
    """A matrix in compressed rows, and where in it the rows of one block lie."""

    offsets: Array
    columns: Array
    values: Array
    spans: Array
    """For each place in the block, its row's first entry; and the one after its last."""


def find_entries(entries: Entries | None, rows: Array, start: int, stop: int) -> None:
    """Set the spans to the rows that `read_columns` would read."""
    if entries is not None:
        places = np.minimum(np.arange(entries.spans.shape[1]) + start, stop - 1)
        chosen = rows[places] if len(rows) else places
        entries.spans[:] = entries.offsets[[chosen, chosen + 1]]


def add_entry_products(out: Values, coefficients: Values, first: int, entries: Any) -> None:
    """out[k] += X coefficients[k, first:]."""
    if entries is not None:
        out += (as_matrix(entries, coefficients.shape[1] - first) @ coefficients[:, first:].T).T


def add_entry_sums(out: Values, first: int, entries: Any, slopes: Values, squared: bool) -> None:
    """out[k, first:] += Xᵀ slopes[k], with each entry of X squared if that is asked for."""
    if entries is not None:
        matrix = as_matrix(entries, out.shape[1] - first)
        out[: len(slopes), first:] += ((matrix**2 if squared else matrix).T @ slopes.T).T


def add_entry_gram(out: Values, first: int, entries: Any, weights: Values) -> None:
    """Add the lower triangle of Xᵀ diag(weights) X to out[first:, first:]."""
    if entries is not None:
        matrix = as_matrix(entries, len(out) - first)
        out[first:, first:] += (matrix.T @ (matrix * weights[:, None])).toarray()


def as_matrix(entries: Entries, columns: int) -> Any:
    """The block's rows as a SciPy matrix."""
    from scipy.sparse import csr_array

    starts, stops = entries.spans
    offsets = np.append(0, np.cumsum(stops - starts))
    places = np.repeat(starts - offsets[:-1], stops - starts) + np.arange(offsets[-1])
    parts = entries.values[places], entries.columns[places], offsets
    return csr_array(parts, shape=(len(starts), columns))
