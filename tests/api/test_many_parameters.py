"""Fits without a Hessian. Most tests send a small problem that way, so that a Hessian can check."""

import tracemalloc

import exact
import numpy as np
import pytest
from known import table
from numpy.testing import assert_allclose
from scipy import sparse

import surefit as sf
from surefit.api import linear
from surefit.models.routes import Route
from surefit.solvers import truncated


def fit_freely(*arguments, **roles):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(linear, "choose_route", lambda *_: Route(False, 10**9, 0))
        return sf.fit(*arguments, **roles)


def mixed(model):
    rng = np.random.default_rng(0)
    x, y = table(400, 3, {"logistic": 2, "softmax": 4}.get(model.kind, 0))
    data = {"u": x[:, 0], "g": rng.choice(list("abcde"), 400), "v": x[:, 1], "w": x[:, 2]}
    data["h"] = rng.choice(list("pqr"), 400)
    return data, rng.poisson(np.exp(y / 3)) if model.kind == "poisson" else y


def assert_agrees_with_newton(model, data, y):
    weights = np.random.default_rng(1).uniform(0.5, 2, len(y))
    fit, newton = (run(model, data, y, weights=weights) for run in (fit_freely, sf.fit))
    assert (fit.verdict, fit.undetermined) == (newton.verdict, newton.undetermined)
    assert fit.loss == pytest.approx(newton.loss, rel=1e-11)
    assert_allclose(fit.params, newton.params, rtol=2e-4, atol=1e-12)
    measured = np.isfinite(fit.stderr)
    assert_allclose(fit.stderr[measured], newton.stderr[measured], rtol=1e-6)
    assert_allclose(fit.p_values[measured], newton.p_values[measured], rtol=1e-3)
    assert "changed since" not in str(fit)
    return fit


@pytest.mark.parametrize("kind", [sf.Linear, sf.Logistic, sf.Softmax, sf.Poisson])
@pytest.mark.parametrize(
    "settings",
    [{}, {"l2": 0.01}, {"l1": 0.005}, {"l1": 0.005, "l2": 0.01, "degree": 2}, {"intercept": False}],
    ids=repr,
)
def test_agrees_with_newton(kind, settings):
    model = kind(**settings)
    fit = assert_agrees_with_newton(model, *mixed(model))
    measured = [name for name, error in zip(fit.names, fit.stderr) if error > 0]
    assert measured == ([] if model.l1 or model.l2 or kind is sf.Softmax else list("uvw"))


def test_compiled_passes_agree(compiled):
    assert_agrees_with_newton(sf.Softmax(l2=0.01), *mixed(sf.Softmax()))


@pytest.mark.parametrize("l1", [0, 1e-3])
def test_a_target_far_from_zero_loosens_nothing(l1):
    data, y = mixed(sf.Linear())
    assert_agrees_with_newton(sf.Linear(l1=l1, l2=1e-4), data, y + 1e5)


def test_auto_chooses_the_same_l2():
    data, y = mixed(sf.Logistic())
    fit, newton = (run(sf.Logistic(l2="auto"), data, y) for run in (fit_freely, sf.fit))
    assert fit.details.l2 == newton.details.l2
    assert_allclose(fit.details.held_out_losses, newton.details.held_out_losses, rtol=1e-3)


@pytest.mark.parametrize("model", [sf.Linear(), sf.Softmax()])
def test_of_many_minima_it_takes_the_least_norm(model):
    data, y = mixed(model)
    data |= {"sum": data["u"] / 3 + data["v"], "vowel": np.isin(data["g"], ["a", "e"])}
    assert assert_agrees_with_newton(model, data, y).verdict == "not_unique"


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_no_verdict_contradicts_a_linear_programme(form):
    verdicts = []
    for seed in range(80):
        if seed % 4:
            x, y, classes = exact.problem(seed)
            model, sides = (
                sf.Softmax() if classes > 2 else sf.Logistic() if classes else sf.Linear(),
                {},
            )
            verdict, undetermined = exact.verdict(x, y, classes)
        else:
            (x, y, offset), model = exact.count_problem(seed), sf.Poisson()
            (verdict, undetermined), sides = exact.count_verdict(x, y), {"offset": offset}
        fit = fit_freely(model, form(x * 10.0 ** (seed % 9 - 4)), y, **sides)
        assert fit.verdict in (verdict, "unverified"), seed
        if "verified" not in fit.verdict + fit.explanation and model.kind != "softmax":
            assert fit.undetermined == list(np.array(fit.names)[undetermined]), seed
        verdicts.append(fit.verdict)
    assert verdicts.count("unverified") <= 6


