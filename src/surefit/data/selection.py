"""Which columns are features when the user names none, and notes on how the columns were read."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from surefit.data.columns import Column, same_values
from surefit.data.tables import Table
from surefit.errors import InputError, listing, setting

_ID = re.compile(r"(?i:(.*[ _.])?id|index|row)|.*[a-z]I[Dd]").fullmatch


def default_features(table: Table, names: Sequence[str]) -> tuple[list[Column], list[str]]:
    """Those of the columns from which something can be learnt, and notes on the others."""
    columns, notes = [], []
    left_out: dict[str, list[str]] = {}
    for name in names:
        column = None if name.startswith("Unnamed: ") else table.column(name)
        if column is None:
            left_out.setdefault("having no name", []).append(name)
        elif name not in table.categorical and (fault := _fault(table, column)):
            left_out.setdefault(fault, []).append(name)
        else:
            columns.append(column)
            if column.levels is None and _ID(name) and _are_serial(column):
                notes.append(
                    f"{name} looks like an identifier, but is used as a number; "
                    f"{setting('exclude', name)} leaves it out."
                )
    if left_out:
        reasons = "; ".join(f"{listing(some)}, as {fault}" for fault, some in left_out.items())
        said = f"Left out {reasons}. To use such a column, list it in {setting('features')}."
        if not columns:
            raise InputError(f"No features are left. {said}")
        notes.insert(0, said)
    return columns, notes


def leak_notes(target: Column, features: Sequence[Column]) -> list[str]:
    """For a target given as values, which may have been taken from one of the features."""

    def repeats(column: Column) -> bool:
        # The first row rules out nearly every column, without a pass.
        alike = column.values[0] == target.values[0] and column.levels == target.levels
        return alike and same_values(column, target)

    return [
        f"The target has the {'name' if column.name == target.name else 'values'} of the column "
        f"{column.name}, which is used as a feature; {setting('exclude', column.name)} "
        "leaves it out."
        for column in features
        if column.name == target.name or repeats(column)
    ]


def _fault(table: Table, column: Column) -> str | None:
    _, values, levels = column
    if levels is None:
        begins_empty = values[0] != values[0] and np.isnan(values).all()
        return "empty" if begins_empty and not table.filling(column).present else None
    rows, present, count = table.filling(column)
    if count == present >= 4 or (count >= 20 and 2 * count > present):
        return "an identifier: nearly every row has its own text"
    if 2 * present < rows:
        return "mostly empty"
    return "having one value only" if count == 1 < present else None


def _are_serial(column: Column) -> bool:
    values = column.values
    return bool((values == values // 1).all()) and len(np.unique(values)) == len(values) > 3


def reading_notes(table: Table, used: Iterable[str], dates: Sequence[str] = ()) -> list[str]:
    """One sentence for each assumption, with all the columns for which it was made."""
    made: dict[str, list[str]] = {}
    for name in used:
        for remark in table.remarks.get(name, ()):
            made.setdefault(remark, []).append(name)
    if dates:
        made["a date counts as the days since 1970-01-01"] = list(dates)
    return [f"In {listing(names)}, {remark}." for remark, names in made.items()]
