"""Turning a linear-predictor model and a dataset into a problem, if it can be solved."""

from collections.abc import Callable
from typing import Any

import numpy as np

from surefit.data.basis import Basis
from surefit.data.columns import Column, level_text
from surefit.data.dataset import Dataset
from surefit.data.memory import source_of
from surefit.data.scaling import Design, centred_design, weighted_moments
from surefit.data.source import Source
from surefit.data.sparse import sparse_panel
from surefit.errors import InputError, listing
from surefit.kernels.primitives import Array
from surefit.models import losses
from surefit.models.counts import count_totals
from surefit.models.linear_problem import LinearProblem
from surefit.models.metric import Metric
from surefit.models.specs import LinearModel, Logistic, Poisson, Softmax

_GLANCE = 4096


def count_scores(model: LinearModel, target: Column) -> int:
    """How many scores the model gives each row. Refuses classes that do not suit it."""
    if not model.classifies:
        return 1
    classes = target.levels or ()
    if len(classes) < 2:
        raise InputError(
            f"The target {target.name!r} has one class, {level_text(classes[0])}, in the rows "
            "that can be used. There must be at least two to tell apart."
        )
    if isinstance(model, Logistic) and len(classes) > 2:
        raise InputError(
            f"Logistic needs two classes, but {target.name!r} has {len(classes):,}: "
            f"{listing(map(level_text, classes), 5)}. "
            "Use Softmax for classes, or Linear for numbers."
        )
    return len(classes) if isinstance(model, Softmax) else 1


def centred_problem(model: LinearModel, dataset: Dataset) -> LinearProblem:
    """The problem in coordinates that make it as well conditioned as a change of units can."""
    design = centred_design(dataset, model.degree, model.intercept)
    free = _free_slots(model, dataset, design)
    return _with_l2(model, pose(model, dataset, design, lambda: design.source, free))


def raw_problem(model: LinearModel, dataset: Dataset, free: Array) -> LinearProblem:
    """The problem in the user's own units, as a textbook would write it."""
    basis = raw_basis(model, dataset)
    design = Design(source_of(dataset, basis), np.zeros(basis.size), False)
    problem = pose(
        model, dataset, design, lambda: centred_design(dataset, 1, model.intercept)[0], free
    )
    return _with_l2(model, problem)


def raw_basis(model: LinearModel, dataset: Dataset) -> Basis:
    levels = tuple(len(column.levels or ()) for column in dataset.features.categories)
    basis = Basis.raw(len(dataset.features.number_names), model.degree, model.intercept, levels)
    basis.sparse = model.degree == 1 and sparse_panel(dataset.features.panels) is not None
    return basis


def pose(
    model: LinearModel,
    dataset: Dataset,
    design: Design,
    centred: Callable[[], Source],
    free: Array | None,
) -> LinearProblem:
    source, weight = design.source, dataset.total_weight()
    known: list[Metric] = []

    def metric() -> Metric:
        if not known:
            moments = weighted_moments(centred()) if model.standardize else (0.0, 1.0)
            known.append(Metric(source.basis, *moments))
        return known[0]

    loss = losses.logistic if model.classifies else losses.squared
    scores = count_scores(model, dataset.target)
    problem = LinearProblem(source, loss, scores, weight, design.blur, free, metric)
    problem.provisional = design.provisional
    if isinstance(model, Poisson):
        problem.loss = losses.poisson
        problem.events, problem.constant = count_totals(source)
        if (model.l1 or model.l2) and model.intercept and problem.events == 0:
            raise InputError(
                f"{dataset.target.name!r} is zero in every row, so no penalty can keep the "
                "intercept finite. Some counts must be above zero."
            )
    return problem


def _with_l2(model: LinearModel, problem: LinearProblem) -> LinearProblem:
    if model.l2 and model.l2 != "auto":
        problem.penalty = model.l2 * problem.weight * problem.metric().matrix
    return problem


def class_shares(dataset: Dataset) -> Array:
    """Roughly how common each class is; never zero."""
    counts = _glance(dataset)
    return counts / counts.sum() + 0.5 / _GLANCE


def _glance(dataset: Dataset, category: int | None = None) -> Array:
    """The weight of each class, or of each level of a category, in some of the rows."""
    dataset = dataset.at_hand()
    column = dataset.target if category is None else dataset.features.categories[category]
    step = dataset.count // _GLANCE | 1
    rows: Any = dataset.rows[::step] if len(dataset.rows) else slice(None, None, step)
    weights = dataset.weights and dataset.weights.values[rows]
    return np.bincount(column.values[rows], weights, len(column.levels or ()))


def _free_slots(model: LinearModel, dataset: Dataset, design: Design) -> Array | None:
    """All but one class and one level of each category: the commonest, for the conditioning."""
    scores, basis = count_scores(model, dataset.target), design.source.basis
    if scores == 1 and not basis.level_counts:
        return None
    free = np.ones((scores, basis.size), bool)
    for category, slots in enumerate(basis.level_slots()):
        if slots != basis.constant_slots():
            free[:, slots.start + _glance(dataset, category).argmax()] = False
    if scores > 1:
        free[_glance(dataset).argmax()] = False
    return np.flatnonzero(free)
