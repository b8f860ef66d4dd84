"""What holds a table in parts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from surefit.data.parts.runs import Parts, Place
from surefit.data.reading.contents import most_bytes
from surefit.data.source import Result, RowsLost
from surefit.data.tables import Table
from surefit.errors import InputError, names_a_row, wrong_length

if TYPE_CHECKING:
    from surefit.data.parts.table import PartedTable


class Store(ABC):
    head: Table
    """The first rows, with the table's names and notes."""
    places: Sequence[Place]
    """None is empty."""
    text: Collection[int] = ()
    """The positions of the columns that may hold text."""

    @abstractmethod
    def parts(self, positions: Collection[int]) -> Parts:
        """Tables of cells. The columns at other positions need not be read."""

    @abstractmethod
    def whole(self, purpose: str) -> Table:
        """The table in memory; or a refusal, whose subject is the `purpose`."""

    def beside(self, values: Any, role: str) -> "Store":
        """A column that the user gave apart from the table, cut at the same rows."""
        from surefit.data.parts.arrays import HeldColumn

        return HeldColumn(values, role, self)

    def as_text(self, position: int) -> bool:
        """Restore a column's text, if some parts were taken for numbers. Whether any were."""
        return False

    @cached_property
    def rows(self) -> int:
        return sum(place.rows for place in self.places)

    def on_head(self, work: Callable[[], Result]) -> Result:
        """`work()`, whose errors about one of the first rows say in which file it is."""
        try:
            return work()
        except RowsLost:
            raise
        except InputError as error:
            raise self.places[0].blamed(error) if names_a_row(str(error)) else error from None

    def table(self) -> "PartedTable":
        from surefit.data.parts.table import PartedTable

        return PartedTable(self)

    def require_rows(self, count: int, role: str) -> None:
        if count != self.rows:
            raise wrong_length(f"the {role}", count, self.rows)


def require_room(size: float, purpose: str) -> None:
    if size > most_bytes():
        raise InputError(
            f"{purpose} needs all the rows in memory, and their {size / 1e9:.3g} GB are over a "
            "quarter of this machine's. Use a sample of them."
        )
