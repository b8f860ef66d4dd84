"""Solving a problem with Firth's penalty, and showing that the end point is a local minimum.

The loss is not convex, and a small table can have several minima, so no more than that is claimed.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from surefit.kernels.primitives import Array
from surefit.models.firth import firth_derivatives, firth_penalty, raw_units_shift
from surefit.models.linear_problem import LinearProblem, Point, symmetric
from surefit.solvers.factor import pivots
from surefit.solvers.firth import descend_firth, firth_point
from surefit.solvers.newton import approach, descend, restrained
from surefit.solvers.solution import Flat, Search, Solution, checked_point, factorise
from surefit.verdicts.likelihood import within
from surefit.verdicts.verdict import CLOSE

_SEVERAL_STARTS_UP_TO = 50_000
_MOST_EXACT_WORK = 5e10
_MOST_EXACT_SIZE = 300


class _End(NamedTuple):
    point: Point
    root: Array
    least_curvature: float
    """Against the information. NaN if it could not be shown to be positive or negative."""
    gap: float


def solve_firth(problem: LinearProblem, start: Array) -> Solution:
    factor = factorise(problem, level := checked_point(problem, np.zeros(problem.size)))
    weak = restrained(problem)
    far = descend(weak, approach(weak, start), alarm=0.0, settled=1e-3).point.x
    starts = [far]
    if problem.source.count * problem.freedom <= _SEVERAL_STARTS_UP_TO:
        starts = [level.x, far, 3 * far]
    collinear, whole = None, problem
    if factor.flat.shape[1]:
        collinear = Flat.of(problem, factor)
        problem = problem.holding(pivots(factor.flat, level.hessian.diagonal()))
        starts = [within(problem, collinear.directions, x) for x in starts]
    ends = [end for x in starts if (end := _lower(problem, x))]
    if not ends and (end := _lower(problem, level.x)):
        ends = [end]
    if not ends:
        return Solution(level.x, level.loss, np.full((problem.size, 1), np.nan), 0, False, 0.0)
    losses = np.array([end.point.loss for end in ends])
    reached = losses <= losses.min() + CLOSE * level.loss
    end = ends[int(reached.argmax())]
    x, root, gap = end.point.x, problem.embedded(end.root), end.gap
    if collinear is not None:
        moved = whole.metric().least_norm(np.column_stack([x, root]), collinear.directions)
        x, root = moved[:, 0].copy(), moved[:, 1:]
    shift = raw_units_shift(problem.source.basis)
    proved = end.least_curvature > 0 and gap <= CLOSE * level.loss
    solution = Solution(x, end.point.loss + shift, root, root.shape[1], proved, gap)
    solution.collinear, solution.penalty = collinear, firth_penalty(end.root) + shift
    solution.search = Search(len(ends), int(reached.sum()))
    return solution


def _lower(problem: LinearProblem, x: Array) -> _End | None:
    """None if the start is so far out that the information vanishes."""
    point = firth_point(problem, x)
    if point.loss == math.inf:
        return None
    for _ in range(3):
        point = descend_firth(problem, point)
        root = point.hessian
        values, axes = _curvatures(problem, point)
        if not values[0] < 0:
            break
        # Symmetric data can lead straight to a saddle.
        aside = firth_point(problem, point.x + problem.embedded(root @ axes[:, 0]) / 10)
        if not aside.loss < point.loss:
            break
        point = aside
    pull = point.gradient @ root @ axes
    gap = float(pull.dot(pull / values) if values[0] > 0 else pull.dot(pull)) / 2
    return _End(point, root, float(values[0]), gap)


def _curvatures(problem: LinearProblem, point: Point) -> tuple[Array, Array]:
    """Of the loss against the information; or of a lower bound on it, if that is positive."""
    size = problem.freedom
    affordable = size <= _MOST_EXACT_SIZE and problem.source.count * size**3 <= _MOST_EXACT_WORK
    for order in (2, 3)[: 1 + affordable]:
        penalty = firth_derivatives(problem, point.x, point.hessian, order)[1]
        values, axes = eigh(np.eye(size) + symmetric(penalty), check_finite=False)
        if values[0] > 1e-6 or (order == 3 and values[0] < -1e-6):
            return values, axes
    return np.full(size, np.nan), axes
