"""`Curve`, and the roles that the names in its formula take in a table."""

import math
import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, ClassVar

import numpy as np

from surefit.errors import InputError, listing, setting, suggestion
from surefit.kernels.primitives import Array
from surefit.models.formulas.formula import Formula, differentiate
from surefit.models.specs import require_loss

READY_MADE = {
    "gabor": "sin(phi0 + 0.06*phi1*x) * exp(-(phi0 + 0.06*phi1*x)^2 / 32)",
    "gaussian": "height * exp(-((x - centre) / width)^2 / 2) + baseline",
    "lorentzian": "height / (1 + ((x - centre) / width)^2) + baseline",
    "exponential_decay": "amplitude * exp(-x / tau) + baseline",
    "logistic_growth": "capacity * sigmoid(rate * (x - midpoint))",
    "hill": "bottom + (top - bottom) / (1 + (ec50 / x)^hill)",
    "michaelis_menten": "vmax * x / (km + x)",
    "damped_cosine": "amplitude * exp(-x / tau) * cos(omega * x + phase) + baseline",
}


@dataclass(frozen=True)
class Curve:
    """Any formula, fitted by least squares.

    Args:
        formula: Text such as "a*exp(-t/tau) + c", a ready-made formula's name such as "gaussian",
            or a Python function such as f(t, a, tau), which needs a start.
        parameters: The names that are parameters, in order. By default, those that are not columns.
        bounds: (lowest, highest) by name, with None for no limit.
        fixed: Values by name, for parameters that are not to be fitted.
        search: Whether to look for the best minimum everywhere, or only downhill from the start.
        loss: "huber" limits the pull of outliers.
        bend: Where Huber's loss becomes a line, as for `Linear`.
    """

    formula: str | Callable[..., Any]
    parameters: Sequence[str] | None = None
    bounds: Mapping[str, Any] | None = None
    fixed: Mapping[str, float] | None = None
    search: bool = True
    loss: str = "squared"
    bend: float | None = None

    family: ClassVar[str] = "curve"
    kind: ClassVar[str] = "curve"
    title: ClassVar[str] = "Curve fit"
    classifies: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if not isinstance(self.formula, str) and not callable(self.formula):
            raise InputError(
                f"The formula must be text or a function, not {type(self.formula).__name__}."
            )
        require_loss(self.loss, self.bend)
        names = names_in(self.formula)
        if self.parameters is not None:
            listed = [self.parameters] if isinstance(self.parameters, str) else self.parameters
            object.__setattr__(self, "parameters", tuple(dict.fromkeys(listed)))
            _require_known(self.parameters, names, "parameters")
        for what in ("bounds", "fixed"):
            if (given := getattr(self, what)) is not None:
                if not isinstance(given, Mapping):
                    raise InputError(f"{what} must be a dictionary by the parameters' names.")
                _require_known(given, names, what)
                object.__setattr__(self, what, dict(given))
        for name, pair in (self.bounds or {}).items():
            _interval(name, pair)
        if self.bounds:
            # Models are compared with ==, which an array would not answer.
            pairs = {k: None if pair is None else tuple(pair) for k, pair in self.bounds.items()}
            object.__setattr__(self, "bounds", pairs)
        for name, value in (self.fixed or {}).items():
            low, high = _interval(name, (self.bounds or {}).get(name))
            if not isinstance(value, numbers.Real) or not math.isfinite(value):
                raise InputError(f"{name} must be fixed at a finite number, not {value!r}.")
            if not low <= float(value) <= high:
                raise InputError(f"{name} is fixed at {value:g}, which is outside its bounds.")

    def __hash__(self) -> int:
        return hash((self.formula, self.search, self.loss))

    @cached_property
    def constants(self) -> dict[str, float]:
        """The fixed parameters, with those whose bounds leave one value."""
        pinched = {name: _interval(name, pair) for name, pair in (self.bounds or {}).items()}
        held = {name: low for name, (low, high) in pinched.items() if low == high}
        return held | {name: float(value) for name, value in (self.fixed or {}).items()}

    @property
    def names(self) -> tuple[str, ...]:
        """Every name in the formula, whatever its role."""
        return names_in(self.formula)

    @property
    def text(self) -> str:
        """The formula in full, or a Python function's name."""
        text = text_of(self.formula)
        return text if isinstance(text, str) else getattr(text, "__name__", "a Python function")

    @cached_property
    def is_ready_made(self) -> bool:
        return text_of(self.formula) is not self.formula

    def limits(self, formula: Formula) -> Array:
        """The rows: lower bounds, upper bounds, and 1 where the formula is linear."""
        limits = _open_limits(formula)
        if self.bounds:
            limits = limits.copy()
            for k, name in enumerate(formula.names):
                limits[:2, k] = _interval(name, self.bounds.get(name))
        return limits

    def bound_to(self, inputs: tuple[str, ...]) -> Formula:
        """The formula in which `inputs` are data, and the other names are parameters."""
        names = tuple(self.parameters or names_in(self.formula))
        return _bind(self.formula, inputs, names, tuple(self.constants))

    def inputs_among(self, columns: tuple[str, ...]) -> tuple[str, ...]:
        """The formula's names that stand for data. They need not all be among the columns."""
        names = names_in(self.formula)
        if self.parameters is not None:
            return tuple(n for n in names if n not in (*self.parameters, *(self.fixed or ())))
        if self.is_ready_made:
            return ("x",)
        claimed = {*(self.bounds or ()), *(self.fixed or ())}
        found = tuple(name for name in names if name in columns and name not in claimed)
        return found or (names[:1] if callable(self.formula) else ())


