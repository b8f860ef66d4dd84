"""Telling which predictions the data determine, when they do not determine every parameter.

With G the covariance root times its transpose, v - G H v changes no fitted score, whatever v is.
For a random v it changes every score that the fitted ones do not settle. By Cauchy and Schwarz, a
direction f moves a settled score by at most √(fᵀHf) times the length of its change along the root.
"""

import numpy as np

from surefit.data.blocks import WEIGHT
from surefit.data.memory import add_each
from surefit.kernels.primitives import Array
from surefit.models.rewriting import about_expected
from surefit.results.fitted_rows import FittedRows, RowsChanged, Visit, working_root
from surefit.results.inference import why_no_inference

_PROBES = 2
_ROOM_FOR_ROUNDING = 30


def flat_probes(rows: FittedRows) -> Array | None:
    """`Record.flat_probes`, in three passes; None if every prediction is determined."""
    record, root = rows.record, working_root(rows.record)
    if not record.undetermined or root is None or why_no_inference(record):
        return None
    probes = np.random.default_rng(0).normal(size=(len(root), _PROBES))
    if not rows.linear:
        probes *= np.where(record.params == 0, 1.0, record.params)[:, None]
    sizes: list[Array] = []
    try:
        for _ in range(3):
            pulled, size = _hessian_products(rows, probes)
            probes, sizes = probes - root @ (root.T @ pulled), [*sizes, np.sqrt(size)]
    except RowsChanged:
        return None
    if root.shape[1] and not (sizes[-1] <= 1e-2 * sizes[0]).all():
        return np.full(probes.shape, np.nan)  # which leaves every prediction open
    return probes / (_ROOM_FOR_ROUNDING * sizes[-1] + 1e-9 * sizes[0] + 1e-100)


def _hessian_products(rows: FittedRows, vectors: Array) -> list[Array]:
    """H v and vᵀ H v for each column."""

    def sums_of(visit: Visit) -> list[Array]:
        changes, bends = rows.changes(visit, vectors), visit.bends
        if len(bends) > 1:
            changes = about_expected(changes, bends)
            bends = bends * visit.block.sides[WEIGHT]
        weighted = changes * bends
        return [rows.pulled_back(visit, weighted), np.einsum("dkr,dkr->d", weighted, changes)]

    return rows.reduce(sums_of, add_each, 2 * _PROBES)[1]
