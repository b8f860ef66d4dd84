"""`surefit compare`."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Annotated, Any

import surefit as sf
from surefit.cli.conventions import comma_list, show
from surefit.cli.data_options import ColumnOptions, FileOptions
from surefit.cli.declaring import Option
from surefit.cli.model_options import ModelName, ModelOptions
from surefit.errors import InputError, listing

if TYPE_CHECKING:
    from surefit.data.tables import Table

_MOST_DEFAULT_TERMS = 300


_KINDS: dict[str, tuple[Callable[[str], Any], str]] = {
    "model": (ModelName, listing(ModelName)),
    "degree": (int, "whole numbers"),
    "l2": (str, "numbers and auto"),
    "l1": (float, "numbers"),
    "hidden": (int, "whole numbers"),
}


def _several(meaning: str, example: str) -> Any:
    return Option(help=meaning, metavar=example)


@dataclass(frozen=True)
class Candidates:
    model: Annotated[
        list[str] | None, _several("Kinds of model. Default: from the target.", "linear,network")
    ] = None
    degree: Annotated[list[str] | None, _several("Degrees to try.", "1,2,3")] = None
    l2: Annotated[list[str] | None, _several("Penalties on the squares.", "0,0.1,auto")] = None
    l1: Annotated[list[str] | None, _several("Penalties on the sizes.", "0,0.1")] = None
    hidden: Annotated[list[str] | None, _several("Networks of these sizes.", "16,64")] = None
    formula: Annotated[list[str] | None, _several("A curve. May be repeated.", "TEXT")] = None

    def models(self, table: "Table", columns: ColumnOptions) -> list[Any]:
        given = {name: values for name in _KINDS if (values := self._values(name))}
        if not given and not self.formula:
            return _default_models(table, columns)
        names, sizes = given.pop("model", []), given.pop("hidden", [])
        if "curve" in names and not self.formula:
            raise InputError("A curve needs its --formula.")
        kinds = [name for name in names if name not in ("network", "curve")]
        kinds = kinds or ([None] if given else [])
        models = [
            ModelOptions(kind, **dict(zip(given, values))).build(table, columns.target)
            for kind, *values in product(kinds, *given.values())
        ]
        if sizes or "network" in names:
            models += [sf.Network(size) for size in sizes] or [sf.Network()]
        return [*models, *map(sf.Curve, self.formula or ())]

    def _values(self, name: str) -> list[Any]:
        convert, expected = _KINDS[name]
        words = comma_list(getattr(self, name))
        try:
            return list(dict.fromkeys(map(convert, words)))
        except ValueError:
            raise InputError(f"--{name} takes {expected}, not {','.join(words)!r}.") from None


def _default_models(table: "Table", columns: ColumnOptions) -> list[Any]:
    """The model that suits the target, at the degrees that the rows can bear, and a network."""
    from surefit.data.dataset import select

    arguments = columns.arguments(table)
    del arguments["missing"]
    numbers = len(select(table, **arguments, classify=True).features.number_names)
    room = min(_MOST_DEFAULT_TERMS, table.rows / 4)
    degrees = [1, *(n for n in (2, 3) if numbers and math.comb(numbers + n, n) <= room)]
    models = [ModelOptions(degree=degree).build(table, columns.target) for degree in degrees]
    return models if columns.offset else [*models, sf.Network()]


def compare(
    file: FileOptions,
    columns: ColumnOptions,
    candidates: Candidates,
    folds: Annotated[int, Option(help="How many parts the rows are dealt into.")] = 5,
    seed: Annotated[int, Option(help="Decides the folds.")] = 0,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Rank models by how well they predict rows that they were not fitted to.

    Every combination of the listed values is tried. With none, the model that suits the target is
    tried at up to three degrees, beside a network.
    """
    table = file.open()
    models = candidates.models(table, columns)
    result = sf.compare(models, table, **columns.arguments(table), folds=folds, seed=seed)
    show(result, as_json)
    if any(sf.Verdict.NOT_CONVERGED in standing.verdicts for standing in result):
        sys.exit(1)
