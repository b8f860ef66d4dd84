"""A dataset whose rows lie in parts: choosing its columns, cleaning it and drawing a sample."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, NamedTuple, NoReturn

import numpy as np

from surefit.data.cleaning import count_levels, leaving_out, no_rows_left, with_used_levels
from surefit.data.columns import Column
from surefit.data.dataset import Dataset
from surefit.data.memory import one_from_each
from surefit.data.parts import sizes
from surefit.data.parts.source import PartedRows
from surefit.data.parts.table import PartedTable
from surefit.data.source import needs_memory
from surefit.data.tables import Table
from surefit.errors import InputError
from surefit.kernels.columns import ALL_ROWS
from surefit.kernels.primitives import Array

_SIDES = "target", "weights", "sigma", "offset"
_FEWEST_SAMPLED = 16_384

Choose = Callable[..., Dataset]
"""`choose(table, **roles)`."""


class TooManyLabels(InputError):
    """A column has more labels than can be listed for every part."""


@dataclass(slots=True)
class PartedDataset(Dataset):
    """It is clean, and its columns hold no values. `unchecked` lets a sample set the basis."""

    in_parts: ClassVar[bool] = True

    def at_hand(self) -> Dataset:
        return self.home.sample

    def total_weight(self) -> float:
        return float(self.home.weight)


class Elsewhere:
    """Stands in for a panel or a column, and refuses to be read."""

    def __init__(self, like: Array) -> None:
        self.dtype, self._columns = like.dtype, len(like) if like.ndim > 1 else None

    def __len__(self) -> int:
        return self[0] if self._columns is None else self._columns

    def __getitem__(self, *_: Any, **__: Any) -> NoReturn:
        raise needs_memory("This")

    __array__ = __getitem__


def parted_dataset(
    table: PartedTable, choose: Choose, roles: Mapping[str, Any], classifies: bool, missing: str
) -> Dataset:
    """The passes that come before a fit: one for each column of labels, and one over the rest."""
    if not table.rows:
        raise InputError("The data have no rows.")
    given = {role: roles[role] for role in _SIDES}
    names = {role: _name_of(value) for role, value in given.items()}
    others = table.beside(given, "target" if classifies else "")
    outline = table.outline(names["target"] if classifies else None)
    heads = {role: other.head._replace(name=names[role] or "") for role, other in others.items()}
    model = table.store.on_head(partial(choose, outline, **{**roles, **heads}))
    named = {role: value for role, value in roles.items() if role not in others}
    of_part = partial(_like, _emptied(model), partial(choose, **named))
    parts = table.each_part(of_part, outline, others)[1]
    senses = {table.names[at]: sense for (at, _), sense in outline.senses.items()}
    for name, sense in (senses | {role: other.sense for role, other in others.items()}).items():
        if not sense.is_complete:
            raise TooManyLabels(f"A column with over {sizes.MOST_LABELS:,} labels, like {name!r},")
    width = len(model.features.names) + 1
    parts = parts.kept(table.rows * width, any(sense.costly for sense in senses.values()))

    sampled = min(max(table.rows // 32, _FEWEST_SAMPLED), max(parts.sample_cells // width, 256))
    tally_of = partial(_tally, missing, -(-table.rows // sampled))
    tally = parts.reduce(tally_of, _merge_tallies, "Checking the rows")
    if not (count := sum(tally.counts)):
        raise no_rows_left(tally.missing)
    parts = parts.only(np.flatnonzero(tally.counts).tolist())
    if count < table.rows or not all(rows.all() for rows in tally.level_rows):
        parts = parts.mapped(partial(_cleaned, tally.level_rows)).remade()
    sample = with_used_levels(_joined(tally.samples), tally.level_rows)
    sample.features.dates = model.features.dates
    shape = _emptied(sample)
    return PartedDataset(
        *(shape.features, shape.target, table.rows, count),
        *(shape.weights, shape.sigma, shape.offset),
        missing=dict(tally.missing),
        rows_dropped=tally.dropped,
        notes=model.notes,
        home=PartedRows(parts, sample, tally.weight),
    )


def _name_of(given: Any) -> str | None:
    if np.isscalar(given):
        return str(given)
    # A Dask array's name is that of its task.
    name = None if hasattr(given, "chunks") else getattr(given, "name", None)
    return name if isinstance(name, str) else None


def _like(model: Dataset, choose: Choose, table: Table, **columns: Column) -> Dataset:
    """A part's columns, under the names that they have in the `model`."""
    dataset = choose(table, features=model.features.names, **columns)
    for role in columns:
        setattr(dataset, role, getattr(dataset, role)._replace(name=getattr(model, role).name))
    return dataset


class _Tally(NamedTuple):
    counts: list[int]
    """Of the usable rows in each part."""
    dropped: int
    missing: Counter[str]
    weight: float
    level_rows: list[Array]
    samples: list[Dataset]


def _tally(missing: str, stride: int, part: Dataset) -> _Tally:
    dataset = leaving_out(part, missing)
    found = [dataset.count], dataset.rows_dropped, Counter(dataset.missing)
    if not dataset.count:
        return _Tally(*found, 0.0, [], [])
    stretch = max(dataset.count // -(-dataset.length // stride), 1)
    rows = one_from_each(stretch, dataset.count)
    rows = dataset.rows[rows] if len(dataset.rows) else rows
    sample = _transformed([dataset], lambda values: values[0][..., rows], len(rows))
    return _Tally(*found, dataset.total_weight(), count_levels(dataset), [sample])


def _merge_tallies(first: _Tally, second: _Tally) -> _Tally:
    summed = [a + b for a, b in zip(first.level_rows, second.level_rows)]
    merged = _Tally(*(a + b for a, b in zip(first, second)))  # type: ignore[operator]
    return merged._replace(level_rows=summed or merged.level_rows)


def _cleaned(level_rows: list[Array], part: Dataset) -> Dataset:
    return with_used_levels(leaving_out(part, "drop"), level_rows)


def _joined(samples: Sequence[Dataset]) -> Dataset:
    rows = sum(sample.count for sample in samples)
    return _transformed(samples, partial(np.concatenate, axis=-1), rows)


def _emptied(dataset: Dataset) -> Dataset:
    return _transformed([dataset], lambda values: Elsewhere(values[0]), 0)


def _transformed(
    datasets: Sequence[Dataset], make: Callable[[list[Array]], Any], rows: int
) -> Dataset:
    """A dataset whose every array is made from the matching ones of the others."""

    def column(alike: Sequence[Column]) -> Column:
        return alike[0] and alike[0]._replace(values=make([each.values for each in alike]))

    features = [dataset.features for dataset in datasets]
    panels = [make(list(alike)) for alike in zip(*(each.panels for each in features))]
    categories = [column(alike) for alike in zip(*(each.categories for each in features))]
    sides: Any = {role: column([getattr(each, role) for each in datasets]) for role in _SIDES}
    inputs = replace(features[0], panels=panels, categories=categories)
    return Dataset(inputs, length=rows, count=rows, rows=ALL_ROWS, unchecked=False, **sides)
