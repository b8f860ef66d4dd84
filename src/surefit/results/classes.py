"""From a classifier's scores to probabilities and labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from surefit.kernels.primitives import Array
from surefit.models.losses import softmax

_ROWS_AT_ONCE = 8192


def probabilities(scores: Array) -> Array:
    """(rows, classes). A single score is the log odds of the second of two classes."""
    chances = np.empty((scores.shape[1], max(len(scores), 2)))
    with np.errstate(all="ignore"):
        for start in range(0, len(chances), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            part = scores[:, rows].copy()
            if len(scores) == 1:
                chances[rows, 0], chances[rows, 1] = sigmoid(-part[0]), sigmoid(part[0])
            else:
                found = np.empty_like(part)
                softmax(part, slice(None), np.zeros(part.shape[1]), found)
                chances[rows] = found.T
    return chances


def sigmoid(scores: Array) -> Array:
    return 1.0 / (1.0 + np.exp(-scores))


def labels(scores: Array, classes: Sequence[Any]) -> Array:
    """The likeliest class of each row. A row with a missing input gets NaN, or None among text."""
    is_numeric = all(isinstance(label, (int, float)) for label in classes)
    known = np.array(classes, dtype=None if is_numeric else object)
    chosen = known.take(
        (scores[0] > 0).view(np.int8) if len(scores) == 1 else scores.argmax(axis=0)
    )
    absent = np.isnan(scores[0])
    blank: Any = np.nan if is_numeric else None
    return np.where(absent, blank, chosen) if absent.any() else chosen
