import math
import tracemalloc

import numpy as np
import pytest
import stories as language
from stories import stories, zipf_text

import surefit as sf
from surefit import text
from surefit.kernels import threads
from surefit.solvers.averaging import Averaging
from surefit.text import Corpus, PromptWarning

pytestmark = pytest.mark.filterwarnings("ignore::surefit.text.PromptWarning")
UNSEEN = Corpus(stories(100, seed=1))


def train(corpus=None, **settings):
    return text.train(corpus or Corpus(stories(150)), **{"embedding_dim": 16, **settings})


@pytest.fixture(scope="module", params=[True, False], ids=["mixed", "alone"])
def model(request):
    rare = [f"the {word} finds some milk" for word in ("yak", "emu", "gnu", "elk")]
    return train(Corpus(stories(150) + rare), counts=request.param)


def test_it_learns_a_language_to_its_true_perplexity(model):
    result = model.evaluate(UNSEEN)
    assert result.perplexity == pytest.approx(language.PERPLEXITY, rel=0.04)
    assert result.top1_accuracy == pytest.approx((3 + 1 / 4 + 1 / 3) / 5, abs=0.03)
    assert (result.tokens, result.unknown_rate, result.top5_accuracy) == (2000, 0, 1)
    assert model.verdict == "stopped_early"
    assert model.suggest("the cow wants some", 1)[0].word == "grass"


@pytest.mark.parametrize("prompt", ["", "the", "zebra " * 5, "milk milk the some", stories(1)[0]])
def test_probabilities_sum_to_one(model, prompt):
    chances = model.probabilities(prompt)
    assert chances.shape == (len(model.words),)
    assert chances.min() > 0
    assert chances.sum(dtype=float) == pytest.approx(1, abs=1e-6)


def test_evaluation_scores_every_word_as_probabilities_does(model):
    documents, losses, ranks = ["the zebra likes some milk the cat", "bee"], [], []
    for words in map(str.split, documents):
        for k, word in enumerate(words):
            chances = model.probabilities(" ".join(words[:k]))
            own = chances[model.words.index(word if word in model.words else "<unk>")]
            losses.append(-math.log(own))
            ranks.append((chances >= own).sum())
    expected = [
        math.exp(np.mean(losses)),
        8,
        1 / 8,
        *(np.less_equal(ranks, k).mean() for k in (1, 5)),
    ]
    assert list(model.evaluate(Corpus(documents)).to_dict().values()) == pytest.approx(
        expected, 1e-4
    )


def test_generation_is_seeded_and_follows_the_probabilities(model):
    written = model.generate("The cat", 30, seed=1)
    assert written == model.generate("The cat", 30, seed=1) != model.generate("The cat", 30, seed=2)
    assert written.startswith("The cat ")
    assert len(written.split()) == 32
    words = model.generate("", 12, greedy=True).split()
    assert words == [model.suggest(" ".join(words[:k]))[0].word for k in range(12)]
    assert words == model.generate("", 12, top_k=1).split()


def test_the_unknown_token_is_never_offered_even_where_it_is_likeliest():
    model = train(Corpus([f"dear name{k} hello" for k in range(200)]), epochs=10)
    assert model.probabilities("dear").argmax() == 0
    assert "33.3% of the text" in str(model)
    assert "flatters" in str(model)
    assert [each.word for each in model.suggest("dear", 9)] in (
        ["dear", "hello"],
        ["hello", "dear"],
    )
    for settings in ({"greedy": True}, {"temperature": 5}, {"top_p": 0.1}, {"top_k": 1}):
        assert set(model.generate("dear", 50, **settings).split()) <= {"dear", "hello"}


def test_suggestions_fall_and_can_complete_a_word(model):
    found = model.suggest("some milk. The", 4)
    assert {each.word for each in found} == set(language.ANIMALS)
    assert found == sorted(found, key=lambda each: -each.probability)
    assert {each.word for each in model.suggest("some milk. The", prefix="C")} == {"cat", "cow"}


def test_it_says_what_it_made_of_a_prompt(model):
    with pytest.warns(PromptWarning, match="2 words and the context is 4"):
        model.generate("the cat", 1)
    with pytest.warns(PromptWarning, match="lacks 'zebra'"):
        model.suggest("the Zebra likes some")


