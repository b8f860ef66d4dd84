"""Columns that have already been read, as a table that a predictor takes."""

from collections.abc import Sequence

from surefit.data.columns import Column
from surefit.data.tables import Table


class HeldTable(Table):
    def __init__(self, columns: Sequence[Column], rows: int) -> None:
        super().__init__(tuple(column.name for column in columns), rows, columns.__getitem__)

    def column(self, name: str) -> Column:
        return self.values_at(self.position(name))
