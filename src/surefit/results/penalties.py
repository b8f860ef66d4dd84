"""What a fit records of its penalty or its robust loss."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from surefit.data.dataset import Dataset
from surefit.errors import counted
from surefit.models.specs import LinearModel
from surefit.solvers.solution import Outliers, Solution


@dataclass(frozen=True)
class Penalties:
    """`Fit.details` of a linear-predictor model with a penalty or Huber's loss."""

    l2: float
    """As given, or as cross-validation chose it."""
    penalty: float
    """The part of `Fit.loss` that is penalty."""
    gap: float
    """How much further `Fit.loss` could fall. With l1 or Huber's loss, the duality gap."""
    bend: float | None = None
    """The residual beyond which Huber's loss is a line; in sigmas, if `sigma` was given."""
    l2_tried: tuple[float, ...] = ()
    held_out_losses: tuple[float, ...] = ()
    """The mean loss on the held-out rows, for each of `l2_tried`."""


def add_penalties(
    fields: dict[str, Any], model: LinearModel, dataset: Dataset, solution: Solution
) -> None:
    """Complete the fields of a `Record`."""
    weight, notes, tuning, outliers = dataset.total_weight(), [], solution.tuning, solution.outliers
    fields["details"] = Penalties(
        float(tuning.l2 if tuning else model.l2),
        solution.penalty / weight,
        solution.gap / weight,
        outliers.bend if outliers else None,
        tuple(tuning.tried) if tuning else (),
        tuple(tuning.losses) if tuning else (),
    )
    if tuning:
        notes.append(
            f"l2 = {tuning.l2:.3g} was chosen by {tuning.folds}-fold cross-validation "
            f"(seed {tuning.seed})."
        )
        if tuning.l2 == tuning.tried[0]:
            notes.append("That is the strongest penalty tried: the features did not help.")
    if outliers:
        notes.append(huber_note(outliers, dataset))
        fields.update(rss=outliers.rss, dispersion=outliers.dispersion)
    if solution.search:
        notes.append("Firth's correction was applied.")
    if model.l1:
        zeros, count = np.count_nonzero(fields["params"] == 0), len(fields["params"])
        notes.append(
            f"At the minimum, l1 sets {zeros:,} of {counted(count, 'parameter')} to zero. There "
            "are no standard errors, since the same rows chose the terms."
        )
    if model.l1 or (outliers and model.l2):
        fields["stderr"][:] = np.nan
        fields.update(rank=None, covariance_root=None, basis_root=None)
    fields["notes"] = (*fields["notes"], *notes)


def huber_note(outliers: Outliers, dataset: Dataset) -> str:
    unit = "" if dataset.sigma is None else " sigma"
    return (
        f"Huber's loss bends at residuals of {outliers.bend:.4g}{unit}, which limits the pull "
        f"of {counted(outliers.beyond, 'row')}."
    )
