"""Levenberg-Marquardt within bounds, written once for NumPy and for compiled code.

Each step solves (H + λD) d = -g. D is the diagonal of JᵀWJ, so units do not matter (Marquardt,
1963). H is JᵀWJ at first and the true Hessian near the end, where that converges far sooner.
Parameters in which the formula is linear are hardly damped, and are solved afresh after a poor
step, which follows a curved valley as variable projection does (Golub and Pereyra, 1973).
"""

import math
from collections.abc import Callable
from typing import Any

from surefit.kernels.primitives import EPSILON, Array, portable, solve_positive
from surefit.models.curve_sums import GRADIENT, GRAM, LOSS, TARGET_SQUARES, TOTALS
from surefit.models.formulas.formula import BENDS, SLOPES

LOWER, UPPER, LINEAR = range(3)
FULL_PRECISION = 1e-19
"""A share of the loss: the gain that remains when about ten digits of each parameter are right."""
LAST_STEP = 1e-12
"""With this share left to gain, one step of Newton's reaches full precision."""

_STEP, _SCALE, _HELD, _MATRIX = range(4)
_FIRST_DAMPING, _LEAST_DAMPING, _MOST_DAMPING = 1e-3, 1e-14, 1e12
_NEWTON_FROM = 1e-4
_WORST_INFLATION = 1e10


def work_shape(parameters: int) -> tuple[int, int]:
    return _MATRIX + parameters, parameters


