"""`surefit fit`."""

import sys
from typing import Annotated, Any

import surefit as sf
from surefit.cli.conventions import show
from surefit.cli.curve_options import CurveOptions
from surefit.cli.data_options import ColumnOptions, FileOptions, column_names, columns_option
from surefit.cli.declaring import Option
from surefit.cli.model_options import ModelOptions
from surefit.cli.optimizer_options import OptimizerOptions
from surefit.errors import InputError
from surefit.writing import check_outputs


def fit(
    file: FileOptions,
    columns: ColumnOptions,
    choice: ModelOptions,
    curve: CurveOptions,
    method: OptimizerOptions,
    by: Annotated[list[str] | None, columns_option("Fit each group of rows on its own.")] = None,
    robust: Annotated[
        bool, Option("--robust", help="Standard errors that allow unequal variances (HC3).")
    ] = False,
    device: Annotated[
        str | None, Option(help="Fit on a GPU, which needs torch.", metavar="cpu|cuda|cuda:N")
    ] = None,
    seed: Annotated[int, Option(help="Decides everything that is random.")] = 0,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
    save: Annotated[
        str | None, Option(help="Write the model to a file, for `predict`.", metavar="MODEL")
    ] = None,
    report: Annotated[
        str | None, Option(help="Write a page with the verdict and figures.", metavar="FILE.html")
    ] = None,
) -> None:
    """Fit a model to a table, and print its coefficients and the verdict.

    The exit status is 0 for a fit, 1 if a run diverged or the default solver did not converge,
    and 2 for bad input.
    """
    from surefit.data.device import chosen_device

    if by and (save, report) != (None, None):
        option = "--report describes" if save is None else "--save writes"
        raise InputError(f"{option} one model, so it cannot be combined with --by.")
    if by and robust:
        raise InputError("--robust is for one fit, so it cannot be combined with --by.")
    if chosen_device(device, None) and by:
        raise InputError("Groups are fitted on the processor. Leave out --device.")
    table = file.open()
    check_outputs(save, report)
    model, optimizer = curve.build(choice, table, columns.target), method.build()
    arguments = columns.arguments(table)
    arguments.update(start=curve.starting_values(), optimizer=optimizer, seed=seed)
    result: Any = (
        sf.fit_groups(model, table, by=column_names(by, table), **arguments)
        if by
        else sf.fit(model, table, **arguments, device=device)
    )
    if robust:
        result = result.robust()
    if save is not None:
        result.save(save)
    if report is not None:
        result.report(report)
    show(result, as_json)
    sys.exit(int(any(map(_failed, result.values() if by else [result]))))


def _failed(result: "sf.Fit") -> bool:
    if result.history is None:
        return result.verdict == sf.Verdict.NOT_CONVERGED
    return result.history.ending == "diverged"
