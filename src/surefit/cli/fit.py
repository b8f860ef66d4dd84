"""`surefit fit`."""

import json
from typing import Annotated

from typer import Exit, Option

import surefit as sf
from surefit.cli.data_options import ColumnOptions, FileOptions
from surefit.cli.groups import with_groups
from surefit.cli.model_options import ModelOptions
from surefit.cli.optimizer_options import OptimizerOptions
from surefit.writing import check_writable


@with_groups
def fit(
    file: FileOptions,
    columns: ColumnOptions,
    choice: ModelOptions,
    method: OptimizerOptions,
    seed: Annotated[int, Option(help="Decides everything that is random.")] = 0,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
    save: Annotated[
        str | None, Option(help="Write the model to a file, for `predict`.", metavar="MODEL")
    ] = None,
) -> None:
    """Fit a model to a table, and print its coefficients and the verdict.

    The exit status is 0 for a fit, 1 if a run diverged or the default solver did not converge,
    and 2 for bad input.
    """
    table = file.open()
    if save is not None:
        check_writable(save)
    model, optimizer = choice.build(table, columns.target), method.build()
    result = sf.fit(model, table, **columns.arguments(table), optimizer=optimizer, seed=seed)
    if save is not None:
        result.save(save)
    print(json.dumps(result.to_dict(), indent=2, allow_nan=False) if as_json else result)
    if optimizer is None:
        failed = result.verdict == sf.Verdict.NOT_CONVERGED
    else:
        failed = result.history is not None and result.history.ending == "diverged"
    raise Exit(int(failed))
