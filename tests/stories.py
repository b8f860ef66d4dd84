"""A made-up language whose true perplexity is known."""

import numpy as np

ANIMALS = {"cat": "milk", "dog": "meat", "cow": "grass", "bee": "nectar"}
VERBS = ["likes", "wants", "finds"]
PERPLEXITY = (len(ANIMALS) * len(VERBS)) ** (1 / 5)
"""Each sentence has five words and two free choices."""


def stories(count, seed=0, sentences=4):
    rng = np.random.default_rng(seed)

    def sentence():
        animal = str(rng.choice(list(ANIMALS)))
        return f"The {animal} {rng.choice(VERBS)} some {ANIMALS[animal]}."

    return [" ".join(sentence() for _ in range(sentences)) for _ in range(count)]


def zipf_text(words, size, seed=0):
    """One document in which each word leans on the one before."""
    rng = np.random.default_rng(seed)
    draws = np.minimum(rng.zipf(1.3, words), size)
    return " ".join(
        f"w{k}" for k in np.where(rng.random(words) < 0.5, draws, np.roll(draws, 1) + 1)
    )
