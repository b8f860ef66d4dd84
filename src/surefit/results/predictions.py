"""Predictions for new rows, on the scale of the target."""

from typing import Any

import numpy as np

from surefit.data.tables import Table
from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.results import classes
from surefit.results.record import Record


def scores(record: Record, table: Table, offset: Any = None) -> Array:
    """(scores, rows), with the offset."""
    predictor: Any = record.predictor
    if offset is None:
        return record.predictor.scores(table)
    if getattr(predictor, "offset", None) is None:
        raise InputError("The model was fitted without an offset, so it takes none.")
    return predictor.scores(table, offset)


def values(record: Record, table: Table, offset: Any = None) -> Array:
    return from_scores(record, scores(record, table, offset))


def chances(record: Record, table: Table, offset: Any = None) -> Array:
    return classes.probabilities(scores(record, table, offset))


def from_scores(record: Record, scores: Array) -> Array:
    """The number, the mean count or the likeliest class."""
    if record.classes is not None:
        return classes.labels(scores, record.classes)
    if record.model.kind != "poisson":
        return scores[0]
    with np.errstate(over="ignore"):
        return np.exp(scores[0])
