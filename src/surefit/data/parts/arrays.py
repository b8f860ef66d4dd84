"""Arrays as stores: one that is mapped from a file, and a column given beside a table."""

import mmap
from collections.abc import Collection
from itertools import accumulate
from typing import Any

import numpy as np

from surefit.data.columns import as_column
from surefit.data.held import table_of
from surefit.data.parts import sizes
from surefit.data.parts.runs import Parts, Place, places_of
from surefit.data.parts.store import Store, require_room
from surefit.data.tables import Table, open_table


class MappedArray(Store):
    def __init__(self, array: np.memmap) -> None:
        self._array = array
        self.places = places_of(len(array), array.nbytes // len(array) // 8)
        self.head = open_table(array[: min(sizes.HEAD_ROWS, self.places[0].rows)])
        kinds = array.dtype
        self.text = [k for k, name in enumerate(kinds.names or ()) if kinds[name].kind in "SU"]

    def parts(self, positions: Collection[int]) -> Parts:
        return Parts(self.places, self.places, self._part)

    def _part(self, place: Place) -> Table:
        mapping: Any = self._array
        while isinstance(mapping, np.ndarray):
            mapping = mapping.base
        # Pages that were read would count against this process. A private map's may hold changes.
        if self._array.mode != "c" and hasattr(mapping, "madvise"):
            mapping.madvise(mmap.MADV_DONTNEED)
        return open_table(self._array[place.first : place.first + place.rows])

    def whole(self, purpose: str) -> Table:
        require_room(self._array.nbytes, purpose)
        return open_table(self._array)


class HeldColumn(Store):
    def __init__(self, values: Any, role: str, owner: Store) -> None:
        self._column = as_column(values, role)
        owner.require_rows(len(self._column.values), role)
        self.places, self.head = owner.places, self._part((0, owner.head.rows))
        self.text = () if self._column.levels is None else (0,)

    def parts(self, positions: Collection[int]) -> Parts:
        lengths = [place.rows for place in self.places]
        return Parts(self.places, list(zip(accumulate(lengths, initial=0), lengths)), self._part)

    def _part(self, span: tuple[int, int]) -> Table:
        first, rows = span
        values = self._column.values[first : first + rows]
        return table_of([self._column._replace(values=values)], rows)

    def whole(self, purpose: str) -> Table:
        return self._part((0, self.rows))
