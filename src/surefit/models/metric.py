"""The size of a coefficient vector: what `l2` penalises and the least-norm solution minimises.

It spares the intercept, and treats every class and every level of a category alike: it is the
least sum of squares over all the ways of writing one model with a coefficient for each of them.
"""

from functools import cached_property

import numpy as np

from surefit.data.basis import Basis
from surefit.kernels.primitives import Array
from surefit.models.rewriting import about_class_mean, shortest_levels


class Metric:
    """Coefficients are measured as those of the powers of (x - origin) / unit."""

    def __init__(
        self, basis: Basis, origin: Array | float, unit: Array | float, spare_intercept: bool = True
    ) -> None:
        self.basis, self.origin, self.unit = basis, origin, unit
        self.spared = basis.intercept and spare_intercept

    @cached_property
    def root(self) -> Array:
        """The matrix A for which the squared size of one score's coefficients is |A c|²."""
        basis = self.basis
        root = np.eye(basis.size)
        root[: basis.dense, : basis.dense] = basis.expansion(self.origin, self.unit)
        if self.spared:
            root[0] = 0.0
        if basis.level_counts:
            levels = slice(basis.dense, None)
            root[levels, levels] = shortest_levels(basis, root[levels])[:, levels]
        return root

    @cached_property
    def matrix(self) -> Array:
        """AᵀA. The levels' part of A is a projection, and so is its own square."""
        dense, matrix = self.basis.dense, self.root.copy()
        block = self.root[:dense, :dense]
        is_diagonal = self.basis.degree == 1 and self.spared == self.basis.intercept
        matrix[:dense, :dense] = np.square(block) if is_diagonal else block.T @ block
        return matrix

    def measured(self, vectors: Array) -> Array:
        """A applied to the columns of (scores × slots, vectors), across the classes too."""
        each_score = vectors.reshape(-1, self.basis.size, vectors.shape[1])
        return (self.root @ about_class_mean(each_score)).reshape(vectors.shape)

    def least_norm(self, vectors: Array, flat: Array) -> Array:
        """Each column of `vectors`, moved along the columns of `flat` to where it is smallest."""
        measured = self.measured(flat)
        lengths = np.linalg.norm(measured, axis=0)
        lengths[lengths == 0] = 1.0
        moves = np.linalg.lstsq(measured / lengths, self.measured(vectors), rcond=1e-15)[0]
        return vectors - (flat / lengths) @ moves
