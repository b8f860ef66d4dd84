"""The exact minimum of a quadratic plus Σ l1 |z|.

Coordinate descent (Friedman, Hastie and Tibshirani, 2010) soon finds which coefficients are zero,
but crawls when columns are correlated. Given the signs, the rest is one linear solve.
"""

import math

import numpy as np
from scipy.linalg import lapack

from surefit.kernels.compiler import tiered
from surefit.kernels.primitives import EPSILON, Array, Values, packs, padded, portable
from surefit.models.linear_problem import Point
from surefit.solvers.factor import ridged_cholesky

_MOST_ROUNDS = 200


def minimise_quadratic(point: Point, start: Array, l1: Array, fused: bool) -> Array:
    """The quadratic has the point's gradient and Hessian at `start`."""
    size, hessian, z = len(start), point.hessian, start.copy()
    rows, padded_slopes = np.zeros((size, padded(size))), np.zeros(padded(size))
    rows[:, :size] = hessian
    slopes = padded_slopes[:size]
    slopes[:] = point.gradient
    sweep, sweeps = tiered(fused, _sweep), 20 + size // 2 if fused else 8
    slack, polished = slope_rounding(point, z), 0
    for _ in range(_MOST_ROUNDS):
        sweep(rows, padded_slopes, z, l1, slack, sweeps)
        _solve_given_signs(hessian, slopes, z, l1)
        slopes[:] = point.gradient + hessian.dot(z - start)
        slack = slope_rounding(point, np.abs(z) + np.abs(start))
        wrong = np.abs(imbalance(slopes, z, l1)) > slack
        polished += not z[wrong].size or bool(z[wrong].all())
        if not wrong.any() or polished > 3:
            break
    return z


def imbalance(slopes: Array, z: Array, l1: Array) -> Array:
    """What is left of the slopes once the penalty has pulled against them. Zero at a minimum."""
    return slopes + np.where(z == 0, np.minimum(np.maximum(-slopes, -l1), l1), np.copysign(l1, z))


def slope_rounding(point: Point, z: Array) -> Array:
    lengths = np.sqrt(np.abs(point.hessian.diagonal()))
    return lengths * (8 * EPSILON * (lengths.dot(np.abs(z)) + math.sqrt(abs(point.loss))))


@portable
def _sweep(hessian: Values, slopes: Values, z: Array, l1: Array, slack: Array, sweeps: int) -> None:
    """Set each coefficient in turn to its best value, until the signs stop changing."""
    quiet = 0
    for _ in range(sweeps):
        quiet += 1
        for j in range(len(z)):
            old, curvature = z[j], hessian[j, j]
            if curvature <= 0.0 or (old == 0.0 and abs(slopes[j]) <= l1[j] + slack[j]):
                continue
            pull = curvature * old - slopes[j]
            z[j] = math.copysign(abs(pull) - l1[j], pull) / curvature if abs(pull) > l1[j] else 0.0
            change = z[j] - old
            if z[j] * old <= 0.0:
                quiet = 0
            for at in packs(slopes):
                slopes[at] = slopes[at] + change * hessian[j, at]
        if quiet > len(z) // 32:
            break


def _solve_given_signs(hessian: Array, slopes: Array, z: Array, l1: Array) -> None:
    """Move `z` to the minimum among its non-zero coefficients, dropping any that reach zero."""
    active = np.flatnonzero((z != 0) | (l1 == 0))
    block, held = hessian.take(active, 0).take(active, 1), l1[active]
    pull = slopes[active] + np.copysign(held, z[active])
    while len(active):
        now = z[active]
        # Where the block is singular, the step runs far along the direction that cuts the penalty.
        step = lapack.dpotrs(ridged_cholesky(block), -pull)[0]
        crossing = (held > 0) & (np.sign(now + step) != np.sign(now))
        if not crossing.any():
            z[active] = now + step
            return
        reaches = np.full(len(now), np.inf)
        reaches[crossing] = -now[crossing] / step[crossing]
        stops = np.sort(reaches[crossing])
        lengths = np.append(stops[2 ** np.arange(len(stops).bit_length()) - 1], max(stops[-1], 1.0))
        moves = np.where(reaches <= lengths[:, None], -now, lengths[:, None] * step)
        pulled = moves @ block
        best = np.vecdot(moves, pull + pulled / 2).argmin()
        z[active] = now + moves[best]
        kept = np.flatnonzero(reaches > lengths[best])
        active, held, pull = active[kept], held[kept], (pull + pulled[best])[kept]
        block = block.take(kept, 0).take(kept, 1)
