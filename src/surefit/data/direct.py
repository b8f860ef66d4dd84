"""One score for each of very many rows, read where they lie.

With no products and no categories, each number is used once, and copying it into a block first
would take longer than the sum.
"""

from dataclasses import replace

import numpy as np

from surefit.data.basis import Basis
from surefit.data.dataset import Features
from surefit.data.memory import MemorySource
from surefit.kernels.columns import ALL_ROWS
from surefit.kernels.compiler import compiled
from surefit.kernels.primitives import Array, portable
from surefit.kernels.threads import in_order, thread_count

_CACHED_ROWS = 1 << 15
_HARMLESS_CENTRE = 16


def direct_scores(features: Features, basis: Basis, coefficients: Array) -> Array | None:
    """(1, rows), or None if this model or this layout needs blocks."""
    if len(coefficients) > 1 or basis.degree > 1 or features.categories or not features.panels:
        return None
    columns = [column for panel in features.panels for column in panel]
    matrix = features.panels[0].T
    by_rows = matrix.flags.c_contiguous and matrix.shape[1] == len(columns)
    if not by_rows and not all(column.flags.c_contiguous for column in columns):
        return None
    constant = coefficients[0, 0] if basis.intercept else 0.0
    slopes = coefficients[0, basis.intercept :] * basis.scale
    scores = np.empty(len(matrix))
    add = compiled(_add_rows, any_order=True) if by_rows else compiled(_add_column)

    def work(share: range) -> None:
        for start in share:
            rows = slice(start, start + _CACHED_ROWS)
            scores[rows] = constant
            if by_rows:
                add(scores[rows], matrix[rows], basis.centre, slopes)
            else:
                for column, centre, slope in zip(columns, basis.centre, slopes):
                    add(scores[rows], column[rows], centre, slope)

    starts = range(0, len(scores), _CACHED_ROWS)
    step = -(-len(starts) // thread_count())
    list(in_order(work, [starts[k : k + step] for k in range(0, len(starts), step)]))
    return scores[None]


def sparse_scores(features: Features, basis: Basis, coefficients: Array, fused: bool) -> Array:
    """(scores, rows) for degree 1, with the basis moved into the coefficients."""
    (panel,), rows = features.panels, features.panels[0].shape[1]
    slopes = coefficients[:, basis.intercept :] * basis.scale
    # Only a centre that is large beside its column's spread must come off before the product.
    far = np.flatnonzero(np.abs(basis.centre * basis.scale) > _HARMLESS_CENTRE)
    apart = (
        slopes[:, far] @ (panel.on_columns(far)[:, :] - basis.centre[far, None]) if len(far) else 0
    )
    slopes[:, far] = 0.0
    if fused:
        raw = replace(Basis.raw(len(panel)), sparse=True)
        scores = MemorySource(features, [], ALL_ROWS, rows, raw, fused).scores(slopes)
    else:
        scores = (panel.matrix @ slopes.T).T
    constants = coefficients[:, 0] * basis.intercept - np.einsum("kc,c->k", slopes, basis.centre)
    return scores + (constants[:, None] + apart)


@portable
def _add_rows(scores: Array, matrix: Array, centre: Array, slopes: Array) -> None:
    for row in range(len(scores)):
        score = 0.0
        for column in range(len(slopes)):
            score += (matrix[row, column] - centre[column]) * slopes[column]
        scores[row] += score


@portable
def _add_column(scores: Array, values: Array, centre: float, slope: float) -> None:
    for row in range(len(scores)):
        scores[row] += (values[row] - centre) * slope
