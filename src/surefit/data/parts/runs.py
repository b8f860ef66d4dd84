"""A list of parts, and running a function over them in this process."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from surefit.data.parts import sizes
from surefit.data.source import Result, RowsLost
from surefit.errors import InputError, with_rows_moved
from surefit.kernels.primitives import Array
from surefit.kernels.threads import one_ahead
from surefit.progress import progress

_COST_OF_READING_A_CELL = 100


class Place(NamedTuple):
    """Where a part lies: its `rows` follow `first` others, in the file that `title` names."""

    first: int
    rows: int
    title: str = ""

    def run(self, work: Callable[[Any], Result], handle: Any) -> Result:
        """`work(handle)`, whose errors count rows as the user does."""
        try:
            return work(handle)
        except RowsLost:
            raise
        except InputError as error:
            raise self.blamed(error) from None

    def blamed(self, error: InputError) -> InputError:
        message = with_rows_moved(str(error), self.first)
        return InputError(f"In {self.title}: {message}" if self.title else message)


def places_of(rows: int, columns: int, title: str = "") -> list[Place]:
    step = max(sizes.PART_CELLS // (columns + 1), 1)
    return [Place(first, min(step, rows - first), title) for first in range(0, rows, step)]


@dataclass(frozen=True)
class Parts:
    """`load(handle)` makes a part, anew for each pass. Results come in the order of the rows."""

    places: Sequence[Place]
    handles: Sequence[Any]
    load: Callable[[Any], Any]
    is_held: bool = False

    sample_cells: ClassVar[int] = 4_000_000
    """How large a sample of the rows may be brought together, to find a start."""

    def mapped(self, work: Callable[..., Any], *others: "Parts") -> Self:
        """`work` of each part, and of the matching parts of the others. Nothing is done yet."""
        every: list[Parts] = [self, *others]
        handles = list(zip(*(parts.handles for parts in every)))
        load = partial(_composed, work, [parts.load for parts in every])
        return replace(self, handles=handles, load=load)

    def only(self, numbers: Sequence[int]) -> Self:
        places, handles = ([each[k] for k in numbers] for each in (self.places, self.handles))
        return replace(self, places=places, handles=handles)

    def each(self, work: Callable[[Any], Result], title: str) -> Iterator[Result]:
        """The next part is read while `work` is done on this one."""
        loaded = ([place.run(self.load, at)] for place, at in zip(self.places, self.handles))
        with progress(title, sum(place.rows for place in self.places)) as report:
            done = 0
            for part, place in zip(one_ahead(loaded), self.places):
                yield place.run(work, part.pop())
                report(done := done + place.rows, f"({done:,} rows)")

    def reduce(
        self, work: Callable[[Any], Result], merge: Callable[[Result, Result], Result], title: str
    ) -> Result:
        return reduce(merge, self.each(work, title))

    def gathered(self, like: Array) -> Any:
        """Parts that are arrays, end to end. `like` is the start of the result."""
        return np.concatenate([*self.each(unchanged, "Predicting")])

    def kept(self, cells: int, costly: bool) -> Self:
        """The same parts, made only once: if their `cells` are few, or are `costly` to make."""
        if 8 * cells <= sizes.KEPT_BYTES:
            held = [*self.each(unchanged, "Reading")]
            return replace(self, handles=held, load=unchanged, is_held=True)
        if not costly:
            return self
        spill = Spill()
        return replace(self, handles=[*self.each(spill.put, "Reading")], load=spill.get)

    def remade(self) -> Self:
        """Parts that were being held, held again after `mapped`."""
        return self.kept(0, False) if self.is_held else self

    def fetch_cost(self, cells: int) -> float:
        return 0.0 if self.is_held else _COST_OF_READING_A_CELL * cells


def unchanged(part: Any) -> Any:
    return part


def _composed(work: Callable[..., Any], loads: list[Callable[[Any], Any]], handles: Any) -> Any:
    return work(*(load(handle) for load, handle in zip(loads, handles)))


class Spill:
    """Values set aside in a temporary file. It has no name, so not even a crash leaves it."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(sizes.TEXT_BYTES)  # noqa: SIM115
        self._lock, self._size = threading.Lock(), 0
        weakref.finalize(self, self._file.close)

    def put(self, value: Any) -> int:
        with self._lock:
            try:
                self._file.seek(at := self._size)
                pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)
                self._file.flush()
            except OSError as error:
                raise RowsLost(
                    f"The parsed rows cannot be set aside in {tempfile.gettempdir()!r}: "
                    f"{(error.strerror or str(error)).lower()}. Set TMPDIR to a folder with room."
                ) from None
            self._size = self._file.tell()
            return at

    def get(self, at: int) -> Any:
        with self._lock:
            self._file.seek(at)
            return pickle.load(self._file)
