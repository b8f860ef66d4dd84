"""The ways of changing coefficients that change no prediction.

One vector can be added to every class's coefficients. And all the levels of a category can be
raised together, if the intercept, or the levels of another category, are lowered as much.
"""

import numpy as np

from surefit.data.basis import Basis
from surefit.kernels.primitives import Array


def about_class_mean(coefficients: Array) -> Array:
    """Adding one vector to every class's coefficients changes no probability."""
    return coefficients - coefficients.mean(axis=0) if len(coefficients) > 1 else coefficients


def about_expected(changes: Array, chances: Array) -> Array:
    """Take each row's mean under `chances` out of (vectors, classes, rows), in place."""
    changes -= np.einsum("dkr,kr->dr", changes, chances)[:, None]
    return changes


def shortest_levels(basis: Basis, coefficients: Array) -> Array:
    """The same scores, from levels with the least sum of squares. Slots lie along the last axis."""
    if not basis.level_counts:
        return coefficients
    moved, spans = coefficients.copy("K"), basis.level_slots()
    shifts = np.array([moved[..., slots].mean(axis=-1) for slots in spans])
    if basis.intercept:
        moved[..., 0] += shifts.sum(axis=0)
    else:
        shares = 1 / np.array(basis.level_counts)
        shifts -= np.multiply.outer(shares / shares.sum(), shifts.sum(axis=0))
    for slots, shift in zip(spans, shifts):
        moved[..., slots] -= shift[..., None]
    return moved


def shortest(basis: Basis, coefficients: Array) -> Array:
    """The same predictions, from (scores, slots) with the least sum of squares."""
    return shortest_levels(basis, about_class_mean(coefficients))
