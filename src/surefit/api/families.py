"""Which module handles which kind of model. Each is imported only when it is needed."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple, Protocol, cast

from surefit.data.dataset import Dataset
from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.models.specs import require_number
from surefit.models.surface import Surface


class Roles(NamedTuple):
    """The part that each column plays, as the user gave it."""

    target: Any
    features: Sequence[str] | str | None = None
    weights: Any = None
    sigma: Any = None
    offset: Any = None


class Outcome(NamedTuple):
    fields: dict[str, Any]
    """Of the `Record`, apart from those that the dataset gives."""
    dataset: Dataset
    """The rows that were used."""
    layout: Any = None
    """What `Family.surface` needs to give the parameters the meaning that they have here."""
    result_type: type | None = None
    """A subclass of `Fit`, for a model that has more to offer."""


class Family(Protocol):
    """The module `surefit.api.<model.family>`."""

    def choose(self, model: Any, data: Any, roles: Roles) -> Dataset:
        """The columns that the model uses. The rows are not yet cleaned."""

    def solve(self, model: Any, dataset: Dataset, missing: str, start: Any, seed: int) -> Outcome:
        """Clean the rows, and fit with the best solver for the model."""

    def surface(self, model: Any, dataset: Dataset, layout: Any = None) -> Surface:
        """The loss on a cleaned dataset."""

    def assess(self, model: Any, dataset: Dataset, surface: Any, params: Array) -> Outcome:
        """The record of the point where an optimiser ended, which is judged but never moved."""


def family_of(model: Any) -> Family:
    if isinstance(model, type) and hasattr(model, "family"):
        raise InputError(f"The model needs its brackets: write {model.__name__}().")
    if not hasattr(model, "family"):
        raise InputError(
            f"The first argument must be a model such as Linear(), not {type(model).__name__}."
        )
    return _module(model.family)


@cache
def _module(name: str) -> Family:
    return cast(Family, import_module(f"surefit.api.{name}"))


def check_missing(missing: str) -> None:
    if missing != "drop" and missing != "error":
        raise InputError(f'missing must be "drop" or "error", not {missing!r}.')


def check_seed(seed: int) -> None:
    if type(seed) is not int or seed < 0:
        require_number("seed", seed, whole=True)
