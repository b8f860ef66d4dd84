"""The learned model's gradient on a batch of words.

Scoring the whole vocabulary would be most of the work. So a step scores the words that its rows
hold and a random draw of the others, and lowers each score by the log of that word's chance of
being there. The loss of this sampled softmax aims at the same probabilities as the whole one.
"""

from typing import Any, NamedTuple

import numpy as np

from surefit.kernels.compiler import tiered
from surefit.kernels.matrices import add_to_picked_rows, multiply, shaped
from surefit.kernels.primitives import Array, aligned_zeros, packs, portable
from surefit.kernels.threads import in_order
from surefit.text.network import (
    FUSED_ROWS,
    Choices,
    Dropout,
    Layers,
    Space,
    Weights,
    backward,
    choose,
    forward,
)
from surefit.text.recipe import DRAWN_WORDS, DROPOUT, ROWS_FOR_A_THREAD, Recipe
from surefit.text.vocabulary import Samples


class _Slopes(NamedTuple):
    layers: Layers
    flipped: Array
    sums: Weights
    """`vectors` has a row for each of the choices, and `embeddings` one for each context word."""


@portable
def _find_slopes(
    weights: Weights,
    contexts: Array,
    choices: Choices,
    keep: Dropout,
    share: float,
    space: Space,
    out: _Slopes,
) -> None:
    """Of `share` times the summed loss."""
    rows, (width, block), count = len(choices.labels), space.by_unit.shape, len(choices.offsets)
    forward(weights, contexts, keep, space.values)
    features, slopes = space.values.features, out.layers.features
    scores, sums = space.scores[:count], out.sums.vectors[:count]
    for word in range(count):
        for at in packs(sums):
            sums[word, at] = 0.0
    for first in range(0, rows, block):
        choose(choices, first, space)
        for word in range(count):
            for at in packs(scores):
                scores[word, at] = scores[word, at] * share
        multiply(shaped(slopes[first * width :], block, width), scores.T, choices.vectors, False)
        multiply(sums, scores, shaped(features[first * width :], block, width), True)
    backward(weights, keep, space.values, out.layers, out.flipped, out.sums)


def chances_of_being_drawn(frequencies: Array) -> Array:
    """They sum to `DRAWN_WORDS`, and rise with the root of the frequency until they reach one."""
    if len(frequencies) <= DRAWN_WORDS:
        return np.ones(len(frequencies), np.float32)
    roots = np.sqrt(frequencies)
    # Were the k commonest words certain, the others would share what is left.
    others = np.sort(roots).cumsum()[::-1][:DRAWN_WORDS]
    scale = ((DRAWN_WORDS - np.arange(DRAWN_WORDS)) / others).max()
    return np.minimum(roots * scale, 1).astype(np.float32)


class _Share:
    """Some rows of each batch. It draws for itself, so the threads' timing changes nothing."""

    def __init__(self, recipe: Recipe, rows: int, fused: bool, rng: np.random.Generator) -> None:
        sums = recipe.weights(aligned_zeros((recipe.size,), np.float32))
        layers, flipped = sums.layers(rows), aligned_zeros((sums.inner.size,), np.float32)
        sums = sums._replace(embeddings=layers.inputs.reshape(-1, recipe.width))
        self.rng, self.slopes = rng, _Slopes(layers, flipped, sums)
        self.space = Space.of(sums, rows, FUSED_ROWS if fused else rows)
        self.vectors = aligned_zeros(sums.vectors.shape, np.float32)


class Gradient:
    """Called as `Batches.gradient` is, for whole batches. Rows past the last start again."""

    def __init__(
        self,
        recipe: Recipe,
        samples: Samples,
        frequencies: Array,
        fixed: Array | None,
        rng: np.random.Generator,
        fused: bool,
    ) -> None:
        self.recipe, self.samples, self.fixed = recipe, samples, fixed
        self.find, self.add = tiered(fused, _find_slopes), tiered(fused, add_to_picked_rows)
        rows = min(recipe.batch_size, ROWS_FOR_A_THREAD)
        self.shares = [_Share(recipe, rows, fused, r) for r in rng.spawn(recipe.batch_size // rows)]
        self.drawn = chances_of_being_drawn(frequencies)
        present = 1 - (1 - frequencies) ** rows * (1 - self.drawn)
        self.offsets = np.log(frequencies / present).astype(np.float32)
        # Fresh draws for dropout would cost as much as the products. A step takes half of these,
        # from a random place, so each unit still meets a new factor.
        self.factors = [
            (rng.random(2 * len(units)) >= rate) / np.float32(1 - rate)
            for units, rate in zip(self.shares[0].space.values, DROPOUT)
        ]

    def __call__(
        self, _: Any, order: Array, start: int, stop: int, params: Array, out: Array
    ) -> float:
        weights, sums = self.recipe.weights(params, self.fixed), self.recipe.weights(out)
        rows = (order[start:stop] % len(self.samples.places)).reshape(len(self.shares), -1)
        found = list(
            in_order(lambda k: self._work(self.shares[k], weights, rows[k]), range(len(rows)))
        )
        list(in_order(lambda merge: merge(sums, found), [self._merge_layers, self._merge_words]))
        return sum(float(share.space.losses.sum()) for share in self.shares) / rows.size

    def _merge_layers(self, sums: Weights, _: Any) -> None:
        parts = [share.slopes.sums for share in self.shares]
        for whole, *addends in list(zip(sums, *parts))[:2]:
            whole[:] = addends[0]
            for addend in addends[1:]:
                whole += addend

    def _merge_words(self, sums: Weights, found: list[tuple[Array, Array]]) -> None:
        sums.vectors[:] = 0.0
        for share, (contexts, chosen) in zip(self.shares, found):
            self.add(sums.vectors, chosen, share.slopes.sums.vectors[: len(chosen)])
            if self.fixed is None:
                self.add(sums.vectors, contexts, share.slopes.sums.embeddings)

    def _work(self, share: _Share, weights: Weights, rows: Array) -> tuple[Array, Array]:
        part, rng = self.samples.part(rows), share.rng
        contexts, words = part.contexts().ravel() % len(weights.vectors), part.words
        present = rng.random(len(self.drawn), np.float32) < self.drawn
        present[words] = True
        chosen = np.flatnonzero(present)
        vectors = weights.vectors.take(chosen, 0, share.vectors[: len(chosen)], "clip")
        labels = chosen.searchsorted(words).astype(np.float32)
        keep = Dropout(*(f[rng.integers(len(f) // 2) :][: len(f) // 2] for f in self.factors))
        choices, each = Choices(vectors, self.offsets[chosen], labels), 1 / self.recipe.batch_size
        self.find(weights, contexts, choices, keep, each, share.space, share.slopes)
        return contexts, chosen
