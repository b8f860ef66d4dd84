"""Dask arrays and data frames as a store. The parts stay on the workers, and functions go to them.

With a `distributed` client the parts are persisted, and Dask makes again any that a lost worker
held. Without one, each pass computes them anew, so they need not fit in memory.
"""

import operator
import pickle
import threading
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import CancelledError
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import accumulate, pairwise
from typing import Any, ClassVar, Self

import cloudpickle
import dask
import numpy as np
from dask.sizeof import sizeof

from surefit.data.columns import as_array, is_dask
from surefit.data.dataset import Dataset
from surefit.data.parts import sizes
from surefit.data.parts.runs import Parts, Place, unchanged
from surefit.data.parts.store import Store
from surefit.data.source import Result, RowsLost
from surefit.data.tables import Table, open_table, refuse_dask
from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.kernels.threads import on_this_thread
from surefit.progress import progress

_MERGED_AT_ONCE = 16
_COST_OF_A_ROUND, _COST_OF_A_TASK = 5e8, 3e7


@dataclass(frozen=True)
class DaskParts(Parts):
    """The handles are futures, or delayed values. A part's `InputError` travels as its value."""

    client: Any = None

    sample_cells: ClassVar[int] = 250_000

    def reduce(
        self, work: Callable[[Any], Result], merge: Callable[[Result, Result], Result], title: str
    ) -> Result:
        tasks, merging = self.mapped(work)._tasks(), cloudpickle.dumps(merge)
        while len(tasks) > 1:
            runs = [tasks[k : k + _MERGED_AT_ONCE] for k in range(0, len(tasks), _MERGED_AT_ONCE)]
            tasks = [dask.delayed(_merged, pure=False)(merging, *run) for run in runs]
        return _or_raise(self._computed(tasks[0], title))

    def gathered(self, like: Array) -> Any:
        import dask.array as da

        # Any part may have a missing prediction, which a whole number cannot show.
        kind = like.dtype if like.dtype == object else np.dtype(float)
        tasks = self.mapped(partial(np.asarray, dtype=kind))._tasks()
        return da.concatenate(
            da.from_delayed(dask.delayed(_or_raise)(task), (place.rows, *like.shape[1:]), kind)
            for task, place in zip(tasks, self.places)
        )

    def kept(self, cells: int, costly: bool) -> Self:
        return self.remade()

    def remade(self) -> Self:
        if self.client is None:
            return self
        return replace(self, handles=self.client.compute(self._tasks()), load=_or_raise)

    def fetch_cost(self, cells: int) -> float:
        rounds = _COST_OF_A_ROUND + _COST_OF_A_TASK * len(self.places)
        return rounds + (super().fetch_cost(cells) if self.client is None else 0.0)

    def _tasks(self) -> list[Any]:
        load, run = cloudpickle.dumps(self.load), dask.delayed(_run, pure=False)
        return [run(load, tuple(place), at) for place, at in zip(self.places, self.handles)]

    def _computed(self, task: Any, title: str) -> Any:
        if self.client is None:
            return task.compute()
        if self.client.status != "running":
            raise RowsLost("The Dask client that held the rows has been closed.")
        future, done = self.client.compute(task), threading.Event()
        future.add_done_callback(lambda _: done.set())
        with progress(title, None) as report:
            while not done.wait(0.25):
                report(0, "")
        try:
            return future.result()
        except CancelledError:
            raise RowsLost("The Dask cluster no longer holds the rows.") from None


def _run(load: bytes, place: tuple[int, int, str], handle: Any) -> Any:
    # Dask already gives each core a task.
    with on_this_thread():
        try:
            return Place(*place).run(pickle.loads(load), handle)
        except InputError as error:
            return RowsLost(str(error))


def _merged(merge: bytes, *results: Any) -> Any:
    for result in results:
        if isinstance(result, InputError):
            return result
    # Merging may write to its arguments, and a task that is run again must find them unchanged.
    return reduce(pickle.loads(merge), deepcopy(results))


def _or_raise(result: Any) -> Any:
    if isinstance(result, InputError):
        raise result
    return result


