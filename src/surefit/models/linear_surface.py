"""The loss of a linear-predictor model in its raw parameters."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from surefit.data.batches import working_type
from surefit.data.dataset import Dataset
from surefit.data.memory import MemorySource
from surefit.kernels.primitives import Array
from surefit.models import losses
from surefit.models.linear_problem import symmetric
from surefit.models.posing import count_scores, raw_basis, raw_problem
from surefit.models.specs import LinearModel
from surefit.models.surface import Batches
from surefit.models.terms import Terms, name_terms


class LinearSurface:
    def __init__(
        self,
        model: LinearModel,
        dataset: Dataset,
        terms: Terms | None = None,
        every_class: bool = False,
    ) -> None:
        """`terms` sets the reference class and levels; by default they are the first."""
        count = count_scores(model, dataset.target)
        if terms is None:
            classes = dataset.target.levels if count > 1 else ()
            terms = name_terms(dataset.features, raw_basis(model, dataset), classes or ())
        self.model, self.dataset, self.terms, self.rows = model, dataset, terms, dataset.count
        self.positions = np.arange(count * terms.basis.size) if every_class else terms.positions()
        self.problem = raw_problem(model, dataset, np.sort(self.positions))
        self._order = np.argsort(np.argsort(self.positions))

    @cached_property
    def names(self) -> list[str]:
        return self.terms.names()

    def start(self, seed: int) -> Array:
        return np.zeros(len(self.positions))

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

    def batches(self, size: int, fused: bool) -> Batches:
        from surefit.models.linear_batches import row_batches, whole_quadratic, with_penalty

        problem, count = self.problem, len(self.positions)
        if problem.loss is losses.squared and size == self.rows > count:
            return whole_quadratic(self, fused)
        source = MemorySource.of(self.dataset, problem.source.basis, fused)
        dtype = working_type(self.dataset)
        batches = row_batches(replace(problem, source=source), self.positions, size, dtype)
        if problem.penalty is None:
            return batches
        pull = problem.penalty_pull(np.eye(problem.size)[:, self.positions])
        return with_penalty(batches, pull[self.positions] / problem.weight)
