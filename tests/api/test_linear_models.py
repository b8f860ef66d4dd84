import pickle

import mpmath
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from known import table, with_ones
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import PolynomialFeatures

import surefit as sf

KINDS = [(sf.Linear, 0), (sf.Logistic, 2), (sf.Softmax, 4)]


def outputs(fit, x):
    return fit.predict_proba(x) if fit.classes else fit.predict(x)


def standardised(x):
    return (x - x.mean(axis=0)) / x.std(axis=0)


@pytest.mark.parametrize("shape", [(40, 1), (300, 9), (60_000, 21)])
@pytest.mark.parametrize(("model", "classes"), KINDS)
def test_agrees_with_statsmodels_at_every_size(model, classes, shape, tier):
    x, y = table(*shape, classes)
    fit = sf.fit(model(), x, y)
    peer = (sm.MNLogit if classes else sm.OLS)(y, with_ones(x))
    peer = peer.fit(disp=0, tol=1e-12) if classes else peer.fit(method="qr")
    assert fit.verdict == "global_minimum"
    assert_allclose(fit.params, peer.params.ravel("F"), rtol=1e-7)
    assert_allclose(fit.stderr, peer.bse.ravel("F"), rtol=1e-6)
    assert fit.loss == pytest.approx((-peer.llf if classes else peer.ssr / 2) / len(y), rel=1e-11)


def test_polynomial_terms_are_named_and_ordered(tier):
    x, y = table(200, 2)
    x = standardised(x) + 1
    fit = sf.fit(sf.Linear(degree=3), {"a": x[:, 0], "b": x[:, 1]}, y)
    assert fit.names[:7] == ["intercept", "a", "b", "a^2", "a*b", "b^2", "a^3"]
    peer = sm.OLS(y, PolynomialFeatures(3).fit_transform(x)).fit()
    assert_allclose(fit.params, peer.params, rtol=1e-8)
    assert_allclose(fit.stderr, peer.bse, rtol=1e-8)


@pytest.mark.parametrize(("model", "classes"), KINDS)
def test_whole_weights_repeat_rows(model, classes, tier):
    x, y = table(200, 3, classes)
    weights = np.random.default_rng(1).integers(4, size=200)
    x[weights == 0, 0] = np.inf
    fit = sf.fit(model(l2=0.01), x, y, weights=weights)
    repeated = sf.fit(model(l2=0.01), x.repeat(weights, axis=0), y.repeat(weights))
    assert_allclose(fit.params, repeated.params, rtol=1e-8)
    assert fit.loss == pytest.approx(repeated.loss)
    assert (fit.rows, fit.rows_dropped) == (np.count_nonzero(weights), 0)


def test_sigma_is_not_rescaled():
    x, y = table(50, 2)
    sigma = np.linspace(0.1, 0.3, 50)
    fit = sf.fit(sf.Linear(), x, y, sigma=sigma)
    peer = sm.WLS(y, with_ones(x), weights=sigma**-2).fit(cov_type="fixed scale")
    assert_allclose(fit.params, peer.params)
    assert_allclose(fit.stderr, peer.bse)


def test_offset_is_added_to_the_score(tier):
    x, y = table(300, 2, 2)
    offset = np.linspace(-1, 2, 300)
    frame = pd.DataFrame(x, columns=["a", "b"]).assign(known=offset, y=y)
    fit = sf.fit(sf.Logistic(), frame, "y", offset="known")
    peer = sm.Logit(y, with_ones(x), offset=offset).fit(disp=0, tol=1e-12)
    assert_allclose(fit.params, peer.params, rtol=1e-8)
    assert_allclose(fit.predict_proba(frame)[:, 1], peer.predict(with_ones(x), offset=offset))


@pytest.mark.parametrize("shape", [(100, 4), (30, 60), (30, 400)])
@pytest.mark.parametrize("standardize", [True, False])
def test_l2_agrees_with_scikit_learn(shape, standardize, tier):
    for model, classes in KINDS:
        x, y = table(*shape, classes)
        x = x if standardize else standardised(x) * np.linspace(0.5, 2, shape[1]) + 1
        seen = standardised(x) if standardize else x
        fit = sf.fit(model(l2=0.1, standardize=standardize), x, y)
        assert fit.verdict == "global_minimum"
        if classes:
            peer = LogisticRegression(C=10 / len(y), solver="newton-cg", tol=1e-12).fit(seen, y)
            assert_allclose(fit.predict_proba(x + 0.0), peer.predict_proba(seen), atol=1e-7)
        else:
            peer = Ridge(alpha=0.1 * len(y)).fit(seen, y)
            assert_allclose(fit.predict(x), peer.predict(seen), atol=1e-9)
            assert fit.rss == pytest.approx(np.sum((y - peer.predict(seen)) ** 2))
        assert fit.objective.loss(fit.params) == pytest.approx(fit.loss)
        assert np.abs(fit.objective.gradient(fit.params) * fit.stderr).max() < 1e-9


