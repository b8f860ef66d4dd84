"""`surefit fit`."""

import json
from typing import Annotated

from typer import Exit, Option

import surefit as sf
from surefit.cli.data_options import ColumnOptions, FileOptions
from surefit.cli.groups import with_groups
from surefit.cli.model_options import ModelOptions
from surefit.writing import check_writable


@with_groups
def fit(
    file: FileOptions,
    columns: ColumnOptions,
    choice: ModelOptions,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
    save: Annotated[
        str | None, Option(help="Write the model to a file, for `predict`.", metavar="MODEL")
    ] = None,
) -> None:
    """Fit a model to a table, and print its coefficients and the verdict.

    The exit status is 0 for a fit, 1 if it did not converge, and 2 for bad input.
    """
    table = file.open()
    if save is not None:
        check_writable(save)
    result = sf.fit(choice.build(table, columns.target), table, **columns.arguments(table))
    if save is not None:
        result.save(save)
    print(json.dumps(result.to_dict(), indent=2, allow_nan=False) if as_json else result)
    if result.verdict == sf.Verdict.NOT_CONVERGED:
        raise Exit(1)
