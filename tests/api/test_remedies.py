"""Cross-validated l2, Firth's correction and Huber's loss."""

import exact
import numpy as np
import pytest
import statsmodels.api as sm
from known import table, with_ones
from scipy.optimize import minimize
from scipy.special import expit, huber
from scipy.stats import poisson

import surefit as sf
from surefit.data.dataset import select
from surefit.data.folds import fold_numbers


@pytest.mark.parametrize(
    ("kind", "columns"),
    [(sf.Linear, 10), (sf.Linear, 170), (sf.Logistic, 170), (sf.Softmax, 10), (sf.Poisson, 10)],
)
def test_auto_takes_the_l2_with_the_least_held_out_loss(kind, columns):
    x, y = table(90, columns, {sf.Logistic: 2, sf.Softmax: 3}.get(kind, 0))
    y = np.random.default_rng(0).poisson(np.exp(y / 2 + 1)) if kind is sf.Poisson else y
    fit = sf.fit(kind(l2="auto"), x, y, seed=3)
    tried, losses = fit.details.l2_tried, fit.details.held_out_losses
    best = tried.index(fit.details.l2)
    assert losses[best] == pytest.approx(min(losses), rel=1e-6)
    assert 0 < best < len(tried) - 1
    np.testing.assert_allclose(fit.params, sf.fit(kind(l2=tried[best]), x, y).params, rtol=1e-7)
    assert fit.verdict == "global_minimum"
    assert "cross-validation" in str(fit)
    folds, summed = fold_numbers(select(x, y, classify=kind.classifies), 5, 3), 0.0
    x = x / x.std(axis=0)
    for held in folds == np.arange(5)[:, None]:
        part = sf.fit(kind(l2=tried[best], standardize=False), x[~held], y[~held])
        if kind.classifies:
            summed -= np.log(part.predict_proba(x[held])[np.arange(held.sum()), y[held]]).sum()
        elif kind is sf.Poisson:
            summed -= poisson.logpmf(y[held], part.predict(x[held])).sum()
        else:
            summed += np.square(part.predict(x[held]) - y[held]).sum() / 2
    assert losses[best] == pytest.approx(summed / 90, rel=1e-4)


def test_the_remedies_that_separation_points_to_work():
    x, y = np.arange(12.0), np.arange(12) > 5
    explanation = sf.fit(sf.Logistic(), x, y).explanation
    assert "firth=True" in explanation and "l2='auto'" in explanation
    assert sf.fit(sf.Logistic(l2="auto"), x, y).verdict == "global_minimum"
    assert sf.fit(sf.Logistic(firth=True), x, y).verdict == "local_minimum"


def test_auto_needs_some_rows():
    with pytest.raises(sf.InputError, match="too few rows"):
        sf.fit(sf.Logistic(l2="auto"), [1, 2], [0, 1])


def test_firth_adds_a_half_to_each_cell_of_a_two_by_two_table(tier):
    data = {"treated": [0, 0, 1], "cured": [0, 1, 1], "count": [7, 3, 9]}
    fit = sf.fit(sf.Logistic(firth=True), data, "cured", weights="count")
    np.testing.assert_allclose(fit.params, np.log([3.5 / 7.5, 9.5 / 0.5 / (3.5 / 7.5)]), 1e-9)


def firth_loss(params, design, y):
    scores = design @ params
    information = design.T @ (design * (expit(scores) * expit(-scores))[:, None])
    summed = np.logaddexp(0, scores).sum() - y @ scores - np.linalg.slogdet(information)[1] / 2
    return summed / len(y)


def test_firth_finds_a_minimum_whatever_the_separation_and_units():
    for seed in range(60):
        x, y, classes = exact.problem(seed)
        if classes != 2:
            continue
        design = with_ones(x)
        fit, moved = (sf.fit(sf.Logistic(firth=True), d, y) for d in (x, exact.disguised(x, seed)))
        verdict = exact.verdict_of_rank(design)[0].replace("global", "local")
        assert (fit.verdict, moved.verdict) == (verdict, verdict), seed
        chances = moved.predict_proba(exact.disguised(x, seed))
        np.testing.assert_allclose(chances, fit.predict_proba(x), atol=1e-6, err_msg=str(seed))
        if verdict == "local_minimum":
            assert fit.loss == pytest.approx(firth_loss(fit.params, design, y), abs=1e-10)
            peer = minimize(firth_loss, np.zeros(len(fit.params)), (design, y))
            assert fit.loss <= peer.fun + 1e-9, seed
            assert np.isfinite(fit.stderr).all()


def with_outliers(rows=200):
    x, y = table(rows, 3)
    y[::10] += 30
    return x, y


def test_huber_agrees_with_statsmodels(tier):
    x, y = with_outliers()
    fit = sf.fit(sf.Linear(loss="huber"), x, y)
    peer = sm.RLM(y, with_ones(x)).fit(conv="coefs", tol=1e-13, maxiter=500)
    assert fit.verdict == "global_minimum"
    np.testing.assert_allclose(fit.params, peer.params, rtol=1e-7)
    np.testing.assert_allclose(fit.stderr, peer.bse, rtol=1e-6)
    assert fit.details.bend == pytest.approx(1.345 * peer.scale)
    assert fit.rss == pytest.approx(peer.resid @ peer.resid)
    rescaled = sf.fit(sf.Linear(loss="huber"), x, y * 1e-9)
    np.testing.assert_allclose(rescaled.params, fit.params * 1e-9, rtol=1e-7)


@pytest.mark.parametrize("l2", [0, 0.1])
@pytest.mark.parametrize("bend", [1e-3, 1.0, 1e3])
def test_huber_with_sigma_and_weights_is_stationary(bend, l2):
    x, y = with_outliers()
    sigma, weights = np.random.default_rng(0).uniform(0.5, 2, (2, len(y)))
    fit = sf.fit(sf.Linear(loss="huber", bend=bend, l2=l2), x, y, sigma=sigma, weights=weights)
    residuals = (fit.predict(x) - y) / sigma
    pull = l2 * np.r_[0, np.cov(x.T, aweights=weights / sigma**2, ddof=0).diagonal()] * fit.params
    slopes = with_ones(x).T @ (np.clip(residuals, -bend, bend) / sigma * weights) / weights.sum()
    assert fit.verdict == "global_minimum"
    np.testing.assert_allclose((slopes + pull) / np.abs(with_ones(x)).max(axis=0), 0, atol=1e-11)
    rows = np.average(huber(bend, residuals), weights=weights)
    assert fit.loss == pytest.approx(rows + pull @ fit.params / 2)


def test_huber_says_when_outliers_leave_a_level_open():
    data = {"g": list("aaaaabb"), "y": [0, 0.1, -0.1, 0.2, 0, -50, 50]}
    fit = sf.fit(sf.Linear(loss="huber", bend=1), data, "y")
    assert (fit.verdict, fit.undetermined) == ("not_unique", ["g=b"])


def test_huber_recovers_a_line_that_most_rows_lie_on():
    x = np.arange(20.0)
    fit = sf.fit(sf.Linear(loss="huber"), x, np.where(x == 7, 1e6, 2 * x + 1))
    assert fit.verdict == "global_minimum"
    np.testing.assert_allclose(fit.params, [1, 2], rtol=1e-8)