def test_ridge_errors_are_those_of_repeated_samples():
    x, y = table(60, 3)
    fit = sf.fit(sf.Linear(l2=0.5, standardize=False), x, y, sigma=np.ones(60))
    a = with_ones(x)
    from_targets = np.linalg.solve(a.T @ a + np.diag([0, 30, 30, 30]), a.T)
    assert_allclose(fit.stderr, np.linalg.norm(from_targets, axis=1), rtol=1e-7)


@pytest.mark.parametrize(("model", "classes"), KINDS)
def test_penalty_does_not_depend_on_the_names_of_levels_or_classes(model, classes):
    x, y = table(150, 1, classes)
    level = np.random.default_rng(2).integers(3, size=150)
    first = {"x": x[:, 0], "kind": np.array(["a", "b", "c"])[level]}
    second = {"x": x[:, 0], "kind": np.array(["z", "y", "m"])[level]}
    one, other = sf.fit(model(l2=0.2), first, y), sf.fit(model(l2=0.2), second, -y)
    mirrored = outputs(other, second)[:, ::-1] if classes else -other.predict(second)
    assert_allclose(outputs(one, first), mirrored, atol=1e-10)


@pytest.mark.parametrize("shape", [(50, 6), (8, 20), (20, 300)])
def test_of_many_minima_the_least_in_standardised_units_is_taken(shape, tier):
    x, y = table(*shape)
    x[:, -1] = x[:, 0] - 2 * x[:, 1]
    fit = sf.fit(sf.Linear(), x, y)
    slopes = np.linalg.pinv(standardised(x), rcond=1e-10) @ (y - y.mean()) / x.std(axis=0)
    assert fit.verdict == "not_unique"
    assert_allclose(fit.params[1:], slopes, rtol=1e-6)
    assert fit.rank == min(shape)
    values = np.linalg.svd(with_ones(x), compute_uv=False)
    assert_allclose(fit.singular_values, values, rtol=1e-6, atol=1e-13 * values[0])


def test_small_singular_values_keep_their_digits():
    x = np.linspace(100, 101, 20)
    fit = sf.fit(sf.Linear(degree=4), x, np.sin(x))
    with mpmath.workdps(80):
        powers = mpmath.matrix([[mpmath.mpf(v) ** k for k in range(5)] for v in x])
        exact = [float(value) for value in mpmath.svd_r(powers, compute_uv=False)]
    assert_allclose(fit.singular_values[1:], exact[1:], rtol=1e-5)


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (False, True), ("no", "yes"), (2.5, 7.0)])
def test_any_two_labels_will_do(labels):
    x, y = table(100, 2, 2)
    fit, plain = sf.fit(sf.Logistic(), x, np.array(labels)[y]), sf.fit(sf.Logistic(), x, y)
    assert fit.classes == list(labels)
    assert_allclose(fit.params, plain.params)
    assert fit.predict(x).tolist() == [labels[k] for k in plain.predict(x)]


@pytest.mark.parametrize(("model", "classes"), KINDS)
@pytest.mark.parametrize("unit", [1e-150, 1e-9, 1e12, 1e150])
def test_units_change_nothing(model, classes, unit):
    x, y = table(200, 3, classes)
    fit, scaled = sf.fit(model(), x, y), sf.fit(model(), x * [unit, 1, 1 / unit], y)
    assert scaled.verdict == "global_minimum"
    assert_allclose(outputs(scaled, x * [unit, 1, 1 / unit]), outputs(fit, x), atol=1e-10)
    assert_allclose(scaled.params / scaled.stderr, fit.params / fit.stderr, rtol=1e-7)


def test_without_an_intercept_the_first_category_keeps_every_level():
    data = {"kind": ["a", "a", "b", "b", "c"], "y": [1.0, 3.0, 5.0, 7.0, 4.0]}
    fit = sf.fit(sf.Linear(intercept=False), data, "y")
    assert fit.names == ["kind=a", "kind=b", "kind=c"]
    assert_allclose(fit.params, [2, 6, 4])


def test_a_pickled_fit_predicts_the_same_and_holds_no_rows():
    x, y = table(20_000, 3, 3)
    fit = sf.fit(sf.Softmax(), x, y)
    assert fit.objective.loss(fit.params) == pytest.approx(fit.loss)
    saved = pickle.dumps(fit)
    assert len(saved) < 10_000
    assert np.array_equal(pickle.loads(saved).predict_proba(x), fit.predict_proba(x))
    with pytest.raises(sf.InputError, match="no training rows"):
        _ = pickle.loads(saved).objective


@pytest.mark.parametrize(("model", "classes"), [(sf.Logistic(), 2), (sf.Softmax(), 3)])
def test_a_weight_is_a_repeated_row_even_for_stand_ins(model, classes):
    rng = np.random.default_rng(3)
    x, y, counts = rng.normal(size=(12, 10)), np.arange(12) % classes, rng.integers(1, 5, 12)
    weighted = sf.fit(model, x, y, weights=counts)
    repeated = sf.fit(model, x.repeat(counts, axis=0), y.repeat(counts))
    assert weighted.verdict == "no_finite_minimum"
    np.testing.assert_allclose(weighted.params, repeated.params, rtol=1e-6)
