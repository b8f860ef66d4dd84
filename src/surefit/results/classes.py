"""From a classifier's scores to probabilities and labels."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from surefit.kernels.compiler import tiered
from surefit.kernels.primitives import Array, aligned_zeros, copy, packs, padded, portable
from surefit.kernels.threads import in_order
from surefit.kernels.tiers import worth_compiling_one_pass
from surefit.models.losses import logistic, softmax

_ROWS_FOR_A_THREAD = 1 << 16
_TILE_CELLS = 8192
_FUSED_FROM_CELLS = 400_000


def probabilities(scores: Array) -> Array:
    """(rows, classes). A single score is the log odds of the second of two classes."""
    count, rows = scores.shape
    chances = np.empty((rows, max(count, 2)))
    convert = tiered(worth_compiling_one_pass(chances.size, _FUSED_FROM_CELLS), _convert)
    width = padded(min(max(_TILE_CELLS // count, 64), rows))
    scores = np.ascontiguousarray(scores, np.float64)

    def work(start: int, stop: int) -> None:
        tile, found = aligned_zeros((count, width)), aligned_zeros((max(count, 2), width))
        with np.errstate(all="ignore"):
            convert(scores, start, stop, tile, found, chances)

    _in_shares(work, rows)
    return chances


@portable
def _convert(scores: Array, start: int, stop: int, tile: Array, found: Array, out: Array) -> None:
    width = tile.shape[1]
    for first in range(start, stop, width):
        last = min(first + width, stop)
        for k in range(len(tile)):
            copy(tile[k, : last - first], scores[k, first:last])
        if len(tile) == 1:
            # The slope of the loss is the probability of the class that the row is not in.
            for at in packs(tile):
                found[0, at] = -logistic(tile[0, at], 1.0)[1]
                found[1, at] = logistic(tile[0, at], 0.0)[1]
        else:
            for at in packs(tile):
                softmax(tile, at, 0.0 * tile[0, at], found)  # any label gives the same chances
        for k in range(len(found)):
            copy(out[first:last, k], found[k, : last - first])


def likeliest(scores: Array) -> Array:
    """The number of each row's likeliest class; of the first, where several tie."""
    if len(scores) == 1:
        return (scores[0] > 0).view(np.int8)
    top, chosen = scores[0].copy(), np.zeros(scores.shape[1], np.min_scalar_type(len(scores)))
    # Whole rows at a time: `argmax` down the columns is several times slower.
    for k in range(1, len(scores)):
        np.maximum(chosen, (scores[k] > top) * chosen.dtype.type(k), out=chosen)
        np.maximum(top, scores[k], out=top)
    return chosen


def labels(scores: Array, classes: Sequence[Any]) -> Array:
    """The likeliest class of each row. A row with a missing input gets NaN, or None among text."""
    is_numeric = all(isinstance(label, (int, float)) for label in classes)
    known = np.array(classes, dtype=None if is_numeric else object)
    chosen = np.empty(scores.shape[1], known.dtype)

    def work(start: int, stop: int) -> bool:
        known.take(likeliest(scores[:, start:stop]), out=chosen[start:stop], mode="clip")
        return bool(np.isnan(scores[0, start:stop]).any())

    if not any(_in_shares(work, len(chosen))):
        return chosen
    blank: Any = np.nan if is_numeric else None
    return np.where(np.isnan(scores[0]), blank, chosen)


def _in_shares(work: Callable[[int, int], Any], rows: int) -> list[Any]:
    starts = range(0, rows, _ROWS_FOR_A_THREAD)
    return list(in_order(lambda start: work(start, min(start + starts.step, rows)), starts))
