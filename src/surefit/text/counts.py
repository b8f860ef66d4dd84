"""Smoothed counts of word sequences: interpolated, modified Kneser-Ney (Chen and Goodman, 1998).

    p(word | context) = share(context, word) + backoff(context) p(word | context less its far end)

A share is a discounted count over the context's total, and the backoff is what the discounts freed.
"""

from typing import NamedTuple

import numpy as np

from surefit.kernels.primitives import Array
from surefit.text.vocabulary import PADDING, Samples

# A context is known by a 64-bit sum, so that one search finds all its lengths. Were two ever to
# collide, one would borrow the other's counts, and the probabilities would still sum to one.
_FACTORS = np.array(
    [0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0xD6E8FEB86659FD93], np.uint64
).view(np.int64)
LONGEST = len(_FACTORS)
_PLAIN_DISCOUNTS = np.array([0.5, 1.0, 1.5])


class Counts(NamedTuple):
    """Context k has the key `keys[k]` and the `sizes[k]` words and shares from `starts[k]` on."""

    keys: Array
    starts: Array
    sizes: Array
    backoffs: Array
    words: Array
    shares: Array
    alone: Array
    """Each word's probability with no context."""

    def find(self, contexts: Array) -> tuple[Array, Array]:
        """For each row and length of context: its entry, and whether it was seen at all."""
        keys = _keys(contexts)
        entries = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return entries, self.keys[entries] == keys

    def add_probabilities(self, out: Array, entries: Array, seen: Array, weights: Array) -> None:
        """out[row] += weights[row] p(· | context of the row)."""
        # From the longest context down, each length gets the backoffs of all the longer ones.
        backoffs = np.where(seen, self.backoffs[entries], 1)[:, ::-1]
        factors = np.concatenate([weights[:, None], backoffs], axis=1).cumprod(1, np.float32)
        out += factors[:, -1:] * self.alone
        # The runs of all the entries, end to end.
        sizes = self.sizes[entries] * seen
        by_row, sizes = sizes.sum(axis=1), sizes.ravel()
        ends = sizes.cumsum()
        at = np.arange(ends[-1]) + (self.starts[entries].ravel() - ends + sizes).repeat(sizes)
        cells = np.arange(0, out.size, out.shape[1]).repeat(by_row) + self.words[at]
        np.add.at(out.reshape(-1), cells, self.shares[at] * factors[:, -2::-1].repeat(sizes))


class _Level(NamedTuple):
    keys: Array
    sizes: Array
    backoffs: Array
    words: Array
    shares: Array


def count(samples: Samples, size: int) -> Counts:
    """For a vocabulary of this size."""
    longest, levels = min(samples.context, LONGEST), []
    stream, places = samples.stream, samples.places
    # One padding word says that a document begins, and more would say nothing.
    reach = np.full(len(places), longest, np.int8)
    for length in range(longest - 1, 0, -1):
        reach[stream[places - length] == PADDING] = length
    # Each distinct sequence counts once towards the next shorter: that is Kneser and Ney's idea.
    distinct = places[:0]
    for length in range(reach.max(), -1, -1):
        counted = Samples(stream, np.concatenate([distinct, places[reach == length]]), length)
        level, distinct = _level(counted, size)
        levels.append(level)
    empty = levels.pop()
    alone = np.full(size, empty.backoffs[0] / size, np.float32)
    alone[empty.words] += empty.shares
    keys, sizes, backoffs, words, shares = map(np.concatenate, zip(*levels))
    order, starts = keys.argsort(), (sizes.cumsum() - sizes).astype(np.int32)
    return Counts(keys[order], starts[order], sizes[order], backoffs[order], words, shares, alone)


def _keys(contexts: Array) -> Array:
    nearest = contexts[:, :LONGEST]
    return ((nearest + 2) * _FACTORS[: nearest.shape[1]]).cumsum(axis=1)


def _level(samples: Samples, size: int) -> tuple[_Level, Array]:
    """The table for one length of context, and one place for each distinct sequence."""
    keys = np.zeros(len(samples.places), np.int64)
    if samples.context:
        keys = np.concatenate([_keys(part.contexts())[:, -1] for part in samples.blocks(1 << 16)])
    keys, owners = np.unique(keys, return_inverse=True)
    pairs, first, counts = np.unique(
        owners * size + samples.words, return_index=True, return_counts=True
    )
    owners, words = np.divmod(pairs, size)
    totals, discounts = np.bincount(owners, counts), _discounts(counts)[np.minimum(counts, 3) - 1]
    level = _Level(
        keys,
        np.bincount(owners).astype(np.int32),
        (np.bincount(owners, discounts) / totals).astype(np.float32),
        words.astype(np.int32),
        ((counts - discounts) / totals[owners]).astype(np.float32),
    )
    return level, samples.places[first]


def _discounts(counts: Array) -> Array:
    """For counts of one, two, and three or more, from how many sequences have each count."""
    having, each = np.bincount(np.minimum(counts, 5), minlength=6)[1:5], np.arange(1, 4)
    if not having.all():
        return _PLAIN_DISCOUNTS
    base = having[0] / (having[0] + 2 * having[1])
    discounts = each - (each + 1) * base * having[1:] / having[:3]
    return discounts if (discounts > 0).all() else _PLAIN_DISCOUNTS