def test_a_repeated_column_leaves_the_lasso_open():
    x, y = table(100, 3)
    fit = fit_freely(sf.Linear(l1=0.01), np.c_[x, 2 * x[:, 0]], y)
    assert (fit.verdict, fit.undetermined) == ("not_unique", ["x1", "x4"])


@pytest.mark.parametrize("model", [sf.Logistic(), sf.Logistic(l2=1e-3), sf.Logistic(l1=1e-3)])
def test_a_solver_that_stops_short_gets_no_certificate(model, monkeypatch):
    monkeypatch.setattr(truncated, "_MOST_STEPS", 1)
    assert fit_freely(model, *mixed(model)).verdict == "unverified"


def test_a_wide_sparse_matrix_stays_sparse_and_agrees_with_scikit_learn():
    from sklearn.linear_model import LogisticRegression

    rng = np.random.default_rng(0)
    x = sparse.random_array((2_000, 30_000), density=1e-3, format="csr", rng=rng)
    y = x @ rng.normal(size=30_000) + rng.normal(size=2_000) > 0
    model = sf.Logistic(l2=1e-3, standardize=False)
    str(sf.fit(model, x[:50, :600], y[:50]))  # so that no import is counted
    tracemalloc.start()
    fit = sf.fit(model, x, y)
    chances, text, loss = fit.predict_proba(x), str(fit), fit.objective.loss(fit.params)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000 * 30_000 * 8 / 20
    assert "Verdict: global_minimum" in text
    assert loss == pytest.approx(fit.loss)
    peer = LogisticRegression(C=0.5, solver="newton-cg", tol=1e-12).fit(x, y)
    assert_allclose(chances, peer.predict_proba(x), atol=1e-6)
    assert sf.fit(sf.Logistic(), x, y).verdict == "no_finite_minimum"


def test_rows_that_contradict_each_other_hide_no_separation():
    rng = np.random.default_rng(0)
    x = sparse.random_array((500, 2_500), density=0.004, format="csr", rng=rng)
    y = rng.random(500) < 0.5
    fit = sf.fit(sf.Logistic(), sparse.vstack([x, x[:20]]), np.r_[y, ~y[:20]])
    assert fit.verdict == "no_finite_minimum"
    assert fit.loss == pytest.approx(40 * np.log(2) / 520, rel=1e-9)


def levels(rows=40_000, count=13_000):
    rng = np.random.default_rng(0)
    codes = np.r_[np.arange(count), rng.integers(count, size=rows - count)]
    x = rng.normal(size=rows) + codes % 3
    names = np.array([f"{code:05}" for code in range(count)])
    return {"x": x, "id": names[codes]}, codes, x / 2 + rng.normal(size=count)[codes]


def test_thousands_of_levels_give_the_within_estimator():
    data, codes, mean = levels()
    y = mean + np.random.default_rng(1).normal(size=len(mean))
    fit = sf.fit(sf.Linear(), data, y)
    u, v = (a - (np.bincount(codes, a) / np.bincount(codes))[codes] for a in (data["x"], y))
    slope = u @ v / (u @ u)
    variance = np.square(v - slope * u).sum() / (len(y) - len(fit.names)) / (u @ u)
    assert fit.verdict == "global_minimum"
    assert (fit.params[1], fit.stderr[1]) == pytest.approx((slope, variance**0.5), rel=1e-8)


def test_the_separated_ones_among_thousands_of_levels_are_named():
    data, codes, mean = levels()
    y = mean + np.random.default_rng(1).logistic(size=len(mean)) > 1
    y[codes < 20] = True
    fit = sf.fit(sf.Logistic(), data, y)
    pure = np.bincount(codes, y) % np.bincount(codes) == 0
    assert fit.verdict == "no_finite_minimum"
    assert fit.undetermined == [f"id={code:05}" for code in np.flatnonzero(pure)]
    rest = sf.fit(sf.Logistic(), data, y, weights=~pure[codes])
    assert rest.verdict == "global_minimum"
    assert (fit.params[1], fit.stderr[1]) == pytest.approx((rest.params[1], rest.stderr[1]))


def test_what_needs_a_hessian_is_refused():
    data, _, y = levels()
    with pytest.raises(sf.InputError, match="'id' has 13,000 levels"):
        sf.fit(sf.Linear(loss="huber"), data, y)
    with pytest.raises(sf.InputError, match="40,000 different numbers"):
        sf.fit(sf.Softmax(), data["x"], y)
