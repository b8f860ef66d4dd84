"""What solvers and verdicts ask of rows, wherever those lie.

They never see the rows. They ask a source to apply a function to every block and to merge the
results, which it does in an order that depends on the data's shape alone.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from surefit.data.basis import Basis
from surefit.data.blocks import Block
from surefit.errors import InputError
from surefit.kernels.primitives import Array

Result = TypeVar("Result")


class RowsLost(InputError):
    """Rows that lie in parts cannot be had. The message is complete, and says where they lie."""


class Pass(NamedTuple):
    """`visit(loss, block, scratch, given, sums)` adds one block's part to sums of these shapes."""

    visit: Callable[..., None]
    loss: Callable[..., Any]
    scratch_rows: int
    shapes: tuple[tuple[int, ...], ...]


class Source(ABC):
    count: int
    basis: Basis
    dense: int
    fused: bool
    """Whether blocks are laid out for compiled code."""
    scattered: int
    """How many slots beyond its `dense` terms a typical row has."""
    scattered_reach: float
    """At least the sum of the sizes of any row's values in those slots, in a chosen basis."""
    fetch_cost = 0.0
    """What a pass spends on getting to the rows, counted in multiplications."""
    has_bends = False

    @abstractmethod
    def add_up(self, task: Pass, given: tuple[Any, ...]) -> Sequence[Array]:
        """The sums of a pass over every row."""

    @abstractmethod
    def reduce(
        self,
        function: Callable[[Block], Result],
        merge: Callable[[Result, Result], Result],
        scratch_rows: int = 0,
    ) -> Result:
        """Merge `function` of every block. It is plain NumPy, for passes that are made seldom."""

    @abstractmethod
    def sample(self, count: int) -> "Source":
        """Up to about `count` rows, from every stretch of the table: sorting does no harm."""

    def arranged(self, coefficients: Array) -> Array:
        """As this source's passes read them fastest."""
        return coefficients

    def resident(self) -> Block | None:
        """Every row in one block that is filled once, if the table is small enough for that."""
        return None

    def blank_resident(self) -> Block | None:
        """The resident block, if there is to be one, for the caller to fill."""
        return None

    def forget_resident(self) -> None:  # noqa: B027
        """Call this after changing the basis."""

    def extents(self) -> Array | None:
        """The least, greatest and mean of each number, if there is a better way than `reduce`."""
        return None

    def on_rows(self, rows: Array) -> "Source":
        """Some of the rows, counted among those that this source has."""
        raise needs_memory("An optimiser that takes batches")

    def on_columns(self, chosen: Array) -> "Source":
        """Some of the number columns, in rising order, and every category. For degree 1."""
        raise needs_memory("Picking out columns")

    def with_bends(self, bends: Array | float) -> "Source":
        """The same rows, each with the residual at which its squared loss becomes Huber's."""
        raise needs_memory("Huber's loss")

    def without_bends(self) -> "Source":
        return self


def needs_memory(purpose: str) -> InputError:
    return InputError(f"{purpose} needs all the rows in memory, and these are not.")
