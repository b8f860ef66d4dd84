"""How well a model predicts a text."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from surefit.kernels.primitives import Array
from surefit.kernels.threads import in_order, serial_blas
from surefit.progress import progress
from surefit.text.vocabulary import UNKNOWN, Samples


@dataclass(frozen=True)
class Evaluation:
    """Over every word of a text. A word outside the vocabulary is scored as the unknown token."""

    perplexity: float
    """exp(the mean of -ln p): as unsure as among so many equally likely words."""
    tokens: int
    unknown_rate: float
    top1_accuracy: float
    top5_accuracy: float

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return (
            f"perplexity      {self.perplexity:.2f}\n"
            f"words           {self.tokens:,}\n"
            f"unknown words   {self.unknown_rate:.2%}\n"
            f"top-1 accuracy  {self.top1_accuracy:.2%}\n"
            f"top-5 accuracy  {self.top5_accuracy:.2%}"
        )


def evaluate(predict: Callable[[Array], Array], samples: Samples, size: int) -> Evaluation:
    """`predict` gives, for each context, the probabilities of a vocabulary of this size."""

    def sums(part: Samples) -> Array:
        table, words = predict(part.contexts()), part.words
        own = table[np.arange(len(table)), words]
        # A word that ties with others is ranked after them.
        ranks = np.array([np.count_nonzero(row) for row in table >= own[:, None]])
        return np.sum([-np.log(own, dtype=float), words == UNKNOWN, ranks <= 1, ranks <= 5], axis=1)

    blocks, total = samples.blocks_of_scores(size), np.zeros(4)
    with serial_blas(), progress("Evaluating", len(blocks)) as report:
        for done, found in enumerate(in_order(sums, blocks)):
            total += found
            report(done, "")
    loss, *rates = (total / len(samples.places)).tolist()
    return Evaluation(math.exp(loss), len(samples.places), *rates)