def test_a_saved_model_predicts_exactly_as_it_did(model, tmp_path):
    model.save(tmp_path / "model.surefit")
    loaded = sf.load(tmp_path / "model.surefit")
    assert loaded.evaluate(UNSEEN) == model.evaluate(UNSEEN)
    assert str(loaded) == str(model)


def test_random_embeddings_stay_as_they_were_drawn():
    short, longer = (train(embeddings="random", counts=False, epochs=n) for n in (0.5, 5))
    assert np.array_equal(short.weights.embeddings, longer.weights.embeddings)
    assert longer.evaluate(UNSEEN).perplexity < 0.7 * short.evaluate(UNSEEN).perplexity
    assert short.verdict == "not_converged"


def test_spare_dimensions_stay_zero():
    vectors = train(embedding_dim=10, epochs=1).weights.vectors
    assert vectors[:, :10].all()
    assert not vectors[:, 10:].any()


def test_the_seed_decides_the_model_and_the_threads_do_not(compiled, monkeypatch):
    corpus = Corpus(zipf_text(50_000, 2000))
    first, other = (train(corpus, epochs=0.5, seed=seed).weights.vectors for seed in (1, 2))
    monkeypatch.setattr(threads, "thread_count", lambda: 1)
    assert np.array_equal(first, train(corpus, epochs=0.5, seed=1).weights.vectors)
    assert not np.array_equal(first, other)


def test_both_tiers_train_the_same_model(request):
    plain = train(epochs=1, counts=False).held_out_perplexity
    request.getfixturevalue("compiled")
    assert train(epochs=1, counts=False).held_out_perplexity == pytest.approx(plain, rel=1e-3)


def test_ctrl_c_keeps_the_best_model_so_far(monkeypatch):
    advance = Averaging.advance

    def interrupted(run, *arguments):
        if run.taken >= 100:
            raise KeyboardInterrupt
        return advance(run, *arguments)

    monkeypatch.setattr(Averaging, "advance", interrupted)
    model = train(counts=False)
    assert (model.interrupted, model.verdict) == (True, "not_converged")
    assert model.evaluate(UNSEEN).perplexity < 1.2 * language.PERPLEXITY


def test_memory_never_holds_rows_by_words(compiled):
    corpus = Corpus(zipf_text(200_000, 10**9))
    train(epochs=0.1)
    tracemalloc.start()
    model = train(corpus, min_count=1, epochs=0.05)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * model.tokens * len(model.words) / 50


@pytest.mark.parametrize("document", ["a b a b a", "a " * 300, "我们今天一起去公园散步吧。" * 20])
def test_the_smallest_and_dullest_corpora_work(document):
    model = train(Corpus(document), epochs=20)
    assert 1 <= model.evaluate(Corpus(document)).perplexity < len(model.words)
    assert (" " in model.generate(words=5)) == document.isascii()


@pytest.mark.parametrize(
    ("corpus", "settings", "message"),
    [
        (Corpus([]), {}, "is empty"),
        (Corpus("... <|endoftext|> !"), {}, "is empty"),
        (Corpus("a a a a"), {}, "too short: it has 4 words"),
        (Corpus("a b c d e f"), {}, "No word occurs 2 times"),
        ("once upon a time there was", {}, r"Corpus\(text\)"),
        (3, {}, "path, not int"),
        (UNSEEN, {"context": 0}, "context must be a whole number"),
        (UNSEEN, {"max_words": 10**6}, "at most 200,000"),
        (UNSEEN, {"embeddings": "glove"}, "'learned' or 'random'"),
        (UNSEEN, {"epochs": 0}, "epochs must be a positive"),
        (UNSEEN, {"seed": -1}, "seed must be"),
    ],
)
def test_bad_input(corpus, settings, message):
    with pytest.raises(sf.InputError, match=message):
        text.train(corpus, **settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"words": -1},
        {"words": 10**9},
        {"temperature": -1},
        {"top_k": 0},
        {"top_p": 0},
        {"top_p": 2},
    ],
)
def test_bad_settings_for_generation(model, settings):
    with pytest.raises(sf.InputError, match=next(iter(settings))):
        model.generate("the cat", **settings)


def test_two_epochs_on_tinystories_beat_the_counts_by_far(reference, compiled):
    documents = Corpus.read(reference / "text/tinystories.txt").documents
    model = text.train(Corpus([d for k, d in enumerate(documents) if k % 10 != 9]), epochs=2)
    assert model.evaluate(Corpus(documents[9::10])).perplexity < 52
