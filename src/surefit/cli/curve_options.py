"""The options that describe a curve, and where a fit starts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import surefit as sf
from surefit.cli.conventions import comma_list
from surefit.cli.declaring import Option, changed, flag
from surefit.cli.model_options import ModelOptions
from surefit.errors import InputError

if TYPE_CHECKING:
    from surefit.data.tables import Table


def _by_name(meaning: str, example: str) -> Any:
    return Option(help=meaning, metavar=example)


@dataclass(frozen=True)
class CurveOptions:
    formula: Annotated[
        str | None, _by_name('A curve, such as "a*exp(-t/tau) + c" or gaussian.', "TEXT")
    ] = None
    parameters: Annotated[
        str | None, _by_name("Its parameters. Default: the names that are not columns.", "A,B")
    ] = None
    start: Annotated[list[str] | None, _by_name("Starting values.", "a=1,b=2")] = None
    bounds: Annotated[list[str] | None, _by_name("Limits on parameters.", "a=0:,b=1:5")] = None
    fixed: Annotated[list[str] | None, _by_name("Parameters that are not fitted.", "c=0")] = None
    search: Annotated[bool, Option(help="Look for a curve's best minimum everywhere.")] = True

    def build(self, choice: ModelOptions, table: "Table", target: str) -> Any:
        """The curve, or else the model that `choice` describes."""
        if self.formula is None:
            for name, value in changed(self).items():
                if name != "start":
                    raise InputError(f"{flag(name, value)} needs a --formula.")
            return choice.build(table, target)
        settings = changed(choice)
        for name, value in settings.items():
            if name not in ("loss", "bend"):
                raise InputError(f"{flag(name, value)} does not apply to a --formula.")
        bounds = named_values("--bounds", self.bounds, interval, "a=0:,b=1:5")
        fixed = named_values("--fixed", self.fixed, float, "c=0")
        return sf.Curve(
            self.formula, self.parameter_names(), bounds, fixed, self.search, **settings
        )

    def parameter_names(self) -> list[str] | None:
        return comma_list(self.parameters) or None

    def starting_values(self) -> dict[str, float] | None:
        return named_values("--start", self.start, float, "a=1,b=2")


def named_values(
    option: str, given: list[str] | None, convert: Callable[[str], Any], example: str
) -> dict[str, Any] | None:
    pairs: dict[str, Any] = {}
    for item in comma_list(given):
        name, _, value = (word.strip() for word in item.rpartition("="))
        if name in pairs:
            raise InputError(f"{option} gives {name} twice.")
        try:
            pairs[name] = convert(value if name else "no name")
        except ValueError:
            raise InputError(f"{option} is written like {example}, not {item!r}.") from None
    return pairs or None


def interval(text: str) -> tuple[float | None, float | None]:
    low, high = (float(end) if end.strip() else None for end in text.split(":"))
    return low, high
