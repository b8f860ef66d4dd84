"""Following one parameter outwards and inwards while the others adapt.

This sees what derivatives cannot: a valley that curves away to infinity, a plateau, a corner.
"""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from surefit.kernels.primitives import Array
from surefit.models.curve_problem import CurveProblem
from surefit.models.curve_sums import LOSS, TOTALS
from surefit.models.formulas.formula import SLOPES
from surefit.solvers.curve_descent import descend_held
from surefit.solvers.marquardt import rounding

_NEAR = (1.001, 2.0, 8.0, 32.0)
_FAR = (1e3, 1e5, 1e8, 1e12, 1e20, 1e40, 1e80)
_HAIR = 1 + 1e-7


class Fate(IntEnum):
    """What a walk shows. A lower one decides before a higher."""

    FALLS = 0
    RUNS_AWAY = 1
    VANISHES = 2
    FLAT = 3
    RISES = 4


class Walk(NamedTuple):
    fate: Fate
    points: list[Array]
    """From the first point, for as long as the loss did not rise."""


def walk(problem: CurveProblem, params: Array, k: int, tolerance: float, loose: bool) -> Walk:
    """A fall counts beyond `tolerance`. `loose` says that the slopes here do not hold p[k]."""
    value, corners = params[k], problem.formula.has_corners
    near = np.array((_HAIR, *_NEAR) if corners else _NEAR)
    if value:
        ladders = [value * near, value / np.append(near, _FAR)]
    else:
        ladders = [sign * 1e3 ** np.arange(-6.0, 7.0) for sign in (1, -1)]
    outward, inward = sides = [_follow(problem, params, k, each, tolerance) for each in ladders]
    for side in sides:
        if side.fate == Fate.FALLS:
            return side
    endless = [side.points[-1][k] == ladder[-1] for side, ladder in zip(sides, ladders)]
    if value and not corners and endless[0] and inward.fate == Fate.RISES:
        return outward._replace(fate=Fate.RUNS_AWAY)
    if value and endless[1]:
        if outward.fate == Fate.FLAT:
            outward = _follow(problem, params, k, value * np.append(near, _FAR), tolerance)
        if outward.fate == Fate.FALLS:
            return outward
        mirrored = np.where(np.arange(len(params)) == k, -value, params)
        crosses = problem.loss(mirrored) <= problem.loss(params) * (1 + 1e-6) + tolerance
        if outward.fate == Fate.RISES and not crosses and not corners:
            return inward._replace(fate=Fate.VANISHES)
    longer = max(outward, inward, key=lambda side: len(side.points))
    level = any(endless) or (bool(value) and len(longer.points) > 2 + corners - loose)
    return longer._replace(fate=Fate.FLAT if level else Fate.RISES)


def _follow(problem: CurveProblem, params: Array, k: int, values: Array, tolerance: float) -> Walk:
    """FLAT unless the loss rises or falls, to the last of `values` or to a bound."""
    points, first = [params], problem.sums(params, SLOPES)
    loss, noise = first[TOTALS, LOSS], rounding(first, params, problem.blur(params))
    ceiling = loss * (1 + 1e-11) + 4 * noise
    ahead = np.clip(values, *problem.limits[:2, k]).tolist()
    while ahead and ahead[0] != (last := points[-1][k]):
        there, found, blur = _moved(problem, points, k, ahead[:1])
        stride = ahead[0] / last
        if found > ceiling + 4 * blur and 1.5 < stride < 10:
            # The others may only have lost their way in so long a stride.
            there, found, blur = _moved(problem, points, k, np.geomspace(last, ahead[0], 9)[1:])
        if found > ceiling + 4 * blur:
            if not 10 < max(stride, 1 / stride) < math.inf:
                return Walk(Fate.RISES, points)
            ahead.insert(0, last * math.sqrt(stride))  # it may have stepped over a valley
            continue
        points.append(there)
        del ahead[0]
        if found < loss - noise - blur - tolerance:
            further = _follow(problem, there, k, np.array(ahead), tolerance)
            return Walk(Fate.FALLS, further.points if further.fate == Fate.FALLS else [there])
    return Walk(Fate.FLAT, points)


def _moved(
    problem: CurveProblem, points: list[Array], k: int, values: Any
) -> tuple[Array, float, float]:
    """The best point after p[k] has passed through `values`, its loss, and the rounding of that."""
    path = points[-2:]
    for value in values:
        there, loss = descend_held(problem, path, k, value)
        path = [path[-1], there]
    blur = rounding(problem.sums(there, SLOPES), there, problem.blur(there))
    return there, loss, blur if blur < math.inf else 0.0
