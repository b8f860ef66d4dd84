"""What a curve's derivatives say at one point: which directions matter, and how the loss bends."""

import math
from typing import NamedTuple

import numpy as np

from surefit.data.blocks import TARGET
from surefit.kernels.lengths import row_lengths
from surefit.kernels.primitives import Array
from surefit.models.curve_problem import CurveProblem
from surefit.models.curve_sums import GRADIENT, GRAM
from surefit.models.formulas.formula import BENDS
from surefit.solvers.curve_descent import sums_along
from surefit.solvers.line_methods import principal_curvatures


class Shape(NamedTuple):
    axes: Array
    """(parameters, rank): directions along which JᵀWJ is the identity."""
    flat: Array
    """(parameters, nullity): orthonormal directions that the slopes miss, in units of `lengths`."""
    lengths: Array
    """Of each parameter's column of slopes."""
    blur: float
    """How large an entry of `flat` rounding could make."""

    @property
    def tied(self) -> Array:
        return row_lengths(self.flat) > self.blur


def shape_at(problem: CurveProblem, params: Array, free: Array) -> Shape:
    triangle = np.nan_to_num(problem.triangle(params), posinf=0.0, neginf=0.0)
    lengths = row_lengths(triangle.T)
    scale = np.where(lengths > 1e-140, 1 / lengths, 0.0)[free]
    _, sizes, turns = np.linalg.svd(triangle[:, free] * scale)
    precision = problem.formula.precision
    rank = int(np.count_nonzero(sizes > precision * max(sizes.max(initial=0.0), 1.0)))
    axes, flat = np.zeros((len(params), rank)), np.zeros((len(params), len(sizes) - rank))
    axes[free], flat[free] = turns[:rank].T / sizes[:rank] * scale[:, None], turns[rank:].T
    return Shape(axes, flat, lengths, min(precision / sizes[:rank].min(initial=1.0), 1e-3))


def usual_rank(problem: CurveProblem, params: Array, free: Array) -> int:
    """The rank at other points of a sensible size. If as low there, the formula is to blame."""
    from surefit.solvers.search.guesses import guess, shaken
    from surefit.solvers.search.guide import Guide

    if problem.formula.convex:
        return 0
    rng, sample = np.random.default_rng(0), problem.sample(2000)
    points = shaken(np.tile(params, (4, 1)), rng)
    if problem.formula.tape is None:
        sizes = np.outer(10.0 ** np.arange(-18, 4, 2), params)
        points = np.vstack([points, shaken(np.vstack([sizes, np.ones((4, len(params)))]), rng)])
    else:
        x, sides = sample.rows()
        points = np.vstack([points, guess(sample, Guide(x, sides, sides[TARGET], rng), 16).params])
    points = np.where(free, points, params)
    usable = points[np.isfinite(sample.losses(points))]
    return max((shape_at(sample, point, free).axes.shape[1] for point in usable), default=0)


class Bowl(NamedTuple):
    """The loss to second order, along the principal directions of the true Hessian."""

    directions: Array
    curvatures: Array
    """Rising, and scaled to be about 1."""
    slopes: Array

    @property
    def gain(self) -> float:
        """What Newton's step promises."""
        return float(np.sum(self.slopes**2 / np.maximum(np.abs(self.curvatures), 1e-12))) / 2


def bowl_at(problem: CurveProblem, params: Array, axes: Array) -> Bowl:
    count = axes.shape[1]
    sums = np.nan_to_num(sums_along(problem, params, axes, BENDS)[:, :count])
    hessian = np.clip(sums[GRAM : GRAM + count] + sums[GRAM + count :], -1e150, 1e150)
    curvatures, turns = principal_curvatures(hessian) if count else (np.ones(0), hessian)
    return Bowl(axes @ turns, curvatures, sums[GRADIENT] @ turns)


def holds_nearby(
    problem: CurveProblem, params: Array, bowl: Bowl, loss: float, rise: float
) -> Array:
    """For each direction, whether the real loss rises as the bowl says, on both sides.

    It does not at a corner, nor on a tail that flattens for ever. `rise` stands above rounding.
    """
    curvatures, slopes = bowl.curvatures, bowl.slopes
    reach = np.maximum(np.sqrt(2 * rise / curvatures), 4 * np.abs(slopes) / curvatures)
    steps = np.array([reach, -reach])
    points = (params + steps[:, :, None] * bowl.directions.T).reshape(-1, len(params))
    if not len(points):
        return np.ones(0, bool)
    blocked = (problem.clipped(points) != points).any(axis=1).reshape(2, -1)
    rises = problem.losses(problem.clipped(points)).reshape(2, -1) - loss
    ratio = rises / (slopes * steps + curvatures * steps**2 / 2)
    agrees = (ratio > 0.5) & (ratio < 2)
    return (curvatures > 0) & (agrees | blocked).all(axis=0) & ~blocked.all(axis=0)


def way_down(
    problem: CurveProblem, params: Array, direction: Array, loss: float, noise: float
) -> Array:
    """The lowest point either way along a line, before the loss first rises."""
    best, least = params, loss
    for sign in (1.0, -1.0):
        points = problem.clipped(params + sign * np.outer(4.0 ** np.arange(-60, 30), direction))
        losses = np.nan_to_num(problem.losses(points), nan=math.inf)
        lowest = np.minimum.accumulate(np.minimum(losses, loss))
        stop = np.append(losses > lowest + noise, True).argmax()
        if stop and lowest[stop - 1] < least:
            best, least = points[losses[:stop].argmin()], lowest[stop - 1]
    return best


def lowest_nearby(problem: CurveProblem, params: Array) -> Array:
    """Where corners meet, the way down may need several parameters to move at once."""
    rng = np.random.default_rng(0)
    changes = rng.normal(size=(256, len(params))) * 10 ** rng.uniform(-6, -2, (256, 1))
    points = problem.clipped(params * (1 + changes * (rng.random(changes.shape) < 0.7)))
    return points[np.nan_to_num(problem.losses(points), nan=math.inf).argmin()]
