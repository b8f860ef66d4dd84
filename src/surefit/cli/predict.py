"""`surefit predict`."""

import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated, Any, Literal

import surefit as sf
from surefit.cli.data_options import ReadingOptions, column_names, column_option, columns_option
from surefit.cli.declaring import Argument, Option
from surefit.errors import InputError
from surefit.writing import atomically, check_writable, protect

if TYPE_CHECKING:
    from surefit.data.tables import Table

_NOT_CSV = (".xlsx", ".xls", ".ods", ".parquet", ".json", ".gz", ".zip")


def predict(
    model: Annotated[str, Argument(help="A file that `fit --save` wrote.", metavar="MODEL")],
    file: ReadingOptions,
    output: Annotated[
        str | None, Option(help="Write here, not to standard output.", metavar="FILE")
    ] = None,
    keep: Annotated[list[str] | None, columns_option("Columns to copy to the output.")] = None,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add a column for the probability of each class.")
    ] = False,
    interval: Annotated[
        float | None,
        Option(help="Add a prediction interval of this level, such as 0.95.", metavar="LEVEL"),
    ] = None,
    kind: Annotated[
        Literal["prediction", "confidence"],
        Option(help="An interval for a new measurement, or for the mean."),
    ] = "prediction",
    weights: Annotated[str | None, column_option("For an interval: the rows' weights.")] = None,
    sigma: Annotated[str | None, column_option("For an interval: their deviations.")] = None,
) -> None:
    """Predict with a saved model.

    The output is CSV, with a line for each row. A row that lacks an input has an empty prediction.
    """
    import polars as pl

    from surefit.data.parts.opening import part_by_part
    from surefit.data.paths import existing_file
    from surefit.data.selection import reading_notes
    from surefit.results.csv_output import write_csv

    fit = sf.load(model)
    if not isinstance(fit, sf.Fit):
        raise InputError(f"{model!r} is a next-word model. Use `surefit text generate`.")
    protect(existing_file(model))
    table = file.open()
    if output is not None and (suffix := check_writable(output).suffix.lower()) in _NOT_CSV:
        raise InputError(f"The output is CSV, which would not open as {suffix}. Name it .csv.")
    if interval is not None and fit.classes is not None:
        raise InputError("A class has no --interval. Use --probabilities.")
    if interval is None and (kind, weights, sigma) != ("prediction", None, None):
        raise InputError("--kind, --weights and --sigma need --interval.")
    names = column_names(keep, table) or ()

    def lines_for(rows: "Table") -> "pl.DataFrame":
        found = _predicted(fit, rows, probabilities)
        if interval is not None:
            found["lower"], found["upper"] = fit.predict_interval(
                rows, interval, kind, weights=weights, sigma=sigma
            )
        kept = {name: rows.values_at(rows.position(name)) for name in names}
        if clash := kept.keys() & found.keys():
            raise InputError(f"--keep names {min(clash)!r}, which is also a column of the output.")
        return pl.DataFrame(kept | found)

    frames = part_by_part(table, lines_for)
    with nullcontext(sys.stdout.buffer) if output is None else atomically(output) as stream:
        for number, frame in enumerate(frames):
            write_csv(frame, stream, header=not number)
    for note in (*table.notes, *reading_notes(table, table.remarks)):
        print(note, file=sys.stderr)


def _predicted(fit: "sf.Fit", table: "Table", probabilities: bool) -> dict[str, Any]:
    import polars as pl

    from surefit.data.columns import level_text
    from surefit.results import classes

    if fit.classes is None:
        if probabilities:
            raise InputError("This model predicts numbers, so it has no --probabilities.")
        return {"prediction": fit.predict(table)}
    labels, scores = [level_text(label) for label in fit.classes], fit.predictor.scores(table)
    chosen = pl.Series(classes.labels(scores, range(len(labels))), nan_to_null=True)
    found: dict[str, Any] = {"prediction": pl.Series(labels).gather(chosen.cast(pl.UInt32))}
    if probabilities:
        names = (f"probability_{label}" for label in labels)
        found.update(zip(names, classes.probabilities(scores).T))
    return found
