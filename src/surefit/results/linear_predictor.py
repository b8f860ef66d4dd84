"""Predictions of a linear-predictor model, made in the basis in which it was fitted."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from surefit.data.basis import Basis
from surefit.data.columns import as_column, require_numbers
from surefit.data.dataset import Features
from surefit.data.direct import direct_scores, sparse_scores
from surefit.data.inputs import Inputs, refuse_infinity
from surefit.data.memory import MemorySource
from surefit.data.sparse import sparse_panel
from surefit.data.tables import Table
from surefit.errors import InputError, row_name, wrong_length
from surefit.kernels.columns import ALL_ROWS
from surefit.kernels.primitives import Array
from surefit.kernels.tiers import worth_compiling_one_pass

_FUSED_FROM_CELLS = 2_000_000


@dataclass(slots=True)
class LinearPredictor:
    inputs: Inputs
    basis: Basis
    coefficients: Array
    """(scores, slots)."""
    offset: str | None = None
    """The name of the offset that the model was fitted with."""

    def scores(self, table: Table, offset: Any = None) -> Array:
        """`offset` is a column's name, its values or one number. By default, the fitted column."""
        offsets = self._offsets(table, offset)
        if not table.rows:
            self.inputs.read(table)
            return np.empty((len(self.coefficients), 0))
        features, rows, absent = self.inputs.read(table)
        scores = self._scores_of(features, rows)
        if not np.isfinite(scores[0]).all():
            refuse_infinity(features, rows)
        if absent is not None:
            scores[:, absent] = np.nan
        if offsets is not None:
            scores += offsets
        return scores

    def source(self, table: Table) -> tuple[MemorySource, Array | None]:
        """The table's rows in the model's basis, and which of them lack a category."""
        features, rows, absent = self.inputs.read(table)
        return MemorySource(features, [], ALL_ROWS, rows, self.basis, self._fused(rows)), absent

    def _scores_of(self, features: Features, rows: int) -> Array:
        basis, coefficients = self.basis, self.coefficients
        sparse, fused = sparse_panel(features.panels), self._fused(rows)
        if sparse is not None and basis.degree == 1:
            fused = worth_compiling_one_pass(sparse.matrix.nnz, _FUSED_FROM_CELLS)
            return sparse_scores(features, basis, coefficients, fused)
        scores = direct_scores(features, basis, coefficients) if fused else None
        if scores is None:
            return MemorySource(features, [], ALL_ROWS, rows, basis, fused).scores(coefficients)
        return scores

    def _fused(self, rows: int) -> bool:
        return worth_compiling_one_pass(rows * (self.basis.dense + 4), _FUSED_FROM_CELLS)

    def _offsets(self, table: Table, given: Any) -> Array | None:
        if self.offset is None:
            return None
        if given is None and not (table.named and table.own_name(self.offset) in table.names):
            raise InputError(
                "The model was fitted with an offset, so a prediction needs one too. Pass "
                f"offset= (0 for none), or give the data a column {self.offset!r}."
            )
        return side_values(table, self.offset if given is None else given, "offset")


def side_values(table: Table, given: Any, role: str) -> Array:
    """A number for each row, from a column's name, its values or one number for all."""
    column = table.column(given) if isinstance(given, str) else as_column(given, role)
    values = require_numbers(column, f"The {role} column").values
    if len(values) not in (1, table.rows):
        raise wrong_length(f"the {role}", len(values), table.rows)
    table.check_alignment(given, f"the {role}")
    if (infinite := np.isinf(values)).any():
        raise InputError(f"The {role} is infinite in {row_name(int(infinite.argmax()))}.")
    return np.broadcast_to(values, table.rows)
