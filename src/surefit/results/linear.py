"""From a solution in a basis to the estimates that users read."""

import math
from typing import Any

import numpy as np

from surefit.data.basis import Basis
from surefit.data.columns import level_text
from surefit.data.dataset import Dataset
from surefit.data.inputs import Inputs
from surefit.kernels.lengths import row_lengths
from surefit.models.specs import LinearModel
from surefit.models.terms import Terms, name_terms
from surefit.results.linear_predictor import LinearPredictor
from surefit.results.penalties import add_penalties
from surefit.solvers.solution import Solution
from surefit.verdicts.linear import judge
from surefit.verdicts.remedies import judge_firth, judge_huber, judge_lasso
from surefit.verdicts.undetermined import steady_references


def linear_record(
    model: LinearModel, dataset: Dataset, basis: Basis, solution: Solution, like: Terms | None
) -> tuple[dict[str, Any], Terms]:
    """The fields of the `Record`, and the terms that its names stand for."""
    features, classes = dataset.features, dataset.target.levels
    coefficients = solution.x.reshape(-1, basis.size)
    terms = name_terms(features, basis, (classes or ()) if len(coefficients) > 1 else ())
    if like is not None:
        terms = name_terms(features, basis, terms.classes, like.references, like.reference_class)
    elif solution.runaway is not None:
        terms = steady_references(features, terms, solution.runaway.flat)
    if model.l1 or solution.outliers or getattr(model, "firth", False):
        special = judge_lasso if model.l1 else judge_huber if solution.outliers else judge_firth
        finding = special(solution, terms, model, dataset)
    else:
        finding = judge(solution, terms, dataset, bool(model.l2))
    names = terms.names()
    converted = terms.parameters(np.concatenate([solution.x[:, None], solution.root], axis=1))
    params, root = converted[:, 0].copy(), converted[:, 1:]
    if solution.correction is not None:
        raw = basis.to_raw_exactly(solution.x, solution.correction)
        params = terms.contrasts(raw.reshape(1, -1, 1))[:, 0]
    stderr = row_lengths(root)
    fields: dict[str, Any] = {"undetermined": [], "diverging": []}
    if solution.large and solution.large.measured is not None:
        solution.rank = len(names)
    if model.kind == "linear":
        rss, dof = (
            2 * (solution.loss - solution.penalty),
            dataset.count - solution.rank + solution.shrinkage,
        )
        fields.update(rss=max(rss, 0.0), residual_dof=dof)
        if solution.outliers:
            stderr *= math.sqrt(solution.outliers.dispersion)
        elif dataset.sigma is None:
            fields["dispersion"] = fields["rss"] / dof if dof > 1e-9 else math.nan
            stderr *= math.sqrt(fields["dispersion"])
    if solution.collinear is not None:
        fields["flat_directions"] = terms.parameters(solution.collinear.directions)
    if finding.undetermined is not None:
        stderr[finding.undetermined] = np.nan
        fields["undetermined"] = [names[k] for k in np.flatnonzero(finding.undetermined)]
        if solution.runaway is not None and finding.diverging is not None:
            fields["diverging"] = [names[k] for k in np.flatnonzero(finding.diverging)]
            finite = terms.parameters(solution.runaway.finite[:, None])[:, 0]
            params = np.where(finding.undetermined, params, finite)
    offset = dataset.offset and dataset.offset.name
    fields.update(
        names=names,
        params=params,
        stderr=stderr,
        loss=solution.loss / dataset.total_weight(),
        verdict=finding.verdict,
        explanation=finding.explanation,
        predictor=LinearPredictor(Inputs.of(features), basis, coefficients, offset),
        rank=None if model.l2 else solution.rank,
        covariance_root=root,
        basis_root=solution.root,
        notes=(*dataset.notes, *_references(model, dataset, terms)),
    )
    if solution.large:
        _without_hessian(fields, model, solution, terms)
    if model.l1 or model.l2 or solution.outliers or solution.search:
        add_penalties(fields, model, dataset, solution)
        terms.chosen = {"l2": fields["details"].l2}
        if solution.outliers:
            terms.chosen["bend"] = solution.outliers.bend
    return fields, terms


def _without_hessian(
    fields: dict[str, Any], model: LinearModel, solution: Solution, terms: Terms
) -> None:
    """Take out of the fields what only a Hessian could have given."""
    assert solution.large is not None
    measured = solution.large.measured if solution.collinear is None else None
    fields.update(rank=None, basis_root=None, flat_directions=None)
    if measured is None:
        fields["stderr"][:] = np.nan
        fields.update(covariance_root=None, residual_dof=None, dispersion=1.0)
    else:
        fields["stderr"][~measured[terms.positions()]] = np.nan
    if not model.l1:
        which = "no standard errors" if measured is None else "standard errors for numbers alone"
        fields["notes"] += (f"With {len(fields['names']):,} parameters, there are {which}.",)


def _references(model: LinearModel, dataset: Dataset, terms: Terms) -> list[str]:
    notes, classes = [], dataset.target.levels
    if model.kind == "poisson":
        notes.append(f"Coefficients are changes in the log of the mean of {dataset.target.name}.")
    if classes is not None:
        name, reference = dataset.target.name, level_text(classes[terms.reference_class])
        subject = "each class" if terms.classes else f"{name} = {level_text(classes[1])}"
        notes.append(f"Coefficients are log odds of {subject} against {name} = {reference}.")
        if terms.reference_class:
            notes.append(f"{reference} is the reference class, since {classes[0]} is separated.")
    levels = []
    for column, level in zip(dataset.features.categories, terms.references):
        if level is not None and column.levels:
            reason = f" (since {level_text(column.levels[0])} is separated)" if level else ""
            levels.append(f"{column.name}={level_text(column.levels[level])}{reason}")
    return [*notes, f"Reference levels: {', '.join(levels)}."] if levels else notes
