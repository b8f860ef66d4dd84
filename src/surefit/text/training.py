"""`train`: from a corpus to a next-word model."""

import math
from typing import Literal

import numpy as np

from surefit.errors import InputError, counted, setting
from surefit.kernels.tiers import count_job
from surefit.settings import require_number, require_positive
from surefit.text.corpus import Source, open_corpus
from surefit.text.counts import count
from surefit.text.held_out import set_aside
from surefit.text.learning import Learned, learn
from surefit.text.mixing import Trial
from surefit.text.model import TextModel
from surefit.text.recipe import Recipe
from surefit.text.vocabulary import UNKNOWN, Samples, Vocabulary, learn_vocabulary
from surefit.verdicts.verdict import Verdict

_LIMITS = {"context": 32, "max_words": 200_000, "embedding_dim": 512}
_MOST_PARAMETERS = 50_000_000
_MOST_EPOCHS = 1e6
_MUCH_UNKNOWN = 0.15


def train(
    corpus: Source,
    *,
    context: int = 4,
    min_count: int = 2,
    max_words: int = 50_000,
    embeddings: Literal["learned", "random"] = "learned",
    embedding_dim: int = 128,
    counts: bool = True,
    epochs: float | None = None,
    seed: int = 0,
) -> TextModel:
    """Train a model that predicts each word from those before it.

    Training ends when the loss on a part of the text that it sets aside stops falling. Ctrl-C ends
    it sooner, and the best model so far is returned.

    Args:
        corpus: A text or JSON Lines file, a list of them, or a `Corpus`.
        context: How many words the model sees.
        min_count: Words seen fewer times share one unknown token.
        max_words: So do all but this many of the commonest.
        embeddings: "random" keeps the context words' embeddings as they were drawn.
        embedding_dim: The numbers in an embedding. The hidden layer has four times as many.
        counts: Whether to mix in smoothed counts of word sequences.
        epochs: The most passes over the text, which may be a fraction.
        seed: For the starting weights, the part set aside, the order of the words, and dropout.

    Raises:
        InputError: The corpus is empty, too short or not text, or a setting is out of range.
    """
    _check(context=context, min_count=min_count, max_words=max_words, embedding_dim=embedding_dim)
    require_number("seed", seed, whole=True)
    if embeddings not in ("learned", "random"):
        raise InputError(f"embeddings must be 'learned' or 'random', not {embeddings!r}.")
    if epochs is not None:
        require_positive("epochs", epochs)
        epochs = min(epochs, _MOST_EPOCHS)
    count_job()
    vocabulary, samples = learn_vocabulary(open_corpus(corpus), context, min_count, max_words)
    size, tokens = len(vocabulary.words), len(samples.places)
    _require_enough(tokens, context, size, min_count)
    training, aside = set_aside(samples, np.random.default_rng([seed, 2]))
    recipe = Recipe(size, len(training.places), context, embedding_dim)
    if recipe.size > _MOST_PARAMETERS:
        raise InputError(
            f"The model would have {recipe.size:,} parameters, and the limit is "
            f"{_MOST_PARAMETERS:,}. Lower {setting('embedding_dim')} or {setting('max_words')}."
        )
    # All the counting comes first, so that little is left to do after Ctrl-C.
    trial = Trial.of(training, aside, size) if counts else None
    table = count(samples, size) if counts else None
    seen = np.maximum(np.bincount(samples.words, minlength=size), 1)
    learned = learn(
        recipe, training, aside, seen / seen.sum(), embeddings == "random", epochs, seed
    )

    alone = mixed = math.exp(learned.losses.mean())
    trust, scores = None, f"{alone:.1f}"
    if trial is not None:
        chances = np.exp(-learned.losses)
        trust = trial.trust(chances).astype(np.float32)
        mixed, counted_only = (
            math.exp(-np.log(p).mean()) for p in (trial.mixed(chances, trust), trial.chances)
        )
        scores = f"{mixed:.1f} (the learned model alone {alone:.1f}, the counts {counted_only:.1f})"
    verdict, ending = _ending(learned)
    return TextModel(
        vocabulary=vocabulary,
        context=int(context),
        weights=learned.weights,
        offsets=learned.offsets,
        counts=table,
        trust=trust,
        tokens=tokens,
        epochs=learned.epochs,
        held_out_perplexity=mixed,
        verdict=verdict,
        explanation=(
            f"{ending} On {counted(len(aside.places), 'word')} set aside, the loss is "
            f"{math.log(mixed):.4f} and the perplexity {scores}."
        ),
        notes=_notes(vocabulary, samples),
        interrupted=learned.interrupted,
    )


def _check(**settings: int) -> None:
    for name, value in settings.items():
        require_number(name, value, 1, whole=True, most=_LIMITS.get(name, math.inf))


def _require_enough(tokens: int, context: int, size: int, min_count: int) -> None:
    if tokens <= context:
        raise InputError(
            f"The corpus is too short: it has {counted(tokens, 'word')}, and a context of "
            f"{context} needs at least {context + 1}."
        )
    if size == 1:
        raise InputError(
            f"No word occurs {min_count:,} times, so the vocabulary would be empty. "
            f"Give more text, or {setting('min_count', 1)}."
        )


def _ending(learned: Learned) -> tuple[Verdict, str]:
    epochs = f"epoch {learned.epochs:.1f}"
    if learned.interrupted:
        return Verdict.NOT_CONVERGED, f"Training was interrupted. The best model is from {epochs}."
    if learned.still_gaining:
        return Verdict.NOT_CONVERGED, (
            f"Training reached its limit of epochs, and the loss may still fall. The best model "
            f"is from {epochs}."
        )
    return Verdict.STOPPED_EARLY, (
        f"Training was ended on purpose, when the held-out loss stopped falling. The best model "
        f"is from {epochs}."
    )


def _notes(vocabulary: Vocabulary, samples: Samples) -> tuple[str, ...]:
    notes = []
    if vocabulary.by_character:
        notes.append("The text has no spaces between words, so each character counts as one.")
    if unknown := float(np.mean(samples.words == UNKNOWN)):
        notes.append(f"Rare words, which share the unknown token, are {unknown:.1%} of the text.")
    if unknown > _MUCH_UNKNOWN:
        notes.append(
            "That token is easy to guess, so the perplexity flatters the model. Give more text, "
            "or let more words into the vocabulary."
        )
    return tuple(notes)
