"""The eigenvalues of a Hessian, from the matrix or, where that is too large, from its products."""

from collections.abc import Callable
from functools import partial

import numpy as np

from surefit.kernels.primitives import Array
from surefit.models.surface import Surface

_DENSE_UP_TO = 200


def hessian_operator(surface: Surface, params: Array) -> Callable[[Array], Array]:
    prepare = getattr(surface, "hessian_operator", None)
    return prepare(params) if prepare else partial(surface.hessian_product, params)


def largest_eigenvalues(
    surface: Surface, params: Array, count: int, tolerance: float = 1e-9
) -> Array:
    """Largest first."""
    size = len(params)
    if size <= max(_DENSE_UP_TO, 2 * count):
        return np.linalg.eigvalsh(surface.hessian(params))[::-1][:count]
    from scipy.sparse.linalg import LinearOperator, eigsh

    operator = LinearOperator((size, size), hessian_operator(surface, params), dtype=float)
    first = np.random.default_rng(0).normal(size=size)
    return eigsh(operator, count, which="LA", v0=first, tol=tolerance)[0][::-1]
