import json

import numpy as np
import pytest
import torch
from matplotlib import pyplot
from numpy.testing import assert_allclose

from surefit import InputError, course

pyplot.switch_backend("Agg")


@pytest.fixture
def known(reference):
    return json.loads((reference / "course" / "reference.json").read_text())


def quadratic_terms(x):
    pairs = [x[:, i] * x[:, j] for i in range(x.shape[1]) for j in range(i, x.shape[1])]
    return torch.column_stack([torch.ones(len(x), dtype=x.dtype), x, *pairs])


def by_autograd(loss, shape, rate, steps):
    w = torch.zeros(shape, dtype=torch.float64)
    for _ in range(steps):
        w = w - rate * torch.func.grad(loss)(w)
    return w


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("rows", [5, 700])
def test_descent_takes_the_steps_that_autograd_gives(dtype, rows, tier):
    generator = torch.Generator().manual_seed(0)
    x, y = torch.randn(rows, 3, generator=generator), torch.randn(rows, 1, generator=generator)
    terms, classes = quadratic_terms(x.double()), torch.arange(rows) % 4
    entropy = torch.nn.functional.cross_entropy
    for function, arguments, shape, loss in [
        (course.linear_gd, [y], (4, 1), lambda w: ((terms[:, :4] @ w - y) ** 2).mean() / 2),
        (course.poly_gd, [y[:, 0]], (10, 1), lambda w: ((terms @ w - y) ** 2).mean() / 2),
        (
            course.logistic,
            [y.sign()],
            (4, 1),
            lambda w: (-y.sign() * (terms[:, :4] @ w)).exp().log1p().mean(),
        ),
        (
            course.cross_entropy,
            [classes.float(), 19],
            (3, 19),
            lambda w: entropy(x.double() @ w, classes),
        ),
    ]:
        given = x.to(dtype).clone()
        w = function(given, *arguments, 0.05, 20)
        assert (w.shape, w.dtype) == (shape, dtype)
        assert torch.equal(given, x.to(dtype))
        expected = by_autograd(loss, shape, 0.05, 20)
        assert_allclose(w, expected, atol=30 * torch.finfo(dtype).eps)


@pytest.mark.parametrize("rows", [1, 4, 50])
def test_normal_equations_give_the_raw_pseudoinverse(rows):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(rows, 3)) * [1, 10, 0.1] + 2, rng.normal(size=(rows, 1))
    x[:, 2] = 3 * x[:, 0] + 1
    terms = quadratic_terms(torch.tensor(x)).numpy()
    assert_allclose(course.linear_normal(x, y), np.linalg.pinv(terms[:, :4], 1e-12) @ y, atol=1e-9)
    assert_allclose(course.poly_normal(x, y), np.linalg.pinv(terms, 1e-12) @ y, atol=1e-9)


def test_the_data_follow_the_recipes(reference):
    state = torch.get_rng_state()
    for name in ("reg", "xor", "logistic"):
        x, y = getattr(course, f"load_{name}_data")()
        saved = np.loadtxt(reference / "course" / f"{name}.csv", delimiter=",", skiprows=1)
        assert x.dtype == y.dtype == torch.float32
        assert y.shape == ((4,) if name == "xor" else (len(x), 1))
        assert_allclose(torch.column_stack([x, y]), saved, atol=1e-6)
    assert torch.equal(state, torch.get_rng_state())


def test_reference_weights(known, compiled):
    for name in ("linear_gd", "linear_normal", "poly_gd", "poly_normal"):
        assert_allclose(
            getattr(course, name)(*course.load_reg_data())[:, 0], known[name], atol=2e-5
        )
    x, y = course.load_logistic_data()
    assert_allclose(course.logistic(x, y)[:, 0], known["logistic"]["w"], atol=2e-6)
    for steps, run in known["logistic_longer_runs_float64"].items():
        assert_allclose(course.logistic(x, y, num_iter=int(steps))[:, 0], run["w"], rtol=2e-6)


def test_reference_text(known, reference, compiled):
    corpus, known = reference / "text" / "tinystories_first10.txt", known["ntp"]
    stories, vocabulary, index = course.load_ntp_data(corpus=corpus)
    assert (list(map(len, stories)), len(vocabulary)) == (known["story_lengths"], known["vocab"])
    w = course.get_ntp_weights(4, corpus=corpus)
    assert (list(w.shape), w.dtype) == (known["W_shape"], torch.float32)
    runs = torch.cat([torch.tensor([index[word] for word in s]).unfold(0, 5, 1) for s in stories])
    x = course.load_random_embeddings(len(vocabulary), 10)[runs[:, :4]].flatten(1)
    loss = torch.nn.functional.cross_entropy(x @ w, runs[:, 4])
    assert loss == pytest.approx(known["final_loss"], rel=1e-6)
    assert course.generate_text(w, 4, 20, corpus=corpus) == known["greedy_20"]


def test_text_works_offline_and_refuses_what_it_cannot_use():
    w = course.get_ntp_weights(2, 4)
    assert len(course.generate_text(w, 2, 5, 4).split()) == 9
    for arguments, message in [
        ((w, 2, 5, 4, "once"), "1 word, but n is 2"),
        ((w, 2, 5, 4, "a gaot"), "'gaot'. Did you mean 'goat'"),
        ((w[:, 1:], 2, 5, 4), "shape"),
    ]:
        with pytest.raises(InputError, match=message):
            course.generate_text(*arguments)


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg")
def test_figures(compiled):
    linear, quadratic = course.poly_xor()
    assert_allclose(linear, np.zeros((4, 1)), atol=1e-6)
    assert_allclose(quadratic, course.load_xor_data()[1][:, None], atol=1e-6)
    x, y = course.plot_poly().axes[0].lines[0].get_data()
    assert_allclose(
        np.ravel(y), np.polyval(np.polyfit(x, course.load_reg_data()[1][:, 0], 2), x), atol=1e-5
    )
    assert len(course.plot_linear().axes[0].lines) == 1
    assert len(course.logistic_vs_ols().axes[0].lines) == 2
    pyplot.close("all")


X = np.arange(6.0).reshape(3, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: course.linear_gd(X, X[:, 0], lrate=0), "lrate must be a positive"),
        (lambda: course.logistic(X, [1, 0, 1]), r"-1 or \+1, but row 2"),
        (lambda: course.cross_entropy(X, [0, 1, 3], 3), "0 to 2, but row 3"),
        (lambda: course.cross_entropy(X, [0, 0.5, 1], 3), "0 to 2, but row 2"),
        (lambda: course.linear_normal(X, [0, np.nan, 1]), "missing value in row 2"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_divergence_is_reported():
    with pytest.warns(UserWarning, match="diverged"):
        assert np.isfinite(course.linear_gd(X, X[:, 0], lrate=5)).all()