@sizeof.register(Dataset)
def _size_of_dataset(dataset: Dataset) -> int:
    """So that a worker that is short of memory moves parts to its disk."""
    features = dataset.features
    arrays = [*features.panels, *(column.values for column in features.categories), dataset.rows]
    return sum(array.nbytes for array in (*arrays, dataset.target.values))


class DaskCollection(Store):
    def __init__(self, data: Any, owner: "DaskCollection | None" = None, role: str = "") -> None:
        """A column given beside the table `owner` is cut where that is."""
        self._client = _current_client()
        if hasattr(data, "chunks") and data.ndim > 1:
            if data.ndim > 2:
                raise InputError(f"The data must be rows by columns, but has {data.ndim} axes.")
            data = data.rechunk({1: -1})
        pieces = list(np.ravel(data.to_delayed()) if hasattr(data, "chunks") else data.to_delayed())
        pieces = pieces if self._client is None else self._client.compute(pieces)
        lengths: list[Any] = list(data.chunks[0]) if hasattr(data, "chunks") else [np.nan]
        if np.isnan(lengths).any():
            lengths = self._over(pieces).reduce(_length, operator.add, "Counting the rows")
        pieces = [piece for piece, rows in zip(pieces, lengths) if rows] or pieces[:1]
        lengths = list(filter(None, lengths))
        if owner is not None:
            owner.require_rows(sum(lengths), role)
            pieces = _recut(pieces, lengths, wanted := [place.rows for place in owner.places])
            lengths = wanted
        self.places = list(map(Place, accumulate(lengths, initial=0), lengths))
        self._pieces = pieces
        head = self._over(pieces[:1]).reduce(_head, operator.add, "Reading")
        self.head = open_table(head)
        kinds = head.dtypes if hasattr(head, "columns") else [head.dtype] * len(self.head.names)
        self.text = [k for k, kind in enumerate(kinds) if kind.kind not in "fiubM"]

    def _over(self, pieces: Sequence[Any]) -> DaskParts:
        return DaskParts([Place(0, 0)] * len(pieces), pieces, unchanged, client=self._client)

    def parts(self, positions: Collection[int]) -> Parts:
        return DaskParts(self.places, self._pieces, open_table, client=self._client)

    def whole(self, purpose: str) -> Table:
        raise refuse_dask(purpose)

    def beside(self, values: Any, role: str) -> Store:
        if not is_dask(values):
            import dask.array as da

            values = as_array(values, role).reshape(len(values), -1)
            self.require_rows(len(values), role)
            values = da.from_array(values, (tuple(p.rows for p in self.places), -1), name=False)
        store = DaskCollection(values, self, role)
        if len(store.head.names) != 1:
            raise InputError(f"{role} must be one column, but it has {len(store.head.names)}.")
        return store


def _current_client() -> Any:
    """The client that `compute` would use, if there is one."""
    client = getattr(dask.base.get_scheduler(), "__self__", None)
    return client if hasattr(client, "persist") else None


def _length(piece: Any) -> list[int]:
    return [len(piece)]


def _head(piece: Any) -> Any:
    return _slice(piece, 0, sizes.HEAD_ROWS).copy()


def _slice(piece: Any, start: int, stop: int) -> Any:
    return getattr(piece, "iloc", piece)[start:stop]


def _recut(pieces: list[Any], lengths: list[int], wanted: list[int]) -> list[Any]:
    if lengths == wanted:
        return pieces
    edges, found = np.cumsum([0, *lengths]), []
    for start, stop in pairwise(accumulate(wanted, initial=0)):
        touched = range(edges.searchsorted(start, "right") - 1, edges.searchsorted(stop))
        spans = [(pieces[k], int(max(start - edges[k], 0)), int(stop - edges[k])) for k in touched]
        found.append(dask.delayed(_joined)(*(dask.delayed(_slice)(*span) for span in spans)))
    return found


def _joined(*slices: Any) -> Any:
    if isinstance(slices[0], np.ndarray):
        return np.concatenate(slices)
    import pandas as pd

    return pd.concat(slices)
