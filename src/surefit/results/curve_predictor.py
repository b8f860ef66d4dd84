"""A fitted curve at new rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from surefit.data.inputs import Inputs, refuse_infinity
from surefit.data.tables import Table
from surefit.kernels.compiler import tiered
from surefit.kernels.primitives import Array, aligned_zeros, padded, portable
from surefit.kernels.tape import play
from surefit.kernels.threads import in_order
from surefit.models.curve import Curve
from surefit.models.curve_problem import should_compile
from surefit.models.formulas.formula import SLOPES, VALUE

_ROWS_AT_ONCE = 8192 + 8
_ROWS_FOR_A_THREAD = 16 * _ROWS_AT_ONCE


@dataclass(frozen=True, eq=False)
class CurvePredictor:
    model: Curve
    inputs: Inputs
    params: Array

    def scores(self, table: Table) -> Array:
        return self._results(table, VALUE)

    def score_gradients(self, table: Table) -> Array:
        """(rows, parameters)."""
        return self._results(table, SLOPES)[1:].T

    def _results(self, table: Table, stage: int) -> Array:
        formula = self.model.bound_to(self.model.inputs_among(self.inputs.names))
        features, rows, _ = self.inputs.read(table)
        refuse_infinity(features, rows)
        columns = [column for panel in features.panels for column in panel]
        point = np.append(self.params, [*self.model.constants.values()])
        out = np.empty((formula.heights[stage], rows))
        fused = rows > _ROWS_AT_ONCE and should_compile(formula, rows / 20, "predict")
        tape, kernel = (
            formula.tape.table if fused and formula.tape else formula,
            tiered(fused, _play),
        )

        def fill(first: int) -> None:
            width = min(padded(rows), _ROWS_AT_ONCE)
            x, scratch = aligned_zeros((len(columns), width)), aligned_zeros((formula.rows, width))
            for start in range(first, min(first + _ROWS_FOR_A_THREAD, rows), width):
                count = min(width, rows - start)
                for into, column in zip(x, columns):
                    into[:count] = column[start : start + count]
                x[:, count:] = x[:, count - 1 : count]
                with np.errstate(all="ignore"):
                    kernel(tape, x, point, scratch, stage)
                if (absent := np.isnan(x)).any():
                    scratch[:, absent.any(axis=0)] = np.nan
                out[:, start : start + count] = scratch[: len(out), :count]

        list(in_order(fill, range(0, rows, _ROWS_FOR_A_THREAD)))
        return out


@portable
def _play(tape: Any, x: Array, p: Array, out: Array, stage: int) -> None:
    play(tape, x, p, out, stage)
