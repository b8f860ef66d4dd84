"""A linear-predictor problem with a penalty on the absolute values of its coefficients.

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
        l1, l2 = model.l1 * problem.weight * sizes, model.l2 * problem.weight * sizes * sizes
        return cls(_anchored(problem), l1.ravel(), l2.ravel())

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
            problem, source=problem.source.on_columns(chosen), blur=problem.blur[slots]
        )
        return Lasso(_anchored(narrow), self.l1[places], self.l2[places]), places


def _anchored(problem: LinearProblem) -> LinearProblem:
    """Neither the loss nor the penalty sees a shift of every class's intercept, so one is held."""
    if problem.scores > 1 and problem.source.basis.intercept:
        problem.free = np.arange(1, problem.size)
    return problem
