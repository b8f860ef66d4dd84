"""The linear-predictor models, as users name them."""

import math
import numbers
from dataclasses import dataclass
from typing import Any, ClassVar

from surefit.errors import InputError


def require_number(name: str, value: Any, least: float = 0, whole: bool = False) -> None:
    kind = numbers.Integral if whole else numbers.Real
    if isinstance(value, bool) or not isinstance(value, kind) or not least <= value < math.inf:  # type: ignore[operator]
        what = "a whole number" if whole else "a number"
        raise InputError(f"{name} must be {what}, {least:g} or more, not {value!r}.")


@dataclass(frozen=True)
class LinearModel:
    """A model whose scores are linear in its parameters.

    Args:
        degree: The highest power, and the most factors in a product, of the number columns.
        intercept: Whether to fit a constant term.
        l2: Adds l2 / 2 times the squares of the coefficients, the intercept apart, to the loss.
        standardize: Whether the penalty acts on standardised columns, so that units do not matter.
    """

    degree: int = 1
    intercept: bool = True
    l2: float = 0
    standardize: bool = True

    family: ClassVar[str] = "linear"
    kind: ClassVar[str]
    title: ClassVar[str]
    classifies: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if type(self.degree) is not int or self.degree < 1:
            require_number("degree", self.degree, 1, whole=True)
            object.__setattr__(self, "degree", int(self.degree))
        if self.l2 != 0:
            require_number("l2", self.l2)
        if type(self.intercept) is not bool:
            object.__setattr__(self, "intercept", bool(self.intercept))


@dataclass(frozen=True)
class Linear(LinearModel):
    """Least squares: a line, a plane or a polynomial."""

    kind = "linear"
    title = "Linear regression"


@dataclass(frozen=True)
class Logistic(LinearModel):
    """The log odds of the second of two classes, in sorted order."""

    kind = "logistic"
    title = "Logistic regression"
    classifies = True


@dataclass(frozen=True)
class Softmax(LinearModel):
    """The log odds of each of several classes against a reference class."""

    kind = "softmax"
    title = "Softmax regression"
    classifies = True
