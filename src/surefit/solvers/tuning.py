"""Choosing `l2` by cross-validation."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import lapack

from surefit.data.dataset import Dataset
from surefit.data.folds import fold_numbers
from surefit.data.memory import MemorySource
from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.models import losses
from surefit.models.lasso import Lasso
from surefit.models.linear_problem import LinearProblem, symmetric
from surefit.solvers.factor import ridged_cholesky
from surefit.solvers.least_squares import solve_least_squares
from surefit.solvers.newton import descend
from surefit.solvers.solution import Tuning, checked
from surefit.solvers.truncated import descend_freely

FOLDS = 5
_STEPS_PER_DECADE = 2
_PATIENCE = 4

Scorer = Callable[[float], float]
"""From `l2` to the loss summed over the held-out rows of every fold."""


Refit = Callable[[LinearProblem, float, Array], Array]
"""From some rows, `l2` times their weight and a start, to near enough their minimum."""


def choose_l2(
    problem: LinearProblem, dataset: Dataset, start: Array, seed: int, sizes: Array | None = None
) -> Tuning:
    """Try values from strong to weak, until the held-out loss has stopped improving.

    Given the `sizes` of a `Lasso`, it does without Hessians.
    """
    if not isinstance(problem.source, MemorySource):
        raise InputError('l2="auto" needs the rows in memory. Give l2 as a number.')
    checked(problem.evaluate(start, hessian=sizes is None))
    parts = _held_out_rows(dataset, seed)
    weights = (
        np.ones(dataset.count)
        if dataset.weights is None
        else dataset.picked(dataset.weights.values)
    )
    held = [float(weights[part].sum()) for part in parts]
    grid, weak = _grid(problem, dataset)
    if sizes is not None:
        score = _refitting_scorer(problem, parts, held, start, partial(_refit_freely, sizes))
    elif problem.loss is losses.squared:
        score = _quadratic_scorer(problem, parts, held, grid[0])
    else:
        score = _refitting_scorer(problem, parts, held, start, _refit_by_newton)
    scores: list[float] = []
    best = 0
    for step, l2 in enumerate(grid):
        scores.append(score(l2) / sum(held) + problem.constant / problem.weight)
        if scores[step] < scores[best] * (1 - 1e-7):
            best = step
        if l2 < weak and step - best >= _PATIENCE:
            break
    return Tuning(grid[best], len(parts), seed, grid[: len(scores)], scores)


def _held_out_rows(dataset: Dataset, seed: int) -> list[Array]:
    numbers = fold_numbers(dataset, FOLDS, seed)
    labels = dataset.picked(dataset.target.values)
    # Without the only row of a class, or the only count above zero, there would be no minimum.
    if dataset.target.levels is not None:
        numbers[np.bincount(labels)[labels] == 1] = -1
    elif np.count_nonzero(labels) == 1:
        numbers[labels != 0] = -1
    parts = [part for fold in range(FOLDS) if len(part := np.flatnonzero(numbers == fold))]
    if len(parts) < 2:
        raise InputError('There are too few rows to choose l2="auto". Give l2 as a number.')
    return parts


def _grid(problem: LinearProblem, dataset: Dataset) -> tuple[list[float], float]:
    """The values to try, and one that is weak beside the curvature of every column."""
    curvature = problem.events / problem.weight or 1.0
    if dataset.sigma is not None:
        curvature = float(dataset.picked(np.asarray(dataset.row_weights())).sum()) / problem.weight
    powers = np.zeros(1)
    if np.isscalar(problem.metric().unit):
        # The columns are penalised in their own units, which may be far from 1.
        basis = problem.source.basis
        powers = np.append(powers, -2 * basis.degree * np.log10(basis.scale))
    top, bottom = (math.ceil(min(powers.max(), 100)) + 3, math.floor(max(powers.min(), -100)) - 7)
    steps = range(top * _STEPS_PER_DECADE, bottom * _STEPS_PER_DECADE - 1, -1)
    grid = [curvature * 10 ** (step / _STEPS_PER_DECADE) for step in steps]
    return grid, curvature * 10.0 ** (bottom + 5)


def _quadratic_scorer(
    problem: LinearProblem, parts: list[Array], held: list[float], strong: float
) -> Scorer:
    """Least squares is known everywhere from each fold's sums, so the rows are read once."""
    matrix = problem.metric().matrix
    x = solve_least_squares(replace(problem, penalty=strong * problem.weight * matrix)).x
    whole = problem.evaluate(x)
    points = [problem.on_rows(problem.source.on_rows(part)).evaluate(x) for part in parts]
    pull, bend = problem.restricted(matrix @ x), problem.restricted(problem.restricted(matrix).T)

    def score(l2: float) -> float:
        summed = 0.0
        for point, weight in zip(points, held):
            strength = l2 * (problem.weight - weight)
            upper = ridged_cholesky(whole.hessian - point.hessian + strength * bend)
            step = lapack.dpotrs(upper, point.gradient - whole.gradient - strength * pull)[0]
            summed += point.loss + step.dot(point.gradient + symmetric(point.hessian) @ step / 2)
        return float(summed)

    return score


def _refitting_scorer(
    problem: LinearProblem, parts: list[Array], held: list[float], start: Array, refit: Refit
) -> Scorer:
    """Each fold's fit starts from its fit with the last penalty."""
    source = problem.source
    every, fits = np.arange(source.count), [start] * len(parts)
    trained = [problem.on_rows(source.on_rows(np.delete(every, part))) for part in parts]
    tested = [replace(problem, source=source.on_rows(part), constant=0.0) for part in parts]

    def score(l2: float) -> float:
        summed = 0.0
        for fold, weight in enumerate(held):
            fits[fold] = refit(trained[fold], l2 * (problem.weight - weight), fits[fold])
            summed += tested[fold].evaluate(fits[fold], hessian=False).loss
        return summed if summed < math.inf else math.inf

    return score


def _refit_by_newton(problem: LinearProblem, strength: float, x: Array) -> Array:
    problem = replace(problem, penalty=strength * problem.metric().matrix)
    point, step, _ = descend(problem, problem.evaluate(x), alarm=0.0, settled=1e-3)
    return point.x + problem.embedded(step)


def _refit_freely(sizes: Array, problem: LinearProblem, strength: float, x: Array) -> Array:
    return descend_freely(Lasso.weighing(problem, sizes, 0.0, strength), x, 1e-7).point.x
