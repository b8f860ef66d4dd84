"""The linear-predictor models, as users name them."""

from dataclasses import dataclass
from typing import Any, ClassVar

from surefit.errors import InputError
from surefit.settings import require_number


def is_huber(model: Any) -> bool:
    return getattr(model, "loss", None) == "huber"


def require_loss(loss: Any, bend: Any) -> None:
    if loss not in ("squared", "huber"):
        raise InputError(f'loss must be "squared" or "huber", not {loss!r}.')
    if bend is not None:
        require_number("bend", bend)
        if loss != "huber" or not bend:
            raise InputError('bend must be above 0, and needs loss="huber".')


@dataclass(frozen=True)
class LinearModel:
    """A model whose scores are linear in its parameters.

    Args:
        degree: The highest power, and the most factors in a product, of the number columns.
        intercept: Whether to fit a constant term.
        l2: Adds l2 / 2 times the squares of the coefficients, the intercept apart, to the loss.
            "auto" chooses it by cross-validation.
        l1: Adds l1 times their absolute values, which sets some of them to exactly zero.
        standardize: Whether the penalty acts on standardised columns, so that units do not matter.
    """

    degree: int = 1
    intercept: bool = True
    l2: Any = 0
    l1: float = 0
    standardize: bool = True

    family: ClassVar[str] = "linear"
    kind: ClassVar[str]
    title: ClassVar[str]
    classifies: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if type(self.degree) is not int or self.degree < 1:
            require_number("degree", self.degree, 1, whole=True)
            object.__setattr__(self, "degree", int(self.degree))
        if isinstance(self.l2, str):
            if self.l2 != "auto":
                raise InputError(f'l2 must be a number, 0 or more, or "auto", not {self.l2!r}.')
        elif type(self.l2) is not int or self.l2:
            require_number("l2", self.l2)
        if type(self.l1) is not int or self.l1:
            require_number("l1", self.l1)
            if self.l1 and self.l2 == "auto":
                raise InputError('l2="auto" cannot be combined with l1. Give l2 as a number.')
        for name in ("intercept", "standardize", "firth"):
            if type(value := getattr(self, name, False)) is not bool:
                if value not in (0, 1):
                    raise InputError(f"{name} must be True or False, not {value!r}.")
                object.__setattr__(self, name, bool(value))


@dataclass(frozen=True)
class Linear(LinearModel):
    """Least squares: a line, a plane or a polynomial.

    Args:
        loss: "huber" limits the pull of outliers: beyond a bend, the loss grows only linearly.
        bend: The residual at which it does so, in the target's units or, if `sigma` is given, in
            sigmas. By default, 1.345 standard deviations, estimated robustly.
    """

    loss: str = "squared"
    bend: float | None = None

    kind = "linear"
    title = "Linear regression"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_loss(self.loss, self.bend)
        if self.loss == "huber" and (self.l1 or self.l2 == "auto"):
            raise InputError('loss="huber" takes no penalty but l2, given as a number.')


@dataclass(frozen=True)
class Logistic(LinearModel):
    """The log odds of the second of two classes, in sorted order.

    Args:
        firth: Whether to subtract half the log determinant of the information from the summed
            loss (Firth, 1993). That reduces bias, and keeps estimates finite under separation.
    """

    firth: bool = False

    kind = "logistic"
    title = "Logistic regression"
    classifies = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.firth and (self.l1 or self.l2):
            raise InputError("Firth's correction is itself a penalty. Use it, or l1 and l2.")


@dataclass(frozen=True)
class Softmax(LinearModel):
    """The log odds of each of several classes against a reference class."""

    kind = "softmax"
    title = "Softmax regression"
    classifies = True


@dataclass(frozen=True)
class Poisson(LinearModel):
    """The log of a mean count. To model a rate, give the log of the exposure as the offset."""

    kind = "poisson"
    title = "Poisson regression"
