"""A linear-predictor model's loss for an optimiser, and the verdict on the point where it ends."""

from dataclasses import replace
from typing import Any

import numpy as np

from surefit.api.families import Outcome, family_of
from surefit.data.dataset import Dataset, features_of
from surefit.kernels.primitives import Array
from surefit.models.linear_surface import LinearSurface
from surefit.models.posing import raw_basis
from surefit.models.specs import Linear, LinearModel, Softmax, is_huber
from surefit.models.terms import Terms
from surefit.solvers.huber import bent
from surefit.solvers.line_methods import place_at
from surefit.solvers.raw_penalties import ElasticPenalty, FirthPenalty
from surefit.verdicts.point import can_fall, judge_point
from surefit.verdicts.verdict import CLOSE, Verdict

_MOST_SLOTS_IN_A_MATRIX = 500


def surface(model: Any, dataset: Dataset, layout: Terms | None = None) -> LinearSurface:
    """Its `model` has the l2 and the bend that the default solver takes from the data."""
    robust = is_huber(model)
    if layout is None and (model.l2 == "auto" or (robust and model.bend is None)):
        layout = family_of(model).solve(model, dataset, "drop", None, 0).layout
    if layout is not None and layout.chosen:
        model = replace(model, **layout.chosen)
    apart = model.l1 or (model.l2 and raw_basis(model, dataset).size > _MOST_SLOTS_IN_A_MATRIX)
    found = LinearSurface(replace(model, l1=0, l2=0) if apart else model, dataset, layout)
    found.model = model
    if apart:
        found.penalty = ElasticPenalty(found.problem, model.l1, model.l2)
    elif getattr(model, "firth", False):
        found.penalty = FirthPenalty(found.problem)
    if robust:
        found.problem = bent(found.problem, dataset, model.bend)
    return found


def constant_loss(model: Any, dataset: Dataset) -> float:
    """The loss of the best constant prediction, against which "close" is measured."""
    if not isinstance(model, LinearModel):
        model = Linear() if dataset.target.levels is None else Softmax()
    constant = Linear(loss=model.loss, bend=model.bend) if type(model) is Linear else type(model)()
    bare = replace(dataset, features=features_of([]))
    return abs(family_of(constant).solve(constant, bare, "drop", None, 0).fields["loss"])


def assess(model: LinearModel, dataset: Dataset, surface: LinearSurface, params: Array) -> Outcome:
    """The default solver proves what the least loss is, so the gap to it is known exactly."""
    linear: Any = family_of(model)
    fields = linear.solve(model, dataset, "drop", None, 0, like=surface.terms).fields
    problem, loss, scale = surface.problem, surface.loss(params), constant_loss(model, dataset)
    x, gap = surface.coefficients(params), loss - fields["loss"]
    of_rows = replace(problem, penalty=None).evaluate(x, hessian=False).loss
    if fields.get("rss") is not None:
        squares = replace(problem, penalty=None, source=problem.source.without_bends())
        fields["rss"] = 2 * squares.evaluate(x, hessian=False).loss
    if (details := fields.get("details")) is not None:
        penalty = loss - of_rows / problem.weight
        fields["details"] = replace(details, penalty=penalty, gap=max(details.gap + gap, 0.0))
    finding = None
    if getattr(model, "firth", False) and not abs(gap) <= CLOSE * scale:
        # This loss is not convex, so the point may be another minimum.
        finding = judge_point(surface, place_at(surface, params), scale)
    elif not gap <= CLOSE * scale:
        finding = can_fall(gap, loss, exactly=True)
    if finding is not None:
        fields.update(stderr=np.full(len(params), np.nan), covariance_root=None)
        if fields["verdict"] != Verdict.NO_FINITE_MINIMUM:
            fields.update(verdict=finding.verdict, explanation=finding.explanation, undetermined=[])
    coefficients = x.reshape(problem.scores, -1)
    predictor = replace(fields["predictor"], basis=problem.source.basis, coefficients=coefficients)
    root, basis_root = fields["covariance_root"], None
    if root is not None and root.size:
        basis_root = np.column_stack([surface.coefficients(column) for column in root.T])
    fields.update(params=params, loss=loss, predictor=predictor, basis_root=basis_root)
    return Outcome(fields, dataset, surface.terms)
