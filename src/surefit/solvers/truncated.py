"""Newton's method without a Hessian: conjugate gradients find each step, roughly at first.

With an l1 penalty a step keeps every coefficient's sign, or takes it to zero (Keskar, Nocedal,
Öztoprak and Wächter, 2016).
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from surefit.kernels.primitives import Array
from surefit.models.lasso import Lasso
from surefit.models.linear_curvature import LinearCurvature
from surefit.models.linear_problem import Point
from surefit.models.losses import squared
from surefit.models.rewriting import shortest
from surefit.solvers.conjugate import (
    Preconditioner,
    Product,
    affordable_head,
    conjugate_gradients,
    solve_to,
)
from surefit.solvers.coordinate import imbalance
from surefit.solvers.newton import line_search, row_curvature, runs_off
from surefit.solvers.solution import checked

MOST_PASSES = 2_000
_MOST_STEPS = 150
_MOST_CORRECTIONS = 4
_FEWEST_ADDED = 256


class Ending(NamedTuple):
    point: Point
    step: Array
    """The last one taken."""
    settled: bool
    running_off: bool = False


def levelled(lasso: Lasso, x: Array) -> Array:
    """A start. For least squares its residuals average zero, so that its loss is a fair scale."""
    problem, basis = lasso.problem, lasso.problem.source.basis
    if problem.loss is squared and (constant := basis.constant_slots()):
        ones = np.zeros(len(x))
        ones[constant] = 1.0
        slope = float(problem.evaluate(x, hessian=False).gradient.dot(ones))
        x = x - ones * (slope / LinearCurvature(problem, x).times(ones)[1])
    return x if lasso.l1.any() else shortest(basis, x.reshape(problem.scores, -1)).ravel()


def descend_freely(lasso: Lasso, x: Array, precision: float, alarm: float = 0.0) -> Ending:
    """Until the loss seems able to fall by no more than `precision` of itself.

    With an `alarm`, it also ends where the loss seems to fall for ever.
    """
    problem, evaluate = lasso.problem, partial(lasso.evaluate, hessian=False)
    has_l1, quadratic = lasso.l1.any(), problem.loss is squared
    head = int(problem.source.basis.intercept) if has_l1 else affordable_head(problem)
    point, step, preconditioner = checked(evaluate(x)), np.zeros(len(x)), None
    floor, least, damping = 1e-6 * point.loss, math.inf, 1e-2 if has_l1 else 0.0
    passes = stalls = renewal = 0
    for _ in range(_MOST_STEPS):
        slopes = imbalance(point.gradient, point.x, lasso.l1) if has_l1 else point.gradient
        scale = max(point.loss, floor)
        size = float(slopes.dot(preconditioner(slopes))) if preconditioner else math.inf
        if size <= precision * scale:
            return Ending(point, step, True)
        # Damping is a share of one row's curvature, for columns whose own has all but vanished.
        ridge = lasso.l2 + (lasso.sizes > 0) * (damping * row_curvature(problem))
        # Far from the minimum the curvature changes with every step. Near it, it hardly does.
        if preconditioner is None or (not quadratic and size > 1e-5 * scale and passes >= renewal):
            preconditioner = Preconditioner.of(problem, point.x, ridge, head)
            renewal = passes + min(head // 5, 30)  # about what it cost
            size = float(slopes.dot(preconditioner(slopes)))
        stalls, least = stalls + (least <= size < 1e-16 * scale), min(size, least)
        if stalls > 2 or passes > MOST_PASSES or not size > 0:
            return Ending(point, step, not size > 1e-16 * scale)
        forcing = 0.0 if quadratic and not has_l1 else min(0.03, math.sqrt(size / scale))
        enough = max(forcing * size, precision * scale / 4)
        trial, spent = _newton_step(lasso, point.x, slopes, ridge, preconditioner, enough)
        gain, passes, moved, whole = -float(slopes.dot(trial)), passes + spent, point, False
        if gain > 0:
            moved, whole = line_search(problem, point, trial, gain, evaluate)
        if alarm and whole and runs_off(problem, point, moved, trial, alarm):
            return Ending(moved, trial, False, True)
        if not whole:
            damping, preconditioner = max(30 * damping, 1e-3), None
        elif damping > (1e-9 if has_l1 else 0.0):
            damping /= 10
        if damping > 1e9:
            break
        point, step = moved, trial
    return Ending(point, step, False)


def _newton_step(
    lasso: Lasso,
    x: Array,
    slopes: Array,
    ridge: Array,
    preconditioner: Preconditioner,
    enough: float,
) -> tuple[Array, int]:
    """The step, and the passes that it took."""
    problem, curvature = lasso.problem, LinearCurvature(lasso.problem, x)
    product = _with_ridge(curvature, ridge) if ridge.any() else curvature.times
    if lasso.l1.any():
        return _within_signs(product, preconditioner, x, slopes, lasso.l1, enough)
    smooth = _balanced(lasso, preconditioner) if lasso.l2.any() else preconditioner
    most = MOST_PASSES // (1 if problem.loss is squared else 8)
    found = solve_to(conjugate_gradients(product, smooth, -slopes), enough, most)
    return found.step, found.passes


def _with_ridge(curvature: LinearCurvature, ridge: Array) -> Product:
    def product(vector: Array) -> tuple[Array, float]:
        (pulled, bend), held = curvature.times(vector), ridge * vector
        pulled += held
        return pulled, bend + float(held.dot(vector))

    return product


def confined(precondition: Callable[[Array], Array], free: Array) -> Callable[[Array], Array]:
    """With this, conjugate gradients solve for the `free` coefficients alone."""
    return lambda vector: precondition(vector * free) * free


def _balanced(lasso: Lasso, preconditioner: Preconditioner) -> Callable[[Array], Array]:
    """Only l2 resists a rewriting of the same model, so steps are kept clear of those."""
    basis, scores = lasso.problem.source.basis, lasso.problem.scores
    return lambda vector: shortest(basis, preconditioner(vector).reshape(scores, -1)).ravel()


def _within_signs(
    product: Product,
    preconditioner: Preconditioner,
    x: Array,
    slopes: Array,
    l1: Array,
    enough: float,
) -> tuple[Array, int]:
    """The step, and its passes. Any coefficient that would cross zero is held there."""
    spared, urges = l1 == 0, np.where(x == 0, np.abs(slopes) * preconditioner.scales(), 0.0)
    most = max(int(np.count_nonzero(x)), _FEWEST_ADDED)
    floor = np.partition(urges[urges > 0], -most)[-most] if np.count_nonzero(urges) > most else 0.0
    free = spared | (x != 0) | ((urges > 0) & (urges >= floor))
    signs = np.where(x == 0, -np.sign(slopes), np.sign(x)) * ~spared
    step, wanted, passes = np.zeros(len(x)), -slopes, 0
    for _ in range(_MOST_CORRECTIONS):
        steps = conjugate_gradients(product, confined(preconditioner, free), wanted)
        found = solve_to(steps, enough, MOST_PASSES // 8)
        step, passes = step + found.step, passes + found.passes
        crossed = (x + step) * signs < 0
        if not crossed.any():
            break
        step[crossed], free = -x[crossed], free & ~crossed
        wanted = -slopes - product(step)[0]
    return step, passes
