"""The loss of a linear-predictor model in its raw parameters."""

import numpy as np

from surefit.data.dataset import Dataset
from surefit.kernels.primitives import Array
from surefit.models.linear_problem import symmetric
from surefit.models.posing import count_scores, raw_basis, raw_problem
from surefit.models.specs import LinearModel
from surefit.models.terms import Terms, name_terms


class LinearSurface:
    def __init__(self, model: LinearModel, dataset: Dataset, terms: Terms | None = None) -> None:
        """`terms` sets the reference class and levels; by default they are the first."""
        if terms is None:
            classes = dataset.target.levels if count_scores(model, dataset.target) > 1 else ()
            terms = name_terms(dataset.features, raw_basis(model, dataset), classes or ())
        self.model, self.dataset, self.terms, self.names = model, dataset, terms, terms.names()
        self.positions = terms.positions()
        self.problem = raw_problem(model, dataset, np.sort(self.positions))
        self._order = np.argsort(np.argsort(self.positions))

    def coefficients(self, params: Array) -> Array:
        """Every score's slots, with zero for the references."""
        x = np.zeros(self.problem.size)
        x[self.positions] = params
        return x

    def loss(self, params: Array) -> float:
        return self.loss_and_gradient(params)[0]

    def loss_and_gradient(self, params: Array) -> tuple[float, Array]:
        point = self.problem.evaluate(self.coefficients(params), hessian=False)
        return point.loss / self.problem.weight, point.gradient[self._order] / self.problem.weight

    def hessian(self, params: Array) -> Array:
        whole = symmetric(self.problem.evaluate(self.coefficients(params)).hessian)
        return whole[np.ix_(self._order, self._order)] / self.problem.weight

    def hessian_product(self, params: Array, vector: Array) -> Array:
        direction = self.problem.restricted(self.coefficients(vector))[:, None]
        products, _ = self.problem.hessian_products(self.coefficients(params), direction)
        return products[self._order, 0] / self.problem.weight
