"""The loss of a linear-predictor model in its raw parameters."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from surefit.data.batches import working_type
from surefit.data.dataset import Dataset
from surefit.data.memory import MemorySource
from surefit.errors import InputError
from surefit.kernels.columns import ALL_ROWS
from surefit.kernels.compiler import tiered
from surefit.kernels.primitives import Array
from surefit.models import losses
from surefit.models.linear_problem import symmetric
from surefit.models.posing import count_scores, raw_basis, raw_problem
from surefit.models.specs import LinearModel
from surefit.models.surface import Batches, batches_by_passes
from surefit.models.terms import Terms, name_terms

_MOST_SUMMED_ONCE = 2_000


class Penalty(Protocol):
    """A part of the mean loss that the problem leaves out. Vectors hold every score's slots."""

    def value_and_gradient(self, x: Array) -> tuple[float, Array]: ...

    def products(self, x: Array, vectors: Array) -> Array:
        """Its Hessian times each column."""


class LinearSurface:
    penalty: Penalty | None = None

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

    def losses(self, points: Array) -> Array:
        """The loss at each row of `points`."""
        from surefit.models.linear_losses import summed_losses

        x = np.zeros((len(points), self.problem.size))
        x[:, self.positions] = points
        found = summed_losses(self.problem, x) / self.problem.weight
        if self.penalty is not None:
            found += [self.penalty.value_and_gradient(each)[0] for each in x]
        return found

    def loss_and_gradient(self, params: Array) -> tuple[float, Array]:
        return self._on_rows(ALL_ROWS, params)

    def _on_rows(self, rows: Array, params: Array) -> tuple[float, Array]:
        problem = self.problem
        if len(rows):
            problem = problem.on_rows(problem.source.on_rows(rows))
        point, weight = problem.evaluate(self.coefficients(params), False), problem.weight
        loss, gradient = point.loss / weight, point.gradient[self._order] / weight
        if self.penalty is None:
            return loss, gradient
        value, slopes = self.penalty.value_and_gradient(point.x)
        return loss + value, gradient + slopes[self.positions]

    def hessian(self, params: Array) -> Array:
        x = self.coefficients(params)
        whole = symmetric(self.problem.evaluate(x).hessian)
        hessian = whole[np.ix_(self._order, self._order)] / self.problem.weight
        if self.penalty is not None:
            hessian += self.penalty.products(x, np.eye(len(x))[:, self.positions])[self.positions]
        return hessian

    def hessian_product(self, params: Array, vector: Array) -> Array:
        x, direction = self.coefficients(params), self.coefficients(vector)[:, None]
        products, _ = self.problem.hessian_products(x, self.problem.restricted(direction))
        product = products[self._order, 0] / self.problem.weight
        if self.penalty is not None:
            product += self.penalty.products(x, direction)[self.positions, 0]
        return product

    def batches(self, size: int, fused: bool) -> Batches:
        from surefit.models.linear_batches import whole_quadratic

        if getattr(self.model, "firth", False) and size < self.rows:
            raise InputError("Firth's penalty is not a sum over rows. Leave out batch_size.")
        problem, count, rows = self.problem, len(self.positions), self.problem.source
        quadratic = problem.loss is losses.squared and not rows.has_bends and not self.penalty
        if quadratic and size == self.rows > count and count <= _MOST_SUMMED_ONCE:
            return whole_quadratic(self, fused)
        if type(rows) is not MemorySource:
            return batches_by_passes(count, self._on_rows)
        batches = self._row_batches(rows, size, fused)
        return batches if self.penalty is None else self._penalised(batches, self.penalty)

    def _row_batches(self, rows: MemorySource, size: int, fused: bool) -> Batches:
        from surefit.models.linear_batches import row_batches, with_penalty

        problem = self.problem
        source = MemorySource(rows.features, rows.sides, rows.rows, rows.count, rows.basis, fused)
        dtype = working_type(self.dataset)
        batches = row_batches(replace(problem, source=source), self.positions, size, dtype)
        if problem.penalty is None:
            return batches
        pull = problem.penalty_pull(np.eye(problem.size)[:, self.positions])
        return with_penalty(batches, pull[self.positions] / problem.weight)

    def _penalised(self, batches: Batches, penalty: Penalty) -> Batches:
        of_rows, places = tiered(batches.fused, batches.gradient), batches.positions

        def gradient(
            _: Any, order: Array, start: int, stop: int, params: Array, out: Array
        ) -> float:
            loss = of_rows(batches.data, order, start, stop, params, out)
            value, slopes = penalty.value_and_gradient(self.coefficients(params[places]))
            out[places] += slopes[self.positions]
            return loss + value

        return batches._replace(gradient=gradient, data=None, fused=False)
