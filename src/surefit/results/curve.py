"""The record of a fitted curve."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from surefit.data.dataset import Dataset
from surefit.data.inputs import Inputs
from surefit.errors import counted, listing
from surefit.kernels.lengths import row_lengths
from surefit.kernels.primitives import Array
from surefit.models.curve import Curve
from surefit.models.curve_problem import CurveProblem
from surefit.models.formulas.formula import Formula
from surefit.results.curve_predictor import CurvePredictor
from surefit.verdicts.curve import Evidence
from surefit.verdicts.curve_words import explain
from surefit.verdicts.verdict import Verdict

_UNSETTLED = (Verdict.NOT_CONVERGED, Verdict.SADDLE, Verdict.UNVERIFIED)


class OtherMinimum(NamedTuple):
    params: dict[str, float]
    loss: float


@dataclass(frozen=True)
class CurveDetails:
    at_bounds: tuple[str, ...] = ()
    other_minima: tuple[OtherMinimum, ...] = ()
    starts_tried: int = 1
    starts_reached: int = 1
    bend: float | None = None
    outliers: int = 0
    """The rows beyond the `bend` of Huber's loss."""


ONE_DESCENT = CurveDetails()


def curve_record(
    model: Curve,
    dataset: Dataset,
    problem: CurveProblem,
    params: Array,
    found: Evidence,
    effort: str,
    details: CurveDetails = ONE_DESCENT,
) -> dict[str, Any]:
    """The fields of the `Record`. `effort` says how far the minimum was looked for."""
    names, root, weight = problem.formula.names, found.root, dataset.total_weight()
    rank, rss, notes = root.shape[1], 2 * found.loss, []
    freedom = dataset.count - rank
    dispersion = 1.0 if dataset.sigma is not None else rss / freedom if freedom > 0 else math.nan
    if problem.bend < math.inf:
        from surefit.results.penalties import huber_note
        from surefit.verdicts.huber import count_outliers

        with np.errstate(over="ignore"):
            residuals = problem.residuals(params, *problem.rows())
            outliers = count_outliers(residuals, dataset, problem.bend, rank, False)
        rss, dispersion = outliers.rss, outliers.dispersion
        notes.append(huber_note(outliers, dataset))
        details = replace(details, bend=problem.bend, outliers=outliers.beyond)
    elif dataset.sigma is not None and freedom > 0:
        notes.append(
            f"Reduced chi-square {rss / freedom:.4g}, on {counted(freedom, 'degree')} of freedom."
        )
    stderr, undetermined = row_lengths(root) * math.sqrt(dispersion), []
    if rank < len(names) or found.at_bounds:
        undetermined = sorted({*found.tied, *found.drifting})
        stderr[[*undetermined, *found.at_bounds]] = stderr[~root.any(axis=1)] = np.nan
        details = replace(details, at_bounds=tuple(names[k] for k in found.at_bounds))
    if found.verdict in _UNSETTLED:
        stderr[:] = np.nan
    columns = dataset.features.names
    return {
        "names": list(names),
        "params": params,
        "stderr": stderr,
        "loss": found.loss / weight,
        "verdict": found.verdict,
        "explanation": explain(found, names, params, weight, effort),
        "undetermined": [names[k] for k in undetermined],
        "diverging": [names[k] for k in found.diverging],
        "predictor": CurvePredictor(model, Inputs.of(dataset.features), params.copy()),
        "rss": rss,
        "rank": rank,
        "residual_dof": freedom,
        "covariance_root": root,
        "dispersion": dispersion,
        "details": details,
        "notes": (*dataset.notes, *_roles(model, problem.formula, columns), *notes),
    }


@lru_cache(maxsize=256)
def _roles(model: Curve, formula: Formula, columns: tuple[str, ...]) -> tuple[str, str]:
    data = [a if a == b else f"{a} (the column {b})" for a, b in zip(formula.inputs, columns)]
    roles = f"Data: {listing(data, 20)}. Parameters: {listing(formula.names, 100)}."
    if model.constants:
        roles += f" Fixed: {listing((f'{n} = {v:g}' for n, v in model.constants.items()), 100)}."
    return f"Formula: {model.text}", roles
