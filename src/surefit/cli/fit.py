"""`surefit fit`."""

import json
from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, Exit, Option


class ModelName(StrEnum):
    LINEAR = "linear"
    LOGISTIC = "logistic"
    SOFTMAX = "softmax"


def fit(
    data: Annotated[str, Argument(help="A CSV or Parquet file.", metavar="DATA")],
    target: Annotated[str, Option(help="The column to predict.", metavar="COL")],
    features: Annotated[
        str | None, Option(help="The columns to use. Default: all the others.", metavar="A,B")
    ] = None,
    model: Annotated[ModelName | None, Option(help="Default: chosen from the target.")] = None,
    degree: Annotated[int, Option(help="Add powers and products up to this degree.")] = 1,
    intercept: Annotated[bool, Option(help="Fit a constant term.")] = True,
    weights: Annotated[
        str | None, Option(help="A column that multiplies each row's loss.", metavar="COL")
    ] = None,
    sigma: Annotated[
        str | None, Option(help="A column of the target's standard deviations.", metavar="COL")
    ] = None,
    l2: Annotated[float, Option(help="A penalty on the squares of the coefficients.")] = 0,
    missing: Annotated[
        str, Option(help="What to do with incomplete rows.", metavar="drop|error")
    ] = "drop",
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Fit a model to a table, and print its coefficients and the verdict.

    The exit status is 0 for a fit, 1 if it did not converge, and 2 for bad input.
    """
    import surefit as sf
    from surefit.data.tables import open_table

    table = open_table(data)
    if model is None:
        model, reason = _suited_to(table.column(target))
        table.notes = (f"The model is {model}, since {reason}; --model changes it.", *table.notes)
    kind = getattr(sf, model.capitalize())
    result = sf.fit(
        kind(degree=degree, intercept=intercept, l2=l2),
        table,
        target,
        features=None if features is None else [name.strip() for name in features.split(",")],
        weights=weights,
        sigma=sigma,
        missing=missing,
    )
    print(json.dumps(result.to_dict(), indent=2, allow_nan=False) if as_json else result)
    if result.verdict == sf.Verdict.NOT_CONVERGED:
        raise Exit(1)


def _suited_to(target: Any) -> tuple[ModelName, str]:
    from surefit.data.columns import as_category

    if len(as_category(target).levels or ()) == 2:
        return ModelName.LOGISTIC, f"{target.name} has two values"
    if target.levels is not None:
        return ModelName.SOFTMAX, f"{target.name} is text"
    return ModelName.LINEAR, f"{target.name} holds numbers"
