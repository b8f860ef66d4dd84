"""A table in parts, and one of its parts as that whole table would read it."""

import operator
from collections.abc import Callable, Mapping
from copy import copy
from functools import partial
from typing import Any

import numpy as np

from surefit.data.columns import Column, Filling
from surefit.data.parts.runs import Parts
from surefit.data.parts.senses import Sense, settle
from surefit.data.parts.store import Store
from surefit.data.tables import Table
from surefit.kernels.primitives import Array

Key = tuple[int, bool]
"""A column's position, and whether it is read as labels."""


class SettledTable(Table):
    """One part. `classes` is the position of a column of classes; `asked` is what has been read."""

    def __init__(
        self,
        cells: Table,
        sense_of: Callable[[Key], Sense],
        categorical: frozenset[str],
        classes: int | None,
    ) -> None:
        matrix = None if categorical else cells.matrix
        super().__init__(cells.names, cells.rows, cells.values_at, matrix, cells.named)
        self._cells, self._sense_of, self.classes_at = cells, sense_of, classes
        self.categorical = categorical
        self.asked: set[int] = set()
        self.senses: dict[Key, Sense] = {}

    def own_name(self, name: str) -> str:
        return self._cells.own_name(name)

    def position(self, name: str) -> int:
        self.asked.add(at := self._cells.position(name))
        return at

    def column(self, name: str) -> Column:
        return self._read(name, False)

    def labels(self, name: str) -> Column:
        return self._read(name, self.position(name) == self.classes_at)

    def written(self, name: str) -> Column:
        self.position(name)
        return self._cells.written(name)

    def sense(self, name: str, as_labels: bool = False) -> Sense:
        key = self.position(name), as_labels or self.own_name(name) in self.categorical
        return self.senses.setdefault(key, self._sense_of(key))

    def _read(self, name: str, as_labels: bool) -> Column:
        sense = self.sense(name, as_labels)
        self.remarks[name] = sense.remarks
        return sense.read(self._cells, self.position(name))._replace(name=name)

    def renamed(self, names: Any) -> Table:
        categorical = frozenset(names[self.position(name)] for name in self.categorical)
        table = copy(self)
        table._cells, table.categorical = self._cells.renamed(names), categorical
        table.names, table.named = tuple(names), True
        return table


class Outline(SettledTable):
    """The first rows. A column is settled, by a pass over it, when it is first asked for."""

    def __init__(self, whole: "PartedTable", classes: int | None) -> None:
        super().__init__(whole.store.head, whole.sense_of, whole.categorical, classes)
        self.notes, self.excluded, self.remarks = whole.notes, whole.excluded, whole.remarks
        self._store = whole.store

    def filling(self, column: Column) -> Filling:
        sense, at = self.sense(column.name), self.position(column.name)
        if sense.filling is not None:
            return sense.filling
        present = partial(_count_present, sense.read, at)
        found = self._store.parts([at]).reduce(present, operator.add, f"Reading {column.name}")
        return Filling(self._store.rows, found, found)


def _count_present(read: Callable[[Table, int], Column], position: int, table: Table) -> int:
    return table.rows - int(np.isnan(read(table, position).values).sum())


class PartedTable(Table):
    """A table that `fit` and `predict` take a part at a time. Asked for a column, it is read whole.

    That is refused if it would not fit in memory.
    """

    def __init__(self, store: Store) -> None:
        head = store.head
        super().__init__(head.names, store.rows, self._cells_at, None, head.named, head.notes)
        self.store = store
        self._senses: dict[Key, Sense] = {}
        self._whole: list[Table] = []

    def own_name(self, name: str) -> str:
        return self.store.head.own_name(name)

    def position(self, name: str) -> int:
        return self.store.head.position(name)

    def sense_of(self, key: Key) -> Sense:
        if key not in self._senses:
            self._senses[key] = settle(self.store, *key)
        return self._senses[key]

    def outline(self, classes: str | None = None) -> Outline:
        known = classes is not None and self.own_name(classes) in self.names
        return Outline(self, self.position(classes) if classes and known else None)

    def in_brief(self, name: str) -> Column:
        column = self.outline().column(name)
        if column.levels is not None or len(np.unique(column.values)) > 3:
            return column
        filling = self.sense_of((self.position(name), True)).filling
        return Column(name, np.arange(min(filling.distinct if filling else 1, 3) or 1))

    def each_part(
        self, function: Callable[..., Any], outline: Outline, others: Mapping[str, "Beside"]
    ) -> tuple[Any, Parts]:
        """`function(table, **columns)` on the first rows, which settles what it reads; and on all.

        Afterwards `outline.senses` are those of the columns that it reads.
        """
        outline.asked.clear()
        outline.senses.clear()
        heads = {role: other.head for role, other in others.items()}
        first = self.store.on_head(partial(function, outline, **heads))
        settings = dict(outline.senses).__getitem__, self.categorical, outline.classes_at
        work = partial(_on_settled, function, settings, list(others))
        parts = self.store.parts(sorted(outline.asked))
        return first, parts.mapped(work, *(other.parts for other in others.values()))

    def beside(self, given: Mapping[str, Any], classes: str = "") -> dict[str, "Beside"]:
        """Those of the `given` that are a value for each row. The role `classes` holds classes."""
        return {
            role: Beside(self.store.beside(values, role), role == classes)
            for role, values in given.items()
            if values is not None and not np.isscalar(values)
        }

    def gathered(self, function: Callable[..., Array], given: Mapping[str, Any]) -> Any:
        others = self.beside(given)
        rest = {role: value for role, value in given.items() if role not in others}
        first, parts = self.each_part(partial(function, **rest), self.outline(), others)
        return parts.gathered(first)

    def whole(self, purpose: str = "This") -> Table:
        """In memory, with the same roles."""
        if not self._whole:
            self._whole.append(self.store.whole(purpose))
        table = copy(self._whole[0])
        table.notes, table.remarks = self.notes, self.remarks
        table.categorical, table.excluded = self.categorical, self.excluded
        table.matrix = None if self.categorical else table.matrix
        return table

    def _cells_at(self, position: int) -> Any:
        return self.whole().values_at(position)

    def column(self, name: str) -> Column:
        return self.whole().column(name)

    def labels(self, name: str) -> Column:
        return self.whole().labels(name)

    def written(self, name: str) -> Column:
        return self.whole().written(name)


class Beside:
    """A column that was given apart from the table: its first rows, and its parts."""

    def __init__(self, store: Store, as_labels: bool) -> None:
        self.sense = settle(store, 0, as_labels)
        # With no name, it cannot be taken for one of the table's own columns.
        read = partial(_unnamed, self.sense.read)
        self.head, self.parts = read(store.head), store.parts([0]).mapped(read)


def _unnamed(read: Callable[[Table, int], Column], table: Table) -> Column:
    return read(table, 0)._replace(name="")


def _on_settled(
    function: Callable[..., Any], settings: Any, roles: list[str], cells: Table, *columns: Column
) -> Any:
    return function(SettledTable(cells, *settings), **dict(zip(roles, columns)))
