"""The eigenvalues of a Hessian, from the matrix or, where that is too large, from its products."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import eigh

from surefit.errors import InputError, listing
from surefit.kernels.primitives import EPSILON, Array
from surefit.models.routes import MOST_WITH_A_HESSIAN
from surefit.models.surface import Surface
from surefit.solvers.lanczos import Eigenpairs, largest_eigenpairs
from surefit.solvers.line_methods import principal_curvatures

_DENSE_UP_TO, _DIRECT_UP_TO = 200, 2_000
_SINGLE_FROM, _SINGLE_RANGE = 100_000, 1e-4
_MOST_VECTOR_CELLS = 100_000_000
_NOT_FINITE = "The Hessian is not finite at this point."


@dataclass(frozen=True, eq=False, repr=False)
class Curvature:
    """The Hessian at one point, in summary."""

    eigenvalues: Array
    """Largest first."""
    directions: Array
    """Row k is the unit eigenvector of eigenvalue k."""
    trace: float
    determinant: float
    condition_number: float
    """The largest size of an eigenvalue over the smallest. Infinite if the Hessian is singular."""

    def __repr__(self) -> str:
        return (
            f"Eigenvalues {listing(f'{value:.6g}' for value in self.eigenvalues)}\n"
            f"Trace {self.trace:.6g}; determinant {self.determinant:.6g}; "
            f"condition number {self.condition_number:.6g}"
        )


def dense_hessian(surface: Surface, params: Array) -> Array:
    if (size := len(params)) > MOST_WITH_A_HESSIAN:
        amount, unit = (8e-12 * size**2, "TB") if size >= 353_500 else (8e-9 * size**2, "GB")
        raise InputError(
            f"The Hessian would be a {size:,} x {size:,} matrix of {amount:,.3g} {unit}, and the "
            f"limit is {MOST_WITH_A_HESSIAN:,} parameters. eigenvalues(p, k) and "
            "hessian_product(p, v) do without it."
        )
    return surface.hessian(params)


def curvature_at(surface: Surface, params: Array) -> Curvature:
    hessian = _finite(dense_hessian(surface, params))
    values, directions = _eigenpairs(hessian)
    # Whether it is singular is judged without units, since they alone can spread the eigenvalues.
    scaled = np.abs(principal_curvatures(hessian)[0])
    determinant, condition = 0.0, math.inf
    if scaled.min() > 2 * EPSILON * len(scaled) * scaled.max():
        with np.errstate(all="ignore"):
            determinant = float(np.linalg.det(hessian))
            condition = float(np.abs(values).max() / np.abs(values).min())
    return Curvature(values, directions, float(hessian.trace()), determinant, condition)


def extreme_eigenpairs(
    surface: Surface, params: Array, count: int, tolerance: float = 1e-7, smallest: bool = False
) -> tuple[Array, Array]:
    """The most extreme first, and their directions as rows."""
    size, prepare = len(params), getattr(surface, "hessian_operator", None)
    # A surface that prepares its products builds its Hessian from them, one column at a time.
    if size <= max(_DENSE_UP_TO if prepare else _DIRECT_UP_TO, 4 * count + 10):
        values, directions = _eigenpairs(_finite(dense_hessian(surface, params)))
        order = slice(None, None, -1 if smallest else 1)
        return values[order][:count], directions[order][:count]
    if count * size > _MOST_VECTOR_CELLS:
        raise InputError(
            f"With {size:,} parameters, memory allows at most {_MOST_VECTOR_CELLS // size:,} "
            f"eigenvalues at once, not {count:,}: their vectors may hold {_MOST_VECTOR_CELLS:,} "
            "numbers."
        )

    def solve(dtype: Any, accuracy: float) -> Eigenpairs:
        product = prepare(params, dtype) if prepare else partial(surface.hessian_product, params)
        signed = (lambda vector: -product(vector)) if smallest else product
        return largest_eigenpairs(signed, size, count, accuracy, dtype)

    found = None
    with np.errstate(all="ignore"):
        if prepare and size >= _SINGLE_FROM:
            with suppress(FloatingPointError):
                found = solve(np.float32, max(tolerance, 1e-4))
        # Single precision serves unless the values are lost beside the largest, or underflow.
        if found is None or np.abs(found.values).min() < max(_SINGLE_RANGE * found.norm, 1e-9):
            try:
                found = solve(np.float64, tolerance)
            except FloatingPointError:
                raise InputError(_NOT_FINITE) from None
    positions = getattr(surface, "positions", None) if prepare else None
    directions = found.vectors if positions is None else found.vectors.take(positions, axis=1)
    return -found.values if smallest else found.values, directions


def _eigenpairs(hessian: Array) -> tuple[Array, Array]:
    """With the large entries first, small eigenvalues keep their digits whatever the units."""
    order = np.argsort(-np.abs(hessian.diagonal()))
    driver = "ev" if len(order) <= _DENSE_UP_TO else "evd"
    values, vectors = eigh(hessian[np.ix_(order, order)], driver=driver)
    directions = vectors[np.argsort(order)].T[::-1]
    largest = np.take_along_axis(directions, np.abs(directions).argmax(axis=1)[:, None], axis=1)
    return values[::-1], directions * np.sign(largest)


def _finite(hessian: Array) -> Array:
    if not np.isfinite(hessian).all():
        raise InputError(_NOT_FINITE)
    return hessian
