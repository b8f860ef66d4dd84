"""Finding where Huber's loss should bend for a curve."""

import math
from dataclasses import replace

import numpy as np

from surefit.data.blocks import TARGET
from surefit.data.dataset import Dataset
from surefit.kernels.primitives import Array
from surefit.models.curve_problem import CurveProblem
from surefit.models.robust import HUBER_BEND, least_deviation, robust_deviation, settle_deviation
from surefit.solvers.curve_descent import descend_from


def first_bend(problem: CurveProblem) -> float:
    """Before there is a fit, the differences between neighbouring rows show the noise."""
    x, sides = problem.sample(10_000).rows()
    target = sides[TARGET, np.lexsort(x)]
    steps = np.diff(target, append=target[0]) / math.sqrt(2)
    deviation = robust_deviation(steps) or float(np.abs(steps).mean())
    return HUBER_BEND * max(deviation, least_deviation(target))


def settled_bend(problem: CurveProblem, dataset: Dataset, params: Array) -> tuple[float, Array]:
    """The bend that the residuals of its own fit call for, and that fit."""
    x, sides = problem.rows()
    weights = dataset.weights and dataset.picked(dataset.weights.values)
    floor, bend = least_deviation(sides[TARGET]), problem.bend

    def refit(last: float) -> float:
        nonlocal params, bend
        bend = HUBER_BEND * last
        params = descend_from(replace(problem, bend=bend), params[None], most=100).params[0]
        return max(robust_deviation(problem.residuals(params, x, sides), weights), floor)

    settle_deviation(refit, bend / HUBER_BEND)
    return bend, params
