"""The distinct cells of a column and how often each occurs, in bounded memory.

Past a limit, only the cells whose hash ends in some zeros are kept. That is a fair sample of the
distinct cells, whichever part they lie in, and its size tells how many there are (Gibbons, 2001).
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from surefit.data.columns import as_category, as_column, distinct_text, level_text
from surefit.data.parts import sizes
from surefit.data.tables import Table
from surefit.kernels.primitives import Array

_MOST_SHAPES = 1000


class Census(NamedTuple):
    counted: pl.DataFrame
    """Each `cell` and its `count`."""
    present: int
    """The rows that have a cell."""
    stands_for: int = 1
    """One in so many of the distinct cells is counted."""
    examples: tuple[str, ...] = ()
    """Of each way of writing a cell that the sample might miss, such as `0,000` or `n/a`."""

    def cells(self) -> tuple[pl.Series, pl.Series]:
        """In order, and their counts."""
        found = self.counted
        if self.examples:
            more = pl.DataFrame({"cell": self.examples, "count": 1}, schema=found.schema)
            found = pl.concat([found, more]).unique("cell", keep="first")
        cells, counts = found.sort("cell")
        return cells, counts


def distinct_cells(table: Table, position: int) -> tuple[pl.Series, Array]:
    """A part's distinct cells, with no meaning given to them, and each row's place among them."""
    values = table.values_at(position)
    if isinstance(values, pl.Series) and values.dtype == pl.String:
        return distinct_text(values)
    _, codes, levels = as_category(as_column(values, table.names[position]))
    return pl.Series(levels, strict=False), codes.astype(np.int32)


def as_kind(cells: pl.Series, kind: pl.DataType) -> pl.Series:
    if kind == pl.String and cells.dtype != pl.String:
        return pl.Series(cells.name, map(level_text, cells), pl.String)
    return cells.cast(kind)


def census_of(position: int, table: Table) -> Census:
    cells, codes = distinct_cells(table, position)
    counts = np.bincount(codes + 1, minlength=len(cells) + 1)[1:]
    counted = pl.DataFrame({"cell": cells, "count": counts}).filter(pl.col("count") > 0)
    return _thinned(Census(counted, int(counts.sum())), 1)


def merge_censuses(first: Census, second: Census) -> Census:
    if not (first.present and second.present):
        return first if first.present else second
    stands_for = max(first.stands_for, second.stands_for)
    both = [_thinned(census, stands_for) for census in (first, second)]
    frames = [census.counted for census in both]
    if any(frame["cell"].dtype == pl.String for frame in frames):
        frames = [frame.with_columns(as_kind(frame["cell"], pl.String())) for frame in frames]
    counted = pl.concat(frames, how="vertical_relaxed").group_by("cell").sum()
    examples = _one_of_each_shape(pl.Series(both[0].examples + both[1].examples, dtype=pl.String))
    stands_for = max(census.stands_for for census in both)
    return _thinned(Census(counted, first.present + second.present, stands_for, examples), 1)


def _thinned(census: Census, stands_for: int) -> Census:
    counted, present, before, examples = census
    stands_for = max(stands_for, before)
    while counted.height * before > sizes.MOST_LABELS * stands_for:
        stands_for *= 2
    if stands_for == before:
        return census
    cells = counted["cell"]
    if cells.dtype == pl.String:
        examples = _one_of_each_shape(pl.Series(examples, dtype=pl.String).append(cells))
    return Census(counted.filter(cells.hash() % stands_for == 0), present, stands_for, examples)


def _one_of_each_shape(cells: pl.Series) -> tuple[str, ...]:
    shapes = cells.str.replace_many(list("123456789"), ["0"])
    return tuple(cells.filter(shapes.is_first_distinct()).head(_MOST_SHAPES))
