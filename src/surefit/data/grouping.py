"""Dividing a table's rows into groups by the values of some columns."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from surefit.data.columns import MISSING, Column
from surefit.data.dataset import Dataset
from surefit.errors import InputError, listing, missing_value
from surefit.kernels.primitives import Array


class Grouping(NamedTuple):
    names: tuple[str, ...]
    keys: list[Any]
    """In sorted order: each a value or, for several columns, a tuple of them."""
    order: Array
    """The rows of group k are `order[edges[k] : edges[k + 1]]`. Those before have no group."""
    edges: Array

    def rows(self, group: int) -> Array:
        return self.order[self.edges[group] : self.edges[group + 1]]


def group_rows(columns: list[Column], missing: str) -> Grouping:
    absent = np.zeros(len(columns[0].values), bool)
    for name, values, levels in columns:
        absent |= values != values if levels is None else values == MISSING
        if missing == "error" and absent.any():
            raise missing_value(name, int(absent.argmax()))
    names = tuple(column.name for column in columns)
    if absent.all():
        raise InputError(f"There are no groups: no row has a value in {listing(names)}.")
    order = np.lexsort([*(column.values for column in columns[::-1]), ~absent])
    first = int(np.count_nonzero(absent))
    ordered = [column.values[order[first:]] for column in columns]
    changes = np.any([values[1:] != values[:-1] for values in ordered], axis=0)
    starts = np.append(0, 1 + np.flatnonzero(changes))
    labels = [values[starts].tolist() for values in ordered]
    for own, (_, _, levels) in zip(labels, columns):
        own[:] = own if levels is None else [levels[code] for code in own]
    keys = labels[0] if len(labels) == 1 else list(zip(*labels))
    return Grouping(names, keys, order, np.append(first + starts, len(order)))


def part_of(dataset: Dataset, rows: Array) -> Dataset:
    """A copy of some rows of a dataset that has not been cleaned."""

    def of(column: Any) -> Any:
        return column and column._replace(values=column.values[rows])

    features = replace(
        dataset.features,
        panels=[panel[:, rows] for panel in dataset.features.panels],
        categories=[of(column) for column in dataset.features.categories],
    )
    sides = {role: of(getattr(dataset, role)) for role in ("target", "weights", "sigma", "offset")}
    return replace(dataset, features=features, length=len(rows), count=len(rows), **sides)
