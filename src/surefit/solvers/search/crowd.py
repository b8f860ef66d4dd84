"""Many rough descents side by side, with the linear parameters solved exactly at every step.

This is variable projection (Golub and Pereyra, 1973) in Kaufman's form. It only has to tell
valleys apart: `marquardt` finishes the few that matter.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from surefit.kernels.primitives import EPSILON, Array
from surefit.models.curve_problem import CurveProblem
from surefit.models.curve_sums import GRADIENT, GRAM, LOSS, TARGET_SQUARES, TOTALS
from surefit.models.formulas.formula import LINEAR_SLOPES, SLOPES

_FIRST_DAMPING, _LEAST_DAMPING, _MOST_DAMPING = 1e-2, 1e-13, 1e5
_SETTLED = 1e-8


class Crowd(NamedTuple):
    params: Array
    losses: Array
    """Infinite where the formula has no value."""

    def best(self, count: int) -> "Crowd":
        order = self.losses.argsort(kind="stable")[:count]
        order = order[self.losses[order] < math.inf]
        return Crowd(self.params[order], self.losses[order])

    def joined(self, *others: "Crowd") -> "Crowd":
        return Crowd(*map(np.concatenate, zip(self, *others)))


def projected(problem: CurveProblem, params: Array, afresh: bool = True) -> Crowd:
    """The points with their best linear parameters, and the losses that these should give."""
    linear = np.flatnonzero(problem.formula.linear)
    if not len(linear):
        return Crowd(params, _finite(problem.losses(params)))
    if afresh:
        params = problem.clipped(np.where(problem.formula.linear, 0.0, params))
    # Huber's loss is not quadratic in them, so it is reweighted a few times.
    for _ in range(3 if afresh and problem.bend < math.inf else 1):
        sums = problem.sums_each(params, LINEAR_SLOPES)
        params, gains = _stepped(problem, sums, params, linear, _LEAST_DAMPING)
    return Crowd(params, _finite(np.abs(sums[:, TOTALS, LOSS] - gains)))


def descended(problem: CurveProblem, params: Array, steps: int, to_beat: float = math.inf) -> Crowd:
    """Where each point is after some steps. One that cannot come near `to_beat` stops early."""
    first, params = params, params.copy()
    every, nonlinear = np.arange(params.shape[1]), ~problem.formula.linear
    sums = problem.sums_each(params, SLOPES)
    losses, damping = _losses(sums, params), np.full(len(params), _FIRST_DAMPING)
    rough = np.zeros(len(params), bool)
    if to_beat < math.inf:
        plain, losses = losses, with_rounding(problem, params, losses)
        rough = losses > (1 + 1e-11) * plain
    active, has_linear = np.flatnonzero(losses < math.inf), problem.formula.linear.any()
    for taken in range(steps):
        if not len(active):
            break
        each = np.where(problem.formula.linear, _LEAST_DAMPING, damping[active, None])
        trial = _stepped(problem, sums[active], params[active], every, each)[0]
        trial = projected(problem, trial, afresh=False).params if has_linear else trial
        fresh = problem.sums_each(trial, SLOPES)
        before, after = losses[active], _losses(fresh, trial)
        far = (np.abs(np.log10(np.abs(trial / first[active]))) > 2) @ nonlinear | rough[active]
        if (far := far & (after < before)).any():
            after[far] = with_rounding(problem, trial[far], after[far])
        better, level = after < before, np.abs(after - before) <= _SETTLED * before
        moved = active[better]
        params[moved], sums[moved], losses[moved] = trial[better], fresh[better], after[better]
        settled = level & (damping[active] < 1e-9)
        factor = np.where(level, 1e-6, np.where(better, 0.1, 30.0))
        damping[active] = np.maximum(damping[active] * factor, _LEAST_DAMPING)
        if taken > 1 and to_beat < math.inf:
            to_beat = min(to_beat, losses.min())
            reach = np.where(better, after - 30 * (before - after), before * (taken > 6))
            settled |= reach > 1.01 * to_beat
        active = active[~settled & (damping[active] < _MOST_DAMPING)]
    return Crowd(params, losses)


def with_rounding(problem: CurveProblem, params: Array, losses: Any) -> Array:
    """Far out, a formula may be little but rounding, which can fit the data by luck."""
    return _finite(np.square(np.sqrt(losses) + problem.blur(params)))


def out_of_rounding(problem: CurveProblem, params: Array) -> Array:
    """The best point, rounding counted, that differs by decades in one nonlinear parameter."""
    factors = 10.0 ** np.arange(-16, 16.1, 0.5)
    changed = np.eye(len(params), dtype=bool)[~problem.formula.linear]
    points = np.where(changed, params * factors[:, None, None], params).reshape(-1, len(params))
    points = np.vstack([params, projected(problem, problem.clipped(points)).params])
    return points[with_rounding(problem, points, problem.losses(points)).argmin()]


def _finite(losses: Array) -> Array:
    return np.where(losses < math.inf, losses, math.inf)


def _losses(sums: Array, params: Array) -> Array:
    """With their rounding added, so that huge terms which cancel cannot win by luck."""
    squares = sums[:, GRAM:].diagonal(axis1=1, axis2=2)[:, : params.shape[1]] * params * params
    blur = EPSILON * np.sqrt(sums[:, TOTALS, TARGET_SQUARES] + np.fmax(squares, 0.0).sum(axis=1))
    return _finite(np.square(np.sqrt(sums[:, TOTALS, LOSS]) + blur))


def _stepped(
    problem: CurveProblem, sums: Array, params: Array, moving: Array, damping: Array | float
) -> tuple[Array, Array]:
    """One damped Gauss-Newton step within the bounds, and the gain that it should bring."""
    low, high = problem.limits[:2, moving]
    here, gradient = params[:, moving], sums[:, GRADIENT, moving]
    gram, across = sums[:, GRAM + moving[:, None], moving], np.arange(len(moving))
    squares = gram[:, across, across]
    scale = np.where(squares > 1e-280, 1 / np.sqrt(squares), 0.0)

    def solved(scale: Array, slope: Array) -> Array:
        matrix = gram * scale[:, :, None] * scale[:, None]
        matrix[:, across, across] = 1 + damping
        return np.linalg.solve(matrix, (slope * scale)[..., None])[..., 0] * -scale

    there = here + solved(scale, gradient)
    if (crossed := (there < low) | (there > high)).any():
        there = np.where(crossed, np.clip(there, low, high), here)
        there += solved(scale * ~crossed, gradient + np.matvec(gram, there - here))
        there = np.clip(there, low, high)
    params, step = params.copy(), there - here
    params[:, moving] = there
    return params, -np.vecdot(step, gradient + np.matvec(gram, step) / 2)
