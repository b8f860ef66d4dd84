"""The rows that a figure shows: all of them, or a fair sample of a large table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from surefit.data.cleaning import clean
from surefit.data.columns import Column
from surefit.data.dataset import Dataset, select
from surefit.data.held import table_of, table_of_rows
from surefit.data.inputs import Inputs, recoded
from surefit.data.tables import Table, open_table
from surefit.errors import InputError, counted, listing, suggestion
from surefit.kernels.primitives import Array
from surefit.results import classes, predictions
from surefit.results.linear_predictor import side_values
from surefit.results.record import Record

MOST_ROWS = 5000
_MOST_CELLS = 20_000_000


@dataclass(frozen=True, eq=False)
class Sample:
    record: Record
    table: Table
    target: Array
    """Numbers, or places in `record.classes`."""
    total: int
    weights: Array | None
    sigma: Array | None
    offset: Array | None

    @classmethod
    def of(cls, record: Record, dataset: Dataset) -> "Sample":
        total, dataset = dataset.count, dataset.at_hand()
        count = min(MOST_ROWS, max(_MOST_CELLS // (len(dataset.features.names) + 1), 200))
        rows = np.arange(min(dataset.count, count))
        if dataset.count > count:
            rows = np.sort(np.random.default_rng(0).choice(dataset.count, count, replace=False))
        rows = dataset.rows[rows] if len(dataset.rows) else rows
        sides = (dataset.weights, dataset.sigma, dataset.offset)
        weights, sigma, offset = (None if side is None else side.values[rows] for side in sides)
        target = dataset.target.values[rows].astype(float if record.classes is None else int)
        table = table_of_rows(dataset.features, rows)
        return cls(record, table, target, total, weights, sigma, offset)

    @classmethod
    def read(cls, record: Record, data: Any, target: Any) -> "Sample":
        """From rows that the model may never have seen. Incomplete ones are left out."""
        table, predictor = open_table(data), _predictor(record)
        if target is None and table.own_name(record.target) not in table.names:
            raise InputError(f"The data have no column {record.target!r}. Pass it as target=.")
        target, classify = record.target if target is None else target, record.classes is not None
        dataset = select(table, target, features=(), classify=classify)
        features, _, absent = predictor.inputs.read(table)
        if absent is not None:
            for k, column in enumerate(features.categories):
                features.categories[k] = column._replace(values=np.where(absent, -1, column.values))
        offset = getattr(predictor, "offset", None)
        if offset is not None:
            dataset.offset = Column(offset, side_values(table, offset, "offset"))
        dataset = clean(replace(dataset, features=features), "drop")
        if record.classes is not None:
            codes = recoded(dataset.target, tuple(record.classes))
            dataset.target = dataset.target._replace(values=codes)
        return cls.of(record, dataset)

    @property
    def inputs(self) -> Inputs:
        return _predictor(self.record).inputs

    @property
    def numbers(self) -> list[str]:
        """The features that are not categories."""
        return [name for name in self.inputs.names if name not in self.inputs.levels]

    @cached_property
    def scores(self) -> Array:
        return predictions.scores(self.record, self.table, self.offset)

    @cached_property
    def expected(self) -> Array:
        return expected(self.record, self.scores)

    @property
    def remarks(self) -> list[str]:
        shown = len(self.target)
        return [f"A random {shown:,} of {self.total:,} rows"] if shown < self.total else []

    def chosen(self, given: Sequence[str] | str | None, count: int) -> list[str]:
        """The number columns that the user named, or else the first ones."""
        numbers = self.numbers
        names = [given] if isinstance(given, str) else list(given or numbers[:count])
        for name in names:
            if name not in numbers:
                raise InputError(
                    f"{name!r} is not one of the model's number columns."
                    f"{suggestion(name, numbers)} They are {listing(numbers) or 'none'}."
                )
        if len(names) != count or len(set(names)) != count:
            raise InputError(
                f"This plot needs {counted(count, 'number column')}, and has "
                f"{listing(names) or 'none'}. plot_predictions() suits any model."
            )
        return names

    def values(self, name: str) -> Array:
        return self.table.labels(name).values.astype(float)

    def typical(self, varied: Mapping[str, Array]) -> tuple[Table, float | None]:
        """A table, and its offset, with the other features at their medians or commonest levels."""
        rows, columns = len(next(iter(varied.values()))), []
        for name, (_, middle, levels) in self._middles.items():
            values = varied[name] if name in varied else np.broadcast_to(middle, rows)
            columns.append(Column(name, values, levels))
        offset = None if self.offset is None else float(np.median(self.offset))
        return table_of(columns, rows), offset

    def typical_scores(self, varied: Mapping[str, Array]) -> Array:
        return predictions.scores(self.record, *self.typical(varied))

    def adjusted(self, varied: Sequence[str]) -> Array:
        """Each row's number as it would be if its other inputs were typical: a partial residual."""
        if self.record.classes is not None or not self.holds_others(len(varied)):
            return self.target
        own = {name: self.table.labels(name).values for name in varied}
        shift = (self.typical_scores(own) - self.scores)[0]
        is_count = self.record.model.kind == "poisson"
        return self.target * np.exp(shift) if is_count else self.target + shift

    def remarks_along(self, varied: Sequence[str]) -> list[str]:
        moved = ", and the points moved to match" if self.record.classes is None else ""
        held = [f"Other inputs at typical values{moved}"] * self.holds_others(len(varied))
        return self.remarks + held

    def holds_others(self, varied: int) -> bool:
        return len(self.inputs.names) > varied or self.offset is not None

    @cached_property
    def _middles(self) -> dict[str, Column]:
        def middle(column: Column) -> Column:
            if column.levels is None:
                return column._replace(values=np.median(column.values, keepdims=True))
            return column._replace(values=np.bincount(column.values).argmax(0, keepdims=True))

        return {name: middle(self.table.labels(name)) for name in self.inputs.names}


def expected(record: Record, scores: Array) -> Array:
    """The mean of the target, or the probabilities as (rows, classes)."""
    if record.classes is None:
        return predictions.from_scores(record, scores)
    return classes.probabilities(scores)


def _predictor(record: Record) -> Any:
    return record.predictor
