"""Solving a problem with Huber's loss, and proving what kind of answer it has.

The certificate. Take the least-squares step d that would cancel the gradient, and add each row's
change to its slope. The slopes then balance exactly, and exceed no bend by more than a share e. So
scaled by 1 / (1 + e) they are feasible for the dual problem, and the duality gap is at most 2 e
times the loss, plus half the fall that d promises.
"""

import math

import numpy as np

from surefit.data.blocks import BEND, WEIGHT, Block, apply_design
from surefit.data.dataset import Dataset
from surefit.kernels.primitives import EPSILON, Array
from surefit.models.linear_problem import LinearProblem
from surefit.models.robust import HUBER_BEND
from surefit.solvers.huber import bent, block_residuals, descend_huber, residuals, settle_bend
from surefit.solvers.least_squares import solve_least_squares
from surefit.solvers.solution import Flat, Outliers, Solution, factorise
from surefit.verdicts.cone import open_directions
from surefit.verdicts.verdict import CLOSE

_ON_THE_BEND = 1e-7


def solve_huber(problem: LinearProblem, dataset: Dataset, bend: float | None) -> Solution:
    plain = solve_least_squares(problem)
    x, root = plain.x, plain.root
    if bend is None and dataset.sigma is None:
        bend, x = settle_bend(problem, dataset, x, root)
    bend = bend or HUBER_BEND
    robust = bent(problem, dataset, bend)
    point = descend_huber(robust, x, root, bend)
    x, pull = point.x, point.gradient @ problem.restricted(root)
    gap = 2 * _overrun(robust, x, root @ pull) * point.loss + float(pull.dot(pull)) / 2
    rounding = 1e4 * (EPSILON * float(np.abs(x).dot(np.sqrt(point.diagonal[0])))) ** 2
    solution = Solution(x, point.loss, root, plain.rank, gap <= CLOSE * point.loss + rounding, gap)
    solution.collinear = plain.collinear
    loose = _flat_beyond_bend(bent(problem, dataset, bend * (1 - _ON_THE_BEND)), x, plain)
    if loose is not None:
        solution.collinear = loose
    solution.outliers = count_outliers(
        residuals(problem, x), dataset, bend, plain.rank, loose is not None
    )
    return solution


def _overrun(problem: LinearProblem, x: Array, step: Array) -> float:
    """The most that the step changes a score beyond its rounding, as a share of the row's bend."""

    def largest(block: Block) -> float:
        changes = np.empty((1, block.sides.shape[1]))
        apply_design(block, step[None], changes)
        dense = len(block.terms)
        sizes = np.abs(x[:dense]) @ np.abs(block.terms)
        sizes += np.abs(x[dense:]).max(initial=0.0) * problem.source.scattered_reach
        return float(((np.abs(changes[0]) - 16 * EPSILON * sizes.max()) / block.sides[BEND]).max())

    return max(problem.source.reduce(largest, max), 0.0)


def _flat_beyond_bend(inner: LinearProblem, x: Array, plain: Solution) -> Flat | None:
    """The directions that move no row within the bend, and no row on the bend inwards."""
    factor = factorise(inner, inner.evaluate(x))
    known = inner.freedom - plain.rank
    if factor.flat.shape[1] <= known:
        return None
    flat = Flat.of(inner, factor)
    sizes = np.abs(flat.directions).max(axis=0)
    directions = flat.directions / sizes

    def outwards(block: Block) -> Array:
        found = block_residuals(block, x) / block.sides[BEND]
        on_bend = (np.abs(np.abs(found) - 1) < 3 * _ON_THE_BEND) & (block.sides[WEIGHT] > 0)
        changes = np.empty((len(sizes), len(found)))
        apply_design(block, directions.T, changes)
        return (changes * np.sign(found)).T[on_bend]

    mix = open_directions(inner.source.reduce(outwards, lambda a, b: np.vstack([a, b]), len(sizes)))
    if mix.shape[1] <= known:
        return None
    return Flat(directions @ mix, (flat.blur / sizes) @ np.abs(mix), flat.root)


def count_outliers(found: Array, dataset: Dataset, bend: float, rank: int, loose: bool) -> Outliers:
    rows = dataset.count
    weights = np.ones(rows) if dataset.weights is None else dataset.picked(dataset.weights.values)
    if dataset.sigma is not None:
        found = found / dataset.picked(dataset.sigma.values)
    within = np.abs(found) <= bend
    if dataset.sigma is None:
        # Huber's (1981) estimate, with his correction for a small sample.
        share = float(np.average(within, weights=weights))
        dispersion = math.nan
        if share and rows > rank:
            spread = float(weights @ np.minimum(np.abs(found), bend) ** 2) / (rows - rank)
            dispersion = spread * ((1 + rank / rows * (1 - share) / share) / share) ** 2
    else:
        # The same ratio, E ψ² / (E ψ')², for normal errors of the stated size.
        share, density = math.erf(bend / 2**0.5), math.exp(-bend * bend / 2) / math.sqrt(math.tau)
        dispersion = (share - 2 * bend * density + bend * bend * (1 - share)) / share**2
    return Outliers(bend, rows - int(within.sum()), float(weights @ found**2), dispersion, loose)
