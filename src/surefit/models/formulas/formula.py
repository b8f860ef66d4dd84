"""A formula whose names have their roles, ready to be evaluated."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Any

import numpy as np

from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.kernels.tape import Tape

VALUE, LINEAR_SLOPES, SLOPES, BENDS = range(4)
"""How far a formula is evaluated. Each stage includes those before it."""

MOST_PARAMETERS = 100


@dataclass(eq=False)
class Formula:
    """`results(x, p, stage)` begins with the value, the slopes, then the `pairs`.

    `x` has a row for each input. `p` holds the free parameters, `names`, and then the fixed ones.
    """

    inputs: tuple[str, ...]
    names: tuple[str, ...]
    fixed: tuple[str, ...]
    results: Callable[[Any, Any, int], Any]
    pairs: Array
    """The (j, k), with k <= j, whose second derivative is not zero."""
    linear: Array
    """Marks parameters in which, taken together, the formula is linear."""
    expression: Any = None
    """In SymPy. A Python function has neither this nor a tape."""
    tape: Tape | None = None
    has_corners: bool = False
    precision: float = 1e-12
    """Slopes that agree to this share cannot be told apart."""

    def __post_init__(self) -> None:
        count = len(self.names)
        self.heights = (1, 1 + count, 1 + count, 1 + count + len(self.pairs))
        self.rows = self.tape.rows if self.tape else self.heights[BENDS]
        self.convex = bool(self.linear.all())

    def __call__(self, x: Array, p: Array, out: Array, stage: int) -> None:
        """What `play` does, on NumPy."""
        for row, values in zip(out[: self.heights[stage]], self.results(x, p, stage)):
            row[...] = values

    def at(self, x: Array, points: Array, stage: int) -> Array:
        """(outputs, rows) for one point, or (outputs, points, rows) for several."""
        out = np.empty((self.heights[stage], *points.shape[:-1], x.shape[-1]))
        with np.errstate(all="ignore"):
            self(x, points if points.ndim == 1 else points.T[:, :, None], out, stage)
        return out

    @cached_property
    def twins(self) -> list[tuple[int, int]]:
        """Pairs of nonlinear parameters that play the same part, as two decays' rates do."""
        from sympy import Dummy, Symbol

        own, other = Dummy(), Dummy()
        others = dict.fromkeys(map(Symbol, self.names), other)
        nonlinear = np.flatnonzero(~self.linear).tolist() if self.tape else []
        parts = {
            k: self.expression.xreplace(others | {Symbol(self.names[k]): own}) for k in nonlinear
        }
        return [(j, k) for j, k in combinations(nonlinear, 2) if parts[j] == parts[k]]

    @cached_property
    def mirrored(self) -> list[int]:
        """Nonlinear parameters whose sign changes at most the signs of whole terms."""
        from sympy import Add, Symbol

        def is_mirrored(symbol: Any) -> bool:
            terms = Add.make_args(self.expression)
            return all(term.xreplace({symbol: -symbol}) in (term, -term) for term in terms)

        nonlinear = np.flatnonzero(~self.linear).tolist() if self.tape else []
        return [k for k in nonlinear if is_mirrored(Symbol(self.names[k]))]

    def is_relabelled(self, start: Array, params: Array) -> Any:
        """Whether twins have changed places since the start, or a mirrored sign has flipped.

        `params` is one point, or (parameters, points).
        """
        found: Any = False
        for j, k in self.twins:
            found |= (params[j] - params[k]) * np.sign(start[j] - start[k]) < 0
        for k in self.mirrored:
            found |= params[k] * np.sign(start[k]) < 0
        return found

    @cached_property
    def across_points(self) -> Tape:
        """The value's tape with x and p changing places: one row of data, at many points."""
        from surefit.models.formulas.recording import record

        return record(self.expression, self.names + self.fixed, self.inputs)


@lru_cache(maxsize=256)
def differentiate(
    text: str, inputs: tuple[str, ...], names: tuple[str, ...], fixed: tuple[str, ...] = ()
) -> Formula:
    from sympy import Symbol

    from surefit.models.formulas.derivatives import Chain
    from surefit.models.formulas.functions import CORNERS
    from surefit.models.formulas.parser import parse
    from surefit.models.formulas.recording import Recorder

    if len(names) > MOST_PARAMETERS:
        raise InputError(
            f"The formula has {len(names)} parameters, and the limit is {MOST_PARAMETERS}."
        )
    expression, symbols = parse(text).expression, [Symbol(name) for name in names]
    recorder = Recorder(inputs, names + fixed)
    chain, value, parameters = (
        Chain(recorder),
        recorder.value(expression),
        [*map(recorder.value, symbols)],
    )
    slopes = chain.backwards(value, parameters)
    seconds = {
        (j, k): second
        for k, parameter in enumerate(parameters)
        for j, second in enumerate(chain.forwards(slopes[k:], parameter), k)
        if second is not None
    }
    cornered = {symbol for corner in expression.atoms(*CORNERS) for symbol in corner.free_symbols}
    linear = _linear_set([k for k, each in enumerate(symbols) if each not in cornered], seconds)
    rows = {
        1 + k: recorder.line("number", 0.0) if each is None else each
        for k, each in enumerate(slopes)
    }
    first = {1 + k: rows.pop(1 + k) for k in linear}
    tape = recorder.tape(
        [{0: value}, first, rows, dict(enumerate(seconds.values(), 1 + len(names)))]
    )
    pairs = np.array(list(seconds), np.int64).reshape(-1, 2)
    is_linear = np.isin(np.arange(len(names)), linear)
    has_corners = not cornered.isdisjoint(symbols)
    return Formula(
        inputs, names, fixed, tape.results, pairs, is_linear, expression, tape, has_corners
    )


def _linear_set(smooth: list[int], seconds: dict[tuple[int, int], Any]) -> list[int]:
    """Many parameters with no second derivative among them: in a*(b + c*x), b and c."""
    straight = [k for k in smooth if (k, k) not in seconds]
    clashes = {k: {j for j in straight if (max(j, k), min(j, k)) in seconds} for k in straight}
    linear: list[int] = []
    for k in sorted(straight, key=lambda k: len(clashes[k])):
        if clashes[k].isdisjoint(linear):
            linear.append(k)
    return sorted(linear)
