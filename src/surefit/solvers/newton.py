"""Newton's method for a smooth convex loss, spending as few Hessians as it can."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from surefit.kernels.primitives import EPSILON, Array
from surefit.models.linear_problem import LinearProblem, Point
from surefit.solvers.factor import ridged_cholesky
from surefit.solvers.quasi_newton import Memory
from surefit.solvers.solution import checked_point, factorise

Solve = Callable[[Array], Array]

SETTLED = 1e-7
"""A step this small leaves the Hessian right to seven digits, and the point to all of them."""

_MOST_STEPS = 60
_FEW_ROWS = 300
"""Below this no choice depends on the count, so a weight leads where repeating its row does."""


class Descent(NamedTuple):
    """A point with its Hessian, and the Newton step from it."""

    point: Point
    step: Array
    settled: bool


def descend(
    problem: LinearProblem,
    point: Point,
    alarm: float = 1e-3,
    careful: bool = False,
    settled: float = SETTLED,
) -> Descent:
    """Go on until the step is negligible, or until the loss seems to fall for ever."""
    budget = passes_for_a_hessian(problem)
    evaluate = partial(problem.evaluate, hessian=not budget)
    suspicious, before = False, math.inf
    for taken in range(_MOST_STEPS):
        solve = factorise(problem, point).solve if careful else _solver(point.hessian)
        step = solve(-point.gradient)
        gain, length = -float(point.gradient.dot(step)), _length(step)
        stalled = before / 4 < gain < EPSILON * _unit(problem) and taken > 3
        if length <= settled or suspicious or stalled or taken == _MOST_STEPS - 1:
            break
        moved, whole = line_search(problem, point, step, gain, evaluate)
        if moved is point:
            break
        suspicious = whole and runs_off(problem, point, moved, step, alarm)
        if budget:
            if not suspicious:
                moved = _coast(problem, moved, solve, budget, settled, point)
            moved = problem.evaluate(moved.x)
        point, before = moved, gain
    return Descent(point, step, length <= settled)


def runs_off(problem: LinearProblem, point: Point, moved: Point, step: Array, alarm: float) -> bool:
    """Whether a whole Newton step suggests that the loss falls for ever.

    Near a minimum the slope vanishes at the end of such a step. Along an exponential tail it
    keeps 1/e of its size; that raises the alarm once the step gains less than `alarm` × the loss.
    """
    gain = -float(point.gradient.dot(step))
    some_rows = problem.weight * min(_FEW_ROWS / problem.source.count, 1.0)
    tail = -float(moved.gradient.dot(step)) > gain / 4
    return tail and (gain < alarm * point.loss or moved.loss < alarm * some_rows)


def approach(problem: LinearProblem, start: Array) -> Point:
    """A point near the minimum of a large problem, found from a sample of its rows.

    A sample can miss a rare level, or be separable when the data are not, so it is held back by a
    weak penalty. It only ever gives a start.
    """
    small = sampled(problem)
    if small is None:
        return checked_point(problem, start)
    share = small.weight / problem.weight
    near, step, _ = descend(small, checked_point(small, start), alarm=0.0, settled=0.03)
    x = near.x + problem.embedded(step)
    budget = passes_for_a_hessian(problem)
    first = problem.evaluate(x, hessian=not budget)
    if misled(problem, first, near.loss / share, start):
        return checked_point(problem, start)
    if not budget:
        return first
    x = _coast(problem, first, _solver(near.hessian / share), 2 * budget + 4, SETTLED).x
    return checked_point(problem, x)


def sampled(problem: LinearProblem) -> LinearProblem | None:
    """The restrained problem on a sample, if there are rows enough for that to save time."""
    source = problem.source
    rows = max(source.count // 32, 24 * problem.freedom, 2048)
    return None if source.count < 6 * rows else restrained(problem.on_rows(source.sample(rows)))


def restrained(problem: LinearProblem) -> LinearProblem:
    """With a penalty that is just enough to keep the minimum finite."""
    source = problem.source
    restraint = np.eye(len(problem.blur)) * (0.02 * row_curvature(problem))
    restraint[source.dense :] *= 25
    if problem.penalty is not None:
        restraint += problem.penalty
    return replace(problem, penalty=restraint)


def misled(problem: LinearProblem, point: Point, expected: float, start: Array) -> bool:
    """Whether a sample led to a point worse than the start, as one extreme row can make it."""
    return not (point.loss < 4 * expected or point.loss < problem.evaluate(start, False).loss)


def row_curvature(problem: LinearProblem) -> float:
    """About what one row adds to the Hessian's diagonal."""
    return _unit(problem) / problem.source.count


def _unit(problem: LinearProblem) -> float:
    """What a negligible change of the summed loss is measured against."""
    return min(problem.weight, problem.events or math.inf)


def passes_for_a_hessian(problem: LinearProblem) -> int:
    """About how many gradients cost as much as one Hessian; zero if they would save nothing."""
    source, scores = problem.source, problem.scores
    dense, scattered = source.dense, source.scattered
    rows = max(source.count, _FEW_ROWS)
    pairs = scores * (scores - 1) // 2 or 1
    gradient = rows * (dense * (scores + 8) + 50 * scores * (1 + scattered)) + 1e6
    hessian = rows * pairs * dense * (dense / 2 + 7 * scattered) + problem.freedom**3
    if source.basis.sparse:
        hessian += rows * pairs * 24 * scattered**2
    ratio = 1 + hessian / (gradient + source.fetch_cost)
    return min(int(2 * ratio), 40) if ratio > 2 else 0


def _solver(hessian: Array) -> Solve:
    upper = ridged_cholesky(hessian)
    return lambda vector: lapack.dpotrs(upper, vector)[0]


def _length(step: Array) -> float:
    return abs(step.item(abs(step).argmax())) if len(step) else 0.0


def line_search(
    problem: LinearProblem,
    point: Point,
    step: Array,
    gain: float,
    evaluate: Callable[[Array], Point],
) -> tuple[Point, bool]:
    """The first lower point along the step, and whether it is the whole step."""
    step, cut = problem.embedded(step), 1.0
    for _ in range(12):
        trial = evaluate(point.x + step)
        rise = trial.loss - point.loss
        if rise <= -1e-4 * gain or rise <= _loss_rounding(problem, point) >= gain:
            return trial, cut == 1.0
        # Cuts grow, since a step out of a flat tail can be too long by many orders of magnitude.
        cut /= 2
        step, gain = step * cut, gain * cut
    return point, False


def _loss_rounding(problem: LinearProblem, point: Point) -> float:
    return 64 * EPSILON * (abs(point.loss) + problem.events) * (1 + float(np.abs(point.x).sum()))


def _coast(
    problem: LinearProblem,
    point: Point,
    solve: Solve,
    budget: int,
    settled: float,
    previous: Point | None = None,
) -> Point:
    """Gradient passes alone, with an old Hessian that BFGS keeps up to date."""
    memory = Memory(solve, budget)
    last, evaluate = math.inf, partial(problem.evaluate, hessian=False)
    for _ in range(budget):
        if previous is not None:
            memory.add(problem.restricted(point.x - previous.x), point.gradient - previous.gradient)
        step = memory.solve(-point.gradient)
        length = _length(step)
        # The error left after this step is about its length times the rate of convergence.
        if length * min(length / last if last < math.inf else 1.0, 1.0) < settled / 4:
            return point._replace(x=point.x + problem.embedded(step))
        moved, _ = line_search(problem, point, step, -float(point.gradient.dot(step)), evaluate)
        if moved is point:
            break
        previous, point, last = point, moved, length
    return point
