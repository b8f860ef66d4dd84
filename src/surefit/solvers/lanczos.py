"""The largest eigenvalues of a symmetric matrix that is known only by its products."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from surefit.errors import InputError
from surefit.kernels.primitives import Array

Product = Callable[[Array], Array]

_BASIS_BYTES = 240_000_000
_MOST_VECTORS = 40
_MOST_PRODUCTS = 5_000
_OVERLOOKED = 1e-3
"""The chance that a copy of a repeated eigenvalue goes unseen."""


class Eigenpairs(NamedTuple):
    values: Array
    """Largest first."""
    vectors: Array
    """As rows."""
    norm: float
    """The largest size of any eigenvalue that was met."""


def largest_eigenpairs(
    product: Product, size: int, count: int, tolerance: float, dtype: Any
) -> Eigenpairs:
    """Each value is within the share `tolerance` of the truth, and usually within its square.

    Raises `FloatingPointError` if a product is not finite.
    """
    search = _Search(product, size, count, tolerance, np.dtype(dtype))
    values, vectors = np.empty(0), np.empty((0, size), dtype)
    for _ in range(count):
        locked = vectors
        more, directions, basis = search.converge(locked)
        best = np.argsort(-np.append(values, more), kind="stable")[:count]
        values, vectors = np.append(values, more)[best], np.vstack([locked, directions])[best]
        # One run sees one copy of each eigenvalue. Another copy matters only above the last.
        above = values[values > values[-1] + search.allowance(values[-1])]
        if not len(above) or not search.finds_another(above[-1], locked, basis):
            break
        del basis
    return Eigenpairs(values, vectors, search.norm)


class _Search:
    def __init__(self, product: Product, size: int, count: int, tolerance: float, dtype: Any):
        self.product, self.count, self.tolerance, self.dtype = product, count, tolerance, dtype
        self.size, self.rng, self.norm = size, np.random.default_rng(0), 0.0
        self.rounding = 8 * float(np.finfo(dtype).eps)
        self.room = max(min(_BASIS_BYTES // (size * dtype.itemsize), _MOST_VECTORS), 2 * count + 10)

    def allowance(self, values: Any) -> Any:
        floor = max(self.tolerance**2, self.rounding / 100) * self.norm
        return self.tolerance * np.abs(values) + floor

    def converge(self, locked: Array) -> tuple[Array, Array, Array]:
        """Lanczos's method with thick restarts, outside the rows of `locked`; and its basis."""
        room = min(self.room, self.size - len(locked))
        basis, projected = np.empty((room, self.size), self.dtype), np.zeros((room, room))
        basis[0], used = self._fresh(locked), 1
        for _ in range(_MOST_PRODUCTS):
            ahead, known = self.product(basis[used - 1]), basis[:used]
            # Nearly all of it lies along the last two, and without those one pass is accurate.
            column = np.zeros(used)
            column[-2:] = _remove(ahead, known[-2:])
            before = _length(ahead)
            column += _remove(ahead, known)
            _remove(ahead, locked)
            if (length := _length(ahead)) < before / 2:
                column += _remove(ahead, known)
                length = _length(ahead)
            projected[used - 1, :used] = column
            values, mixes = np.linalg.eigh(projected[:used, :used])
            values, mixes = values[::-1], mixes.T[::-1].astype(self.dtype)
            self.norm, top = max(self.norm, float(np.abs(values).max())), slice(self.count)
            settled = (length * np.abs(mixes[top, -1]) <= self.allowance(values[top])).all()
            if settled and used >= min(self.count + 2, room):
                return values[top], mixes[top] @ known, known
            if used == room:
                used = (room + self.count) // 3 + 1
                basis[:used], projected[:used, :used] = mixes[:used] @ known, np.diag(values[:used])
            if length > self.rounding * self.norm * 1e-3:
                np.divide(ahead, length, out=basis[used])
            else:
                basis[used] = self._fresh(locked, basis[:used])
            used += 1
        raise InputError(
            f"The eigenvalues did not settle in {_MOST_PRODUCTS:,} Hessian products, since they "
            "lie too close together. Scale the columns."
        )

    def finds_another(self, value: float, *spans: Array) -> bool:
        """Whether an eigenvalue as large as this lies outside the rows of `spans`.

        The Lanczos polynomials p of a random start bound its weight there by 1 / Σ p(value)².
        """
        vector, last = self._fresh(*spans), np.zeros(self.size, self.dtype)
        height, last_height, length, bound = 1.0, 0.0, 0.0, self.size / _OVERLOOKED**2
        while height**2 < bound:
            ahead = self.product(vector)
            ahead -= length * last
            (diagonal,) = _remove(ahead, vector[None])
            for span in spans:
                _remove(ahead, span)
            rise, length = (value - float(diagonal)) * height - length * last_height, _length(ahead)
            if rise <= self.allowance(value) * height:
                return True
            if length <= self.rounding * self.norm * 1e-3:
                return False
            height, last_height, vector, last = rise / length, height, ahead / length, vector
        return False

    def _fresh(self, *spans: Array) -> Array:
        vector = self.rng.random(self.size, self.dtype) - 0.5
        for span in spans * (1 if self.size > 10_000 else 2):
            _remove(vector, span)
        return vector / _length(vector)


def _remove(vector: Array, rows: Array) -> Array:
    """Take the parts along some orthonormal rows out of the vector, and give their sizes."""
    parts = rows @ vector
    if len(rows):
        vector -= parts @ rows
    return parts


def _length(vector: Array) -> float:
    if not math.isfinite(squared := float(vector.dot(vector))):
        raise FloatingPointError
    return math.sqrt(squared)
