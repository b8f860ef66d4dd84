"""Columns that have already been read, as a table that a predictor takes."""

from collections.abc import Sequence

from surefit.data.columns import Column
from surefit.data.dataset import Features
from surefit.data.sparse import sparse_panel
from surefit.data.tables import Table, open_table
from surefit.kernels.primitives import Array


def table_of(columns: Sequence[Column], rows: int) -> Table:
    table = Table(tuple(column.name for column in columns), rows, columns.__getitem__)
    table.has_dates = False
    return table


def table_of_rows(features: Features, rows: Array) -> Table:
    """A copy of some rows."""
    if len(features.panels) == 1 and not features.categories:
        sparse = sparse_panel(features.panels)
        matrix = features.panels[0][:, rows].T if sparse is None else sparse.matrix[rows]
        return open_table(matrix).renamed(features.names)
    numbers = (values for panel in features.panels for values in panel[:, rows])
    columns = list(map(Column, features.number_names, numbers))
    columns += [column._replace(values=column.values[rows]) for column in features.categories]
    return table_of(columns, len(rows))
