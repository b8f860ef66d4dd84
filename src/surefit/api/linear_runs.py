"""Judging the point where an optimiser left a linear-predictor model."""

from dataclasses import replace

import numpy as np

from surefit.api.families import Outcome, family_of
from surefit.data.dataset import Dataset, features_of
from surefit.kernels.primitives import Array
from surefit.models.linear_surface import LinearSurface
from surefit.models.specs import LinearModel
from surefit.verdicts.point import can_fall
from surefit.verdicts.verdict import CLOSE, Verdict


def constant_loss(model: LinearModel, dataset: Dataset) -> float:
    """The loss of the best constant prediction, against which "close" is measured."""
    constant, bare = type(model)(), replace(dataset, features=features_of([]))
    return abs(family_of(constant).solve(constant, bare, "drop", None, 0).fields["loss"])


def assess(model: LinearModel, dataset: Dataset, surface: LinearSurface, params: Array) -> Outcome:
    """The default solver proves what the least loss is, so the gap to it is known exactly."""
    fields = family_of(model).solve(model, dataset, "drop", None, 0).fields
    problem, loss = surface.problem, surface.loss(params)
    x, gap = surface.coefficients(params), loss - fields["loss"]
    if fields.get("rss") is not None:
        fields["rss"] = 2 * replace(problem, penalty=None).evaluate(x, hessian=False).loss
    if not gap <= CLOSE * constant_loss(model, dataset):
        fields.update(stderr=np.full(len(params), np.nan), covariance_root=None)
        if fields["verdict"] != Verdict.NO_FINITE_MINIMUM:
            verdict, explanation, *_ = can_fall(gap, loss, exactly=True)
            fields.update(verdict=verdict, explanation=explanation, undetermined=[])
    coefficients = x.reshape(problem.scores, -1)
    predictor = replace(fields["predictor"], basis=problem.source.basis, coefficients=coefficients)
    fields.update(params=params, loss=loss, predictor=predictor, basis_root=None)
    return Outcome(fields, dataset, surface.terms)
