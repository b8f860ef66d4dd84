"""Solving a penalised problem without a Hessian, and bounding its duality gap.

The intercepts have no penalty, so their slopes must balance exactly. A Newton step d on them alone
does that, and makes the other slopes v = g + H d. Let u be what the penalty leaves of v. With l2,
the gap is at most dᵀH d + Σ u² / (2 l2). With l1, it is also at most that of `lasso`.
"""

import math

import numpy as np

from surefit.kernels.primitives import Array
from surefit.models.lasso import Lasso
from surefit.models.linear_curvature import LinearCurvature
from surefit.models.linear_problem import Point
from surefit.models.losses import squared
from surefit.solvers.conjugate import Preconditioner
from surefit.solvers.coordinate import imbalance
from surefit.solvers.proximal import AT_THE_LIMIT
from surefit.solvers.solution import Large, Solution
from surefit.solvers.truncated import confined, descend_freely, levelled
from surefit.verdicts.large import PRECISION
from surefit.verdicts.likelihood import SAFE_MARGIN
from surefit.verdicts.probes import Remainder, probe, project
from surefit.verdicts.verdict import CLOSE


def solve_large_penalised(lasso: Lasso, start: Array) -> Solution:
    x, has_l2 = levelled(lasso, start), bool(lasso.l2.any())
    # With l1 alone the gap is in proportion to the slopes, not to their squares.
    precision, scale = PRECISION if has_l2 else 1e-20, lasso.problem.evaluate(x, False).loss
    while True:
        end = descend_freely(lasso, x, precision)
        x, gap = end.point.x, _duality_gap(lasso, end.point)
        proved = gap <= CLOSE * max(end.point.loss, 1e-6 * scale)
        if proved or not end.settled or precision < 1e-26:
            break
        precision *= 1e-3
    solution = Solution(x, end.point.loss, np.empty((len(x), 0)), 0, proved, gap, large=Large())
    solution.penalty = lasso.penalty(x)
    if proved and not has_l2:
        ties = _other_minima(lasso, end.point)
        solution.proved, solution.collinear = ties is not None, ties and ties.flat
    return solution


def _duality_gap(lasso: Lasso, point: Point) -> float:
    problem, slopes, bend = lasso.problem, point.gradient, 0.0
    penalised = lasso.sizes > 0
    if problem.source.basis.intercept:
        curvature, step = LinearCurvature(problem, point.x), np.zeros(problem.size)
        # Every class's intercept can rise together, so the first is held.
        moving, held = np.flatnonzero(~penalised), int(problem.scores > 1)
        try:
            step[moving[held:]] = -np.linalg.solve(
                curvature.of_intercepts()[held:, held:], slopes[moving[held:]]
            )
        except np.linalg.LinAlgError:
            return math.inf
        if problem.loss is not squared and not np.ptp([0.0, *step[moving]]) < SAFE_MARGIN:
            return math.inf
        pulled, bend = curvature.times(step)
        slopes = slopes + pulled
    x, l1, l2, slopes = (each[penalised] for each in (point.x, lasso.l1, lasso.l2, slopes))
    left, gap = imbalance(slopes, x, l1), math.inf
    if l2.all():
        gap = float(left.dot(left / l2)) / 2
    if l1.all():
        overrun = min(float((np.abs(slopes) / l1).max(initial=1.0)) - 1, 1.0)
        gap = min(gap, float(np.abs(left).dot(np.abs(x))) + overrun * point.loss)
    return bend + gap


def _other_minima(lasso: Lasso, point: Point) -> Remainder | None:
    """A flat direction that takes no zero coefficient the wrong way. None if that is not known."""
    problem, x = lasso.problem, point.x
    curvature, first = LinearCurvature(problem, x), int(problem.source.basis.intercept)
    preconditioner = Preconditioner.of(problem, x, lasso.l2, first)
    inner = (x != 0) | (lasso.l1 == 0)
    poised = ~inner & (np.abs(point.gradient) >= AT_THE_LIMIT * lasso.l1)
    found = probe(curvature, preconditioner, inner | poised)
    if found is None or found.flat is None or not poised.any():
        return found
    scales, outwards = preconditioner.scales(), -np.sign(point.gradient) * poised
    tight = confined(preconditioner, inner | poised)
    if opening := project(curvature, tight, scales, outwards * scales):
        rises = (opening.vector * outwards / scales)[poised]
        if opening.flat and rises.min() > -1e-7:
            inner[poised] = rises > 1e-5
    found = probe(curvature, preconditioner, inner)
    return found if found and found.flat else None
