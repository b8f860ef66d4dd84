"""Matching new rows to the columns that a model was fitted on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from surefit.data.cleaning import missing_numbers
from surefit.data.columns import MISSING, Column, as_category, level_text, require_numbers
from surefit.data.dataset import Features, features_of
from surefit.data.tables import Table, open_table
from surefit.errors import InputError, counted, listing, row_name
from surefit.kernels.primitives import Array


@dataclass(slots=True)
class Inputs:
    """The names of a model's features, and the levels of those that are categories."""

    names: tuple[str, ...]
    levels: dict[str, tuple[Any, ...]]

    @classmethod
    def of(cls, features: Features) -> "Inputs":
        return cls(features.names, {c.name: c.levels or () for c in features.categories})

    def read(self, table: Table) -> tuple[Features, int, Array | None]:
        """The features, the number of rows, and which rows lack a category, if any can.

        Named columns are matched by name, and an array's by position.
        """
        if not table.named:
            table = self._by_position(table)
        if table.matrix is not None and table.names == self.names and not self.levels:
            return Features(self.names, self.names, [table.matrix.T], []), table.rows, None
        columns, absent = [], np.zeros(table.rows, bool)
        for name in self.names:
            column = table.column(name)
            if name in self.levels:
                codes = _recoded(column, self.levels[name])
                absent |= codes == MISSING
                columns.append(Column(name, np.maximum(codes, 0), self.levels[name]))
            else:
                columns.append(require_numbers(column, "Column"))
        return features_of(columns), table.rows, absent

    def _by_position(self, table: Table) -> Table:
        wanted, given = len(self.names), len(table.names)
        if given != wanted and set(self.names) <= set(table.names):
            return table
        if given == 1 and table.rows == wanted != 1 and table.matrix is not None:
            table, given = open_table(table.matrix.T), wanted
        if given != wanted:
            raise InputError(
                f"The model takes {counted(wanted, 'column')} ({listing(self.names)}), "
                f"but the data have {given:,}."
            )
        return table if set(self.names) == set(table.names) else table.renamed(self.names)


def refuse_infinity(features: Features, rows: int) -> None:
    list(missing_numbers(features.number_names, features.panels, np.ones(rows, bool)))


def _recoded(column: Column, known: tuple[Any, ...]) -> Array:
    if not len(column.values):
        return np.empty(0, np.int32)
    name, codes, levels = as_category(column)
    code_of = {level_text(level): code for code, level in enumerate(known)}
    unseen = MISSING - 1
    mapping = [code_of.get(level_text(level), unseen) for level in levels or ()]
    recoded = np.array([*mapping, MISSING], np.int32)[codes]
    if unseen in mapping and recoded.min() == unseen:
        row = int(recoded.argmin())
        raise InputError(
            f"Column {name!r} has {level_text((levels or ())[codes[row]])!r} in {row_name(row)}, "
            f"which the model has not seen. It knows {listing(code_of)}."
        )
    return recoded
