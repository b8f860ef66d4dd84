"""Passes over the rows that a model was fitted to, made after the fit.

A fit keeps the user's own arrays and no copy. So every pass here checks that they still give the
loss that was recorded.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from surefit.data.basis import Basis
from surefit.data.blocks import OFFSET, TARGET, WEIGHT, Block, add_transposed, apply_design
from surefit.data.columns import Column
from surefit.data.dataset import Dataset
from surefit.data.held import table_of
from surefit.data.memory import source_of
from surefit.data.source import RowsLost
from surefit.data.tables import Table
from surefit.errors import InputError
from surefit.kernels.primitives import EPSILON, Array
from surefit.models import losses
from surefit.models.row_sums import apply_loss
from surefit.results.linear_predictor import LinearPredictor
from surefit.results.record import Record

Result = TypeVar("Result")

_FUSED_FROM_ROWS = 100_000


class RowsChanged(InputError):
    """The arrays that a fit was made from no longer give its loss."""


class Visit(NamedTuple):
    """One block at the fitted parameters. `slopes` and `bends` are as `apply_loss` leaves them."""

    block: Block
    scores: Array
    slopes: Array
    bends: Array


def row_loss(record: Record) -> losses.Loss:
    """The loss whose sum is the negative log likelihood, up to a scale and a constant."""
    if record.model.kind == "poisson":
        return losses.poisson
    return losses.squared if record.classes is None else losses.logistic


def score_changes(block: Block, vectors: Array, scores: int) -> Array:
    """How far each column of `vectors` moves each score, as (vectors, scores, rows)."""
    count, rows = vectors.shape[1], block.sides.shape[1]
    changes = np.empty((count * scores, rows))
    apply_design(block, vectors.T.reshape(count * scores, len(vectors) // scores), changes)
    return changes.reshape(count, scores, rows)


def working_root(record: Record) -> Array | None:
    """The covariance root in the coordinates in which the predictor has its gradients."""
    if isinstance(record.predictor, LinearPredictor):
        return record.basis_root
    return record.covariance_root if hasattr(record.predictor, "score_gradients") else None


class FittedRows:
    def __init__(self, record: Record, dataset: Dataset, whole_loss: Callable[[], float]) -> None:
        """`whole_loss` computes `record.loss` afresh, for a loss that has more than its rows."""
        self.record, self.dataset, self._whole_loss = record, dataset, whole_loss
        self.linear = record.predictor if isinstance(record.predictor, LinearPredictor) else None
        features = dataset.features
        levels = tuple(len(column.levels or ()) for column in features.categories)
        basis = Basis.raw(len(features.number_names), levels=levels)
        fused = None if dataset.count >= _FUSED_FROM_ROWS else False
        self.source = source_of(dataset, self.linear.basis if self.linear else basis, fused)

    def __getstate__(self) -> dict[str, Any]:
        """What a pass needs when it is sent to the rows."""
        return vars(self) | {"_whole_loss": None}

    def reduce(
        self,
        function: Callable[[Visit], Result],
        merge: Callable[[Result, Result], Result],
        vectors: int = 0,
    ) -> tuple[float, Result]:
        """The sum of `row_loss`, and the merged `function`, which holds `vectors` for a score."""
        loss = row_loss(self.record)

        def apply(block: Block) -> tuple[Array, Result]:
            scores = self._scores(block)
            slopes, bends = scores.copy(), np.empty_like(scores)
            summed = apply_loss(loss, block.sides, slopes, bends)
            scores += block.sides[OFFSET]
            size = block.sides[WEIGHT] @ np.square(block.sides[TARGET])
            return np.array([summed, size]), function(Visit(block, scores, slopes, bends))

        def merged(first: tuple[Array, Result], second: tuple[Array, Result]) -> Any:
            return first[0] + second[0], merge(first[1], second[1])

        scratch = len(self.record.classes or "1") * (vectors + 3)
        try:
            (summed, size), result = self.source.reduce(apply, merged, scratch)
            unchanged = self._reproduces(summed, size)
        except RowsLost as error:
            raise RowsChanged(f"{error} So the figures that need the rows are missing.") from None
        except InputError:  # a value has become infinite
            unchanged = False
        if not unchanged:
            raise RowsChanged(
                "The data have been changed since the fit, so the figures that need its rows "
                "cannot be computed. Fit again, or fit to a copy of the data."
            )
        return float(summed), result

    def sampled_scores(self, count: int) -> Array:
        """Of about `count` rows, as (scores, rows)."""
        return self.source.sample(count).reduce(
            lambda block: self._scores(block) + block.sides[OFFSET],
            lambda first, second: np.hstack([first, second]),
        )

    def changes(self, visit: Visit, vectors: Array) -> Array:
        """`score_changes`, for any predictor that has a `working_root`."""
        if self.linear:
            return score_changes(visit.block, vectors, len(visit.scores))
        return (self._gradients(visit.block) @ vectors).T[:, None]

    def pulled_back(self, visit: Visit, changes: Array) -> Array:
        """The transpose of `changes`: from (vectors, scores, rows) to (coefficients, vectors)."""
        if not self.linear:
            return (changes[:, 0] @ self._gradients(visit.block)).T
        each_score = changes.reshape(-1, changes.shape[2])
        pulled = np.zeros((len(each_score), self.linear.basis.size))
        add_transposed(pulled, visit.block, each_score)
        return pulled.reshape(len(changes), -1).T

    def _gradients(self, block: Block) -> Array:
        predictor: Any = self.record.predictor
        return predictor.score_gradients(self._table(block))

    def _scores(self, block: Block) -> Array:
        """Without the offset."""
        if self.linear:
            coefficients = self.linear.coefficients
            return score_changes(block, coefficients.reshape(-1, 1), len(coefficients))[0]
        return np.array(self.record.predictor.scores(self._table(block)), np.float64)

    def _table(self, block: Block) -> Table:
        features, rows = self.dataset.features, block.sides.shape[1]
        columns = list(map(Column, features.number_names, block.terms))
        for column, slots, span in zip(
            features.categories, block.slots, self.source.basis.level_slots()
        ):
            columns.append(column._replace(values=slots - span.start))
        if (offset := self.dataset.offset) and offset.name not in features.names:
            columns.append(Column(offset.name, np.zeros(rows)))
        return table_of(columns, rows)

    def _reproduces(self, summed: float, size: float) -> bool:
        record, weight = self.record, self.dataset.total_weight()
        if record.rss is not None and row_loss(record) is losses.squared:
            # Each residual is as uncertain as the last digits of the numbers that make it.
            rounding = 1e-11 * math.sqrt(size)
            if self.linear and self.dataset.sigma is None:
                largest = float(np.abs(self.linear.coefficients).sum())
                rounding += 100 * EPSILON * largest * math.sqrt(weight)
            recorded = math.sqrt(record.rss)
            if abs(math.sqrt(2 * summed) - recorded) <= 1e-7 * recorded + rounding:
                return True
        penalty = getattr(record.details, "penalty", 0.0)
        if math.isclose(summed / weight + penalty, record.loss, rel_tol=1e-7):
            return True
        with np.errstate(all="ignore"):
            return math.isclose(self._whole_loss(), record.loss, rel_tol=1e-6)
