"""The learned model: a softmax over the vocabulary, from the embeddings of the last few words.

    hidden = ReLU(the context's embeddings, side by side, times `inner`)
    features = hidden times `outer`
    score of a word = features · the word's vector + the log of its frequency

A word's vector is also its embedding, unless the embeddings are fixed.
"""

from typing import NamedTuple

import numpy as np

from surefit.kernels.matrices import add_picked_rows, multiply, shaped, transpose
from surefit.kernels.primitives import Array, aligned_zeros, maximum, packs, portable, where
from surefit.models.losses import softmax

FUSED_ROWS = 64
"""The scores of so many rows at a time stay in the cache, and fill the widest tile of a product."""


class Weights(NamedTuple):
    inner: Array
    outer: Array
    vectors: Array
    """One row for each word, and a last one for padding."""
    embeddings: Array

    @property
    def sizes(self) -> tuple[int, ...]:
        """Of the `Layers`, for one row."""
        return len(self.inner), *self.outer.shape

    def layers(self, rows: int) -> "Layers":
        return Layers(*(aligned_zeros((rows * size,), np.float32) for size in self.sizes))


class Layers(NamedTuple):
    """A number for each unit of each layer, row after row in one vector."""

    inputs: Array
    hidden: Array
    features: Array


class Dropout(NamedTuple):
    """A factor for each unit of the first two `Layers`. Zero drops the unit."""

    inputs: Array
    hidden: Array


class Choices(NamedTuple):
    """The words that a softmax chooses among, and the place of each row's own word in them."""

    vectors: Array
    offsets: Array
    labels: Array


class Space(NamedTuple):
    """What one thread needs to go from contexts to losses."""

    values: Layers
    by_unit: Array
    scores: Array
    """(words, one block of rows)."""
    losses: Array

    @classmethod
    def of(cls, weights: Weights, rows: int, block: int) -> "Space":
        words, width = weights.vectors.shape
        shapes = (width, block), (words - 1, block), (rows,)
        return cls(weights.layers(rows), *(aligned_zeros(shape, np.float32) for shape in shapes))


@portable
def forward(weights: Weights, contexts: Array, keep: Dropout, out: Layers) -> None:
    """`contexts` holds the rows' words in one vector."""
    inner, outer, inputs, hidden = weights.inner, weights.outer, out.inputs, out.hidden
    rows, units, width = len(inputs) // len(inner), len(outer), outer.shape[1]
    for at in packs(inputs):
        inputs[at] = 0.0
    add_picked_rows(shaped(inputs, len(contexts), width), weights.embeddings, contexts)
    for at in packs(inputs):
        inputs[at] = inputs[at] * keep.inputs[at]
    multiply(shaped(hidden, rows, units), shaped(inputs, rows, len(inner)), inner, False)
    for at in packs(hidden):
        hidden[at] = maximum(hidden[at], 0.0) * keep.hidden[at]
    multiply(shaped(out.features, rows, width), shaped(hidden, rows, units), outer, False)


@portable
def choose(choices: Choices, first: int, space: Space) -> None:
    """The losses of the block of rows from `first` on. Their slopes are left in the scores."""
    (width, block), scores = space.by_unit.shape, space.scores[: len(choices.offsets)]
    labels, losses = choices.labels[first : first + block], space.losses[first : first + block]
    transpose(space.by_unit, shaped(space.values.features[first * width :], block, width))
    multiply(scores, choices.vectors, space.by_unit, False)
    for word in range(len(scores)):
        for at in packs(scores):
            scores[word, at] = scores[word, at] + choices.offsets[word]
    for at in packs(scores):
        losses[at] = softmax(scores, at, labels[at], scores)


@portable
def backward(
    weights: Weights, keep: Dropout, values: Layers, slopes: Layers, flipped: Array, sums: Weights
) -> None:
    """From the slopes of the features to those of `inner`, `outer` and the inputs."""
    rows, hidden, inputs = len(values.inputs) // len(weights.inner), slopes.hidden, slopes.inputs
    _back(weights.outer, rows, values.hidden, slopes.features, flipped, sums.outer, hidden)
    for at in packs(hidden):
        hidden[at] = where(values.hidden[at] > 0.0, hidden[at] * keep.hidden[at], 0.0)
    _back(weights.inner, rows, values.inputs, hidden, flipped, sums.inner, inputs)
    for at in packs(inputs):
        inputs[at] = inputs[at] * keep.inputs[at]


@portable
def _back(
    matrix: Array, rows: int, below: Array, above: Array, flipped: Array, sums: Array, out: Array
) -> None:
    """Through one product: `below` are the values that entered it, `above` the slopes after it."""
    entering, leaving = matrix.shape
    slopes, turned = shaped(above, rows, leaving), shaped(flipped, leaving, entering)
    multiply(sums, shaped(below, rows, entering).T, slopes, False)
    transpose(turned, matrix)
    multiply(shaped(out, rows, entering), slopes, turned, False)
