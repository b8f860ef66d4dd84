"""Next-word prediction on TinyStories, with every tenth story kept for the test."""

import math

import numpy as np

from benchmarks.race import Entrant, reference, workload
from surefit import text
from surefit.text import recipe as settings
from surefit.text.batches import chances_of_being_drawn
from surefit.text.held_out import set_aside
from surefit.text.vocabulary import learn_vocabulary

GOAL = 56
EPOCHS = 2
"""The fewest whole epochs that reach the goal. The last column says HIGHER if ours misses it."""


def stories():
    documents = text.Corpus.read(reference("text/tinystories.txt")).documents
    training = [story for k, story in enumerate(documents) if k % 10 != 9]
    return text.Corpus(training), text.Corpus(documents[9::10])


def torch_features(weights, contexts, training=False):
    from torch.nn.functional import dropout, embedding

    inner, outer, vectors = weights
    inputs = embedding(contexts % len(vectors), vectors).flatten(1)
    hidden = (dropout(inputs, settings.DROPOUT[0], training) @ inner).relu_()
    return dropout(hidden, settings.DROPOUT[1], training) @ outer


def train_in_torch(corpus):
    """The same network, start, sampled softmax, optimiser and averaging. It never pauses to
    score the words set aside."""
    import torch
    from torch.nn.functional import cross_entropy, embedding, linear

    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    vocabulary, samples = learn_vocabulary(corpus, 4, 2, 50_000)
    training, _ = set_aside(samples, rng)
    recipe = settings.Recipe(len(vocabulary.words), len(training.places), 4, 128)
    weights = [torch.tensor(w, requires_grad=True) for w in recipe.weights(recipe.start(rng))[:3]]
    frequencies = np.bincount(samples.words) / len(samples.places)
    drawn = chances_of_being_drawn(frequencies)
    present = 1 - (1 - frequencies) ** recipe.batch_size * (1 - drawn)
    drawn, offsets = torch.tensor(drawn), torch.tensor(np.log(frequencies / present)).float()
    contexts, words = torch.tensor(training.contexts()).long(), torch.tensor(training.words).long()
    adam = torch.optim.AdamW(weights, settings.RATE, weight_decay=recipe.decay, fused=True)
    means, step, averaged = [w.detach().clone() for w in weights], 0, 0
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(words)).split(recipe.batch_size):
            wanted = torch.rand(len(drawn)) < drawn
            wanted[words[rows]] = True
            chosen, features = wanted.nonzero()[:, 0], torch_features(weights, contexts[rows], True)
            scores = linear(features, embedding(chosen, weights[2]), offsets[chosen])
            adam.zero_grad()
            cross_entropy(scores, torch.searchsorted(chosen, words[rows])).backward()
            adam.step()
            if (step := step + 1) >= averaged + 2 + averaged // 100:
                for mean, weight in zip(means, weights):
                    mean.lerp_(weight.detach(), 1 - (averaged / step) ** 7)
                averaged = step
    return vocabulary, means, torch.tensor(np.log(frequencies)).float()


def torch_perplexity(trained, corpus):
    import torch

    vocabulary, weights, offsets = trained
    samples, summed = vocabulary.samples(corpus, 4), 0.0
    for part in samples.blocks(1024):
        scores = torch_features(weights, torch.tensor(part.contexts())) @ weights[2][:-1].T
        words = torch.tensor(part.words).long()
        summed += torch.nn.functional.cross_entropy(scores + offsets, words, reduction="sum")
    return math.exp(summed / len(samples.places))


@workload(f"Next-word model to perplexity {GOAL}")
def to_the_goal():
    training, test = stories()
    return {
        "surefit": Entrant(
            lambda: text.train(training, counts=False, epochs=EPOCHS),
            lambda model: max(model.evaluate(test).perplexity, GOAL),
        ),
        "PyTorch, the same sampled softmax": Entrant(
            lambda: train_in_torch(training),
            lambda trained: max(torch_perplexity(trained, test), GOAL),
        ),
    }


@workload("Next-word model, generating 5,000 words", target=1)
def generation(words=5000):
    """The target is one second. Ours mixes in the counts, and the peer does not."""
    import torch

    model = text.train(stories()[0], epochs=0.2)
    weights, offsets = [torch.tensor(w) for w in model.weights[:3]], torch.tensor(model.offsets)

    def in_torch():
        context, written = torch.full((1, 4), -1), []
        for _ in range(words):
            scores = torch_features(weights, context) @ weights[2][1:-1].T + offsets[1:]
            number = torch.multinomial(scores.softmax(1), 1) + 1
            context = torch.cat([number, context[:, :-1]], 1)
            written.append(model.words[number])
        return " ".join(written)

    return {
        "surefit": Entrant(lambda: model.generate(words=words, seed=0)),
        "PyTorch, the learned model alone": Entrant(in_torch),
    }


@workload("Next-word model, an epoch on ten times the corpus", target=1)
def scaling():
    """Ten copies of the text, with ten times the least count, have the same vocabulary."""
    once = text.Corpus(stories()[0].documents[::4])
    tenfold = text.Corpus(once.documents * 10)
    return {
        "surefit": Entrant(lambda: text.train(tenfold, min_count=20, epochs=1)),
        "surefit, ten runs on the corpus": Entrant(
            lambda: [text.train(once, epochs=1) for _ in range(10)]
        ),
    }
