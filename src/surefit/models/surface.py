"""A loss as a function of the parameters that users see."""

from collections.abc import Sequence
from typing import Protocol

from surefit.kernels.primitives import Array


class Surface(Protocol):
    """What every model offers to optimisers and pictures. The loss is the mean, plus penalty."""

    @property
    def names(self) -> Sequence[str]: ...

    def loss(self, params: Array) -> float: ...

    def loss_and_gradient(self, params: Array) -> tuple[float, Array]: ...

    def hessian(self, params: Array) -> Array: ...

    def hessian_product(self, params: Array, vector: Array) -> Array: ...
