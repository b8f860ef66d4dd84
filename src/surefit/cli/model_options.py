"""The options that describe a model. Each is the argument of the same name in Python."""

import dataclasses
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import surefit as sf
from surefit.cli.declaring import Option, changed, flag
from surefit.errors import InputError

if TYPE_CHECKING:
    from surefit.data.columns import Column
    from surefit.data.tables import Table


class ModelName(StrEnum):
    LINEAR = "linear"
    LOGISTIC = "logistic"
    SOFTMAX = "softmax"
    POISSON = "poisson"
    NETWORK = "network"


@dataclass(frozen=True)
class ModelOptions:
    model: Annotated[ModelName | None, Option(help="Default: chosen from the target.")] = None
    degree: Annotated[int, Option(help="Add powers and products up to this degree.")] = 1
    intercept: Annotated[bool, Option(help="Fit a constant term.")] = True
    l2: Annotated[
        str, Option(help="A penalty on the squares of the coefficients.", metavar="X|auto")
    ] = "0"
    l1: Annotated[float, Option(help="A penalty on their sizes, which sets some to zero.")] = 0
    standardize: Annotated[bool, Option(help="Penalise standardised columns.")] = True
    firth: Annotated[bool, Option("--firth", help="Keep logistic estimates finite.")] = False
    loss: Annotated[
        str, Option(help="huber limits the pull of outliers.", metavar="squared|huber")
    ] = "squared"
    bend: Annotated[
        float | None, Option(help="The residual at which Huber's loss becomes a line.")
    ] = None
    hidden: Annotated[int | None, Option(help="A network's hidden units. Default: 100.")] = None
    task: Annotated[
        str | None, Option(help="What a network predicts.", metavar="regression|classification")
    ] = None

    def build(self, table: "Table", target: str) -> Any:
        """The model. If the target decided which, the table's notes say so."""
        if self.model is not None:
            return self.named(self.model)
        name, reason = _suited_to(table.in_brief(target))
        note = f"The model is {name}, since {reason}; --model changes it."
        table.notes = (note, *table.notes)
        return self.named(name)

    def named(self, name: str) -> Any:
        settings = changed(self)
        settings.pop("model", None)
        with suppress(KeyError, ValueError):  # the model itself refuses any word but "auto"
            settings["l2"] = float(settings["l2"])
        kind = getattr(sf, name.capitalize())
        accepted = {field.name for field in dataclasses.fields(kind)}
        for setting, value in settings.items():
            if setting not in accepted:
                raise InputError(f"{flag(setting, value)} does not apply to a {name} model.")
        return kind(**settings)


def _suited_to(target: "Column") -> tuple[ModelName, str]:
    from surefit.data.dataset import has_two_values

    if has_two_values(target):
        return ModelName.LOGISTIC, f"{target.name} has two values"
    if target.levels is not None:
        return ModelName.SOFTMAX, f"{target.name} is text"
    return ModelName.LINEAR, f"{target.name} holds numbers"
