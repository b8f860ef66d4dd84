"""The homework's next-word predictor: a softmax on fixed random embeddings."""

from typing import Any

import numpy as np

from surefit.course.datasets import Corpus, load_ntp_data, load_random_embeddings, words_of
from surefit.course.models import cross_entropy
from surefit.data.columns import as_array
from surefit.errors import InputError, counted, suggestion
from surefit.settings import require_number


def get_ntp_weights(n: int, embedding_dim: int = 10, *, corpus: Corpus = None) -> Any:
    """`cross_entropy` from every n words to the next. Returns (n · embedding_dim) x vocabulary."""
    require_number("n", n, 1, whole=True)
    stories, vocabulary, index = load_ntp_data(corpus=corpus)
    runs = np.array(
        [
            [index[word] for word in story[first : first + n + 1]]
            for story in stories
            for first in range(len(story) - n)
        ]
    )
    if not len(runs):
        raise InputError(f"No story has more than {counted(n, 'word')}, so there are no samples.")
    embeddings = load_random_embeddings(len(vocabulary), embedding_dim)
    return cross_entropy(embeddings[runs[:, :n]].flatten(1), runs[:, n], len(vocabulary))


def generate_text(
    w: Any,
    n: int,
    num_tokens: int,
    embedding_dim: int = 10,
    context: str = "once upon a time",
    *,
    corpus: Corpus = None,
) -> str:
    """The context, followed `num_tokens` times by the likeliest word after the last n."""
    require_number("n", n, 1, whole=True)
    require_number("num_tokens", num_tokens, whole=True)
    _, vocabulary, index = load_ntp_data(corpus=corpus)
    embeddings = load_random_embeddings(len(vocabulary), embedding_dim).numpy()
    weights, words = as_array(w, "w"), words_of(context)
    if weights.shape != (shape := (n * embedding_dim, len(vocabulary))):
        raise InputError(
            f"w has shape {weights.shape}, but this n, embedding_dim and corpus need {shape}. "
            "Use those that were given to get_ntp_weights."
        )
    if len(words) < n:
        raise InputError(f"The context has {counted(len(words), 'word')}, but n is {n}.")
    for word in words[-n:]:
        if word not in index:
            raise InputError(f"The corpus has no word {word!r}.{suggestion(word, vocabulary)}")
    for _ in range(num_tokens):
        scores = embeddings[[index[word] for word in words[-n:]]].ravel() @ weights
        words.append(vocabulary[scores.argmax()])
    return " ".join([*context.split(), *words[len(words) - num_tokens :]])
