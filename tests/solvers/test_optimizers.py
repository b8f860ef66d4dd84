import _thread
import re
import signal

import numpy as np
import pytest
from known import CASES, table
from numpy.testing import assert_allclose

import surefit as sf


def plain_table(rows, classes):
    x, y = table(rows, 2, classes)
    x = (x - x.mean(axis=0)) / x.std(axis=0) + 0.5
    return {
        "a": x[:, 0],
        "kind": np.array(["p", "q", "r"])[np.arange(rows) % 3],
        "b": x[:, 1],
        "y": y,
    }


def by_the_book(name, gradient, phi, rates, beta=0.9, gamma=0.999):
    m, v, path = 0 * phi, 0 * phi, [phi]
    for t, rate in enumerate(rates, 1):
        g = gradient(phi - rate * beta * m if name == "Nesterov" else phi, t - 1)
        m, v = beta * m + (1 - beta) * g, gamma * v + (1 - gamma) * g**2
        if name == "Adam":
            phi = phi - rate * (m / (1 - beta**t)) / (np.sqrt(v / (1 - gamma**t)) + 1e-8)
        else:
            phi = phi - rate * (m if name in ("Momentum", "Nesterov") else g)
        path.append(phi)
    return np.array(path)


@pytest.mark.parametrize("batch_size", [None, 7])
@pytest.mark.parametrize(
    ("name", "model", "classes"),
    [
        ("GradientDescent", sf.Linear(degree=2), 0),
        ("SGD", sf.Logistic(), 2),
        ("Momentum", sf.Softmax(l2=0.1), 3),
        ("Nesterov", sf.Logistic(), 2),
        ("Adam", sf.Network(hidden=3), 0),
    ],
)
def test_each_rule_follows_its_equation(name, model, classes, batch_size, tier):
    data, size = plain_table(31, classes), batch_size or 31
    data["a"][4] = np.nan
    used, rng = np.delete(np.arange(31), 4), np.random.default_rng(3)
    batches = [
        o[k : k + size]
        for o in (used[rng.permutation(30)] for _ in range(40))
        for k in range(0, 30, size)
    ]
    whole = sf.Objective(model, data, "y")

    def gradient(phi, step):
        # Tiny weights on the other rows keep every level and class, and add nothing.
        weights = np.where(np.isin(np.arange(31), batches[step]), 1, 1e-200)
        if not getattr(model, "l2", 0):
            return sf.Objective(model, data, "y", weights=weights).gradient(phi)
        penalty = whole.gradient(phi) - sf.Objective(type(model)(), data, "y").gradient(phi)
        return sf.Objective(type(model)(), data, "y", weights=weights).gradient(phi) + penalty

    start = np.random.default_rng(0).normal(size=len(whole.names))
    optimizer = getattr(sf, name)(sf.StepDecay(0.05, 0.5, 10), steps=23, batch_size=batch_size)
    fit = sf.fit(model, data, "y", optimizer=optimizer, start=start, seed=3)
    path = by_the_book(name, gradient, start, 0.05 * 0.5 ** (np.arange(23) // 10))
    assert_allclose(fit.history.params, path, atol=1e-11)
    assert_allclose(fit.history.loss, [whole.loss(point) for point in path], rtol=1e-10)
    assert fit.history.gradient_norm[5] == pytest.approx(np.linalg.norm(whole.gradient(path[5])))
    assert np.array_equal(fit.params, fit.history.params[-1])
    assert fit.loss == pytest.approx(whole.loss(fit.params))
    assert np.isnan(fit.stderr).all()


@pytest.mark.parametrize(("model", "classes"), [(sf.Logistic(), 2), (sf.Softmax(), 3)])
def test_a_batch_shared_among_threads_takes_the_same_steps(model, classes, compiled):
    data, weights = plain_table(150_001, classes), np.linspace(1, 3, 150_001)
    fit = sf.fit(model, data, "y", weights=weights, optimizer=sf.GradientDescent(0.3, steps=4))
    path = by_the_book("", lambda phi, _: fit.objective.gradient(phi), 0 * fit.params, [0.3] * 4)
    assert_allclose(fit.history.params, path, atol=1e-12)


@pytest.mark.parametrize(
    "optimizer", [sf.LineSearch(3000), sf.Newton(), sf.LBFGS(), sf.Nesterov(0.5, steps=3000)]
)
@pytest.mark.parametrize(("model", "classes"), [(sf.Linear, 0), (sf.Logistic, 2), (sf.Softmax, 3)])
def test_a_run_that_arrives_gets_the_minimum_s_verdict(optimizer, model, classes, compiled):
    data = plain_table(200, classes)
    fit, best = sf.fit(model(), data, "y", optimizer=optimizer), sf.fit(model(), data, "y")
    assert fit.verdict == "global_minimum"
    assert_allclose(fit.params, best.params, atol=1e-4)
    assert_allclose(fit.stderr, best.stderr)
    assert np.mean(np.isclose(fit.predict(data), best.predict(data), atol=1e-4)) == 1


def test_exact_line_search_turns_at_right_angles():
    fit = sf.fit(sf.Logistic(), plain_table(100, 2), "y", optimizer=sf.LineSearch(6))
    steps = np.diff(fit.history.params, axis=0)
    steps /= np.linalg.norm(steps, axis=1, keepdims=True)
    assert np.abs((steps[1:] * steps[:-1]).sum(axis=1)).max() < 1e-9


def test_newton_takes_the_textbook_step():
    fit = sf.fit(sf.Logistic(), plain_table(100, 2), "y", optimizer=sf.Newton(steps=3))
    objective, path = fit.objective, fit.history.params
    steps = [-np.linalg.solve(objective.hessian(p), objective.gradient(p)) for p in path[:-1]]
    assert_allclose(np.diff(path, axis=0), steps, atol=1e-12)


def test_an_unfinished_run_says_how_far_it_has_to_go():
    data = plain_table(100, 0)
    fit = sf.fit(sf.Linear(), data, "y", optimizer=sf.GradientDescent(steps=5))
    assert fit.verdict == "not_converged"
    assert f"{fit.loss - sf.fit(sf.Linear(), data, 'y').loss:.3g}" in fit.explanation
    assert fit.rss == pytest.approx(np.sum((fit.predict(data) - data["y"]) ** 2))


@pytest.mark.parametrize("name", ["GradientDescent", "Momentum", "Nesterov"])
def test_divergence_is_stopped_and_the_stable_rate_is_right(name, tier):
    def run(rate, steps=1000):
        optimizer = getattr(sf, name)(rate, steps)
        return sf.fit(sf.Linear(), CASES / "linear-gd-diverges.csv", "price", optimizer=optimizer)

    fit = run(0.01)
    assert (fit.verdict, fit.history.ending) == ("not_converged", "diverged")
    assert np.isfinite([*fit.params, fit.loss]).all()
    limit = float(re.search(r"at most (\S+)\.$", fit.explanation)[1])
    assert (run(limit * 0.99).history.ending, run(limit * 1.01).history.ending) == (
        "finished",
        "diverged",
    )


def test_separation_is_still_found():
    path = CASES / "logistic-complete-separation.csv"
    assert sf.fit(sf.Logistic(), path, "y", optimizer=sf.Adam()).verdict == "no_finite_minimum"


def test_epochs_are_read_from_the_history():
    optimizer = sf.SGD(steps=1000, batch_size=20)
    history = sf.fit(sf.Linear(), plain_table(100, 0), "y", optimizer=optimizer).history
    assert (history.step[-1], history.epoch[-1], history.epoch[1]) == (1000, 200, 0.2)


def test_a_long_history_is_thinned_but_still_true(compiled):
    data = plain_table(40, 2)
    long = sf.fit(sf.Logistic(), data, "y", optimizer=sf.SGD(steps=1_000_000, batch_size=9)).history
    assert 1000 < len(long) <= 2049
    optimizer = sf.SGD(steps=int(long.step[3]), batch_size=9)
    assert np.array_equal(
        sf.fit(sf.Logistic(), data, "y", optimizer=optimizer).params, long.params[3]
    )


@pytest.fixture
def ctrl_c_works():
    """A shell starts a background job with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_keeps_the_point_reached(compiled, ctrl_c_works):
    def rate(step):
        if step == 5000:
            _thread.interrupt_main()
        return 0.01

    data = plain_table(40, 2)
    fit = sf.fit(sf.Logistic(), data, "y", optimizer=sf.SGD(rate, steps=10**8))
    assert fit.history.ending == "interrupted"
    assert "interrupted" in fit.explanation
    assert 0 < fit.history.step[-1] <= 5000
    again = sf.fit(sf.Logistic(), data, "y", optimizer=sf.SGD(steps=int(fit.history.step[-1])))
    assert np.array_equal(fit.params, again.params)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rate": 0}, "rate must be a positive"),
        ({"rate": np.nan}, "rate must be a positive"),
        ({"beta": 1}, "beta must be less than 1"),
        ({"steps": 2.5}, "steps must be a whole"),
        ({"batch_size": 0}, "batch_size"),
        ({"steps": 1, "epochs": 1}, "not both"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(sf.InputError, match=message):
        sf.Adam(**settings)
