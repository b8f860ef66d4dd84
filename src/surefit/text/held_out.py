"""The words that training sets aside, and the learned model's exact loss on each."""

import numpy as np

from surefit.kernels.compiler import tiered
from surefit.kernels.primitives import Array, portable
from surefit.kernels.threads import in_order, thread_count
from surefit.text.network import FUSED_ROWS, Choices, Dropout, Space, Weights, choose, forward
from surefit.text.vocabulary import Samples

_MOST_WORDS = 30_000
_LONGEST_PASSAGE = 500


def set_aside(samples: Samples, rng: np.random.Generator) -> tuple[Samples, Samples]:
    """The words to train on, and the rest: a twentieth, or a tenth of a small corpus.

    Whole passages are drawn. Single words would have their neighbours, and so their topic and
    names, in the training text, and would flatter the model.
    """
    count = len(samples.places)
    wanted = min(max(count // 20, min(count // 10, 5000), 1), _MOST_WORDS)
    longest = min(max(wanted // 10, 1), _LONGEST_PASSAGE)
    documents = np.append(np.flatnonzero(np.diff(samples.places, prepend=-1) > 1), count)
    within = np.arange(count) - documents[:-1].repeat(np.diff(documents))
    lengths = np.diff(np.flatnonzero(within % longest == 0), append=count)
    order, chosen = rng.permutation(len(lengths)), np.zeros(len(lengths), bool)
    chosen[order[: lengths[order].cumsum().searchsorted(wanted) + 1]] = True
    aside = chosen.repeat(lengths)
    return samples.part(~aside), samples.part(aside)


@portable
def _find_losses(
    weights: Weights, contexts: Array, choices: Choices, keep: Dropout, space: Space
) -> None:
    forward(weights, contexts, keep, space.values)
    choose(choices, 0, space)


def losses(weights: Weights, offsets: Array, samples: Samples, fused: bool) -> Array:
    """By the softmax over the whole vocabulary, with no dropout."""
    count, find = len(samples.places), tiered(fused, _find_losses)
    rows = FUSED_ROWS if fused else min(count, 256)
    blocks = np.resize(np.arange(count), (-(-count // rows), rows))
    found, threads = np.empty(blocks.shape), min(thread_count() if fused else 1, len(blocks))

    def work(thread: int) -> None:
        space = Space.of(weights, rows, rows)
        keep = Dropout(*(np.ones_like(units) for units in space.values[:2]))
        for k in range(thread, len(blocks), threads):
            part = samples.part(blocks[k])
            choices = Choices(weights.vectors[:-1], offsets, part.words.astype(np.float32))
            find(weights, part.contexts().ravel() % len(weights.vectors), choices, keep, space)
            found[k] = space.losses

    list(in_order(work, range(threads)))
    return found.ravel()[:count]
