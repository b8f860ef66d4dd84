"""A formula as a tape: a list of operations on numbered rows.

One kernel plays every tape, so a new formula needs no compiler and never becomes code.
"""

import operator
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from surefit.kernels import special
from surefit.kernels.primitives import (
    Array,
    Values,
    cos,
    exp,
    expm1,
    log,
    log1p,
    maximum,
    portable,
    power,
    sin,
    sqrt,
    tanh,
    where,
)


@portable
def _limit_product(first: Values, second: Values) -> Values:
    """In a derivative, 0 log 0 and 0 × ∞ are limits in which the vanishing factor wins."""
    product = first * second
    return where(product == product, product, 0.0)


@portable
def _larger(first: Values, second: Values) -> Values:
    return where(second == second, maximum(first, second), second)


@portable
def _step(values: Values) -> Values:
    return where(values > 0.0, 1.0, maximum(values, 0.0))


@portable
def _reciprocal(values: Values) -> Values:
    return 1.0 / values


@portable
def _softplus(values: Values) -> Values:
    return maximum(values, 0.0) + log1p(exp(-abs(values)))


@portable
def _same(values: Values) -> Values:
    return values


BINARY: dict[str, Callable[..., Values]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "limit_product": _limit_product,
    "power": power,
    "max": _larger,
}
OPERATIONS: dict[str, Callable[..., Values]] = {
    **BINARY,
    **{each.__name__: each for each in (sqrt, exp, expm1, log, log1p, sin, cos, tanh)},
    **special.BY_C_NAME,
    "reciprocal": _reciprocal,
    "softplus": _softplus,
    "abs": abs,
    "step": _step,
    "copy": _same,
}
CODES = {name: code for code, name in enumerate([*OPERATIONS, "scalar", "number", "stage"])}


class Step(NamedTuple):
    """row[target] = operation(row[first], row[second]). The row -1 - j is the input x[j].

    Three operations read no row: "scalar" gives p[first], "number" gives `first` itself, and
    "stage" ends the run unless that stage is wanted.
    """

    operation: str
    target: int
    first: Any
    second: int = 0
    varying: tuple[bool, bool, bool] = (False, False, False)
    """For the three rows in that order, whether it depends on x. If not, one pack holds it."""


class Tape:
    def __init__(self, steps: Sequence[Step], rows: int) -> None:
        """The first rows are the results, and the rest hold what lies between."""
        self.steps, self.rows = steps, rows
        self._calls: list[Any] = [(name, OPERATIONS.get(name), *step[:3]) for name, *step in steps]

    @cached_property
    def table(self) -> Array:
        """The steps as compiled code reads them. A number is stored as its bits."""
        table = np.zeros((len(self.steps), 7), np.int64)
        for row, (name, target, first, second, varying) in zip(table, self.steps):
            first = np.float64(first).view(np.int64) if name == "number" else first
            row[:] = CODES[name], target, first, second, *(-int(flag) for flag in varying)
        return table

    def results(self, x: Any, p: Any, stage: int = 0, errors: Any = None) -> list[Any]:
        """The rows, on NumPy. `x[j]` and `p[k]` may be any arrays that broadcast together.

        `errors` gives a relative error to put into each step, to see what rounding can do.
        """
        rows: list[Any] = [*[0.0] * self.rows, *x[::-1]]
        for name, function, target, first, second in self._calls:
            if name in BINARY:
                rows[target] = function(rows[first], rows[second])
            elif function is not None:
                rows[target] = function(rows[first])
            elif name != "stage":
                rows[target] = p[first] if name == "scalar" else np.float64(first)
            elif stage < first:
                break
            if errors is not None and name not in ("number", "stage"):
                rows[target] = rows[target] * (1 + next(errors))
        return rows


def play(tape: Any, x: Values, p: Values, out: Values, stage: int) -> None:
    """Put the tape's results, up to a stage, in the first rows of `out`.

    Compiled code takes `Tape.table`, and needs `Tape.rows` rows in `out`. Plain Python takes any
    function of the other four arguments.
    """
    tape(x, p, out, stage)
