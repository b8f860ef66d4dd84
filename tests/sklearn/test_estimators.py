import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import curve_fit
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_estimator,
)

import surefit as sf
from surefit.sklearn import (
    CurveRegressor,
    LinearRegression,
    LogisticRegression,
    NetworkClassifier,
    NetworkRegressor,
    PoissonRegressor,
)

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 3)) + np.arange(3)
Y = X @ [1.0, -0.5, 0.25] + RNG.normal(size=200)
WEIGHTS = RNG.uniform(0.5, 2, 200)
EXACT = {"solver": "newton-cholesky", "tol": 1e-12}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        LinearRegression(),
        LogisticRegression(),
        PoissonRegressor(),
        CurveRegressor(),
        LinearRegression(l1=0.01),
        LogisticRegression(l1=0.01, l2=0.01),
        # The default training passes too, but its hundreds of fits would have to be compiled.
        NetworkRegressor(16, optimizer=sf.LBFGS(steps=40)),
        NetworkClassifier(16, optimizer=sf.LBFGS(steps=40)),
    ],
    ids=repr,
)
def test_passes_the_checks_of_scikit_learn(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    if isinstance(estimator, CurveRegressor):
        estimator = CurveRegressor("a + b*col_0")
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def assert_same_coefficients(ours, theirs, y):
    for estimator in (ours, theirs):
        estimator.fit(X, y, sample_weight=WEIGHTS)
    assert_allclose(ours.coef_, theirs.coef_, rtol=1e-6, atol=1e-9, strict=True)
    assert_allclose(ours.intercept_, theirs.intercept_, rtol=1e-6, strict=True)
    assert ours.verdict_ == "global_minimum"


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_least_squares_and_ridge(fit_intercept):
    ours = LinearRegression(fit_intercept=fit_intercept)
    assert_same_coefficients(ours, linear_model.LinearRegression(fit_intercept=fit_intercept), Y)
    ours.set_params(l2=30 / WEIGHTS.sum(), standardize=False)
    assert_same_coefficients(ours, linear_model.Ridge(30, fit_intercept=fit_intercept), Y)


@pytest.mark.parametrize("cuts", [[0], [-1, 0, 1]])
@pytest.mark.parametrize("inverse", [np.inf, 0.1])
def test_logistic_regression(cuts, inverse):
    y = np.array(["d", "a", "c", "b"])[np.digitize(Y, cuts)]
    ours = LogisticRegression(l2=1 / (inverse * WEIGHTS.sum()), standardize=False)
    theirs = linear_model.LogisticRegression(C=inverse, **EXACT)
    assert_same_coefficients(ours, theirs, y)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X), strict=True)
    for method in ("decision_function", "predict_proba", "predict_log_proba"):
        assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), atol=1e-7)


@pytest.mark.parametrize("class_weight", ["balanced", {True: 5}])
def test_class_weights(class_weight):
    theirs = linear_model.LogisticRegression(C=np.inf, class_weight=class_weight, **EXACT)
    assert_same_coefficients(LogisticRegression(class_weight=class_weight), theirs, Y > 1)


def test_poisson():
    y = np.random.default_rng(1).poisson(np.exp(Y / 2))
    rates = linear_model.PoissonRegressor(alpha=0, **EXACT).fit(X, y / WEIGHTS, WEIGHTS)
    ours = PoissonRegressor().fit(X, y, offset=np.log(WEIGHTS))
    assert_allclose(ours.predict(X, offset=0), rates.predict(X))


def decay(t, height, tau):
    return height * np.exp(-t / tau)


