"""Predictions of a linear-predictor model, made in the basis in which it was fitted."""

from dataclasses import dataclass

import numpy as np

from surefit.data.basis import Basis
from surefit.data.columns import require_numbers
from surefit.data.inputs import Inputs, refuse_infinity
from surefit.data.memory import MemorySource
from surefit.data.tables import Table
from surefit.kernels.columns import ALL_ROWS
from surefit.kernels.primitives import Array

# By size alone, so that the same rows get the same bits in every process.
_FUSED_FROM_CELLS = 2_000_000


@dataclass(slots=True)
class LinearPredictor:
    inputs: Inputs
    basis: Basis
    coefficients: Array
    """(scores, slots)."""
    offset: str | None = None

    def scores(self, table: Table) -> Array:
        features, rows, absent = self.inputs.read(table)
        if not rows:
            return np.empty((len(self.coefficients), 0))
        fused = rows * (self.basis.dense + 4) >= _FUSED_FROM_CELLS
        source = MemorySource(features, [], ALL_ROWS, rows, self.basis, fused)
        scores = source.scores(self.coefficients)
        if not np.isfinite(scores[0]).all():
            refuse_infinity(features, rows)
        if absent is not None:
            scores[:, absent] = np.nan
        if self.offset is not None and self.offset in table.names:
            scores += require_numbers(table.column(self.offset), "The offset column").values
        return scores
