"""The limited-memory BFGS estimate of an inverse Hessian (Nocedal, 1980)."""

from collections import deque
from collections.abc import Callable

from surefit.kernels.primitives import Array


class Memory:
    """Corrects the guess `first_solve` so that it matches the last few changes of gradient."""

    def __init__(self, first_solve: Callable[[Array], Array], length: int) -> None:
        self.first_solve = first_solve
        self.pairs: deque[tuple[Array, Array, float]] = deque(maxlen=length)

    def add(self, step: Array, change: Array) -> None:
        curvature = float(step.dot(change))
        if curvature > 1e-280:
            self.pairs.append((step, change, curvature))

    def solve(self, vector: Array) -> Array:
        shares = []
        for step, change, curvature in reversed(self.pairs):
            shares.append(step.dot(vector) / curvature)
            vector = vector - shares[-1] * change
        vector = self.first_solve(vector)
        for (step, change, curvature), share in zip(self.pairs, reversed(shares)):
            vector = vector + (share - change.dot(vector) / curvature) * step
        return vector
