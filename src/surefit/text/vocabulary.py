"""Numbering the words, and laying a corpus out so that each word can see its context."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.text.corpus import Corpus
from surefit.text.words import lacks_spaces, words_of

UNKNOWN = 0
UNKNOWN_WORD = "<unk>"
"""No real word looks like this, since < and > count as punctuation."""
PADDING = -1
"""Stands for the words before a document's first. Its embedding is a table's last row."""

_CELLS_AT_A_TIME = 500_000
_PIECE = re.compile(r".{1,100000}\S*", re.DOTALL)


class Samples(NamedTuple):
    """Words to predict. `stream` is the documents' words, with padding before each document."""

    stream: Array
    places: Array
    context: int

    @property
    def words(self) -> Array:
        return self.stream[self.places]

    def contexts(self) -> Array:
        """(samples, context), the nearest word first."""
        return self.stream[self.places[:, None] - np.arange(1, self.context + 1)]

    def part(self, chosen: Array | slice) -> "Samples":
        return self._replace(places=self.places[chosen])

    def blocks(self, size: int) -> list["Samples"]:
        return [self.part(slice(at, at + size)) for at in range(0, len(self.places), size)]

    def blocks_of_scores(self, words: int) -> list["Samples"]:
        """Small enough for each row to have a number for every one of so many words."""
        return self.blocks(min(max(_CELLS_AT_A_TIME // words, 16), 256))


@dataclass(frozen=True, eq=False)
class Vocabulary:
    words: tuple[str, ...]
    """The unknown token, and then the words from the commonest down."""
    by_character: bool

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def samples(self, corpus: Corpus, context: int) -> Samples:
        numbers = defaultdict(lambda: UNKNOWN, self.numbers)
        return _numbered(corpus, context, self.by_character, numbers.__getitem__)


def learn_vocabulary(
    corpus: Corpus, context: int, min_count: int, max_words: int
) -> tuple[Vocabulary, Samples]:
    """The commonest words that occur `min_count` times, and the corpus in their numbers."""
    by_character = lacks_spaces(corpus.documents)
    seen: defaultdict[str, int] = defaultdict(lambda: len(seen))
    samples = _numbered(corpus, context, by_character, seen.__getitem__)
    words, counts = list(seen), np.bincount(samples.words)
    kept = np.argsort(-counts, kind="stable")[: min(max_words, int((counts >= min_count).sum()))]
    numbers = np.full(len(words) + 1, UNKNOWN, np.int32)
    numbers[kept], numbers[PADDING] = np.arange(1, len(kept) + 1), PADDING
    vocabulary = Vocabulary((UNKNOWN_WORD, *(words[k] for k in kept)), by_character)
    return vocabulary, samples._replace(stream=numbers[samples.stream])


def _numbered(
    corpus: Corpus, context: int, by_character: bool, number_of: Callable[[str], int]
) -> Samples:
    numbers = array("i")
    for document in corpus.documents:
        numbers.extend([PADDING] * context)
        for piece in _pieces(document):
            numbers.extend(map(number_of, words_of(piece, by_character)))
    stream = np.asarray(numbers, np.int32)
    if not len(places := np.flatnonzero(stream != PADDING)):
        raise InputError("The corpus is empty: it has no words.")
    return Samples(stream, places, context)


def _pieces(document: str) -> Iterator[str]:
    """Cut at white space, so that a long document is never a list of all its words."""
    return (found[0] for found in _PIECE.finditer(document))
