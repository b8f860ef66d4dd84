"""Solving H d = r by conjugate gradients (Hestenes and Stiefel, 1952), from products with H."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.linalg import lapack

from surefit.data.cleaning import NeedsCleaning
from surefit.kernels.primitives import Array
from surefit.models.linear_curvature import LinearCurvature
from surefit.models.linear_problem import LinearProblem
from surefit.solvers.factor import ridged_cholesky

Product = Callable[[Array], tuple[Array, float]]
"""From v to H v and vᵀ H v."""

_MOST_HEAD_CELLS = 10_000_000
_HEAD_ON_EVERY_ROW = 8
_NO_CURVATURE = 1e-280


@dataclass(slots=True)
class Progress:
    step: Array
    residual: Array
    size: float
    """The residual's squared length under the preconditioner."""
    fall: float = 0.0
    """stepᵀ H step."""
    gain: float = 0.0
    """Σ 1 / θ over the Ritz values θ. No eigenvalue below 1 / (2 gain) has been half resolved."""
    passes: int = 0


def conjugate_gradients(
    product: Product, precondition: Callable[[Array], Array], wanted: Array
) -> Iterator[Progress]:
    """The state at the start and after each pass. Its arrays are updated in place."""
    direction = precondition(wanted)
    state, share = Progress(np.zeros(len(wanted)), wanted.copy(), float(wanted.dot(direction))), 1.0
    yield state
    while state.size > 0:
        pulled, bend = product(direction)
        if not bend > 1e-30 * state.size:
            return
        length, before = state.size / bend, state.size
        pulled *= length
        state.residual -= pulled
        state.step += np.multiply(direction, length, out=pulled)
        smoothed = precondition(state.residual)
        state.size, state.passes = float(state.residual.dot(smoothed)), state.passes + 1
        state.fall, state.gain = state.fall + length * before, state.gain + length * share
        yield state
        direction *= state.size / before
        direction += smoothed
        share = 1 + share * state.size / before


def solve_to(steps: Iterator[Progress], size: float, most: int) -> Progress:
    """At least one pass, then until the residual has that size."""
    for state in islice(steps, most + 1):
        if state.passes and state.size <= size:
            break
    return state


@dataclass(frozen=True)
class Preconditioner:
    """Exact among a score's first few terms, its head; diagonal in what they leave of the rest.

    With the intercept as the head, that is to centre and scale each column under the row weights.
    """

    root: Array
    """(scores, head, head): times its transpose, the inverse of the head's block."""
    explained: Array
    """(scores, head, rest): the regression of each other column on the head."""
    inverse: Array
    """(scores, rest)."""
    diagonal: Array
    """Of the Hessian, for every score's slots."""

    @classmethod
    def of(cls, problem: LinearProblem, x: Array, ridge: Array, head: int) -> "Preconditioner":
        """For the Hessian at `x` plus the diagonal `ridge`."""
        diagonal, rows = _outline(problem, x, head)
        if not np.isfinite(diagonal).all():
            raise NeedsCleaning
        ridge, own = ridge.reshape(diagonal.shape), np.arange(head)
        diagonal += ridge
        blocks, crossed = rows[..., :head], rows[..., head:]
        seen = (blocks[:, own, own] + ridge[:, :head]) * (1 + 1e-9)
        blocks[:, own, own] = np.maximum(seen, diagonal[:, :head] / 2)
        root = np.zeros(blocks.shape)
        for k in range(len(blocks) if head else 0):
            root[k] = np.triu(lapack.dtrtri(ridged_cholesky(blocks[k]))[0])
        whitened, rest = root.mT @ crossed, diagonal[:, head:]
        left = np.maximum(rest - np.einsum("khr,khr->kr", whitened, whitened), 1e-6 * rest)
        inverse = np.divide(1.0, left, out=np.zeros(left.shape), where=left > _NO_CURVATURE)
        return cls(root, root @ whitened, inverse, diagonal.ravel())

    def __call__(self, vector: Array) -> Array:
        root, explained, inverse = self.root, self.explained, self.inverse
        head, given = root.shape[1], vector.reshape(len(root), -1)
        out, first = np.empty(given.shape), given[:, None, :head]
        rest = out[:, head:]
        # A product with an inner length of one is much slower than the plain one.
        (np.multiply if head == 1 else np.matmul)(first, explained, out=rest[:, None])
        np.subtract(given[:, head:], rest, out=rest)
        rest *= inverse
        out[:, :head] = (root @ (first @ root).mT - explained @ rest[..., None])[..., 0]
        return out.ravel()

    def scales(self) -> Array:
        """How far each coefficient must move to change the loss by about one."""
        return 1 / np.sqrt(np.where(self.diagonal > _NO_CURVATURE, self.diagonal, 1.0))


def affordable_head(problem: LinearProblem) -> int:
    """Every dense term, if their rows of the Hessian can be held; else the intercept."""
    source = problem.source
    fits = source.dense * problem.size <= _MOST_HEAD_CELLS
    return source.dense if fits else int(source.basis.intercept)


def _outline(problem: LinearProblem, x: Array, head: int) -> tuple[Array, Array]:
    """A long head is measured on a sample, unless there are levels, which a sample can miss."""
    source = problem.source
    rows = max(
        source.count * _HEAD_ON_EVERY_ROW // max(head, 1), min(8 + 2 * problem.scores, 64) * head
    )
    if head < len(problem.blur) or source.count < 2 * rows:
        return LinearCurvature(problem, x).outline(head)
    sample = source.sample(rows)
    blocks = LinearCurvature(problem.on_rows(sample), x).outline(head)[1]
    return LinearCurvature(problem, x).outline(0)[0], blocks * (source.count / sample.count)
