"""A surface seen along a few directions, and its loss at many points at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surefit.kernels.primitives import Array
from surefit.models.surface import Surface

_CELLS_AT_ONCE = 2_000_000
_CELLS_IN_A_CALL = 30_000
"""What one call in Python costs, in rows times parameters."""
_AFFORDABLE_CELLS = 400_000_000


def losses_at(surface: Surface, points: Array) -> Array:
    """The loss at each row of `points`."""
    with np.errstate(all="ignore"):
        if at_once := getattr(surface, "losses", None):
            return at_once(points)
        return np.array([surface.loss(point) for point in points])


def affordable_points(surface: Surface) -> int:
    """About how many losses a second or two buys. It depends on the sizes alone."""
    elsewhere = getattr(getattr(surface, "dataset", None), "home", None) is not None
    call = _CELLS_IN_A_CALL * (20 if elsewhere else not hasattr(surface, "losses"))
    return _AFFORDABLE_CELLS // (surface.rows * len(surface.names) + call)


@dataclass(frozen=True, eq=False)
class Plane:
    """The points origin + coordinates @ axes. The rows of `axes` are orthonormal."""

    surface: Surface
    origin: Array
    axes: Array

    @classmethod
    def of_parameters(cls, surface: Surface, chosen: Sequence[int], through: Array) -> "Plane":
        """The coordinates are the values of the chosen parameters."""
        axes, origin = np.zeros((len(chosen), len(through))), through.copy()
        axes[range(len(chosen)), chosen], origin[list(chosen)] = 1.0, 0.0
        return cls(surface, origin, axes)

    @classmethod
    def whole(cls, surface: Surface) -> "Plane":
        size = len(surface.names)
        return cls(surface, np.zeros(size), np.eye(size))

    def coordinates(self, params: Array) -> Array:
        return (params - self.origin) @ self.axes.T

    def losses(self, coordinates: Array) -> Array:
        step = max(_CELLS_AT_ONCE // len(self.origin), 1)
        parts = np.split(coordinates, range(step, len(coordinates), step))
        return np.concatenate([losses_at(self.surface, self.origin + c @ self.axes) for c in parts])

    def hessian(self, coordinates: Array) -> Array:
        params = self.origin + coordinates @ self.axes
        return self.axes @ np.array([self.surface.hessian_product(params, a) for a in self.axes]).T

    def grid(self, values: Sequence[Array]) -> Array:
        """The losses at every combination of the coordinates' values; the first varies fastest."""
        shape, size = tuple(map(len, values[::-1])), len(self.origin)
        if size * np.prod(shape) > _CELLS_AT_ONCE or len(values) != 2:
            mesh = np.meshgrid(*values[::-1], indexing="ij")[::-1]
            return self.losses(np.reshape(mesh, (len(values), -1)).T).reshape(shape)
        # One pass builds every point, which matters when a loss takes only nanoseconds.
        across, up = (np.outer(axis, each) for axis, each in zip(self.axes, values))
        points = (self.origin[:, None] + up)[:, :, None] + across[:, None, :]
        return losses_at(self.surface, points.reshape(size, -1).T).reshape(shape)
