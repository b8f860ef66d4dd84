"""The homework's data, as float32 tensors. Each random set draws as torch does from seed 0."""

import os
from pathlib import Path
from typing import Any, TypeAlias

from surefit import text
from surefit.errors import InputError
from surefit.extras import require
from surefit.settings import require_number
from surefit.text import words

Corpus: TypeAlias = str | os.PathLike[str] | None

_STORIES = Path(__file__).with_name("stories.txt")


def _torch() -> Any:
    return require("torch", "torch", "The homework's data")


def _seeded() -> dict[str, Any]:
    return {"generator": _torch().Generator().manual_seed(0), "dtype": _torch().float32}


def load_reg_data() -> tuple[Any, Any]:
    """100 points on [0, 4], and 0.5 X² + 1 with normal noise of deviation 0.4; both 100 x 1."""
    torch = _torch()
    X = torch.linspace(0, 4, 100, dtype=torch.float32).reshape(-1, 1)
    return X, 0.5 * X**2 + 1 + torch.normal(0.0, 0.4, X.shape, **_seeded())


def load_xor_data() -> tuple[Any, Any]:
    """The corners of a square as 4 x 2, and the products of their coordinates as (4,)."""
    X = _torch().tensor([[-1, 1], [1, -1], [-1, -1], [1, 1]]).float()
    return X, X.prod(dim=1)


def load_logistic_data() -> tuple[Any, Any]:
    """200 points well clear of the line -x1 + 2 x2 = 0, and one just on its wrong side."""
    torch, seeded = _torch(), _seeded()

    def draw(wanted: Any) -> tuple[Any, float]:
        while True:
            point = torch.rand(2, **seeded) * 10 - 5
            if wanted(distance := float(2 * point[1] - point[0]) / 5**0.5):
                return point, distance

    points, distances = zip(*(draw(lambda distance: abs(distance) >= 1.5) for _ in range(200)))
    odd_one, _ = draw(lambda distance: 0.9 <= distance <= 0.975)
    labels = torch.tensor([*distances, -1.0], dtype=torch.float32).sign()
    return torch.stack([*points, odd_one]), labels[:, None]


def load_random_embeddings(vocab_size: int, embedding_dim: int) -> Any:
    """Uniform on [0, 1), as vocab_size x embedding_dim."""
    require_number("vocab_size", vocab_size, 1, whole=True)
    require_number("embedding_dim", embedding_dim, 1, whole=True)
    return _torch().rand(vocab_size, embedding_dim, **_seeded())


def load_ntp_data(*, corpus: Corpus = None) -> tuple[list[list[str]], list[str], dict[str, int]]:
    """The stories as lists of words, the sorted vocabulary, and each word's index in it.

    `corpus` is the path of a file whose stories end at <|endoftext|>, or "tinystories" for the
    first ten of that data set. The default is a few model-written stories that come with surefit.
    """
    stories = [found for story in _read_stories(corpus) if (found := words_of(story))]
    if not stories:
        raise InputError(f"The corpus {str(corpus)!r} has no words.")
    vocabulary = sorted({word for story in stories for word in story})
    return stories, vocabulary, {word: index for index, word in enumerate(vocabulary)}


def words_of(story: str) -> list[str]:
    """The homework deletes ASCII punctuation alone."""
    return words.words_of(story, punctuation=words.ASCII_PUNCTUATION)


def _read_stories(corpus: Corpus) -> list[str]:
    if corpus == "tinystories":
        hub = require("datasets", "tinystories", 'corpus="tinystories"')
        stories = hub.load_dataset("roneneldan/TinyStories", split="train", streaming=True)
        return [story["text"] for story in stories.take(10)]
    return text.Corpus.read(corpus or _STORIES).documents
