"""The singular values of a least-squares design, in the user's own units."""

import numpy as np
from scipy.linalg import lapack, qr, svdvals

from surefit.data.basis import Basis
from surefit.data.blocks import WEIGHT, dense_rows
from surefit.data.dataset import Dataset
from surefit.data.memory import MemorySource
from surefit.kernels.primitives import Array


def from_covariance(root: Array, flat: Array | None, rows: int) -> Array:
    """From a root of any generalised inverse of XᵀX, and the null space of X."""
    values = np.zeros(min(len(root), rows))
    if flat is not None:
        flat = qr(flat, mode="economic")[0]
        root = root - flat @ (flat.T @ root)
    if root.shape[1]:
        # Raw columns differ wildly in size, and only Jacobi's method keeps every value's digits.
        inverses, _, _, scale, *_ = lapack.dgejsv(root, joba=2, jobu=3, jobv=3, jobr=0)
        values[: len(inverses)] = (scale[1] / scale[0]) / inverses[::-1][: len(values)]
    return values


def from_rows(dataset: Dataset, raw: Basis, shown: Array, rank: int) -> Array:
    """For a table with few rows, whose null space is too large to hold."""
    block = MemorySource.of(dataset, raw, False if dataset.home else None).block(0, dataset.count)
    design = dense_rows(block, raw.size)[: dataset.count].take(shown, axis=1)
    design *= np.sqrt(block.sides[WEIGHT, : dataset.count, None])
    values = svdvals(design.T, overwrite_a=True, check_finite=False)
    values[rank:] = 0.0
    return values
