"""Intervals around predictions, by the delta method on the scale of the score."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from surefit.data.tables import Table
from surefit.errors import InputError, row_name, setting
from surefit.kernels.primitives import Array
from surefit.results import classes, predictions
from surefit.results.fitted_rows import score_changes, working_root
from surefit.results.inference import (
    Interval,
    critical_value,
    require_inference,
    scaled_root,
    t_freedom,
)
from surefit.results.linear_predictor import LinearPredictor, side_values
from surefit.results.record import Record

_CELLS_AT_ONCE = 1 << 20


def band(
    record: Record, table: Table, level: float, kind: str, offset: Any, weights: Any, sigma: Any
) -> Interval:
    if kind not in ("prediction", "confidence"):
        raise InputError(f'kind must be "prediction" or "confidence", not {kind!r}.')
    require_inference(record, "intervals")
    if kind == "prediction" and record.classes is not None:
        raise InputError(
            'A class has no prediction interval. kind="confidence" gives one for its probability.'
        )
    reach = critical_value(level, t_freedom(record))
    scores = predictions.scores(record, table, offset)
    centre = scores if len(scores) == 1 else _against_the_rest(scores)
    spread = _standard_errors(record, table, scores)
    if kind == "prediction" and record.model.kind == "poisson":
        return _count_band(centre[0], spread[0], level)
    if kind == "prediction":
        spread = np.hypot(spread, _noise(record, table, weights, sigma))
    ends = centre - reach * spread, centre + reach * spread
    if record.classes is None:
        return Interval(*(predictions.from_scores(record, end) for end in ends))
    chances = [classes.probabilities(end.reshape(1, -1))[:, 1].reshape(end.shape) for end in ends]
    return Interval(*(end[-1] if len(record.classes) == 2 else end.T for end in chances))


def _standard_errors(record: Record, table: Table, scores: Array) -> Array:
    """Of each score, or each class's log odds. Infinite where the data leave it open."""
    root, probes = working_root(record), record.flat_probes
    if root is None:
        raise InputError("There are no intervals, since this model has no standard errors.")
    if record.undetermined and probes is None:
        raise InputError(
            "There are no intervals: some parameters are undetermined, and the rows that would "
            "show which predictions that affects have been changed or were not kept."
        )
    size = root.shape[1]
    vectors = scaled_root(record, root)
    if probes is not None:
        vectors = np.hstack([vectors, root, probes])
    spread = np.empty(scores.shape)
    for rows, changes in _changes(record, table, vectors, len(scores)):
        with np.errstate(all="ignore"):
            if len(scores) > 1:
                changes = _odds_changes(scores[:, rows], changes)
            spread[:, rows] = np.linalg.norm(changes[:size], axis=0)
            if probes is not None:
                allowed = np.linalg.norm(changes[size : 2 * size], axis=0)
                spread[:, rows][~(np.abs(changes[2 * size :]) <= allowed).all(axis=0)] = np.inf
    return spread


def _changes(
    record: Record, table: Table, vectors: Array, count: int
) -> Iterator[tuple[slice, Array]]:
    """How each vector moves the scores of some rows at a time, as (vectors, scores, rows)."""
    predictor: Any = record.predictor
    if not table.rows:
        return
    if not isinstance(predictor, LinearPredictor):
        yield slice(None), (predictor.score_gradients(table) @ vectors).T[:, None]
        return
    source = predictor.source(table)[0]
    step = max(_CELLS_AT_ONCE // (count * vectors.shape[1] + source.dense + 1), 64)
    for start in range(0, table.rows, step):
        stop = min(start + step, table.rows)
        with np.errstate(all="ignore"):
            changes = score_changes(source.block(start, stop), vectors, count)
        yield slice(start, stop), changes[..., : stop - start]


def _against_the_rest(scores: Array) -> Array:
    """Each class's log odds against all the others together."""
    with np.errstate(invalid="ignore"):
        rests = [np.logaddexp.reduce(np.delete(scores, k, axis=0)) for k in range(len(scores))]
    return scores - np.array(rests)


def _odds_changes(scores: Array, changes: Array) -> Array:
    """From changes of the scores to those of `_against_the_rest`."""
    rests, moved = scores - _against_the_rest(scores), changes.copy()
    for k, rest in enumerate(rests):
        shares = np.exp(scores - rest)
        shares[k] = 0.0
        moved[:, k] -= np.einsum("dkr,kr->dr", changes, shares)
    return moved


def _noise(record: Record, table: Table, weights: Any, sigma: Any) -> Array:
    """The standard deviation of a new measurement in each row."""
    noise = np.full(table.rows, math.sqrt(record.dispersion))
    for role, given, power in (("sigma", sigma, 1.0), ("weights", weights, -0.5)):
        fitted_with = role in (record.weighting or "")
        if given is None and fitted_with:
            raise InputError(
                f"The model was fitted with {role}, so the spread of a new value depends on its "
                f"own. Pass {setting(role)}, or ask for {setting('kind', 'confidence')}."
            )
        if given is not None:
            if role == "sigma" and not fitted_with:
                raise InputError("The model was fitted without sigma, so it takes none.")
            values = side_values(table, given, role).astype(np.float64)
            if (wrong := values <= 0).any():
                row = int(wrong.argmax())
                raise InputError(
                    f"{role} must be positive, but {row_name(row)} is {values[row]:g}."
                )
            noise *= values**power
    return noise


def _count_band(logs: Array, spread: Array, level: float) -> Interval:
    """A Poisson count whose mean is uncertain, as a gamma, has a negative binomial law."""
    from scipy.special import nbdtrik

    with np.errstate(all="ignore"):
        shape = 1 / np.maximum(np.square(spread), 1e-9)
        chance = shape / (shape + np.exp(logs))
        lower, upper = (
            np.where(chance**shape >= tail, 0.0, np.ceil(nbdtrik(tail, shape, chance)))
            for tail in ((1 - level) / 2, (1 + level) / 2)
        )
    unknown = np.isinf(spread) & ~np.isnan(logs)
    return Interval(np.where(unknown, 0.0, lower), np.where(unknown, np.inf, upper))
