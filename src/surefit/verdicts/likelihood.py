"""Solving a logistic, softmax or Poisson problem, and proving what kind of answer it has.

The certificate. Let d be the Newton step, and s the change that it makes to a row's score for a
class, less the mean change under the row's probabilities p. If every s > -1, then p (1 + s) is
feasible for the dual problem. So a finite minimum exists, and the summed loss is within gᵀH⁻¹g of
it. A small gradient alone proves nothing: it is just as small far out along a separating direction.
For counts the same holds with the means in place of p, and the change of the score as s.
"""

from dataclasses import replace

import numpy as np

from surefit.kernels.primitives import EPSILON, Array
from surefit.models.linear_problem import LinearProblem, Point
from surefit.models.losses import poisson
from surefit.solvers.factor import Factor, pivots, quick_factor
from surefit.solvers.newton import Descent, approach, descend
from surefit.solvers.solution import Flat, Runaway, Solution, factorise
from surefit.verdicts.margins import Counts, ruled_out_counts, spread
from surefit.verdicts.separation import along, projection, separating_direction
from surefit.verdicts.verdict import CLOSE

SAFE_MARGIN = 0.25
"""Margins within this give s > -1/2, which leaves room for rounding."""

_STAND_IN_MARGIN = 30.0
_MOST_ROUNDS = 24


def solve_likelihood(problem: LinearProblem, start: Array) -> Solution:
    end = descend(problem, approach(problem, start))
    point, step, settled = end
    if settled and (factor := quick_factor(point.hessian, problem.column_blur(point))):
        gap = -float(point.gradient.dot(step))
        if surely_safe(point, step) and gap <= CLOSE * point.loss:
            return _at_minimum(problem, point, step, factor)
    # Any point with moderate scores shows the flat directions. For counts, zero may not be one.
    return _investigate(problem, end, start if problem.loss is poisson else np.zeros(problem.size))


def surely_safe(point: Point, step: Array) -> bool:
    return 2 * point.reach * float(np.abs(step).max(initial=0.0)) < SAFE_MARGIN


def _at_minimum(problem: LinearProblem, point: Point, step: Array, factor: Factor) -> Solution:
    gap = abs(float(point.gradient.dot(step)))
    x, root = point.x + problem.embedded(step), problem.embedded(factor.root)
    return Solution(x, point.loss - gap / 2, root, root.shape[1], proved=True, gap=gap)


def _investigate(problem: LinearProblem, end: Descent, moderate: Array) -> Solution:
    """Take out the collinear directions, then the separated pairs, until the rest is certified."""
    level = problem.evaluate(moderate)
    factor = factorise(problem, level)
    rank, whole, collinear = factor.root.shape[1], problem, None
    if factor.flat.shape[1]:
        collinear = Flat.of(problem, factor)
        whole = problem.holding(pivots(factor.flat, level.hessian.diagonal()))
        level = whole.evaluate(level.x)
        x = within(whole, collinear.directions, end.point.x)
        # Where every row is already fitted, care would only resolve curvatures that have faded.
        unfitted = end.point.loss * whole.source.count > 1e-3 * whole.weight
        end = descend(whole, whole.evaluate(x), careful=unfitted or whole.penalty is not None)
    solution = _peel(whole, level, end)
    solution.rank, solution.collinear = rank, collinear
    if collinear is not None:
        least_norm = problem.metric().least_norm
        solution.x = least_norm(solution.x[:, None], collinear.directions)[:, 0]
    return solution


def within(problem: LinearProblem, flat: Array, x: Array) -> Array:
    """The point with the same scores as `x` and with zero in every coefficient that is held."""
    held = np.delete(np.arange(problem.size), problem.restricted(np.arange(problem.size)))
    lengths = np.linalg.norm(flat[held], axis=0)
    moves = np.linalg.lstsq(flat[held] / lengths, x[held], rcond=1e-15)[0] / lengths
    return problem.embedded(problem.restricted(x - flat @ moves))