@pytest.mark.parametrize(
    ("estimator", "columns"),
    [
        (CurveRegressor("height*exp(-x/tau)"), 1),
        (CurveRegressor("height*exp(-x1/tau)"), 1),
        (CurveRegressor("height*exp(-x1/tau)"), 3),
        (CurveRegressor("height*exp(-t/tau)", features=["t"]), 1),
        (CurveRegressor(decay, start=[1, 1]), 1),
    ],
)
def test_curves(estimator, columns):
    y, sigma = decay(X[:, 0], 3, 2) + Y / 50, WEIGHTS / 50
    best, covariance = curve_fit(decay, X[:, 0], y, sigma=sigma, absolute_sigma=True)
    estimator.fit(X[:, :columns], y, sigma=sigma)
    assert estimator.params_ == pytest.approx({"height": best[0], "tau": best[1]})
    assert_allclose(estimator.result_.covariance, covariance, rtol=1e-4)
    assert_allclose(estimator.predict(X[:, :columns]), decay(X[:, 0], *best), rtol=1e-6)
    assert estimator.verdict_ == "local_minimum"


def test_a_search_over_formulas():
    frame, formulas = pd.DataFrame({"t": X[:, 0]}), ["a + b*t", "a*exp(-t/tau)"]
    search = GridSearchCV(CurveRegressor(), {"formula": formulas}, cv=2, error_score="raise")
    assert search.fit(frame, decay(frame["t"], 3, 2)).best_params_ == {"formula": formulas[1]}


def test_a_network_is_the_one_that_fit_trains():
    expected = sf.fit(sf.Network(8), X, Y, seed=4).predict(X)
    np.testing.assert_array_equal(
        NetworkRegressor(8, random_state=4).fit(X, Y).predict(X), expected
    )


def test_a_network_on_separable_rows_survives_the_underflow_of_its_gradient():
    x = 3 * np.random.RandomState(0).uniform(size=(20, 3))
    with pytest.warns(ConvergenceWarning, match="no_finite_minimum"):
        fitted = NetworkClassifier().fit(x, x[:, 0].astype(int))
    assert fitted.score(x, x[:, 0].astype(int)) == 1


def test_a_separated_first_class_warns_and_keeps_its_row_of_coefficients():
    y = np.where(X[:, 0] > 1, 0, 1 + (Y > 0))
    with pytest.warns(ConvergenceWarning, match="no_finite_minimum"):
        fitted = LogisticRegression().fit(X, y)
    assert fitted.verdict_ == "no_finite_minimum"
    assert_allclose(X @ fitted.coef_.T + fitted.intercept_, fitted.decision_function(X), 1e-6, 1e-6)


@pytest.mark.parametrize("library", [pd, pl])
def test_frames_keep_their_names_and_may_hold_text(library):
    frame = library.DataFrame({"dose": X[:, 0], "site": np.where(X[:, 1] > 1, "up", "down")})
    fitted = LinearRegression().fit(frame, Y)
    assert fitted.result_.names == ["intercept", "dose", "site=up"]
    assert_allclose(fitted.predict(frame), sf.fit(sf.Linear(), frame, Y).predict(frame))


def test_every_column_of_a_frame_has_its_coefficient():
    frame = pd.DataFrame(X, columns=["Unnamed: 0", "a", "b"])
    assert_allclose(LinearRegression().fit(frame, Y).coef_, LinearRegression().fit(X, Y).coef_)


def test_missing_values_are_refused_and_never_dropped():
    frame = pd.DataFrame({"dose": X[:, 0]})
    holed = frame.mask(frame > 2)
    with pytest.raises(ValueError, match="'dose' has a missing value"):
        LinearRegression().fit(holed, Y)
    with pytest.raises(ValueError, match="no prediction for row"):
        LogisticRegression().fit(frame, Y > 0).predict(holed)


def test_grid_search_over_a_pipeline_in_other_processes():
    y = Y + X[:, 0] ** 2
    grid = {"linearregression__degree": [1, 2], "linearregression__l2": [0, 100]}
    search = GridSearchCV(make_pipeline(StandardScaler(), LinearRegression()), grid, n_jobs=2, cv=2)
    search.set_params(error_score="raise").fit(X, y)
    assert search.best_params_ == {"linearregression__degree": 2, "linearregression__l2": 0}
    stored = pickle.dumps(search.best_estimator_)
    assert len(stored) < X.nbytes + 2000
    assert pickle.loads(stored)[-1].verdict_ == "global_minimum"
    np.testing.assert_array_equal(pickle.loads(stored).predict(X), search.predict(X))
