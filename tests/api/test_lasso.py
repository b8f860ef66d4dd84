import exact
import numpy as np
import pandas as pd
import pytest
from known import table, with_ones
from scipy.optimize import linprog
from scipy.special import expit, softmax

import surefit as sf
from surefit.solvers import proximal

FAMILIES = {"normal": sf.Linear, "binomial": sf.Logistic, "poisson": sf.Poisson}


def problem(family, rows, columns, seed=0):
    x, y = table(rows, columns, 2 * (family == "binomial"), seed)
    if family == "poisson":
        y = np.random.default_rng(seed).poisson(np.exp(y / 3))
    return x, y


def assert_agrees_with_glum(family, frame, y, l1, l2, **sides):
    from glum import GeneralizedLinearRegressor

    model = FAMILIES[family](l1=l1, l2=l2, standardize=False)
    fit = sf.fit(model, frame, y, **sides)
    peer = GeneralizedLinearRegressor(
        family=family, alpha=l1 + l2, l1_ratio=l1 / (l1 + l2), gradient_tol=1e-11, max_iter=500
    ).fit(frame, y, sample_weight=sides.get("weights"), offset=sides.get("offset"))
    assert fit.verdict == "global_minimum"
    np.testing.assert_allclose(fit.params, [peer.intercept_, *peer.coef_], rtol=1e-6, atol=1e-11)
    assert list(fit.params[1:] == 0) == list(peer.coef_ == 0)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("l1", "l2"), [(0.03, 0), (0.02, 0.1), (0, 0.1)])
def test_agrees_with_glum(family, l1, l2, tier):
    x, y = problem(family, 300, 8)
    rng = np.random.default_rng(1)
    sides = {"weights": rng.uniform(0.5, 2, 300), "offset": rng.normal(size=300) / 4}
    assert_agrees_with_glum(family, x / x.std(axis=0) ** 0.7, y, l1, l2, **sides)


@pytest.mark.filterwarnings("ignore:.*onverge")
@pytest.mark.parametrize(("l1", "l2"), [(0.02, 0), (0.01, 0.05), (0, 0.1)])
@pytest.mark.parametrize(
    ("name", "target", "family"),
    [
        ("randhie", "mdvis", "poisson"),
        ("randhie", "mdvis", "normal"),
        ("anes96", "vote", "binomial"),
    ],
)
def test_agrees_with_glum_on_real_tables(reference, name, target, family, l1, l2):
    frame = pd.read_csv(reference / "tables" / f"{name}.csv").astype(float)
    y = frame.pop(target).to_numpy()
    assert_agrees_with_glum(family, frame, y, l1, l2)


def assert_optimal(fit, x, y, l1):
    """The conditions for a minimum, in standardised columns."""
    scores = with_ones(x) @ fit.params
    mean = {"linear": np.asarray, "logistic": expit, "poisson": np.exp}[fit.model.kind](scores)
    slopes = ((x - x.mean(axis=0)) / x.std(axis=0)).T @ (mean - y) / len(y)
    used = fit.params[1:] != 0
    assert np.mean(mean - y) == pytest.approx(0, abs=1e-9)
    np.testing.assert_allclose(slopes[used], -l1 * np.sign(fit.params[1:][used]), rtol=1e-6)
    assert (np.abs(slopes[~used]) <= l1 * (1 + 1e-6)).all()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("rows", "columns"), [(40, 400), (600, 200), (15_000, 12)])
def test_the_conditions_for_a_minimum_hold(family, rows, columns, tier):
    x, y = problem(family, rows, columns)
    fit = sf.fit(FAMILIES[family](l1=0.01), x, y)
    assert fit.verdict == "global_minimum"
    assert_optimal(fit, x, y, 0.01)
    assert 0 <= fit.details.gap < 1e-10
    assert fit.details.penalty == pytest.approx(0.01 * np.abs(fit.params[1:]) @ x.std(axis=0))
    assert np.isnan(fit.stderr).all()


