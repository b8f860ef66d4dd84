"""A linear-predictor model joined to its rows: the summed loss and its derivatives."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from surefit.data.blocks import WEIGHT, Block, add_transposed, apply_design
from surefit.data.memory import add_each
from surefit.data.source import Pass, Source
from surefit.kernels.primitives import Array
from surefit.models.losses import Loss
from surefit.models.metric import Metric
from surefit.models.rewriting import about_class_mean, about_expected
from surefit.models.row_sums import LOSS, SQUARES, add_derivatives, evaluate_rows

NOWHERE: Array = np.empty((0, 0))


class Point(NamedTuple):
    """The problem at `x`. The derivatives are in the free coefficients alone."""

    x: Array
    loss: float
    gradient: Array
    hessian: Array = NOWHERE
    """Only the lower triangle can be relied on."""
    diagonal: Array = NOWHERE
    """Of the whole Hessian, as (scores, slots)."""
    reach: float = math.inf
    """No score changes by more than this times the largest change in a coefficient."""


@dataclass(slots=True)
class LinearProblem:
    """`x` is every score's coefficients, end to end. Only those at `free` (None: all) can move.

    Losses are sums over the rows; `weight` divides them into means. `penalty` is the matrix of the
    quadratic penalty on that scale. `away`, if it has rows, takes the loss to its limit along it.
    """

    source: Source
    loss: Loss
    scores: int
    weight: float
    blur: Array
    free: Array | None
    metric: Callable[[], Metric]
    penalty: Array | None = None
    away: Array = field(default_factory=lambda: NOWHERE)
    provisional: bool = False
    constant: float = 0.0
    """The part of the summed loss that `loss` leaves out, since no coefficient changes it."""
    events: float = 0.0
    """The weighted sum of the counts, which is about the total curvature of Poisson's loss."""

    @property
    def size(self) -> int:
        return self.scores * len(self.blur)

    @property
    def freedom(self) -> int:
        return self.size if self.free is None else len(self.free)

    def embedded(self, vectors: Array) -> Array:
        """From the free coefficients to all of them, along the first axis."""
        if self.free is None:
            return vectors
        whole = np.zeros((self.size, *vectors.shape[1:]))
        whole[self.free] = vectors
        return whole

    def restricted(self, vectors: Array) -> Array:
        return vectors if self.free is None else vectors[self.free]

    def on_rows(self, source: Source) -> "LinearProblem":
        """The problem on a fair share of its rows."""
        share = source.count / self.source.count
        return replace(
            self,
            source=source,
            weight=share * self.weight,
            penalty=None if self.penalty is None else share * self.penalty,
            constant=share * self.constant,
            events=share * self.events,
        )

    def holding(self, held: Array) -> "LinearProblem":
        """The problem with these of its free coefficients kept still."""
        return replace(self, free=np.delete(self.restricted(np.arange(self.size)), held))

    def evaluate(self, x: Array, hessian: bool = True) -> Point:
        count, slots, dense = self.scores, len(self.blur), self.source.dense
        pairs = (count * (count - 1) // 2 or 1) if hessian else 0
        shapes = (2,), (count, slots), (pairs, slots, slots)
        task = Pass(add_derivatives, self.loss, 2 * count + dense * hessian, shapes)
        coefficients = x.reshape(count, slots)
        totals, gradient, grams = self.source.add_up(task, (coefficients, self.away))
        loss, squares = totals.item(LOSS) + self.constant, totals.item(SQUARES)
        if self.penalty is not None:
            pull = about_class_mean(coefficients) @ self.penalty
            loss += float(np.vdot(pull, about_class_mean(coefficients))) / 2
            gradient += pull
        if not hessian:
            return Point(x, loss, self.restricted(gradient.ravel()))
        whole = grams[0] if count == 1 else _class_hessian(grams, count)
        if self.penalty is not None:
            whole += np.kron(about_class_mean(np.eye(count)), self.penalty)
        diagonal = whole.diagonal().reshape(count, slots)
        reach = math.sqrt(squares * dense) + self.source.scattered_reach
        if self.free is None:
            return Point(x, loss, gradient.ravel(), whole, diagonal, reach)
        curvature = whole.take(self.free, 0).take(self.free, 1)
        return Point(x, loss, gradient.take(self.free), curvature, diagonal, reach)

    def hessian_products(self, x: Array, directions: Array) -> tuple[Array, Array]:
        """H D and Dᵀ H D, from X D itself: accurate even where X D is so small that H is not."""
        count, slots, width = self.scores, len(self.blur), directions.shape[1]
        coefficients = x.reshape(count, slots)
        stacked = np.ascontiguousarray(self.embedded(directions).T).reshape(-1, slots)

        def sums_of(block: Block) -> list[Array]:
            rows = block.sides.shape[1]
            scores, bends = np.empty((2, count, rows))
            evaluate_rows(self.loss, block, coefficients, self.away, scores, bends)
            changes = np.empty((width, count, rows))
            apply_design(block, stacked, changes.reshape(-1, rows))
            if count > 1:
                changes = about_expected(changes, bends)
                bends *= block.sides[WEIGHT]
            weighted, pulled = changes * bends, np.zeros(stacked.shape)
            add_transposed(pulled, block, weighted.reshape(-1, rows))
            return [pulled, weighted.reshape(width, -1) @ changes.reshape(width, -1).T]

        pulled, projected = self.source.reduce(sums_of, add_each, 2 * count * width)
        products = pulled.reshape(width, -1).T
        if self.penalty is not None:
            penalised = self.penalty_pull(self.embedded(directions))
            products = products + penalised
            projected += self.embedded(directions).T @ penalised
        return self.restricted(products), projected

    def penalty_pull(self, vectors: Array) -> Array:
        """The penalty's Hessian times each column of `vectors`, in all the coefficients."""
        each_score = vectors.reshape(self.scores, len(self.blur), vectors.shape[1])
        return (self.penalty @ about_class_mean(each_score)).reshape(vectors.shape)

    def column_blur(self, point: Point) -> Array:
        """The size of the rounding in each free column of the Hessian's square root."""
        if self.scores == 1 and self.source.basis.intercept:
            return self.restricted(self.blur * math.sqrt(abs(point.diagonal.item(0))))
        weight = point.diagonal[:, :1] if self.source.basis.intercept else point.diagonal
        return self.restricted((self.blur * np.sqrt(np.abs(weight))).ravel())


def symmetric(lower: Array) -> Array:
    """The whole of each matrix whose lower triangle is given."""
    return np.where(np.tri(lower.shape[-1], dtype=bool), lower, lower.swapaxes(-1, -2))


def _class_hessian(grams: Array, count: int) -> Array:
    """Each pair of classes pulls on both like a spring between their coefficients."""
    slots = grams.shape[1]
    whole = np.zeros((count, slots, count, slots))
    for gram, first, second in zip(symmetric(grams), *np.tril_indices(count, -1)):
        np.negative(gram, out=whole[first, :, second])
        whole[first, :, first] += gram
        whole[second, :, second] += gram
    return whole.reshape(count * slots, -1)
