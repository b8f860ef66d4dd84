"""The area under the ROC curve, from blocks of rows, in bounded memory."""

from typing import TypeAlias

import numpy as np

from surefit.kernels.primitives import Array

Ranking: TypeAlias = list[Array]
"""Pieces of three rows: a score, and the weight of the first class and of the second at it."""

_EXACT_UP_TO = 1 << 20
_POOLS = 1 << 18


def ranking_of(scores: Array, labels: Array, weights: Array) -> Ranking:
    second = weights * labels
    return [np.array([scores, weights - second, second])]


def merge_rankings(first: Ranking, second: Ranking) -> Ranking:
    first += second
    if sum(piece.shape[1] for piece in first) <= _EXACT_UP_TO:
        return first
    # Neighbours are pooled as if they tied, which blurs the area by under one part in _POOLS.
    tally = _tally(first)
    weights = tally[1] / (tally[1].sum() or 1.0) + tally[2] / (tally[2].sum() or 1.0)
    return [_pooled(tally, np.floor((np.cumsum(weights) - weights / 2) * (_POOLS / 2)))]


def pool_edges(scores: Array) -> Array:
    """Midway between a sample's distinct scores, so that rounding cannot split a tie."""
    distinct = np.unique(scores)
    return distinct[:-1] / 2 + distinct[1:] / 2


def pooled_between(edges: Array, ranking: Ranking) -> Ranking:
    """One piece, in which a pool's number is its score. Such rankings merge by `add_pooled`."""
    scores, first, second = ranking[0]
    pools, count = edges.searchsorted(scores), len(edges) + 1
    return [np.array([np.arange(count), *(np.bincount(pools, w, count) for w in (first, second))])]


def add_pooled(first: Ranking, second: Ranking) -> Ranking:
    first[0][1:] += second[0][1:]
    return first


def area_under_curve(ranking: Ranking) -> float:
    """The chance that a row of the second class outscores one of the first. A tie counts half."""
    _, first, second = _tally(ranking)
    return float(second @ (np.cumsum(first) - first / 2) / (first.sum() * second.sum()))


def _tally(ranking: Ranking) -> Array:
    """One entry for each distinct score, in order."""
    entries = np.concatenate(ranking, axis=1)
    entries = entries.take(entries[0].argsort(), axis=1)
    return _pooled(entries, entries[0])


def _pooled(entries: Array, keys: Array) -> Array:
    is_new = np.append(True, keys[1:] != keys[:-1])
    if is_new.all():
        return entries
    starts = np.flatnonzero(is_new)
    return np.vstack([entries[0, starts], np.add.reduceat(entries[1:], starts, axis=1)])
