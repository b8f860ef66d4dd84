"""How far to trust the counts beside the learned model, going by the words set aside."""

from typing import NamedTuple

import numpy as np

from surefit.kernels.primitives import Array
from surefit.text.counts import LONGEST, count
from surefit.text.vocabulary import Samples

_ROUNDS = 60
_PRIOR_WORDS = 2


class Trial(NamedTuple):
    """For each word set aside: its probability by the other words' counts, and how many words of
    its context those had seen together."""

    chances: Array
    matched: Array

    @classmethod
    def of(cls, training: Samples, held_out: Samples, size: int) -> "Trial":
        counts, chances, matched = count(training, size), [], []
        for part in held_out.blocks_of_scores(size):
            entries, seen = counts.find(part.contexts())
            table = np.zeros((len(seen), size), np.float32)
            counts.add_probabilities(table, entries, seen, np.ones(len(seen)))
            chances.append(table[np.arange(len(seen)), part.words])
            matched.append(seen.sum(axis=1))
        return cls(np.concatenate(chances), np.concatenate(matched))

    def trust(self, learned: Array) -> Array:
        """The counts' weight for each matched length, by expectation and maximisation.

        A few imagined words for each side keep it from 0 and 1 where the evidence is thin.
        """
        trust = np.full(LONGEST + 1, 0.5)
        words = np.bincount(self.matched, minlength=len(trust)) + 2 * _PRIOR_WORDS
        for _ in range(_ROUNDS):
            credit = trust[self.matched] * self.chances / self.mixed(learned, trust)
            trust = (np.bincount(self.matched, credit, len(trust)) + _PRIOR_WORDS) / words
        return trust

    def mixed(self, learned: Array, trust: Array) -> Array:
        return learned + trust[self.matched] * (self.chances - learned)