def text_of(formula: Any) -> Any:
    """The text that a ready-made formula's name stands for; anything else as it is."""
    if not isinstance(formula, str) or len(formula) > 20:
        return formula
    return READY_MADE.get(formula.lower().replace("-", "_").replace(" ", "_"), formula)


@lru_cache(maxsize=256)
def names_in(formula: Any) -> tuple[str, ...]:
    if callable(formula):
        from surefit.models.formulas.python_function import argument_names

        return argument_names(formula)
    from surefit.models.formulas.parser import parse

    return parse(text_of(formula)).names


@lru_cache(maxsize=256)
def _bind(
    formula: Any, inputs: tuple[str, ...], names: tuple[str, ...], fixed: tuple[str, ...]
) -> Formula:
    names = tuple(name for name in names if name not in inputs + fixed)
    if not names:
        raise InputError(
            "The formula has no parameter left to fit. If a parameter has the name of a column, "
            f"list the parameters in {setting('parameters')}."
        )
    if callable(formula):
        from surefit.models.formulas.python_function import from_function

        return from_function(formula, inputs, names, fixed)
    return differentiate(text_of(formula), inputs, names, fixed)


@lru_cache(maxsize=256)
def _open_limits(formula: Formula) -> Array:
    return np.array(np.broadcast_arrays(-np.inf, np.inf, formula.linear))


def _require_known(given: Any, names: tuple[str, ...], what: str) -> None:
    for name in given:
        if name not in names:
            raise InputError(
                f"{what} names {name!r}, which is not in the formula.{suggestion(name, names)} "
                f"Its names are {listing(names, 20)}."
            )


def _interval(name: str, pair: Any) -> tuple[float, float]:
    try:
        low, high = (None, None) if pair is None else pair
        low, high = (
            float(-math.inf if low is None else low),
            float(math.inf if high is None else high),
        )
    except (TypeError, ValueError):
        raise InputError(
            f"The bounds of {name} must be (lowest, highest), with None for no limit, not {pair!r}."
        ) from None
    if not (low <= high and low < math.inf and high > -math.inf):
        raise InputError(
            f"The bounds of {name} are crossed: no number is at least {low:g} and at most {high:g}."
        )
    return low, high
