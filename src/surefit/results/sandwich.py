"""Standard errors that stay right when the rows' variances differ from what the model assumes.

The covariance is H⁻¹ (Σ gᵢ gᵢᵀ) H⁻¹, where gᵢ is row i's gradient (White, 1980). The sum is taken
in coordinates where H is the identity, so it is as well conditioned as the fit. A fit is drawn
towards a row of leverage h, so HC2 and HC3 divide its gradient by √(1 - h) and 1 - h (MacKinnon
and White, 1985).
"""

from typing import Any

import numpy as np

from surefit.data.blocks import WEIGHT
from surefit.data.memory import add_each
from surefit.errors import InputError, counted, listing
from surefit.kernels.lengths import row_lengths
from surefit.kernels.primitives import Array
from surefit.models.rewriting import about_expected
from surefit.models.specs import is_huber
from surefit.results.fitted_rows import FittedRows, Visit, working_root
from surefit.results.inference import require_inference
from surefit.results.record import Sandwich

_POWERS = {"HC0": 0.0, "HC1": 0.0, "HC2": 0.5, "HC3": 1.0}
_FULL_LEVERAGE = 1 - 1e-7


def robust_fields(rows: FittedRows, kind: str) -> dict[str, Any]:
    """The fields of the `Record` that change."""
    record, name = rows.record, str(kind).upper()
    if name not in _POWERS:
        raise InputError(f"The kinds of robust error are {listing(_POWERS)}, not {kind!r}.")
    require_inference(record, "robust errors")
    root = working_root(record)
    if root is None or record.covariance_root is None or is_huber(record.model):
        raise InputError("Robust errors are for fits by least squares or maximum likelihood.")

    def sums_of(visit: Visit) -> list[Array]:
        changes = rows.changes(visit, root)
        pulls = np.einsum("dkr,kr->dr", changes, visit.slopes)
        axes, leverages = _leverages(visit, changes)
        # Such a row is fitted exactly whatever its error, so its residual says nothing.
        blind = leverages > _FULL_LEVERAGE
        if power := _POWERS[name]:
            telling = np.where(blind | (leverages < 1e-100), 1e-100, leverages)
            gain = np.expm1(-power * np.log1p(-telling)) / telling
            pulls += np.einsum("dkr,kr->dr", axes, gain * np.einsum("dkr,dr->kr", axes, pulls))
        assumed = axes[:, blind]
        return [pulls @ pulls.T, assumed @ assumed.T, np.array([blind.any(axis=0).sum()])]

    size = root.shape[1]
    meat, assumed, blind = rows.reduce(sums_of, add_each, 2 * size)[1]
    if name == "HC1":
        meat *= record.rows / max(record.rows - (record.rank or size), 1)
    values, vectors = np.linalg.eigh(np.nan_to_num(meat + record.dispersion * assumed))
    mix = vectors * np.sqrt(np.maximum(values, 0.0))
    stderr = np.where(np.isnan(record.stderr), np.nan, row_lengths(record.covariance_root @ mix))
    notes = list(record.notes)
    note = (
        f"For {counted(int(blind[0]), 'row')} that the model must fit exactly, such as the only "
        "one of a level, the robust errors assume the usual variance."
    )
    if blind[0] and note not in notes:
        notes.append(note)
    return {"stderr": stderr, "sandwich": Sandwich(name, mix), "notes": tuple(notes)}


def _leverages(visit: Visit, changes: Array) -> tuple[Array, Array]:
    """Orthogonal vectors whose outer products make a row's Hessian, and their squared lengths."""
    if len(visit.scores) == 1:
        axes = changes * np.sqrt(visit.bends)
    else:
        centred = about_expected(changes.copy(), visit.bends)
        each_row = (centred * np.sqrt(visit.bends * visit.block.sides[WEIGHT])).transpose(2, 0, 1)
        turns = np.linalg.eigh(np.nan_to_num(each_row.mT @ each_row))[1]
        axes = (each_row @ turns).transpose(1, 2, 0)
    return axes, np.einsum("dkr,dkr->kr", axes, axes)
