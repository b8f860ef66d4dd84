"""Newton's method with an l1 penalty (Lee, Sun and Saunders, 2014), on a working set of columns."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from surefit.data.memory import MemorySource
from surefit.kernels.primitives import Array
from surefit.models import losses
from surefit.models.lasso import Lasso
from surefit.models.linear_problem import Point
from surefit.solvers.coordinate import minimise_quadratic
from surefit.solvers.newton import SETTLED, line_search, misled, passes_for_a_hessian, sampled
from surefit.solvers.solution import checked

_MOST_STEPS = 200
_WORKING_SET_FROM = 160
_FEWEST_ADDED = 128
AT_THE_LIMIT = 1 - 1e-6
"""A slope that is this share of its l1 penalty may be about to move its coefficient off zero."""


class Shrunk(NamedTuple):
    """A point with its true Hessian, and the minimum `x` of the quadratic model there.

    They belong to `lasso`, whose coefficients lie at `places` among those of the whole problem.
    No column that it leaves out has a slope as large as its penalty.
    """

    lasso: Lasso
    places: Array
    point: Point
    x: Array


class TooManyInPlay(Exception):
    """The coefficients that matter are too many for a Hessian. `x` is the best point so far."""

    def __init__(self, x: Array) -> None:
        self.x = x


def shrink(lasso: Lasso, start: Array, most: int) -> Shrunk:
    """With Hessians of up to `most` coefficients."""
    source, lasso = lasso.problem.source, lasso.anchored()
    many = len(source.basis.centre) > _WORKING_SET_FROM or len(start) > most
    if many and source.basis.degree == 1 and isinstance(source, MemorySource):
        return _on_working_sets(lasso, start, most)
    if len(start) > most:
        raise TooManyInPlay(start)
    return Shrunk(lasso, np.arange(len(start)), *_solve(lasso, start))


def _on_working_sets(lasso: Lasso, start: Array, most: int) -> Shrunk:
    """One pass over all the columns shows which want to leave zero. Only those get a Hessian."""
    problem, basis = lasso.problem, lasso.problem.source.basis
    numbers = slice(int(basis.intercept), basis.dense)
    limits, chosen, x = lasso.l1[numbers], np.empty(0, np.intp), start.copy()
    while True:
        if problem.scores * (basis.size - len(limits) + len(chosen)) > most:
            raise TooManyInPlay(x)
        narrow, places = lasso.on_columns(chosen)
        point, x[places] = _solve(narrow, x[places]) if len(places) else (None, x[places])
        slopes = problem.embedded(checked(problem.evaluate(x, hessian=False)).gradient)
        urges = np.abs(slopes.reshape(problem.scores, -1)[:, numbers]).max(axis=0) / limits
        urges[chosen] = 0.0
        if point is not None and (len(chosen) == len(urges) or urges.max() < AT_THE_LIMIT):
            return Shrunk(narrow, places, point, x[places])
        active = x.reshape(problem.scores, -1)[:, numbers].any(axis=0).sum()
        # Columns near their limit come along, since each one missed costs another pass.
        added = np.argsort(-urges)[
            : np.clip((urges > 0.8).sum(), 1, max(_FEWEST_ADDED, 2 * active))
        ]
        chosen = np.union1d(chosen, added)


def _solve(lasso: Lasso, start: Array) -> tuple[Point, Array]:
    problem = lasso.problem
    small = None if problem.loss is losses.squared else sampled(problem)
    if small is not None:
        share = small.weight / problem.weight
        rough = Lasso(small, share * lasso.l1, share * lasso.l2, lasso.sizes)
        near, x = _descend(rough, checked(rough.evaluate(start)), settled=3e-3)
        exact = not passes_for_a_hessian(problem)
        first = lasso.evaluate(x, exact)
        if not misled(problem, first, near.loss / share, start):
            return _descend(lasso, first, None if exact else near.hessian / share)
    return _descend(lasso, checked(lasso.evaluate(start)))


def _descend(
    lasso: Lasso, point: Point, guess: Array | None = None, settled: float = SETTLED
) -> tuple[Point, Array]:
    """Between true Hessians, a `guess` at one is kept up to date from the gradients."""
    problem = lasso.problem
    l1, quadratic = problem.restricted(lasso.l1), problem.loss is losses.squared
    budget, coasted, before = passes_for_a_hessian(problem), 0, math.inf
    for taken in range(_MOST_STEPS):
        model = point if guess is None else point._replace(hessian=guess)
        now, x = problem.restricted(point.x), point.x.copy()
        best = minimise_quadratic(model, now, l1, problem.source.fused)
        x[slice(None) if problem.free is None else problem.free] = best
        step = best - now
        size = float(step.dot(model.hessian.dot(step)))
        # Measured by the change in the scores, which a drift along a flat direction leaves alone.
        small = settled**2 * (point.loss if quadratic else model.hessian.diagonal().max())
        done = size <= small or (before / 2 <= size <= 1e4 * small) or taken == _MOST_STEPS - 1
        if quadratic:
            if taken and (done or size > before / 2):
                break
            moved = lasso.evaluate(x, hessian=False)
            point, before = Point(*moved[:3], *point[3:]), size
            continue
        if done and guess is None:
            break
        # What is left after this step is about its size times the rate of convergence.
        ending = done or (taken > 0 and size * size <= small * before / 16)
        exact = ending or coasted >= budget or taken == _MOST_STEPS - 2
        gain = float(l1.dot(np.abs(now) - np.abs(best)) - point.gradient.dot(step))
        moved, _ = line_search(problem, point, step, gain, partial(lasso.evaluate, hessian=exact))
        if moved is point and guess is None:
            break
        if moved is point:
            moved, exact = lasso.evaluate(point.x), True
        guess, coasted = (
            None if exact else _updated(lasso, model, moved),
            0 if exact else coasted + 1,
        )
        point, before = moved, size
    return point, x


def _updated(lasso: Lasso, old: Point, new: Point) -> Array:
    """The BFGS update of the old point's Hessian."""
    step, change = lasso.problem.restricted(new.x - old.x), new.gradient - old.gradient
    pulled = old.hessian.dot(step)
    expected, found = step.dot(pulled), step.dot(change)
    if not 1e-280 < 1e-3 * expected < found:
        return old.hessian
    return old.hessian + np.outer(change / found, change) - np.outer(pulled / expected, pulled)