def _peel(whole: LinearProblem, level: Point, end: Descent) -> Solution:
    reduced, flat, alarm = whole, None, 1e-3
    separated = Counts(0, np.zeros((0, 0), np.int64), np.zeros(0, np.int64))
    for _ in range(_MOST_ROUNDS):
        if solution := _certified(reduced, end, level.x):
            break
        x, direction = end.point.x, None
        if whole.penalty is None:
            direction = separating_direction(whole, level, reduced, end, thorough=alarm < 1e-8)
        counts = separated if direction is None else ruled_out_counts(along(whole, direction))
        if direction is not None and counts.pairs.sum() > separated.pairs.sum():
            limit, separated, alarm = along(whole, direction), counts, 1e-3
            at_zero = limit.evaluate(level.x)
            flat = factorise(limit, at_zero)
            reduced = limit.holding(pivots(flat.flat, at_zero.hessian.diagonal()))
            x = x - whole.embedded(projection(level, flat.flat, whole.restricted(x)))
        else:
            alarm *= 1e-3
        end = descend(reduced, reduced.evaluate(x), alarm, careful=True)
    else:
        root = np.full((whole.size, 1), np.nan)
        gap = abs(float(end.point.gradient.dot(end.step)))
        solution = Solution(end.point.x, end.point.loss, root, 0, proved=False, gap=gap)
    if flat is None:
        return solution
    return _with_stand_ins(whole, level, reduced, flat, separated, solution)


def _certified(problem: LinearProblem, end: Descent, moderate: Array) -> Solution | None:
    point = end.point
    negligible = min(1e-13 * (problem.weight + problem.events), 1e-3 * abs(point.loss))
    if not end.settled and -point.gradient.dot(end.step) > negligible:
        return None
    factor = factorise(problem, point)
    step = factor.solve(-point.gradient)
    if factor.flat.shape[1] or -point.gradient.dot(step) > CLOSE * point.loss:
        return None
    if not (end.settled and surely_safe(point, step)):
        # The bound would hold up to SAFE_MARGIN, but the standard errors need a settled point.
        margins = spread(problem, problem.embedded(step))
        if margins.largest_kept > max(1e-6, min(1e3 * spread(problem, point.x).rounding, 1e-2)):
            return None
    if factor.condition == np.inf and not _beyond_rounding(problem, point, factor, moderate):
        return None
    return _at_minimum(problem, point, step, factor)


def _beyond_rounding(problem: LinearProblem, point: Point, factor: Factor, moderate: Array) -> bool:
    """Whether the gradient's rounding is too small to have hidden a long step.

    Rows far out along a separating direction add less to the gradient than its last digit.
    """
    hidden = EPSILON * np.linalg.norm(np.sqrt(point.hessian.diagonal())[:, None] * factor.root)
    unpenalised = replace(problem, penalty=None)
    scores = np.trace(unpenalised.hessian_products(moderate, factor.root)[1])
    return bool(hidden * np.sqrt(scores) < 1e-3)


def _with_stand_ins(
    whole: LinearProblem,
    level: Point,
    reduced: LinearProblem,
    flat: Factor,
    counts: Counts,
    solution: Solution,
) -> Solution:
    free = whole.restricted(solution.x)
    finite = solution.x - whole.embedded(projection(level, flat.flat, free))
    x = stand_ins(reduced, finite)
    runaway = Runaway(finite, reduced.away.ravel(), Flat.of(whole, flat), *counts)
    return replace(solution, x=x, loss=whole.evaluate(x, hessian=False).loss, runaway=runaway)


def stand_ins(reduced: LinearProblem, finite: Array) -> Array:
    """Go far enough along the separating direction for the loss to be at its limit, near enough."""
    distance = _STAND_IN_MARGIN - min(spread(reduced, finite).least_ruled_out, 0.0)
    return finite + reduced.away.ravel() * (distance / 2)
