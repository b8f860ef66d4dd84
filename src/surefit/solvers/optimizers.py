"""The optimisers, as users name them. Each runs its textbook update on the raw parameters."""

from dataclasses import dataclass
from typing import Any, ClassVar

from surefit.errors import InputError
from surefit.settings import require_number, require_positive
from surefit.solvers import rules
from surefit.solvers.schedules import Rate

_DEFAULT_STEPS = 1000


class Optimizer:
    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            _check(name, value)


def _check(name: str, value: Any) -> None:
    if name == "rate" and not callable(value) or name == "epsilon":  # noqa: RUF021
        require_positive(name, value)
    elif name in ("beta", "gamma"):
        require_number(name, value)
        if value >= 1:
            raise InputError(f"{name} must be less than 1, not {value!r}.")
    elif name not in ("rate", "decay") and value is not None:
        require_number(name, value, 0 if name in ("steps", "epochs") else 1, whole=True)


@dataclass(frozen=True)
class Stepper(Optimizer):
    """An optimiser that takes a set number of steps by a fixed rule.

    Args:
        rate: The step size α, or a function from the step (0, 1, 2, ...) to it.
        steps: How many updates to make; 1,000 if `epochs` is not given either.
        epochs: How many passes to make over the rows.
        batch_size: The rows in each step, drawn without replacement within an epoch; None for all.
    """

    rate: Rate = 0.01
    steps: int | None = None
    epochs: int | None = None
    batch_size: int | None = None

    rule: ClassVar[Any] = staticmethod(rules.descent)
    looks_ahead: ClassVar[bool] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.steps is not None and self.epochs is not None:
            raise InputError("Give steps or epochs, not both.")

    def count_steps(self, steps_per_epoch: int) -> int:
        if self.epochs is not None:
            return int(self.epochs) * steps_per_epoch
        return _DEFAULT_STEPS if self.steps is None else int(self.steps)

    def constants(self) -> rules.Constants:
        return rules.Constants(*(float(getattr(self, n, 0)) for n in rules.Constants._fields))

    def stable_rate(self, curvature: float) -> float | None:
        """The rate above which the run diverges on a quadratic of this curvature."""
        return 2 / curvature


@dataclass(frozen=True)
class GradientDescent(Stepper):
    """φ ← φ - α g."""


@dataclass(frozen=True)
class SGD(Stepper):
    """φ ← φ - α g, where g is the gradient of one batch."""

    batch_size: int | None = 32


@dataclass(frozen=True)
class Momentum(Stepper):
    """m ← β m + (1 - β) g(φ); φ ← φ - α m."""

    beta: float = 0.9

    rule = staticmethod(rules.momentum)

    def stable_rate(self, curvature: float) -> float:
        return 2 * (1 + self.beta) / (1 - self.beta) / curvature


@dataclass(frozen=True)
class Nesterov(Momentum):
    """As `Momentum`, with the gradient taken at φ - α β m."""

    looks_ahead = True

    def stable_rate(self, curvature: float) -> float:
        return super().stable_rate(curvature) / (1 + 2 * self.beta)


@dataclass(frozen=True)
class Adam(Stepper):
    """φ ← φ - α m / (√v + ε), where m and v are unbiased running means of g and g²."""

    rate: Rate = 0.001
    beta: float = 0.9
    gamma: float = 0.999
    epsilon: float = 1e-8

    rule = staticmethod(rules.adam)

    def stable_rate(self, curvature: float) -> None:
        return None


@dataclass(frozen=True)
class AdamW(Adam):
    """Adam, after φ ← (1 - α decay) φ. It minimises no stated loss, so only training uses it."""

    decay: float = 0.0

    rule = staticmethod(rules.decaying_adam)


@dataclass(frozen=True)
class LineSearch(Optimizer):
    """Steepest descent, each step going to the lowest point along the line."""

    steps: int = _DEFAULT_STEPS


@dataclass(frozen=True)
class Newton(Optimizer):
    """φ ← φ - α H⁻¹ g, with H's eigenvalues made positive, and halved until the loss falls."""

    rate: Rate = 1.0
    steps: int = 100


@dataclass(frozen=True)
class LBFGS(Optimizer):
    """Newton's method with H⁻¹ estimated from the last `memory` changes of gradient."""

    steps: int = _DEFAULT_STEPS
    memory: int = 10
