"""The options that name an optimiser. Each is the argument of the same name in Python."""

import dataclasses
from dataclasses import dataclass
from typing import Annotated, Any

import surefit as sf
from surefit.cli.declaring import Option, changed, flag
from surefit.errors import InputError

_CLASSES = {
    "gd": "GradientDescent",
    "line-search": "LineSearch",
    "sgd": "SGD",
    "momentum": "Momentum",
    "nesterov": "Nesterov",
    "adam": "Adam",
    "newton": "Newton",
    "lbfgs": "LBFGS",
}


def optimizer_named(text: str) -> Any:
    """The class, from its short name or its name in Python, in any letter case."""

    def plain(name: str) -> str:
        return name.lower().replace("-", "").replace("_", "")

    for short, name in _CLASSES.items():
        if plain(text) in (plain(short), plain(name)):
            return getattr(sf, name)
    raise InputError(f"There is no optimiser {text!r}. Choose from {', '.join(_CLASSES)}.")


@dataclass(frozen=True)
class OptimizerOptions:
    optimizer: Annotated[
        str | None,
        Option(help=f"{', '.join(_CLASSES)}. Default: the model's best solver.", metavar="NAME"),
    ] = None
    rate: Annotated[float | None, Option(help="The optimiser's step size.")] = None
    steps: Annotated[int | None, Option(help="How many updates it makes.")] = None
    epochs: Annotated[int | None, Option(help="Or how many passes over the rows.")] = None
    batch_size: Annotated[int | None, Option(help="The rows in each step.")] = None
    beta: Annotated[float | None, Option(help="The momentum. Default: 0.9.")] = None
    gamma: Annotated[float | None, Option(help="Adam's memory of squares. Default: 0.999.")] = None
    epsilon: Annotated[float | None, Option(help="Added to Adam's divisor. Default: 1e-8.")] = None

    def build(self) -> Any:
        """The optimiser, or None for the default solver."""
        settings = changed(self)
        if (name := settings.pop("optimizer", None)) is None:
            if settings:
                raise InputError(f"{flag(min(settings))} needs --optimizer.")
            return None
        kind = optimizer_named(name)
        if unknown := settings.keys() - {field.name for field in dataclasses.fields(kind)}:
            raise InputError(f"{flag(min(unknown))} does not apply to {kind.__name__}.")
        return kind(**settings)
