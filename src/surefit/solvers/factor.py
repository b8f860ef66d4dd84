"""An accurate inverse square root of a Hessian, and the directions in which it is flat.

A Hessian is a Gram matrix, so it squares the condition number of the rows. Where that would cost
digits, the weak directions are measured again on the rows themselves, which is as accurate as a QR
factorisation, but needs only sums and leaves categories sparse.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, eigh, lapack, qr

from surefit.kernels.primitives import EPSILON, Array

_WEAK = 3e-8
"""Curvature below this, against a unit diagonal, is not known to seven digits from the matrix."""

_ARITHMETIC_BLUR = 32 * EPSILON
_NO_BLUR = np.empty(0)


class Factor(NamedTuple):
    """`root` @ `root`ᵀ inverts the Hessian, except along the columns of `flat`."""

    root: Array
    flat: Array
    flat_blur: Array
    """How much curvature (its square root) rounding alone would give each flat direction."""
    condition: float
    """An estimate, after scaling to a unit diagonal; infinite if the rows had to be consulted."""

    def solve(self, vector: Array) -> Array:
        return self.root @ (vector @ self.root)


def quick_factor(hessian: Array, blur: Array) -> Factor | None:
    """By Cholesky's method, if no direction is weak. `blur` is the rounding in each column."""
    if not len(hessian):
        return Factor(hessian, hessian, _NO_BLUR, 1.0)
    upper, failed = lapack.dpotrf(hessian.T)
    if failed:
        return None
    root = lapack.dtrtri(upper, overwrite_c=True)[0]
    with np.errstate(over="ignore", invalid="ignore"):  # a curvature may all but vanish
        variances = np.vecdot(root, root)
        condition = blas.ddot(variances, hessian.diagonal())
        if not condition * _WEAK + blas.ddot(variances, blur * blur) < 1.0:
            return None
    return Factor(root, root[:, :0], _NO_BLUR, condition)


def careful_factor(
    hessian: Array, blur: Array, products: Callable[[Array], tuple[Array, Array]]
) -> Factor:
    """For any Hessian. `products(D)` gives H D and Dᵀ H D, computed from the rows."""
    size, diagonal = len(hessian), hessian.diagonal()
    live = np.flatnonzero(diagonal > 1e-280)
    dead = np.delete(np.eye(size), live, axis=1)
    matrix = hessian[np.ix_(live, live)]
    if len(live) < size and (quick := quick_factor(matrix, blur[live])):
        root = np.zeros((size, len(live)))
        root[live] = quick.root
        return Factor(root, dead, np.zeros(dead.shape[1]), quick.condition)
    lengths = np.sqrt(diagonal[live])
    curvatures, axes = eigh(matrix / lengths / lengths[:, None], driver="evd", check_finite=False)
    directions = np.zeros((size, len(live)))
    directions[live] = axes / lengths[:, None]
    blur = blur + _ARITHMETIC_BLUR * np.sqrt(np.abs(diagonal) * curvatures[-1])

    def blur_of(directions: Array) -> Array:
        return np.linalg.norm(blur[:, None] * directions, axis=0)

    known = curvatures > np.maximum(_WEAK * curvatures[-1], blur_of(directions) ** 2)
    root, weak = directions[:, known] / np.sqrt(curvatures[known]), directions[:, ~known]
    for _ in range(4):
        if not weak.shape[1]:
            break
        pulled, projected = products(weak)
        overlap = root.T @ pulled
        curvatures, axes = eigh(projected - overlap.T @ overlap, check_finite=False)
        weak = (weak - root @ overlap) @ axes
        # Each round resolves some seven more orders of magnitude.
        resolution, floor = _WEAK * projected.diagonal().max(), blur_of(weak) ** 2
        known = curvatures > np.maximum(resolution, floor)
        root = np.hstack([root, weak[:, known] / np.sqrt(curvatures[known])])
        weak = weak[:, ~known]
        if (resolution <= floor[~known]).all():
            break
    flat_blur = np.concatenate([blur_of(weak), np.zeros(dead.shape[1])])
    return Factor(root, np.hstack([weak, dead]), flat_blur, np.inf)


def pivots(flat: Array, diagonal: Array) -> Array:
    """Coefficients that, if kept still, leave no flat direction."""
    count = flat.shape[1]
    if count == len(flat):
        return np.arange(count)
    scaled = flat * np.sqrt(np.where(diagonal > 0, diagonal, 1.0))[:, None]
    return qr((scaled / np.linalg.norm(scaled, axis=0)).T, mode="r", pivoting=True)[1][:count]


def ridged_cholesky(hessian: Array) -> Array:
    """The upper factor, after adding as little to the diagonal as lets it be found."""
    upper, failed = lapack.dpotrf(hessian.T, clean=False)
    diagonal, ridge = hessian.diagonal(), 1e-12
    if not failed and (np.square(upper.diagonal()) > ridge * diagonal).all():
        return upper
    while ridge < 1e3:
        ridged = hessian + np.diag(np.where(diagonal > 1e-280, ridge * diagonal, 1.0))
        upper, failed = lapack.dpotrf(ridged.T, clean=False, overwrite_a=True)
        if not failed:
            break
        ridge *= 100
    return upper
