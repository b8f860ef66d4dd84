"""Which directions are left when some quantities may rise but not fall."""

import numpy as np
from scipy.linalg import svd

from surefit.kernels.primitives import Array

NEGLIGIBLE = 1e-7
"""Of a direction of unit length. The linear programme is good to about this."""


def raise_most(margins: Array) -> tuple[Array, Array]:
    """A direction with no negative margin that raises as many as can be raised; and which."""
    from scipy import sparse
    from scipy.optimize import linprog

    pairs, size = margins.shape
    # Maximise Σ t subject to margins ≥ t and 0 ≤ t ≤ 1.
    result = linprog(
        np.concatenate([np.zeros(size), -np.ones(pairs)]),
        A_ub=sparse.hstack([sparse.csr_array(-margins), sparse.eye_array(pairs)]),
        b_ub=np.zeros(pairs),
        bounds=[(None, None)] * size + [(0, 1)] * pairs,
    )
    found = result.x if result.success else np.zeros(size + pairs)
    return found[:size], found[size:] > 0.5


def open_directions(margins: Array) -> Array:
    """Orthonormal columns that span every direction with no negative margin."""
    moved = margins[np.abs(margins).max(axis=1) > NEGLIGIBLE]
    pinned = moved[~raise_most(moved)[1]] if len(moved) else moved
    if not len(pinned):
        return np.eye(margins.shape[1])
    _, values, axes = svd(pinned, full_matrices=len(pinned) < pinned.shape[1])
    return axes[np.count_nonzero(values > NEGLIGIBLE) :].T
