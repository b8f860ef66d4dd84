"""Solving an unpenalised problem without a Hessian, and proving what kind of answer it has.

The certificate and the proof of separation are those of `likelihood`. A probe stands in for the
factorisation: it finds the flat directions, and bounds the curvature in all the others.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, solve_triangular

from surefit.kernels.primitives import Array
from surefit.models.lasso import Lasso
from surefit.models.linear_curvature import LinearCurvature
from surefit.models.linear_problem import LinearProblem, Point
from surefit.models.losses import poisson, squared
from surefit.solvers.conjugate import Preconditioner, affordable_head, conjugate_gradients, solve_to
from surefit.solvers.newton import row_curvature
from surefit.solvers.solution import Large, Runaway, Solution
from surefit.solvers.truncated import MOST_PASSES, Ending, descend_freely, levelled
from surefit.verdicts.likelihood import stand_ins
from surefit.verdicts.margins import Counts, ruled_out_counts, spread
from surefit.verdicts.probes import Remainder, as_flat, probe, project
from surefit.verdicts.separation import along, guides, scaled_if_separating
from surefit.verdicts.verdict import CLOSE

PRECISION = 1e-14
_MOST_ROUNDS = 12
_MOST_REPAIRS = 10
_MOST_MEASURED = 100


class _Local(NamedTuple):
    curvature: LinearCurvature
    preconditioner: Preconditioner

    @classmethod
    def at(cls, problem: LinearProblem, x: Array, head: int | None = None) -> "_Local":
        head = affordable_head(problem) if head is None else head
        return cls(
            LinearCurvature(problem, x), Preconditioner.of(problem, x, np.zeros(len(x)), head)
        )

    def project(self, vector: Array) -> Remainder | None:
        return project(*self, self.preconditioner.scales(), vector)


def solve_large(whole: Lasso, start: Array) -> Solution:
    problem = reduced = whole.problem
    start = levelled(whole, start)
    moderate = start if problem.loss is poisson else np.zeros(problem.size)
    x, alarm, solution = start, 0.0 if problem.loss is squared else 1e-3, None
    separated = Counts(0, np.zeros((0, 0), np.int64), np.zeros(0, np.int64))
    for _ in range(_MOST_ROUNDS):
        end = descend_freely(whole._replace(problem=reduced), x, PRECISION, alarm)
        x = end.point.x
        if end.settled and (solution := _certified(whole, reduced, end.point, start, moderate)):
            break
        direction = (
            None if problem.loss is squared else _separating(problem, reduced, end, moderate)
        )
        counts = separated if direction is None else ruled_out_counts(along(problem, direction))
        if direction is not None and counts.pairs.sum() > separated.pairs.sum():
            reduced, separated, alarm = along(problem, direction), counts, 1e-3
        elif end.running_off:
            alarm *= 1e-2
        else:
            break
    if solution is None:
        gain = 0.0 if end.settled else abs(float(end.point.gradient.dot(end.step)))
        solution = Solution(x, end.point.loss, np.empty((len(x), 0)), 0, False, gain, large=Large())
    if reduced is problem:
        return solution
    return _with_runaway(problem, reduced, separated, solution, moderate)


def _certified(
    whole: Lasso, problem: LinearProblem, point: Point, start: Array, moderate: Array
) -> Solution | None:
    here = _Local.at(problem, point.x)
    if (found := probe(*here)) is None:
        return None
    if found.flat and problem.loss is not squared:
        # A direction that is flat only here is one along which rows have faded out.
        level = LinearCurvature(problem, moderate).times(found.vector)[1]
        if level > 1e6 * max(found.bend, 1e-20):
            return None
        # Or one that moves only rows of very little weight.
        noise = 1e-8 * np.abs(found.vector).max() + 1e3 * _blur_of_scores(problem, found.vector)
        if spread(problem, found.vector).largest_kept > noise:
            return None
    # What the residual leaves out of the step is then too small to hide a change of any score.
    enough = (1e-5 * found.least_curvature) ** 2 * min(point.loss / problem.source.count, 1.0)
    steps = conjugate_gradients(here.curvature.times, here.preconditioner, -point.gradient)
    newton = solve_to(steps, max(enough, 1e-24 * point.loss), MOST_PASSES // 4)
    gap = newton.fall + max(newton.size, 0.0) / found.least_curvature
    close = CLOSE * max(point.loss, 1e-6 * whole.problem.evaluate(start, False).loss)
    if gap > close:
        return None
    # A descent can run far along a dependence, to fit what rounding left of it.
    blurred = _blur_of_scores(problem, point.x) ** 2 * row_curvature(problem)
    if found.flat and point.loss and blurred * problem.source.count**2 > 1e6 * close:
        return None
    if problem.loss is not squared:
        # Rows that have faded out leave a tiny residual, though their step is long.
        whole_step = newton.step + here.preconditioner(newton.residual)
        if spread(problem, whole_step).largest_kept > 1e-2:
            return None
    x, loss = point.x + newton.step, max(point.loss - newton.fall / 2, 0.0)
    solution = Solution(x, loss, np.empty((len(x), 0)), 0, True, gap, large=Large())
    solution.collinear = found.flat
    if found.flat is None or len(problem.away):
        solution.root, measured = _partial_root(here, found)
        solution.large = Large(measured)
    elif (flat := _flat_in_metric(whole, moderate, x)) is not None:
        change = problem.evaluate(x - flat, False).loss - loss
        if abs(change) <= close:
            solution.x, solution.large = x - flat, Large(least_norm=True)
    return solution


def _blur_of_scores(problem: LinearProblem, x: Array) -> float:
    """About how far the rounding of the user's numbers moves a row's scores."""
    return float(np.linalg.norm(problem.blur * x.reshape(problem.scores, -1)))


def _partial_root(here: _Local, found: Remainder) -> tuple[Array, Array | None]:
    """A covariance root that is right for the number columns alone, if they are few; and which."""
    problem, scales = here.curvature.problem, here.preconditioner.scales()
    basis = problem.source.basis
    slots = np.arange(basis.intercept, basis.dense)
    if found.flat is not None:
        fixed = np.abs(found.vector[slots]) <= found.flat.blur[0] * scales[slots]
        slots = slots[fixed if basis.degree == 1 else np.full(len(slots), fixed.all())]
    if problem.scores > 1 or not len(slots) or basis.dense > _MOST_MEASURED + 1:
        return np.empty((problem.size, 0)), None
    steps, residuals = np.empty((2, len(slots), problem.size))
    for k, slot in enumerate(slots.tolist()):
        unit = np.eye(1, problem.size, slot)[0]
        enough = 1e-8 * found.least_curvature * here.preconditioner(unit)[slot]
        solved = conjugate_gradients(here.curvature.times, here.preconditioner, unit)
        if (end := solve_to(solved, enough, MOST_PASSES // 4)).size > enough:
            return np.empty((problem.size, 0)), None
        steps[k], residuals[k] = end.step, end.residual
    # The second term leaves an error that is the square of the solves' own.
    lower, failed = lapack.dpotrf(steps[:, slots] + residuals @ steps.T, lower=True)
    if failed:
        return np.empty((problem.size, 0)), None
    root = solve_triangular(lower, steps, lower=True).T
    root[slots] = lower
    return root, np.isin(np.arange(problem.size), slots)


def _flat_in_metric(whole: Lasso, moderate: Array, x: Array) -> Array | None:
    """What to take from `x` for the least norm in standardised units."""
    first = int(whole.problem.source.basis.intercept)
    curvature, centring = _Local.at(whole.problem, moderate, first)
    norms = np.square(whole.sizes).reshape(curvature.shape)[:, first:]
    ratios = (centring.inverse * norms)[centring.inverse > 0]
    typical = np.median(ratios) if len(ratios) else 1.0
    found = project(curvature, replace(centring, inverse=typical / norms), centring.scales(), x)
    return found and found.vector


def _separating(
    whole: LinearProblem, reduced: LinearProblem, end: Ending, moderate: Array
) -> Array | None:
    tried = list(guides(reduced, end.point.x, end.step))
    counts = [ruled_out_counts(along(whole, guide)).pairs.sum() for guide in tried]
    # The fewer pairs a guide keeps, the sooner conjugate gradients tie them.
    for k in np.argsort(counts)[::-1]:
        if counts[k] and (direction := _proof(whole, tried[k], moderate)) is not None:
            return direction
    return None


def _proof(whole: LinearProblem, guide: Array, moderate: Array) -> Array | None:
    """Tie the pairs that the guide keeps, then any that this turns the wrong way, and so on."""
    for _ in range(_MOST_REPAIRS):
        limit = along(whole, guide)
        found = _Local.at(limit, moderate).project(guide)
        if not (found and found.flat):
            break
        direction = scaled_if_separating(whole, found.vector, spread(limit, found.vector))
        if direction is not None:
            return direction if _blur_of_scores(whole, direction) < 0.1 else None
        guide = found.vector
    return None


def _with_runaway(
    whole: LinearProblem, reduced: LinearProblem, counts: Counts, limit: Solution, moderate: Array
) -> Solution:
    direction = reduced.away.ravel()
    scales = _Local.at(whole, moderate, head=0).preconditioner.scales()
    flat = as_flat(direction, scales, 1e-7 * float(np.abs(direction / scales).max()))
    assert limit.large is not None
    large, x = limit.large._replace(left_open=limit.collinear), stand_ins(reduced, limit.x)
    runaway, loss = Runaway(limit.x, direction, flat, *counts), whole.evaluate(x, False).loss
    return replace(limit, x=x, loss=loss, runaway=runaway, collinear=None, large=large)
