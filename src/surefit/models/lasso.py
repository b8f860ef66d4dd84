"""A linear-predictor problem whose penalties act on each coefficient by itself.

Every class and every level of a category has a coefficient of its own here, so that the penalty
treats them all alike.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from surefit.data.dataset import Dataset
from surefit.data.scaling import centred_design, standardised_design, weighted_moments
from surefit.kernels.primitives import Array
from surefit.models.linear_problem import LinearProblem, Point, symmetric
from surefit.models.posing import pose
from surefit.models.specs import LinearModel


class Lasso(NamedTuple):
    """The problem's summed loss, plus Σ l1 |x| + ½ Σ l2 x² over all its coefficients."""

    problem: LinearProblem
    l1: Array
    l2: Array
    sizes: Array
    """What turns each coefficient into the one that users penalise; zero for an intercept."""

    @classmethod
    def of(cls, model: LinearModel, dataset: Dataset) -> "Lasso":
        if model.degree > 1:
            design = standardised_design(dataset, model.degree, model.intercept, model.standardize)
        else:
            design = centred_design(dataset, 1, model.intercept)
        problem = pose(model, dataset, design, lambda: design.source, None)
        basis = design.source.basis
        sizes = np.ones((problem.scores, basis.size))
        if model.degree == 1:
            unit = weighted_moments(design.source)[1] if model.standardize else 1.0
            sizes[:, model.intercept : basis.dense] = basis.scale * unit
        sizes[:, : model.intercept] = 0.0
        l2 = 0.0 if model.l2 == "auto" else model.l2
        return cls.weighing(problem, sizes.ravel(), model.l1 * problem.weight, l2 * problem.weight)

    @classmethod
    def weighing(cls, problem: LinearProblem, sizes: Array, l1: float, l2: float) -> "Lasso":
        return cls(problem, l1 * sizes, l2 * sizes * sizes, sizes)

    def anchored(self) -> "Lasso":
        """Neither the loss nor the penalty sees a shift of every intercept, so one is held."""
        problem = self.problem
        if problem.scores > 1 and problem.source.basis.intercept:
            return self._replace(problem=replace(problem, free=np.arange(1, problem.size)))
        return self

    def penalty(self, x: Array) -> float:
        return float(self.l1.dot(np.abs(x)) + (self.l2 * x).dot(x) / 2)

    def evaluate(self, x: Array, hessian: bool = True) -> Point:
        """The whole loss, with the derivatives of its smooth part. The Hessian is symmetric."""
        problem = self.problem
        point = problem.evaluate(x, hessian)
        curvature = point.hessian
        if hessian:
            curvature = symmetric(curvature)
            curvature.flat[:: len(curvature) + 1] += problem.restricted(self.l2)
        gradient = point.gradient + problem.restricted(self.l2 * x)
        return Point(x, point.loss + self.penalty(x), gradient, curvature, *point[4:])

    def on_columns(self, chosen: Array) -> tuple["Lasso", Array]:
        """With the other number columns left out; and where its coefficients lie among these."""
        problem, basis = self.problem, self.problem.source.basis
        first = int(basis.intercept)
        slots = np.concatenate(
            [np.arange(first), first + chosen, np.arange(basis.dense, basis.size)]
        )
        places = (np.arange(problem.scores)[:, None] * basis.size + slots).ravel()
        narrow = replace(
            problem, free=None, source=problem.source.on_columns(chosen), blur=problem.blur[slots]
        )
        return Lasso(narrow, *(each[places] for each in self[1:])).anchored(), places
