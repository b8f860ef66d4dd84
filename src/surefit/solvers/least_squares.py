"""Least squares of any rank: one Newton step, refined with exact residuals where it needs that."""

import math

import numpy as np
from scipy.linalg import blas, lapack

from surefit.data.source import Pass
from surefit.kernels.primitives import EPSILON, Array
from surefit.models.linear_problem import LinearProblem, Point
from surefit.models.row_sums import LOSS, add_exact_residuals
from surefit.solvers.factor import ridged_cholesky
from surefit.solvers.solution import Flat, Solution, checked_point, factorise

_TRUSTED_ERROR = 1e-10
_MOST_REFINEMENTS = 8
_SAMPLE_FROM_CELLS = 1_000_000


def solve_least_squares(problem: LinearProblem) -> Solution:
    point = checked_point(problem, _start(problem))
    factor = factorise(problem, point)
    root, rank = problem.embedded(factor.root), factor.root.shape[1]
    pull = point.gradient.dot(factor.root)
    x, fall = point.x - root.dot(pull), blas.ddot(pull, pull) / 2 if rank else 0.0
    # The step's rounding errors grow with the condition number and with how far it went.
    error = EPSILON * factor.condition * fall
    if rank < problem.freedom:
        collinear = Flat.of(problem, factor)
        moved = problem.metric().least_norm(np.column_stack([x, root]), collinear.directions)
        solution = _refined(problem, point, moved[:, 0].copy(), moved[:, 1:])
        solution.collinear = collinear
        return solution
    if error < _TRUSTED_ERROR * (point.loss - fall) and problem.source.basis.degree == 1:
        return Solution(x, point.loss - fall, root, rank, proved=True, gap=error)
    return _refined(problem, point, x, root)


def _start(problem: LinearProblem) -> Array:
    """From a good start the one pass over a large table is already a refinement."""
    start, source = np.zeros(problem.size), problem.source
    rows = 4 * len(start) + 256
    if source.count * source.dense < _SAMPLE_FROM_CELLS or source.count < 16 * rows:
        return start
    point = checked_point(problem.on_rows(source.sample(rows)), start)
    ridged = point.hessian + np.diag(1e-10 * point.hessian.diagonal())
    return problem.embedded(lapack.dpotrs(ridged_cholesky(ridged), -point.gradient)[0])


def _refined(problem: LinearProblem, first: Point, x: Array, root: Array) -> Solution:
    task = Pass(add_exact_residuals, problem.loss, 3, ((1,), (2, problem.size)))
    lengths = np.sqrt(first.diagonal[0])
    # By Cauchy and Schwarz, no partial sum of a gradient entry comes near this.
    grid = lengths * (8 * math.sqrt(first.loss))
    fall = math.inf
    for _ in range(_MOST_REFINEMENTS):
        totals, parts = problem.source.add_up(task, (x, grid))
        loss, gradient = totals.item(LOSS), parts[0] + parts[1]
        if problem.penalty is not None:
            loss += float(x @ problem.penalty @ x) / 2
            gradient += problem.penalty @ x
        pull = gradient.dot(root)
        correction, before, fall = -root.dot(pull), fall, float(pull.dot(pull)) / 2
        # The fall that is left when each coefficient is right to its last few places.
        rounding = (EPSILON * float(np.abs(x).dot(lengths))) ** 2
        if fall <= 1e4 * rounding or fall > before / 4:
            break
        x = x + correction
    else:
        correction = np.zeros(len(x))
    rounded = x + correction
    return Solution(
        rounded,
        loss - fall if loss > fall * (1 + 1e-9) else 0.0,
        root,
        root.shape[1],
        proved=fall <= 1e-8 * loss + 1e4 * rounding,
        gap=fall,
        correction=correction - (rounded - x),
    )
