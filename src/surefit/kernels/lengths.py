"""Euclidean lengths."""

import numpy as np

from surefit.kernels.primitives import Array


def row_lengths(matrix: Array) -> Array:
    """Safe from overflow. `hypot` is so too, but is slow on a large matrix."""
    if matrix.size > 200:
        lengths: Array = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
        if lengths.min() > 1e-140 and lengths.max() < 1e140:
            return lengths
    return np.hypot.reduce(matrix, axis=1, initial=0.0)
