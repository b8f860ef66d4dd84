"""A trained next-word model."""

import textwrap
import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from surefit.errors import InputError, counted, listing
from surefit.kernels.primitives import Array
from surefit.kernels.threads import serial_blas
from surefit.results import storage
from surefit.settings import require_number
from surefit.text.corpus import Source, open_corpus
from surefit.text.counts import Counts
from surefit.text.evaluation import Evaluation, evaluate
from surefit.text.network import Dropout, Layers, Weights, forward
from surefit.text.sampling import Sampling
from surefit.text.vocabulary import PADDING, UNKNOWN, Vocabulary
from surefit.text.words import joined, words_of
from surefit.verdicts.verdict import Verdict
from surefit.writing import Location

_MOST_GENERATED = 10_000_000
_KEEP_ALL = Dropout(*np.ones((2, 1), np.float32))
# No probability may round to zero, or one word could make a perplexity infinite.
_LOWEST_SCORE = np.float32(-60)


class PromptWarning(UserWarning):
    """The prompt is shorter than the context, or the model does not know one of its last words."""


class Suggestion(NamedTuple):
    word: str
    probability: float


@dataclass(frozen=True, eq=False, repr=False)
class TextModel:
    """What `train` returns, and `surefit.load` reads back."""

    vocabulary: Vocabulary
    context: int
    weights: Weights
    offsets: Array
    counts: Counts | None
    trust: Array | None
    """The weight of the counts, by how many words of the context they have seen together."""
    tokens: int
    """The words in the training corpus."""
    epochs: float
    """The passes over them that led to these weights."""
    held_out_perplexity: float
    verdict: Verdict
    explanation: str
    notes: tuple[str, ...]
    interrupted: bool

    @property
    def words(self) -> tuple[str, ...]:
        """The unknown token `<unk>`, and then the known words from the commonest down."""
        return self.vocabulary.words

    def probabilities(self, prompt: str) -> Array:
        """Of each of `words`, to come next."""
        return self._predict(self._context_of(prompt))[0]

    def suggest(self, prompt: str, top: int = 5, *, prefix: str = "") -> list[Suggestion]:
        """The likeliest next words, or the likeliest of those that begin with `prefix`."""
        require_number("top", top, 1, whole=True)
        chances, start = self._predict(self._context_of(prompt))[0], "".join(words_of(prefix))
        found: list[Suggestion] = []
        for number in np.argsort(-chances).tolist():
            if number != UNKNOWN and self.words[number].startswith(start):
                found.append(Suggestion(self.words[number], float(chances[number])))
                if len(found) == top:
                    break
        return found

    def generate(
        self,
        prompt: str = "",
        words: int = 50,
        *,
        temperature: float = 1.0,
        top_k: int | None = None,
        top_p: float = 1.0,
        greedy: bool = False,
        seed: int | None = None,
    ) -> str:
        """The prompt, followed by so many new words. None of them is the unknown token.

        Args:
            temperature: Each probability is raised to the power 1 / temperature. 0 is greedy.
            top_k: Draw from this many of the likeliest words.
            top_p: Draw from the fewest likeliest words that hold this share of the probability.
            greedy: Always take the likeliest word.
            seed: The same seed gives the same text. Without one, each call gives another.
        """
        require_number("words", words, whole=True, most=_MOST_GENERATED)
        if seed is not None:
            require_number("seed", seed, whole=True)
        sampling = Sampling(0 if greedy else temperature, top_k, top_p)
        context, written = self._context_of(prompt), prompt.split()
        with serial_blas():
            for uniform in np.random.default_rng(seed).random(words):
                number = 1 + sampling.draw(self._predict(context)[0, 1:], uniform)
                context[0, 1:], context[0, 0] = context[0, :-1], number
                written.append(self.words[number])
        return joined(written, self.vocabulary.by_character)

    def evaluate(self, corpus: Source) -> Evaluation:
        """Perplexity and accuracy on a file, a list of files or a `Corpus`."""
        samples = self.vocabulary.samples(open_corpus(corpus), self.context)
        return evaluate(self._predict, samples, len(self.words))

    def save(self, path: Location) -> None:
        """Write the model to a file that `surefit.load` reads.

        The counts hold the corpus's runs of words, so share the file only if the text may be.
        """
        storage.save(self, path)

    def to_dict(self) -> dict[str, Any]:
        names = "verdict", "explanation", "tokens", "context", "epochs", "held_out_perplexity"
        fields = {name: getattr(self, name) for name in names}
        return {"model": "text", **fields, "vocabulary": len(self.words), "notes": [*self.notes]}

    def __repr__(self) -> str:
        lines = [
            f"Next-word model: {counted(self.tokens, 'word')} of text, "
            f"{len(self.words) - 1:,} in the vocabulary, {self.context} of context",
            *self.notes,
            "",
            f"Verdict: {self.verdict}. {self.explanation}",
        ]
        return "\n".join(textwrap.fill(line, 100) for line in lines)

    def _context_of(self, prompt: str) -> Array:
        """As one row, the nearest word first."""
        if not isinstance(prompt, str):
            raise InputError(f"The prompt must be a string, not {type(prompt).__name__}.")
        last = words_of(prompt, self.vocabulary.by_character)[-self.context :]
        numbers, remarks = self.vocabulary.numbers, []
        if 0 < len(last) < self.context:
            remarks.append(
                f"The prompt has {counted(len(last), 'word')} and the context is {self.context}, "
                "so it is read as the start of a document."
            )
        if unknown := [repr(word) for word in dict.fromkeys(last) if word not in numbers]:
            remarks.append(
                f"The vocabulary lacks {listing(unknown)}, so the unknown token stands in."
            )
        for remark in remarks:
            warnings.warn(remark, PromptWarning, stacklevel=3)
        known = [numbers.get(word, UNKNOWN) for word in reversed(last)]
        return np.array([known + [PADDING] * (self.context - len(known))])

    def _predict(self, contexts: Array) -> Array:
        """(contexts, words)."""
        weights, rows = self.weights, len(contexts)
        values = Layers(*(np.empty(rows * size, np.float32) for size in weights.sizes))
        forward(weights, contexts.ravel(), _KEEP_ALL, values)
        table = values.features.reshape(rows, -1) @ weights.vectors[:-1].T
        table += self.offsets
        table -= table.max(axis=1, keepdims=True)
        np.exp(np.maximum(table, _LOWEST_SCORE, out=table), out=table)
        sums = table.sum(axis=1)
        if self.counts is None or self.trust is None:
            table /= sums[:, None]
            return table
        entries, seen = self.counts.find(contexts)
        trust = self.trust[seen.sum(axis=1)]
        table *= ((1 - trust) / sums)[:, None]
        self.counts.add_probabilities(table, entries, seen, trust)
        return table
