"""The penalties that are not one quadratic form, as functions of a surface's raw coefficients."""

import math

import numpy as np

from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.models.firth import firth_derivatives, firth_penalty
from surefit.models.linear_problem import LinearProblem, Point, symmetric
from surefit.models.rewriting import shortest
from surefit.solvers.coordinate import minimise_quadratic
from surefit.solvers.firth import information_root

_MOST_COUPLED = 3_000


class ElasticPenalty:
    """l1 Σ |z| + ½ l2 Σ z², for the standardised z that give these predictions most cheaply."""

    def __init__(self, problem: LinearProblem, l1: float, l2: float) -> None:
        metric = problem.metric()
        self.basis, self.scores, self.l1, self.l2 = metric.basis, problem.scores, l1, l2
        self.sizes, self.expansion = np.ones(self.basis.size), None
        if self.basis.degree > 1:
            self.expansion = self.basis.expansion(metric.origin, metric.unit)
        else:
            self.sizes[self.basis.intercept : self.basis.dense] = metric.unit
        self.sizes[: self.basis.intercept] = 0.0

    def value_and_gradient(self, x: Array) -> tuple[float, Array]:
        z = self._standardised(x)
        z, slopes = self._cheapest(z) if self.l1 else self._shortest(z)
        return self.l1 * np.abs(z).sum() + self.l2 * np.vdot(z, z) / 2, self._to_raw(slopes)

    def products(self, x: Array, vectors: Array) -> Array:
        """With the Hessian of the l2 penalty alone, since l1 has only kinks."""
        pulls = [self._shortest(self._standardised(vector))[1] for vector in vectors.T]
        return np.transpose([self._to_raw(pull) for pull in pulls])

    def _standardised(self, x: Array) -> Array:
        z, dense = x.reshape(self.scores, -1).copy(), self.basis.dense
        if self.expansion is not None:
            z[:, :dense] = z[:, :dense] @ self.expansion.T
        return z * self.sizes

    def _to_raw(self, slopes: Array) -> Array:
        raw, dense = slopes * self.sizes, self.basis.dense
        if self.expansion is not None:
            raw[:, :dense] = raw[:, :dense] @ self.expansion
        return raw.ravel()

    def _shortest(self, z: Array) -> tuple[Array, Array]:
        z = shortest(self.basis, z) * (self.sizes != 0)
        return z, self.l2 * z

    def _cheapest(self, z: Array) -> tuple[Array, Array]:
        basis, slopes = self.basis, self.l1 * np.sign(z) + self.l2 * z
        dense, levels = np.s_[:, : basis.dense], np.s_[:, basis.dense :]
        if self.scores > 1:
            z[dense], slopes[dense] = self._shifted(z[dense])
        if self.scores == 1 and basis.intercept:
            for slots in basis.level_slots():
                z[0, slots], slopes[0, slots] = self._shifted(z[0, slots])
        elif basis.level_counts:
            z[levels], slopes[levels] = self._coupled(z[levels])
        return z, slopes

    def _shifted(self, z: Array) -> tuple[Array, Array]:
        """The best common shift along the first axis is a median (Li and Osher, 2009)."""
        count = len(z)
        sides = (count - 2 * np.arange(count + 1)) / count
        reach = self.l1 / self.l2 if self.l2 else 2 * count * np.abs(z).max(initial=0.0)
        z = z - np.median(np.concatenate([z, np.add.outer(reach * sides, z.mean(axis=0))]), axis=0)
        slopes, held = self.l1 * np.sign(z) + self.l2 * z, z == 0
        return z, slopes - held * slopes.sum(axis=0) / np.maximum(held.sum(axis=0), 1)

    def _coupled(self, given: Array) -> tuple[Array, Array]:
        """Levels whose shifts depend on one another, by the method of multipliers."""
        size, dense, reach = given.size, self.basis.dense, float(np.abs(given).max())
        if size > _MOST_COUPLED:
            raise InputError(
                f"With l1, an objective takes at most {_MOST_COUPLED:,} levels times classes, not "
                f"{size:,}. The default solver has no such limit."
            )
        if not 0 < reach < math.inf:
            return given, given
        units = np.zeros((self.scores, size, self.basis.size))
        units[..., dense:] = np.eye(size).reshape(size, self.scores, -1).swapaxes(0, 1)
        projection = shortest(self.basis, units)[..., dense:].swapaxes(0, 1).reshape(size, size)
        spring = projection * (1e3 * (self.l1 / reach + self.l2))
        hessian, l1 = spring + self.l2 * np.eye(size), np.full(size, self.l1)
        z, slopes, pull = given.ravel(), np.zeros(size), np.zeros(size)
        for _ in range(100):
            model = Point(z, 0.0, pull - slopes + self.l2 * z, hessian)
            z = minimise_quadratic(model, z, l1, fused=False)
            pull = spring @ (z - given.ravel())
            slopes -= pull
            if np.abs(pull).max() <= 1e-11 * (self.l1 + self.l2 * reach):
                break
        return z.reshape(given.shape), slopes.reshape(given.shape)


class FirthPenalty:
    """Infinite where the scores are so extreme that the information vanishes."""

    def __init__(self, problem: LinearProblem) -> None:
        self.problem = problem
        if self._root(np.zeros(problem.size)) is None:
            raise InputError(
                "Some terms follow from one another, so the information has no determinant and "
                "Firth's penalty has no value. Drop a column, or use the default solver."
            )

    def value_and_gradient(self, x: Array) -> tuple[float, Array]:
        problem, root = self.problem, self._root(x)
        if root is None:
            return math.inf, np.full(len(x), np.nan)
        gradient = np.linalg.solve(root.T, firth_derivatives(problem, x, root)[0])
        return firth_penalty(root) / problem.weight, problem.embedded(gradient) / problem.weight

    def products(self, x: Array, vectors: Array) -> Array:
        problem, root = self.problem, self._root(x)
        if root is None:
            return np.full(vectors.shape, np.nan)
        hessian = symmetric(firth_derivatives(problem, x, root, order=3)[1])
        pulled = hessian @ np.linalg.solve(root, problem.restricted(vectors))
        return problem.embedded(np.linalg.solve(root.T, pulled)) / problem.weight

    def _root(self, x: Array) -> Array | None:
        return information_root(self.problem, self.problem.evaluate(x))
