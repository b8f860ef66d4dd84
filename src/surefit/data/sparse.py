"""A SciPy sparse matrix as columns of numbers. Its zeros are never all written out."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from surefit.data.basis import Basis
from surefit.errors import InputError
from surefit.kernels.primitives import Array

LARGEST_ENTRY = 4.0
"""A chosen basis scales every entry to within this."""


def is_sparse(data: Any) -> bool:
    module = sys.modules.get("scipy.sparse")
    return module is not None and module.issparse(data)


class SparsePanel:
    """Stands in for a (columns, rows) array. `panel[:, rows]` writes out only those rows."""

    def __init__(self, matrix: Any) -> None:
        """`matrix` is in compressed rows, with each row's columns rising and distinct."""
        self.matrix, self.dtype, self.shape = matrix, matrix.dtype, matrix.shape[::-1]

    @classmethod
    def of(cls, data: Any) -> "SparsePanel":
        from scipy.sparse import csr_array

        if data.ndim > 2 or data.dtype.kind not in "fiub":
            raise InputError(
                "A sparse matrix must be rows by columns of real numbers, but this one has shape "
                f"{data.shape} and holds {data.dtype}."
            )
        matrix = (data.reshape(-1, 1) if data.ndim == 1 else data).tocsr()
        # Kernels use these as addresses, and SciPy does not check the ones that it is handed.
        if matrix.nnz and not 0 <= matrix.indices.min() <= matrix.indices.max() < matrix.shape[1]:
            raise InputError(f"The sparse matrix has entries outside its shape, {matrix.shape}.")
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        return cls(csr_array(matrix))

    def __len__(self) -> int:
        return int(self.shape[0])

    def __getitem__(self, key: tuple[slice, Any]) -> Array:
        return self.matrix[key[1]].toarray().T

    def __iter__(self) -> Iterator[Array]:
        return map(self.column, range(len(self)))

    def column(self, position: int) -> Array:
        return self.matrix[:, [position]].toarray()[:, 0]

    def on_columns(self, positions: Sequence[int] | Array) -> "SparsePanel":
        matrix = self.matrix[:, positions]
        matrix.sort_indices()
        return SparsePanel(matrix)

    def faults(self) -> Iterator[tuple[int, Array, Array]]:
        """Each column that holds NaN or infinity, with those rows and values."""
        matrix = self.matrix
        places = np.flatnonzero(~np.isfinite(matrix.data))
        places = places[np.argsort(matrix.indices[places], kind="stable")]
        columns, firsts = np.unique(matrix.indices[places], return_index=True)
        for column, own in zip(columns.tolist(), np.split(places, firsts[1:])):
            yield column, matrix.indptr.searchsorted(own, "right") - 1, matrix.data[own]

    def in_basis(self, basis: Basis) -> tuple[Array, Array, Array]:
        """The offsets, columns and values of (x - centre) × scale, with centred columns full."""
        from scipy.sparse import csr_array

        matrix, centred = self.matrix, np.flatnonzero(basis.centre)
        if len(centred):
            rows = matrix.shape[0]
            centres, starts = np.tile(basis.centre[centred], rows), np.arange(rows + 1)
            parts = centres, np.tile(centred, rows), starts * len(centred)
            matrix = matrix - csr_array(parts, shape=matrix.shape)
        if (basis.scale == 1).all():
            values = np.ascontiguousarray(matrix.data, np.float64)
        else:
            values = basis.scale[matrix.indices]
            with np.errstate(all="ignore"):
                values *= matrix.data
        narrow = np.int32 if len(self) < 2**31 else np.int64
        return matrix.indptr.astype(np.int64), np.ascontiguousarray(matrix.indices, narrow), values


def sparse_panel(panels: Sequence[Any]) -> SparsePanel | None:
    """A sparse panel is always the only one."""
    return panels[0] if panels and type(panels[0]) is SparsePanel else None
