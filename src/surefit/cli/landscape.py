"""`surefit landscape`."""

import dataclasses
from collections import Counter
from dataclasses import dataclass
from typing import Annotated, Any

import surefit as sf
from surefit.cli.conventions import comma_list
from surefit.cli.curve_options import CurveOptions, interval, named_values
from surefit.cli.data_options import ColumnOptions, FileOptions, column_option
from surefit.cli.declaring import Argument, Option, changed, flag
from surefit.cli.model_options import ModelOptions
from surefit.cli.optimizer_options import OptimizerOptions, optimizer_named
from surefit.errors import InputError, counted, listing
from surefit.writing import atomically, check_writable

_FORMATS = ("png", "svg", "pdf")


@dataclass(frozen=True)
class _File(FileOptions):
    data: Annotated[
        str, Argument(help="A table. Without one, --formula is itself the loss.", metavar="DATA")
    ] = ""


@dataclass(frozen=True)
class _Columns(ColumnOptions):
    target: Annotated[str, column_option("The column to predict.")] = ""


@dataclass(frozen=True)
class _Runs(OptimizerOptions):
    optimizer: Annotated[
        list[str] | None,
        Option(help="Draw their paths. A rate may follow a colon.", metavar="gd:0.1,adam,newton"),
    ] = None  # type: ignore[assignment]

    def build(self) -> list[Any]:
        """Each takes those of the shared settings that apply to it."""
        settings, optimizers = changed(self), []
        items = comma_list(settings.pop("optimizer", None))
        unused = set(settings)
        for name, _, rate in (item.partition(":") for item in items):
            fields = {field.name for field in dataclasses.fields(optimizer_named(name))}
            own = {key: value for key, value in settings.items() if key in fields}
            unused -= own.keys()
            if rate:
                own |= named_values("--optimizer", [f"rate={rate}"], float, "gd:0.1") or {}
            optimizers.append(OptimizerOptions(name, **own).build())
        if unused:
            raise InputError(f"{flag(min(unused))} applies to no --optimizer that was named.")
        return optimizers


def landscape(
    file: _File,
    columns: _Columns,
    choice: ModelOptions,
    curve: CurveOptions,
    runs: _Runs,
    output: Annotated[str, Option(help="A PNG, SVG or PDF file.", metavar="FILE.png")],
    over: Annotated[
        str | None, Option(help="What lies along the axes.", metavar="A,B|path|curvature")
    ] = None,
    window: Annotated[
        list[str] | None, Option(help="Default: around the fit.", metavar="a=0:2,b=-1:1")
    ] = None,
    seed: Annotated[int, Option(help="Decides everything that is random.")] = 0,
) -> None:
    """Draw the loss surface, with its minima, saddles and maxima, and optimisers' paths."""
    table = file.open() if file.data else None
    form = check_writable(output).suffix[1:].lower()
    if form not in _FORMATS:
        raise InputError(f"--output must end in .png, .svg or .pdf, which {output!r} does not.")
    limits = named_values("--window", window, interval, "a=0:2,b=-1:1")
    if table is None:
        objective = _bare_function(curve, changed(file) | changed(columns) | changed(choice))
    elif not columns.target:
        raise InputError("--target is needed with a table.")
    else:
        model = curve.build(choice, table, columns.target)
        objective = sf.Objective(model, table, **columns.arguments(table))
    start = curve.starting_values()
    optimizers = runs.build() or [None] * (start is not None)
    paths = [sf.minimize(objective, optimizer, start, seed) for optimizer in optimizers]
    axes = comma_list(over) if over and "," in over else over
    found = objective.landscape(over=axes, window=limits, paths=paths)

    from surefit.plots.style import as_bytes, detached_axes

    picture = as_bytes(found.plot(detached_axes((7.2, 5.4))).figure, form)
    with atomically(output) as stream:
        stream.write(picture)
    _describe(output, found, paths, table.notes if table else ())


def _bare_function(curve: CurveOptions, others: dict[str, Any]) -> "sf.Objective":
    if curve.formula is None:
        raise InputError("Give a table and its --target, or a --formula to draw by itself.")
    for name, value in (others | changed(curve)).items():
        if name not in ("formula", "parameters", "start"):
            raise InputError(f"{flag(name, value)} needs a table.")
    return sf.Objective.from_formula(curve.formula, curve.parameter_names())


def _describe(output: str, found: Any, paths: list[Any], notes: tuple[str, ...]) -> None:
    from surefit.results.layout import text_page

    lines = [
        f"{label}: loss {run.loss:.6g} after {counted(int(run.history.step[-1]), 'step')}; "
        f"{run.verdict}."
        for label, run in zip(found.paths, paths)
    ]
    if kinds := Counter(point.kind for point in found.points):
        lines.append(f"Stationary points: {listing(f'{k} ({n})' for k, n in kinds.items())}.")
    print(text_page(f"Wrote {output}.", [], [*notes, *lines]).rstrip())