def test_softmax_agrees_with_scikit_learn(tier):
    from sklearn.linear_model import LogisticRegression

    x, y = table(200, 5, 3)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    fit = sf.fit(sf.Softmax(l1=0.01, l2=0.01), x, y)
    peer = LogisticRegression(C=1 / 4, l1_ratio=0.5, solver="saga", tol=1e-12, max_iter=9999)
    assert fit.verdict == "global_minimum"
    np.testing.assert_allclose(fit.predict_proba(x), peer.fit(x, y).predict_proba(x), atol=1e-8)
    np.testing.assert_allclose(fit.predict_proba(x), softmax(peer.decision_function(x), 1), 1e-6)


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("intercept", [True, False])
def test_names_and_units_change_no_prediction(classes, intercept):
    x, y = table(300, 3, classes)
    rng = np.random.default_rng(2)
    codes, other = (y > 0) + rng.integers(3, size=300), rng.integers(3, size=300)
    kind = {0: sf.Linear, 2: sf.Logistic, 4: sf.Softmax}[classes]
    model = kind(l1=0.004, degree=2, intercept=intercept)
    found = []
    for names, unit, target in (("abcd", 1, y), ("dbac", 1e6, -y if classes else y)):
        levels = np.array(list(names))
        data = {"u": x[:, 0] * unit, "v": x[:, 1], "g": levels[codes], "h": levels[other]}
        fit = sf.fit(model, data, target)
        assert fit.verdict == "global_minimum"
        found.append(np.sort(fit.predict_proba(data)) if classes else fit.predict(data))
    np.testing.assert_allclose(*found, atol=1e-7)


def test_a_repeated_column_shares_its_effect():
    x, y = table(100, 3)
    single, both = (sf.fit(sf.Linear(l1=0.01), d, y) for d in (x, np.c_[x, 2 * x[:, 0]]))
    assert (both.verdict, both.undetermined) == ("not_unique", ["x1", "x4"])
    np.testing.assert_allclose(both.params[[1, 4]], single.params[1] / np.array([2, 4]))
    assert sf.fit(sf.Linear(l1=0.01, l2=1e-3), np.c_[x, x[:, 0]], y).verdict == "global_minimum"
    assert sf.fit(sf.Linear(l1=100), np.c_[x, x[:, 0]], y).verdict == "global_minimum"


def has_other_minima(x, fit):
    """By a linear programme over the coefficients with the same scores and no larger norm."""
    design, found = np.c_[np.ones(len(x)), x, -x], fit.params
    sizes = np.r_[0, np.ones(2 * x.shape[1])]
    mix = np.random.default_rng(0).normal(size=x.shape[1])
    bounds = [(None, None)] + [(0, None)] * (2 * x.shape[1])
    limit = [np.abs(found[1:]).sum() + 1e-9]
    ends = [
        linprog(
            sign * np.r_[0, mix, -mix], [sizes], limit, design, with_ones(x) @ found, bounds
        ).fun
        for sign in (1, -1)
    ]
    return -sum(ends) > 1e-5


def test_uniqueness_agrees_with_a_linear_programme():
    seen = set()
    for seed in range(150):
        x, y, classes = exact.problem(seed)
        x = np.c_[x, -x[:, :1], x[:, :2].sum(axis=1) / 2][:, : x.shape[1] + seed % 3]
        if classes < 3:
            kind = sf.Logistic if classes else sf.Linear
            fit = sf.fit(kind(l1=10.0 ** -(1 + seed % 4), standardize=False), x, y)
            expected = "not_unique" if has_other_minima(x, fit) else "global_minimum"
            assert fit.verdict == expected, seed
            seen.add(expected)
    assert len(seen) == 2


@pytest.mark.parametrize("family", FAMILIES)
def test_a_solver_that_stops_short_gets_no_certificate(family, monkeypatch):
    solve = proximal.minimise_quadratic
    monkeypatch.setattr(proximal, "minimise_quadratic", lambda *given: solve(*given) * 0.99)
    assert sf.fit(FAMILIES[family](l1=0.01), *problem(family, 200, 5)).verdict == "unverified"


def test_rows_with_a_missing_value_are_left_out():
    x, y = table(50, 300)
    x[7, 250] = np.nan
    fit = sf.fit(sf.Linear(l1=0.1), x, y)
    assert fit.rows_dropped == 1
    assert_optimal(fit, np.delete(x, 7, 0), np.delete(y, 7), 0.1)


def test_counts_that_are_all_zero_are_refused():
    with pytest.raises(sf.InputError, match="zero in every row"):
        sf.fit(sf.Poisson(l1=0.1), [1, 2, 3], [0, 0, 0])
