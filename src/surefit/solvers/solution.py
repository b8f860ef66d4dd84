"""What solving a linear-predictor problem yields, in the coordinates of its basis."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from surefit.data.cleaning import NeedsCleaning
from surefit.kernels.primitives import Array
from surefit.models.linear_problem import LinearProblem, Point
from surefit.solvers.factor import Factor, careful_factor, quick_factor


class Flat(NamedTuple):
    """Directions that change no score that matters, with what is needed to read them.

    A parameter moves along direction k if it changes by more than `blur[k]` along `root` could.
    """

    directions: Array
    blur: Array
    root: Array

    @classmethod
    def of(cls, problem: LinearProblem, factor: Factor) -> "Flat":
        return cls(problem.embedded(factor.flat), factor.flat_blur, problem.embedded(factor.root))


class Runaway(NamedTuple):
    """Separation. The loss reaches its limit from `finite` along any long step on `direction`."""

    finite: Array
    direction: Array
    flat: Flat
    rows: int
    pairs: Array
    """[k, l]: how many rows of class k rule out class l."""
    class_rows: Array


class Tuning(NamedTuple):
    """The `l2` that cross-validation chose, and the mean held-out loss of each that it tried."""

    l2: float
    folds: int
    seed: int
    tried: list[float]
    losses: list[float]


class Outliers(NamedTuple):
    """What Huber's loss made of the residuals."""

    bend: float
    beyond: int
    rss: float
    dispersion: float
    """What multiplies the least-squares covariance."""
    loose: bool
    """Whether some parameter rests on rows beyond the bend alone."""


class Search(NamedTuple):
    """For a loss that is not convex: how many starts were tried, and how many ended here."""

    starts: int
    reached: int


class Large(NamedTuple):
    """Of a solution found without a Hessian. Its rank is not counted."""

    measured: Array | None = None
    """The slots for which the root is right, if there are any."""
    least_norm: bool = False
    """Whether, of many minima, this is known to be the one of least norm."""
    left_open: Flat | None = None
    """With a runaway, which is then one direction alone: all that the other rows do not fix."""


@dataclass(slots=True)
class Solution:
    x: Array
    loss: float
    """Summed over the rows, with the penalty."""
    root: Array
    """Times its transpose, the covariance of `x`: with no penalty, the inverse of the Hessian."""
    rank: int
    proved: bool
    """Whether the loss is shown to be at its least, or at its limit."""
    gap: float
    """How much further the summed loss could fall."""
    correction: Array | None = None
    """What `x` lacks because it is rounded."""
    collinear: Flat | None = None
    runaway: Runaway | None = None
    penalty: float = 0.0
    """The part of `loss` that is penalty."""
    shrinkage: float = 0.0
    """How many degrees of freedom the penalty takes from `rank`."""
    tuning: Tuning | None = None
    outliers: Outliers | None = None
    search: Search | None = None
    large: Large | None = None


def allowing_for_penalty(problem: LinearProblem, solution: Solution) -> Solution:
    """With a penalty P, the estimates vary from sample to sample by H⁻¹ (H - P) H⁻¹, not by H⁻¹."""
    if problem.penalty is None:
        return solution
    root = solution.root
    solution.penalty = float(solution.x @ problem.penalty_pull(solution.x[:, None])[:, 0]) / 2
    if np.isfinite(root).all():
        held_back = root.T @ problem.penalty_pull(root)
        kept = np.eye(len(held_back)) - held_back
        upper, order, rank, _ = lapack.dpstrf(kept, tol=0.0)
        solution.root = root[:, order - 1] @ np.triu(upper)[:rank].T
        solution.shrinkage = float(np.trace(held_back))
    return solution


def checked(point: Point) -> Point:
    """For a point that may lack its Hessian."""
    if not abs(point.loss + point.gradient.sum() + point.diagonal.sum()) < np.inf:
        raise NeedsCleaning
    return point


def checked_point(problem: LinearProblem, x: Array) -> Point:
    """The first look at the rows, which shows whether any holds NaN or infinity."""
    point = problem.evaluate(x)
    if not abs(point.loss) + point.reach < np.inf:
        raise NeedsCleaning
    return point


def factorise(problem: LinearProblem, point: Point) -> Factor:
    blur = problem.column_blur(point)
    if factor := quick_factor(point.hessian, blur):
        return factor
    if not np.isfinite(point.diagonal).all():
        raise NeedsCleaning
    if problem.provisional and not len(problem.away) and not point.diagonal.any(axis=0).all():
        raise NeedsCleaning  # a column that the sample saw as constant may have underflowed
    return careful_factor(point.hessian, blur, lambda weak: problem.hessian_products(point.x, weak))