@portable
def magnitude(sums: Array, params: Array) -> float:
    """The summed squares of what goes into the residuals, which sets their rounding."""
    size = sums[TOTALS, TARGET_SQUARES]
    for k in range((len(sums) - GRAM) // 2):
        squares = sums[GRAM + k, k] * params[k] * params[k]
        size += squares if squares < math.inf else 0.0
    return size


@portable
def rounding(sums: Array, params: Array, known_blur: float) -> float:
    """The least change in the loss that is not rounding. A blur is that of the residuals."""
    loss = sums[TOTALS, LOSS]
    blur = 4 * max(EPSILON * math.sqrt(magnitude(sums, params)), known_blur)
    return 16 * EPSILON * loss + blur * (math.sqrt(loss) + blur)


@portable
def _propose(
    sums: Array,
    origin: Array,
    trial: Array,
    limits: Array,
    work: Array,
    damping: float,
    bent: float,
) -> float:
    """Put the damped step's end in `trial`, and return the gain that the model expects.

    `bent` is 1 for the true Hessian and 0 for JᵀWJ. No damping at all moves the linear parameters
    alone. A parameter that would cross its bound stops on it, and the others are solved again.
    """
    step, scale, held, matrix = work[_STEP], work[_SCALE], work[_HELD], work[_MATRIX:]
    count, gradient = len(step), sums[GRADIENT]
    for k in range(count):
        blocked = origin[k] <= limits[LOWER, k] and gradient[k] >= 0
        blocked = blocked or (origin[k] >= limits[UPPER, k] and gradient[k] <= 0)
        idle = not 0 < sums[GRAM + k, k] < math.inf or (damping == 0 and limits[LINEAR, k] == 0)
        held[k] = 1.0 if blocked or idle else 0.0
        trial[k] = origin[k]
    crossed = True
    while crossed:
        for j in range(count):
            step[j] = 0.0 if held[j] else -gradient[j]
            for k in range(count):
                curvature = sums[GRAM + j, k] + (sums[GRAM + count + j, k] if bent else 0.0)
                matrix[j, k] = 0.0 if held[j] or held[k] else curvature
                if held[k] and not held[j] and trial[k] != origin[k]:
                    step[j] -= curvature * (trial[k] - origin[k])
            if held[j]:
                matrix[j, j] = 1.0
            elif limits[LINEAR, j]:
                slight = max(damping * min(damping, 1.0) ** 3, _LEAST_DAMPING)
                matrix[j, j] += slight * sums[GRAM + j, j]
            else:
                matrix[j, j] += damping * scale[j]
        if not solve_positive(matrix, step):
            return -1.0
        crossed = False
        for k in range(count):
            if not held[k]:
                wanted = origin[k] + step[k]
                trial[k] = min(max(wanted, limits[LOWER, k]), limits[UPPER, k])
                if wanted < limits[LOWER, k] or wanted > limits[UPPER, k]:
                    held[k], crossed = 1.0, True
    gain = 0.0
    for k in range(count):
        step[k] = trial[k] - origin[k]
    for j in range(count):
        if step[j]:
            slope = gradient[j]
            for k in range(count):
                if step[k]:
                    curvature = sums[GRAM + j, k] + (sums[GRAM + count + j, k] if bent else 0.0)
                    slope += 0.5 * curvature * step[k]
            gain -= slope * step[j]
    return gain


@portable
def _leaps(sums: Array, origin: Array, trial: Array, limits: Array) -> bool:
    """Whether a step is large for both a parameter and the curve, so that it may cross a pole."""
    for k in range((len(sums) - GRAM) // 2):
        step = abs(trial[k] - origin[k])
        large = step > 0.7 * abs(origin[k]) and not limits[LINEAR, k]
        if (
            large
            and sums[GRAM + k, k] * step * step
            > sums[TOTALS, TARGET_SQUARES] + 2 * sums[TOTALS, LOSS]
        ):
            return True
    return False


@portable
def descend(
    evaluate: Callable[..., None],
    rows: Any,
    params: Array,
    limits: Array,
    sums: Array,
    spare: tuple[Array, Array, Array],
    tolerance: float,
    most: int,
    near: bool,
) -> bool:
    """Move `params` downhill, for at most `most` passes, and leave their sums in `sums`.

    `evaluate(rows, point, stage, out)` adds a point's sums to `out`. `near` says that the
    start is close to a minimum. Returns whether `sums` hold the true Hessian.
    """
    fresh, points, work = spare
    trial, pending = points[0], points[1]
    count, scale = work.shape[1], work[_SCALE]
    for k in range(len(params)):
        trial[k] = pending[k] = params[k]
    scale[:] = 0.0
    sums[TOTALS, LOSS] = math.inf
    damping, growth = _LEAST_DAMPING if near else _FIRST_DAMPING, 2.0
    expected, noise, last_small = math.inf, 0.0, math.inf
    stage, exact, projected = SLOPES, False, near
    wants_hessian = near or tolerance <= FULL_PRECISION
    for _ in range(most):
        fresh[:] = 0.0
        evaluate(rows, trial, stage, fresh)
        loss = fresh[TOTALS, LOSS]
        gain, first = sums[TOTALS, LOSS] - loss, expected == math.inf
        if not projected and expected > noise and (first or gain < 0.75 * expected):
            saving = _propose(fresh, trial, pending, limits, work, 0.0, 0.0)
            if saving > 1e-9 * loss:
                # A correction that cancels nearly everything has few digits, and is repeated.
                trial, pending, projected = pending, trial, saving < (1 - 1e-12) * loss
                continue
        projected = False
        if gain > 0 or (expected <= noise and gain >= -noise):
            for j in range(len(sums)):
                for k in range(sums.shape[1]):
                    sums[j, k] = fresh[j, k]
            for k in range(count):
                params[k], size = trial[k], sums[GRAM + k, k]
                scale[k] = max(size, 0.5 * scale[k]) if size < math.inf else scale[k]
            if not first and expected > noise:
                damping *= max(0.1, 1 - (2 * min(gain / expected, 1.0) - 1) ** 3)
            damping, growth = max(damping, _LEAST_DAMPING), 2.0
            exact, noise = stage == BENDS, rounding(sums, params, 0.0)
        elif first or expected <= noise:
            break
        else:
            damping, growth = max(damping * growth, 1e-10), 2 * growth
        loss, bent, relaxed = sums[TOTALS, LOSS], 1.0 if exact else 0.0, growth > 2
        enough = max(tolerance * loss, EPSILON**2 * magnitude(sums, params))
        while damping < _MOST_DAMPING:
            expected = _propose(sums, params, trial, limits, work, damping, bent)
            if not expected >= 0:
                damping, bent, relaxed = damping if bent else damping * 10, 0.0, relaxed or not bent
            elif _leaps(sums, params, trial, limits):
                damping, relaxed = max(4 * damping, 1e-10), True
            elif expected <= max(enough, noise) and not relaxed and damping > _LEAST_DAMPING:
                # The step may be short only because it is damped.
                damping, relaxed = _LEAST_DAMPING, True
            else:
                break
        finished = expected <= enough or 0.5 * last_small < expected <= noise
        if damping >= _MOST_DAMPING or (finished and (exact or not wants_hessian)):
            break
        last_small = expected if expected <= noise and exact else math.inf
        close = wants_hessian and expected <= max(_NEWTON_FROM * loss, noise)
        stage = BENDS if close else SLOPES
    return exact


@portable
def is_plain_minimum(sums: Array, params: Array, limits: Array, work: Array, root: Array) -> bool:
    """Whether these sums show, beyond doubt, a well-determined minimum.

    If so, `root` times its transpose is (JᵀWJ)⁻¹, with zeros for the parameters that are pressed
    against their bounds. Any other point needs `verdicts.curve`.
    """
    step, held, matrix = work[_STEP], work[_HELD], work[_MATRIX:]
    count, size, gradient = len(step), magnitude(sums, params), sums[GRADIENT]
    close = rounding(sums, params, 0.0) + LAST_STEP * sums[TOTALS, LOSS]
    for j in range(count):
        held[j] = 0.0 if limits[LOWER, j] < params[j] < limits[UPPER, j] else 1.0
        outwards = gradient[j] if params[j] <= limits[LOWER, j] else -gradient[j]
        if held[j] and not outwards > math.sqrt(close * sums[GRAM + j, j]):
            return False
    for bent in range(1, -1, -1):
        for j in range(count):
            step[j] = 0.0 if held[j] else gradient[j]
            for k in range(count):
                curvature = sums[GRAM + j, k] + bent * sums[GRAM + count + j, k]
                matrix[j, k] = (1.0 if j == k else 0.0) if held[j] or held[k] else curvature
        if not solve_positive(matrix, step):
            return False
        gain = 0.0
        for j in range(count):
            diagonal, inflation = sums[GRAM + j, j], 0.0
            for k in range(count):  # the factor's inverse, transposed
                rest = 1.0 if k == j and not held[j] else 0.0
                for i in range(j, k):
                    rest -= matrix[k, i] * root[j, i]
                root[j, k] = rest / matrix[k, k]
                inflation += root[j, k] * root[j, k] * diagonal
            if not inflation < _WORST_INFLATION:
                return False
            # On the way to infinity the gain is tiny too, but the step is not.
            visible = diagonal * params[j] * params[j] > 1e-14 * size
            still = visible and abs(step[j]) < 1e-3 * abs(params[j])
            if bent and not (still or held[j] or limits[LINEAR, j]):
                return False
            gain += 0.5 * step[j] * gradient[j]
        if bent and not gain <= close:
            return False
    return True
