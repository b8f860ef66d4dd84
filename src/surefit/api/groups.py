"""`fit_groups`: one fit for each group of rows."""

from typing import Any

import numpy as np

from surefit.api.families import Roles, check_missing, check_seed, family_of
from surefit.api.fitting import fit_dataset
from surefit.api.group_fits import GroupFits
from surefit.api.result import Fit
from surefit.data.cleaning import clean
from surefit.data.columns import Column, DateColumn, as_category, as_column
from surefit.data.folds import only_rows
from surefit.data.grouping import group_rows, part_of
from surefit.data.tables import Names, Table, open_table, with_roles
from surefit.errors import InputError, names_a_row, wrong_length
from surefit.kernels.threads import in_order
from surefit.kernels.tiers import count_job
from surefit.progress import progress

_ROWS_FOR_THREADS = 2_000
"""In smaller groups the time goes to Python, where threads only wait for one another."""


def fit_groups(
    model: Any,
    data: Any,
    target: Any = None,
    *,
    by: Any,
    features: Names = None,
    exclude: Names = None,
    categorical: Names = None,
    weights: Any = None,
    sigma: Any = None,
    offset: Any = None,
    start: Any = None,
    optimizer: Any = None,
    missing: str = "drop",
    seed: int = 0,
) -> GroupFits:
    """Fit a model to each group of rows. A group that cannot be fitted does not stop the others.

    Args:
        by: The name of the column that gives each row's group, a list of names, or the values.

    The other arguments are those of `fit`.
    """
    count_job()
    family = family_of(model)
    check_missing(missing)
    check_seed(seed)
    table = open_table(with_roles(data, categorical, exclude))
    grouping = group_rows(list(map(_as_shown, _grouping_columns(table, by))), missing)
    # The groups' columns are no features, though a formula may read one.
    read = model.names if model.family == "curve" and not model.is_ready_made else ()
    table = with_roles(
        table,
        None,
        [n for n in grouping.names if table.own_name(n) in table.names and n not in read],
    )
    dataset = family.choose(model, table, Roles(target, features, weights, sigma, offset))
    if optimizer is not None:
        from surefit.solvers.running import check_optimizer

        check_optimizer(optimizer)

    def fit_one(group: int) -> Fit | str:
        rows = grouping.rows(group)
        try:
            return fit_dataset(model, part_of(dataset, rows), start, optimizer, missing, seed)
        except InputError as error:
            reason = str(error)
        if not names_a_row(reason):
            return reason
        try:
            # Among all the rows, these have the numbers that the user knows.
            clean(only_rows(dataset, np.isin(np.arange(dataset.length), rows)), missing)
        except InputError as error:
            return str(error)
        return f"{reason} Rows are counted within the group."

    fits = GroupFits(model, dataset.target.name, grouping)
    if model.family == "curve" and optimizer is None:
        from surefit.api.curve_groups import fit_together

        fit_together(fits, dataset, start, fit_one)
    waiting = fits.waiting()
    mapped = in_order if dataset.length >= _ROWS_FOR_THREADS * len(grouping.keys) else map
    with progress("Fitting groups", len(waiting)) as report:
        for done, (group, found) in enumerate(zip(waiting, mapped(fit_one, waiting))):
            fits.add(group, found)
            report(done, "")
    if not fits:
        raise InputError(f"No group could be fitted. {next(iter(fits.errors.values()))}")
    return fits


def _grouping_columns(table: Table, by: Any) -> list[Column]:
    names = [by] if isinstance(by, str) else by
    are_words = isinstance(names, (list, tuple)) and set(map(type, names)) == {str}
    if are_words and (len(names) != table.rows or set(names) <= set(table.names)):
        return [table.labels(name) for name in dict.fromkeys(names)]
    if by is None or np.ndim(by) == 0:
        raise InputError(f"by must name a column, or give each row's group, not {by!r}.")
    name = getattr(by, "name", None)
    column = as_column(by, name if name and isinstance(name, str) else "group")
    if len(column.values) != table.rows:
        raise wrong_length("by", len(column.values), table.rows)
    table.check_alignment(by, "the groups")
    return [column]


def _as_shown(column: Column) -> Column:
    """A date names its group as 2024-01-31, and not as a count of days."""
    return as_category(column) if type(column) is DateColumn else column
