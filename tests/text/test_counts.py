from collections import Counter, defaultdict

import numpy as np
import pytest
from stories import stories, zipf_text

from surefit.text import Corpus
from surefit.text.counts import count
from surefit.text.mixing import Trial
from surefit.text.vocabulary import PADDING, learn_vocabulary


def textbook_kneser_ney(samples, size):
    """Chen and Goodman's definition, on dictionaries. Contexts have the nearest word first."""

    def cut(context):
        return tuple(context[: context.index(PADDING) + 1] if PADDING in context else context)

    grams = defaultdict(Counter)
    for context, word in zip(samples.contexts().tolist(), samples.words.tolist()):
        grams[len(cut(context))][cut(context), word] += 1
    for length in range(samples.context, 0, -1):
        grams[length - 1].update((context[:-1], word) for context, word in grams[length])

    def discounts(table):
        n = Counter(table.values())
        if all(n[k] for k in (1, 2, 3, 4)):
            found = [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)]
            if min(found) > 0:
                return found
        return [0.5, 1, 1.5]

    def predict(context):
        chances = np.full(size, 1 / size)
        for length in range(len(context) + 1):
            table, wanted = grams[length], tuple(context[:length])
            if after := {w: n for (c, w), n in table.items() if c == wanted}:
                taken = discounts(table)
                chances *= sum(taken[min(n, 3) - 1] for n in after.values())
                for word, n in after.items():
                    chances[word] += n - taken[min(n, 3) - 1]
                chances /= sum(after.values())
        return chances

    return predict


@pytest.mark.parametrize("context", [1, 2, 4])
@pytest.mark.parametrize("kind", ["stories", "zipf"])
def test_against_the_textbook(context, kind):
    def make(count, seed):
        if kind == "stories":
            return Corpus(stories(count, seed))
        return Corpus([zipf_text(40, 200, 100 * seed + k) for k in range(count)])

    vocabulary, samples = learn_vocabulary(make(50, 0), context, 2, 1000)
    size, contexts = len(vocabulary.words), vocabulary.samples(make(2, 1), context).contexts()
    counts, found = count(samples, size), np.zeros((len(contexts), size), np.float32)
    counts.add_probabilities(found, *counts.find(contexts), np.ones(len(found)))
    expected = list(map(textbook_kneser_ney(samples, size), contexts.tolist()))
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_the_mix_recovers_how_often_each_source_spoke():
    rng = np.random.default_rng(0)
    matched = rng.integers(2, size=20_000)
    from_counts = rng.random(len(matched)) < np.array([0.2, 0.7])[matched]
    heads = rng.random(len(matched)) < np.where(from_counts, 0.9, 0.1)
    trust = Trial(np.where(heads, 0.9, 0.1), matched).trust(np.where(heads, 0.1, 0.9))
    np.testing.assert_allclose(trust, [0.2, 0.7, 0.5, 0.5, 0.5], atol=0.02)
