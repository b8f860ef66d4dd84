"""Solving a problem with an l1 penalty, and proving what kind of answer it has.

The certificate. Let d be the step to the minimum of the quadratic model. Give each row the slope
that the model predicts for it after that step. Summed over the rows these make v = g + H d, and
|v| ≤ l1, so they are feasible for the dual problem. The duality gap is at most
dᵀH d + Σ (l1 |x| + v x). Slopes that exceed l1 are first scaled by some c < 1, which adds (1 - c)
times the loss.

Every minimum has the same scores and so the same v. Another one exists only if the columns with
|v| = l1 have a flat direction that takes no zero coefficient the wrong way (Tibshirani, 2013).
"""

from dataclasses import replace

import numpy as np

from surefit.kernels.primitives import EPSILON, Array
from surefit.models import losses
from surefit.models.lasso import Lasso
from surefit.models.linear_problem import LinearProblem
from surefit.models.rewriting import shortest
from surefit.solvers.coordinate import imbalance, slope_rounding
from surefit.solvers.factor import Factor
from surefit.solvers.proximal import Shrunk, shrink
from surefit.solvers.solution import Flat, Solution, factorise
from surefit.verdicts.cone import NEGLIGIBLE, open_directions
from surefit.verdicts.likelihood import SAFE_MARGIN, surely_safe
from surefit.verdicts.margins import spread
from surefit.verdicts.verdict import CLOSE


def solve_lasso(whole: Lasso, start: Array, most: int) -> Solution:
    end = shrink(whole, start, most)
    lasso, places, point, x = end
    problem = lasso.problem
    l1, now, best = (problem.restricted(vector) for vector in (lasso.l1, point.x, x))
    step = best - now
    pulled = point.hessian.dot(step)
    slopes, slack = point.gradient + pulled, slope_rounding(point, now)
    excess = np.abs(slopes) - l1 - slack
    overrun = float((excess[l1 > 0] / l1[l1 > 0]).max(initial=0.0))
    bend, left = float(step.dot(pulled)), imbalance(slopes, best, l1)
    # At the new point Σ (l1 |x| + v x) is only what is left unbalanced, which keeps its digits.
    moved = l1.dot(np.abs(now)) - l1.dot(np.abs(best)) - slopes.dot(step)
    unbalanced = np.maximum(np.abs(left) - slack, 0.0).dot(np.abs(best))
    gap = float(bend + max(moved, 0.0) + unbalanced) + min(overrun, 1.0) * point.loss
    blur = problem.column_blur(point) * np.sqrt(2 * abs(point.loss))
    tight = np.flatnonzero((excess + 2 * slack + blur >= -1e-9 * l1) | (best != 0))
    face, factor = _factor_on(end, tight)
    # Slopes within rounding of zero can still hide a fall, where the curvature is very weak.
    gap += float(np.square(left[tight].dot(factor.root)).sum())
    rounding = float(slack.dot(np.abs(now))) * 1e3 * EPSILON
    proved = gap <= CLOSE * point.loss + rounding and (excess[l1 == 0] <= 0).all()
    if proved and problem.loss is not losses.squared and not surely_safe(point, step):
        proved = spread(problem, problem.embedded(step)).largest_kept < SAFE_MARGIN
    loss = max(point.loss - bend / 2 - max(moved, 0.0), 0.0)
    solution = Solution(x, loss, np.empty((len(start), 0)), factor.root.shape[1], bool(proved), gap)

    def widened(vectors: Array) -> Array:
        wide = np.zeros((len(start), *vectors.shape[1:]))
        wide[places] = vectors
        return wide

    if proved and factor.flat.shape[1] and not lasso.l2.any():
        lengths = np.sqrt(point.hessian.diagonal()[tight])
        if ties := _other_minima(
            face, factor, lengths, best[tight], -np.sign(slopes[tight]), l1[tight]
        ):
            flat, best[tight] = ties
            x = (
                x + problem.embedded(best - problem.restricted(x))
                if problem.free is not None
                else best
            )
            solution.collinear = Flat(widened(flat.directions), flat.blur, widened(flat.root))
    solution.x, solution.penalty = widened(x), lasso.penalty(x)
    return solution


def _factor_on(end: Shrunk, tight: Array) -> tuple[LinearProblem, Factor]:
    lasso, _, point, _ = end
    problem = lasso.problem
    face = replace(problem, free=problem.restricted(np.arange(problem.size))[tight])
    return face, factorise(
        face, point._replace(hessian=point.hessian.take(tight, 0).take(tight, 1))
    )


def _other_minima(
    face: LinearProblem, factor: Factor, lengths: Array, z: Array, signs: Array, l1: Array
) -> tuple[Flat, Array] | None:
    """The directions in which other minima lie, and the minimum of least norm."""
    axes, triangle = np.linalg.qr(factor.flat * lengths[:, None])
    if _only_rewrite(face, axes / lengths[:, None]):
        return None
    axes = axes @ open_directions((signs[:, None] * axes)[(z == 0) & (l1 > 0)])
    axes[np.abs(axes).max(axis=1, initial=0.0) <= NEGLIGIBLE] = 0.0
    flat = axes / lengths[:, None]
    if _only_rewrite(face, flat):
        return None
    blur = max(float((factor.flat_blur / np.abs(triangle.diagonal())).max()), 1e-12)
    found = Flat(face.embedded(flat), np.full(flat.shape[1], blur), face.embedded(factor.root))
    return found, _least_norm(z, flat, signs * l1 / l1.max())


def _only_rewrite(face: LinearProblem, flat: Array) -> bool:
    """Whether the directions only shift all classes, or all of a category's levels, together."""
    if not flat.shape[1]:
        return True
    basis, whole = face.source.basis, face.embedded(flat)
    left = shortest(basis, whole.reshape(face.scores, basis.size, -1).swapaxes(1, 2))
    largest = np.abs(left).max(axis=(0, 2))
    return bool((largest <= NEGLIGIBLE * np.abs(whole).max(axis=0)).all())


def _least_norm(z: Array, flat: Array, scales: Array) -> Array:
    """The shortest `scales` × z along `flat` that has no negative entry (Lawson and Hanson)."""
    from scipy.optimize import nnls

    moving = flat.any(axis=1) & (scales != 0)
    axes, triangle = np.linalg.qr((scales[:, None] * flat)[moving])
    sizes = (scales * z)[moving]
    unit = float(np.abs(sizes).max()) or 1.0
    inner = axes.T @ sizes / unit
    system = np.vstack([axes.T, axes @ inner - sizes / unit])
    wanted = np.eye(len(system))[-1]
    residual = system @ nnls(system, wanted)[0] - wanted
    moved = z + flat @ np.linalg.solve(triangle, (-residual[:-1] / residual[-1] - inner) * unit)
    if not (scales * moved)[moving].min() > -1e-9 * unit:
        return z
    moved[moving & (scales * moved < 1e-11 * unit)] = 0.0
    return moved
