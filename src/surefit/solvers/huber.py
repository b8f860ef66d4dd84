"""Lowering Huber's loss, which is quadratic in pieces, and finding where it should bend."""

import math
from dataclasses import replace

import numpy as np
from scipy.linalg import eigh

from surefit.data.blocks import OFFSET, TARGET, WEIGHT, Block, apply_design
from surefit.data.dataset import Dataset
from surefit.kernels.primitives import EPSILON, Array
from surefit.models.linear_problem import LinearProblem, Point, symmetric
from surefit.models.robust import HUBER_BEND, least_deviation, robust_deviation, settle_deviation

_MOST_STEPS = 400
_LEAST_DAMPING = 1e-12


def bent(problem: LinearProblem, dataset: Dataset, bend: float) -> LinearProblem:
    """The least-squares problem with Huber's loss. With `sigma`, the bend is in sigmas."""
    bends = bend if dataset.sigma is None else bend * dataset.sigma.values.astype(float)
    return replace(problem, source=problem.source.with_bends(bends))


def block_residuals(block: Block, x: Array) -> Array:
    scores = np.empty((1, block.sides.shape[1]))
    apply_design(block, x[None], scores)
    return scores[0] + block.sides[OFFSET] - block.sides[TARGET]


def residuals(problem: LinearProblem, x: Array) -> Array:
    def of_block(block: Block) -> list[Array]:
        return [block_residuals(block, x)[block.sides[WEIGHT] != 0]]

    return np.concatenate(problem.source.reduce(of_block, list.__add__))


def settle_bend(
    problem: LinearProblem, dataset: Dataset, x: Array, root: Array
) -> tuple[float, Array]:
    """The bend that the residuals of its own fit call for, and that fit."""
    weights = dataset.weights and dataset.picked(dataset.weights.values)
    floor, bend = least_deviation(dataset.picked(dataset.target.values)), 0.0

    def deviation() -> float:
        return max(robust_deviation(residuals(problem, x), weights), floor)

    def refit(last: float) -> float:
        nonlocal x, bend
        bend = HUBER_BEND * last
        x = descend_huber(bent(problem, dataset, bend), x, root, bend).x
        return deviation()

    settle_deviation(refit, deviation())
    return bend, x


def descend_huber(problem: LinearProblem, x: Array, root: Array, bend: float) -> Point:
    """Newton steps, damped by the least-squares Hessian, whose inverse has this `root`.

    Only rows within the bend give curvature, and they may be too few. Full damping always descends.
    """
    point, free_root = problem.evaluate(x), problem.restricted(root)
    lengths, damping, stalls = np.sqrt(point.diagonal[0]), _LEAST_DAMPING, 0
    weak = np.square(free_root * problem.restricted(lengths)[:, None]).sum() > 1e7
    pull = point.gradient @ free_root
    for _ in range(_MOST_STEPS):
        enough = EPSILON * (16 * bend * math.sqrt(problem.weight) + lengths.dot(np.abs(point.x)))
        if np.linalg.norm(pull) <= enough or stalls > 4:
            break
        if weak:
            curvature = problem.hessian_products(point.x, free_root)[1]
        else:
            curvature = free_root.T @ symmetric(point.hessian) @ free_root
        values, axes = eigh(curvature, check_finite=False)
        while True:
            step = -axes @ (pull @ axes / (np.maximum(values, 0.0) + damping))
            trial = problem.evaluate(point.x + root @ step)
            after, fall = trial.gradient @ free_root, point.loss - trial.loss
            noise = 64 * EPSILON * point.loss
            # The slope shows a descent even where one wild row's loss swamps the rest.
            if fall > noise or after.dot(step) <= -1e-3 * pull.dot(step) or damping >= 1:
                break
            damping = max(10 * damping, 1e-3 * values.min(), 1e-8)
        still = np.linalg.norm(step) <= 1e4 * enough and after.dot(after) > pull.dot(pull) / 4
        point, pull, stalls = trial, after, stalls + still
        damping = max(damping / 10, _LEAST_DAMPING)
    return point
