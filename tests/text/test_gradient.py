"""The learned model's passes, against PyTorch's autograd."""

import numpy as np
import pytest
import torch
from stories import zipf_text

from surefit.text import Corpus, batches, held_out
from surefit.text.recipe import Recipe
from surefit.text.vocabulary import Samples, learn_vocabulary


def problem(size):
    vocabulary, samples = learn_vocabulary(Corpus(zipf_text(3000, size)), 3, 1, size)
    seen = np.bincount(samples.words) + 1
    # The size of corpus asks for two shares in a batch.
    recipe = Recipe(len(vocabulary.words), 60_000, 3, 10)
    return recipe, samples, seen / seen.sum(), recipe.start(np.random.default_rng(0))


def torch_losses(recipe, samples, frequencies, params, fixed, keep=(1, 1)):
    fixed = None if fixed is None else torch.tensor(fixed).double()
    inner, outer, vectors, embeddings = recipe.weights(params, fixed)
    inputs = embeddings[samples.contexts()].flatten(1) * keep[0]
    scores = (torch.relu(inputs @ inner) * keep[1]) @ outer @ vectors[:-1].T
    scores, words = scores + torch.tensor(frequencies).log(), torch.tensor(samples.words).long()
    return torch.nn.functional.cross_entropy(scores, words, reduction="none")


@pytest.mark.parametrize("random", [False, True])
def test_gradient_and_held_out_loss(tier, random):
    recipe, samples, frequencies, params = problem(40)
    rng, fused = np.random.default_rng(1), tier == "compiled"
    fixed = recipe.random_embeddings(rng) if random else None
    gradient = batches.Gradient(recipe, samples, frequencies, fixed, rng, fused)
    assert len(gradient.shares) == 2
    masks, find = {}, gradient.find

    def noting_dropout(*arguments):
        masks[id(arguments[5])] = [torch.tensor(f).view(256, -1) for f in arguments[3]]
        find(*arguments)

    gradient.find, order, out = noting_dropout, rng.permutation(512), np.ones_like(params)
    loss = gradient(None, order, 0, 512, params, out)
    keep = [torch.cat(parts) for parts in zip(*(masks[id(s.space)] for s in gradient.shares))]
    assert [float(each.mean()) for each in keep] == pytest.approx([1, 1], abs=0.02)
    point = torch.tensor(params, dtype=torch.float64, requires_grad=True)
    expected = torch_losses(recipe, samples.part(order), frequencies, point, fixed, keep).mean()
    expected.backward()
    assert loss == pytest.approx(expected.item(), rel=1e-5)
    np.testing.assert_allclose(out, point.grad, atol=1e-6)

    aside, offsets = samples.part(slice(300)), np.log(frequencies, dtype=np.float32)
    found = held_out.losses(recipe.weights(params, fixed), offsets, aside, fused)
    expected = torch_losses(recipe, aside, frequencies, point.detach(), fixed)
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_the_sampled_softmax_is_at_rest_at_the_true_probabilities(compiled, monkeypatch):
    """Words drawn with no regard to their context are best predicted by vectors of zero."""
    monkeypatch.setattr(batches, "DRAWN_WORDS", 30)
    rng, frequencies = np.random.default_rng(1), 1 / np.arange(1, 1001)
    frequencies /= frequencies.sum()
    assert batches.chances_of_being_drawn(frequencies).sum() == pytest.approx(30, rel=1e-5)
    samples = Samples(rng.choice(1000, 60_003, p=frequencies), np.arange(3, 60_003), 3)
    recipe = Recipe(1000, 60_000, 3, 10)
    params, fixed = recipe.start(rng), recipe.random_embeddings(rng)
    recipe.weights(params).vectors[:] = 0
    gradient = batches.Gradient(recipe, samples, frequencies, fixed, rng, True)

    def mean_slope():
        outs = np.zeros((115, len(params)), np.float32)
        for k, out in enumerate(outs):
            gradient(None, np.arange(60_000), 512 * k, 512 * (k + 1), params, out)
        return np.linalg.norm(outs.mean(axis=0))

    corrected = mean_slope()
    gradient.offsets = np.log(frequencies, dtype=np.float32)
    assert corrected < 0.25 * mean_slope()
