"""A loss as a function of the parameters that users see."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from surefit.kernels.primitives import Array


class Batches(NamedTuple):
    """The gradient on some of the rows, in the form that an optimiser's loop calls.

    `gradient(data, order, start, stop, params, out)` returns the mean loss of the rows
    `order[start:stop]`, and writes its gradient to `out`. An empty `order` means the rows as they
    are. `params` and `out` are padded to whole packs, and the spare places must stay zero.
    """

    gradient: Callable[..., float]
    data: Any
    fused: bool
    """Whether `gradient` is portable and `data` is laid out for compiled code."""
    positions: Array | None = None
    """Where each parameter lies in `params` and `out`, if not in order; `size` is their length."""
    size: int = 0
    dtype: Any = float
    """Of `params` and `out`."""
    fused_update: bool = False
    """Whether the parameters are so many that the update is compiled though `gradient` is not."""


def batches_by_passes(
    count: int, evaluate: Callable[[Array, Array], tuple[float, Array]]
) -> Batches:
    """For rows that only their source can read, where each step is a pass of its own.

    `evaluate(rows, params)` gives the mean loss and gradient of `rows`, or of all if it is empty.
    """

    def gradient(_: Any, order: Array, start: int, stop: int, params: Array, out: Array) -> float:
        loss, out[:count] = evaluate(order[start:stop], params[:count])
        return loss

    return Batches(gradient, None, False, None, count)


class Surface(Protocol):
    """What every model offers to optimisers and pictures. The loss is the mean, plus penalty."""

    @property
    def names(self) -> Sequence[str]: ...

    @property
    def rows(self) -> int:
        """1 for a function with no data."""

    def start(self, seed: int) -> Array:
        """Where an optimiser begins if the user names no point."""

    def loss(self, params: Array) -> float: ...

    def loss_and_gradient(self, params: Array) -> tuple[float, Array]: ...

    def hessian(self, params: Array) -> Array: ...

    def hessian_product(self, params: Array, vector: Array) -> Array: ...

    def batches(self, size: int, fused: bool) -> Batches:
        """For batches of up to `size` rows; for compiled code if `fused` and if that can be."""
