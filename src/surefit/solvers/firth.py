"""Lowering Firth's penalised loss."""

import math

import numpy as np

from surefit.kernels.primitives import Array
from surefit.models.firth import firth_derivatives, firth_penalty
from surefit.models.linear_problem import LinearProblem, Point
from surefit.solvers.newton import line_search
from surefit.solvers.quasi_newton import Memory
from surefit.solvers.solution import factorise

_MOST_STEPS = 200


def information_root(problem: LinearProblem, point: Point) -> Array | None:
    """A root of the inverse of the unpenalised Hessian, if that has an inverse."""
    with np.errstate(over="ignore", invalid="ignore"):  # far out, the information all but vanishes
        factor = factorise(problem, point) if math.isfinite(point.loss) else None
    return None if factor is None or factor.flat.shape[1] else factor.root


def firth_point(problem: LinearProblem, x: Array) -> Point:
    """The loss and its gradient. In place of the Hessian, a root of the inverse information."""
    point = problem.evaluate(x)
    if (root := information_root(problem, point)) is None:
        return point._replace(loss=math.inf)
    along = firth_derivatives(problem, x, root)[0]
    gradient = point.gradient + np.linalg.solve(root.T, along)
    return Point(x, point.loss + firth_penalty(root), gradient, root)


def descend_firth(problem: LinearProblem, point: Point) -> Point:
    """Scoring steps, which BFGS corrects for the curvature of the penalty."""
    memory, before = Memory(lambda vector: point.hessian @ (vector @ point.hessian), 12), math.inf
    for _ in range(_MOST_STEPS):
        step = memory.solve(-point.gradient)
        gain = -float(point.gradient.dot(step))
        if gain < 1e-22 or before <= gain < 1e-15:
            break
        moved, _ = line_search(problem, point, step, gain, lambda x: firth_point(problem, x))
        if moved is point:
            break
        memory.add(problem.restricted(moved.x - point.x), moved.gradient - point.gradient)
        point, before = moved, gain
    return point
