"""A formula with no data, as a loss for optimisers and pictures."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from surefit.errors import InputError, listing
from surefit.kernels.primitives import Array, aligned_zeros, padded, portable
from surefit.kernels.tape import play
from surefit.models.formulas.formula import BENDS, SLOPES, VALUE, differentiate
from surefit.models.formulas.parser import parse
from surefit.models.surface import Batches

_NO_INPUTS = np.empty((0, 1))


class FormulaSurface:
    rows = 1

    def __init__(self, text: str, parameters: Sequence[str] | None = None) -> None:
        if not isinstance(text, str):
            raise InputError(f"The formula must be text, not {type(text).__name__}.")
        found = parse(text).names
        self.text, self.names = text, found if parameters is None else tuple(parameters)
        if not self.names:
            raise InputError("The formula is a constant: it has no parameter.")
        if len(set(self.names)) < len(self.names) or not set(found) <= set(self.names):
            raise InputError(f"parameters must list each of {listing(found, 20)} once.")
        self.formula = differentiate(text, (), self.names)

    def start(self, seed: int) -> Array:
        return np.ones(len(self.names))

    def loss(self, params: Array) -> float:
        return float(self.formula.at(_NO_INPUTS, params, VALUE)[0, 0])

    def losses(self, points: Array) -> Array:
        """The loss at each row of `points`."""
        return self.formula.at(_NO_INPUTS, points, VALUE)[0, :, 0]

    def loss_and_gradient(self, params: Array) -> tuple[float, Array]:
        results = self.formula.at(_NO_INPUTS, params, SLOPES)[:, 0]
        return float(results[0]), results[1:]

    def hessian(self, params: Array) -> Array:
        count, (j, k) = len(params), self.formula.pairs.T
        hessian = np.zeros((count, count))
        hessian[j, k] = hessian[k, j] = self.formula.at(_NO_INPUTS, params, BENDS)[1 + count :, 0]
        return hessian

    def hessian_product(self, params: Array, vector: Array) -> Array:
        return self.hessian(params) @ vector

    def batches(self, size: int, fused: bool) -> Batches:
        formula = self.formula
        tape = formula.tape.table if fused and formula.tape else formula
        scratch = aligned_zeros((formula.rows, padded(1)))
        return Batches(_gradient, (tape, scratch, len(self.names)), fused)


@portable
def _gradient(data: Any, order: Array, start: int, stop: int, params: Array, out: Array) -> float:
    tape, scratch, count = data
    play(tape, scratch[:0], params, scratch, SLOPES)
    for k in range(count):
        out[k] = scratch[1 + k, 0]
    return scratch[0, 0]
