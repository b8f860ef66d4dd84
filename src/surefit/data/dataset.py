"""The columns of a table that one fit uses, each in its role."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from surefit.data.columns import (
    Column,
    DateColumn,
    as_category,
    as_column,
    require_numbers,
    same_values,
)
from surefit.data.selection import default_features, leak_notes, reading_notes
from surefit.data.tables import SparseTable, Table, as_names, open_table
from surefit.errors import InputError, listing, row_name, wrong_length
from surefit.kernels.columns import ALL_ROWS
from surefit.kernels.primitives import Array


@dataclass(slots=True)
class Features:
    """The inputs: number columns in (columns, rows) panels, and categories."""

    names: tuple[str, ...]
    number_names: tuple[str, ...]
    panels: list[Any]
    """Arrays, their stand-ins for rows that lie elsewhere, or one `SparsePanel`."""
    categories: list[Column]
    dates: tuple[str, ...] = ()
    """Those of the number columns that count days."""


@dataclass(slots=True)
class Dataset:
    """Features and target. Of the table's `length` rows, `count` are used: those in `rows`.

    `unchecked` is true until the numbers have been searched for NaN and infinity. That search
    is put off, since any such value shows in the sums of the first pass.
    """

    features: Features
    target: Column
    length: int
    count: int
    weights: Column | None = None
    sigma: Column | None = None
    offset: Column | None = None
    rows: Array = field(default_factory=lambda: ALL_ROWS)
    missing: dict[str, int] = field(default_factory=dict)
    rows_dropped: int = 0
    unchecked: bool = True
    notes: tuple[str, ...] = ()
    home: Any = None
    """What holds rows that are not in memory. Its `source(dataset, basis, fused)` reads them."""
    in_parts: ClassVar[bool] = False

    def at_hand(self) -> "Dataset":
        """Rows whose values can be indexed: these, or a sample if they lie in parts."""
        return self

    def picked(self, values: Array) -> Array:
        """The used rows of one column."""
        return values[self.rows] if len(self.rows) else values

    def total_weight(self) -> float:
        """What the summed loss is divided by to give the mean."""
        if self.weights is None:
            return float(self.count)
        return float(self.picked(self.weights.values).sum(dtype=np.float64))

    def row_weights(self) -> Array | None:
        """What multiplies each row's loss, or None where that is 1."""
        weights = None if self.weights is None else self.weights.values
        if self.sigma is None:
            return weights
        with np.errstate(all="ignore"):
            return (1.0 if weights is None else weights) / np.square(self.sigma.values, dtype=float)

    def sides(self) -> list[Array]:
        """The target, then weights and offset as far as they are needed."""
        target, weights = self.target.values, self.row_weights()
        if self.offset is None:
            return [target] if weights is None else [target, weights]
        weights = np.ones(self.length, bool) if weights is None else weights
        return [target, weights, self.offset.values]


def select(
    data: Any,
    target: Any,
    features: Sequence[str] | str | None = None,
    weights: Any = None,
    sigma: Any = None,
    offset: Any = None,
    classify: bool | None = False,
) -> Dataset:
    """Give columns their roles. All but the features are a column's name or its values.

    If `classify` is None, a target of text or of two values is classes.
    """
    table = open_table(data)
    if not table.rows:
        raise InputError("The data have no rows.")
    if target is None:
        raise InputError("There is no target. Give the name of a column, or its values.")
    taken: list[str] = []
    outcome = as_given = _in_role(table, target, "target", taken, bool(classify))
    targets = taken.copy()
    if classify is None:
        classify = outcome.levels is not None or has_two_values(outcome)
    outcome = as_category(outcome) if classify else require_numbers(outcome, "The target")
    sides: dict[str, Any] = {}
    if weights is not None or sigma is not None or offset is not None:
        for role, given in (("weights", weights), ("sigma", sigma), ("offset", offset)):
            if given is not None:
                column = _in_role(table, given, role, taken)
                sides[role] = require_numbers(column, f"The {role} column")
        _check_signs(sides.get("weights"))
    notes, names = table.notes, table.names
    if features is not None:
        table, names = _chosen(table, features, targets)
    elif taken or table.excluded:
        names = tuple(name for name in names if name not in taken and name not in table.excluded)
    if table.matrix is not None and names == table.names:
        inputs = Features(names, names, [table.matrix.T], [])
    elif isinstance(table, SparseTable) and names:
        inputs = Features(names, names, [table.panel_of(names)], [])
    else:
        if features is None and table.named:
            columns, left_out = default_features(table, names)
            left_out += [] if targets else leak_notes(as_given, columns)
        else:
            columns, left_out = [table.column(name) for name in names], []
        inputs, used = features_of(columns), [outcome, *columns, *sides.values()]
        dates = [column.name for column in used if type(column) is DateColumn]
        notes += (*left_out, *reading_notes(table, (column.name for column in used), dates))
    return Dataset(inputs, outcome, table.rows, table.rows, notes=notes, **sides)


def has_two_values(column: Column) -> bool:
    # The first rows settle it for most columns. A missing value can be a third one among them.
    return len(np.unique(column.values[:64])) <= 3 and len(as_category(column).levels or ()) == 2


def features_of(columns: Sequence[Column]) -> Features:
    numbers = [column for column in columns if column.levels is None]
    return Features(
        tuple(column.name for column in columns),
        tuple(column.name for column in numbers),
        [column.values[None] for column in numbers],
        [column for column in columns if column.levels is not None],
        tuple(column.name for column in numbers if type(column) is DateColumn),
    )


def _chosen(
    table: Table, features: Sequence[str] | str, taken: list[str]
) -> tuple[Table, tuple[str, ...]]:
    names = as_names(features)
    own = list(map(table.own_name, names))
    if len(set(own)) < len(own):
        repeated = dict.fromkeys(name for name in own if own.count(name) > 1)
        raise InputError(f"The features list {listing(repeated)} more than once.")
    if taken and taken[0] in own:
        raise InputError(f"{taken[0]!r} is the target, so it cannot also be a feature.")
    if table.excluded:
        names = tuple(name for name in names if table.own_name(name) not in table.excluded)
    if not table.named and len(names) == len(table.names) and set(names) != set(table.names):
        table = table.renamed(names)
    return table, names


def _in_role(
    table: Table, given: Any, role: str, taken: list[str], classify: bool = False
) -> Column:
    """The column for a role. If it is one of the table's own, its name is added to `taken`."""
    if isinstance(given, str) or (type(given) is int and str(given) in table.names):
        taken.append(table.own_name(str(given)))
        return (table.labels if classify else table.column)(str(given))
    if role == "sigma" and isinstance(given, Real):
        given = np.full(table.rows, given)
    name = getattr(given, "name", None)
    column = as_column(given, name if name and isinstance(name, str) else role)
    if len(column.values) != table.rows:
        raise wrong_length(f"the {role}", len(column.values), table.rows)
    if name is not None or hasattr(given, "index"):
        table.check_alignment(given, f"the {role}")
        if name in table.names and same_values(column, table.labels(name)):
            taken.append(name)
            return column
    if role == "offset":
        # Prediction looks the offset up by name, and log(frame.hours) is still named "hours".
        return column._replace(name="given offset" if role in table.names else role)
    return column


def _check_signs(weights: Column | None) -> None:
    if weights is not None and (negative := weights.values < 0).any():
        row = int(negative.argmax())
        raise InputError(
            f"The weight in {weights.name!r} is negative ({weights.values[row]:g}) "
            f"in {row_name(row)}."
        )
