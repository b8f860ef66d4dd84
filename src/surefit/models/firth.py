"""Firth's (1993) penalised logistic loss: the summed loss, less half the log determinant of H.

Write v = p (1 - p) for a row, and u for its terms in coordinates where H is the identity. The
derivatives of ln det H are then Σ w v′ |u|² u and Σ w v″ |u|² u uᵀ - T Tᵀ, where T is the tensor
Σ w v′ u ⊗ u ⊗ u.
"""

import numpy as np

from surefit.data.basis import Basis, factors_of_terms
from surefit.data.blocks import OFFSET, WEIGHT, Block, apply_design
from surefit.data.memory import add_each
from surefit.kernels.primitives import Array
from surefit.models.linear_problem import LinearProblem
from surefit.models.losses import logistic


def firth_penalty(root: Array) -> float:
    """-½ ln det H, from a root of its inverse."""
    return float(np.linalg.slogdet(root)[1])


def raw_units_shift(basis: Basis) -> float:
    """What the penalty gains when H is taken in the user's own units. It moves no minimum."""
    logs = np.log(basis.scale)
    terms = factors_of_terms(len(logs), basis.degree, basis.intercept)
    return float(sum(logs[list(term)].sum() for term in terms))


def firth_derivatives(problem: LinearProblem, x: Array, root: Array, order: int = 1) -> list[Array]:
    """Of the penalty, along the columns of `root`: the gradient and, by `order`, its Hessian.

    Order 2 gives a lower bound on the Hessian, which is much cheaper. Order 3 gives it exactly.
    """
    size = root.shape[1]
    stacked = np.vstack([x, problem.embedded(root).T])

    def sums_of(block: Block) -> list[Array]:
        found = np.empty((size + 1, block.sides.shape[1]))
        apply_design(block, stacked, found)
        _, chance, variance = logistic(found[0] + block.sides[OFFSET], 0.0)
        u, weighted = found[1:], block.sides[WEIGHT] * variance
        lengths, skew = np.einsum("kr,kr->r", u, u), weighted * (1 - 2 * chance)
        sums = [u @ (skew * lengths) / -2]
        if order > 1:
            sums.append((u * (weighted * (3 * variance - 0.5) * lengths)) @ u.T)
        if order > 2:
            sums.append(np.array([((u * (skew * row)) @ u.T).ravel() for row in u]))
        return sums

    sums = problem.source.reduce(sums_of, add_each, 2 * size)
    if order > 2:
        third = sums.pop()
        sums[1] += third @ third.T / 2
    return sums
