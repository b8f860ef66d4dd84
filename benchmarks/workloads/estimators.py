"""The scikit-learn estimators and `compare`, beside scikit-learn's own."""

import numpy as np

import surefit as sf
from benchmarks.race import Entrant, workload
from benchmarks.tables import log_loss, squared_loss, table


def _pair(classes):
    """Ours, and scikit-learn's with its fastest solver for the same problem."""
    from sklearn import linear_model

    from surefit import sklearn as estimators

    if not classes:
        return estimators.LinearRegression(), linear_model.LinearRegression()
    theirs = linear_model.LogisticRegression(C=np.inf, solver="newton-cholesky")
    return estimators.LogisticRegression(), theirs


def _loss(estimator, x, y):
    if hasattr(estimator, "classes_"):
        return log_loss(np.log(estimator.predict_proba(x)), y)
    return squared_loss(estimator.predict(x), y)


@workload("Estimator LinearRegression, 200 x 5", rows=200, columns=5, classes=0)
@workload("Estimator LinearRegression, 200,000 x 50", classes=0)
@workload("Estimator LogisticRegression, 200 x 5", rows=200, columns=5)
@workload("Estimator LogisticRegression, 200,000 x 50")
def fitting(rows=200_000, columns=50, classes=2):
    x, y = table(rows, columns, classes)
    return {
        name: Entrant(lambda each=each: each.fit(x, y), lambda fitted: _loss(fitted, x, y))
        for name, each in zip(("surefit", "scikit-learn"), _pair(classes))
    }


@workload("Estimator predict_proba, 1 x 20", rows=1)
@workload("Estimator predict_proba, 1,000,000 x 20", rows=1_000_000)
def predicting(rows):
    x, y = table(max(rows, 5000), 20, 2)
    fitted = [estimator.fit(x[:5000], y[:5000]) for estimator in _pair(2)]
    return {
        name: Entrant(lambda each=each: each.predict_proba(x[:rows]))
        for name, each in zip(("surefit", "scikit-learn"), fitted)
    }


@workload("Estimator in GridSearchCV, logistic, 50,000 x 20, 4 penalties", tolerance=1e-5)
def grid_search(rows=50_000):
    from sklearn.model_selection import GridSearchCV

    x, y = table(rows, 20, 2)
    ours, theirs = _pair(2)
    inverses = np.array([0.001, 0.01, 0.1, 1])
    grids = {
        "surefit": (ours.set_params(standardize=False), {"l2": 1 / (inverses * 0.8 * rows)}),
        "scikit-learn": (theirs, {"C": inverses}),
    }
    return {
        name: Entrant(
            lambda each=each: GridSearchCV(*each, scoring="neg_log_loss").fit(x, y),
            lambda search: -search.best_score_,
        )
        for name, each in grids.items()
    }


@workload("Estimator NetworkRegressor, 20,000 x 8, held-out loss", tolerance=0.02)
def network():
    from sklearn.neural_network import MLPRegressor

    from surefit.sklearn import NetworkRegressor

    x, y = table(40_000, 8)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    y += np.abs(x[:, 0]) * x[:, 1]
    estimators = {
        "surefit": NetworkRegressor(64),
        "scikit-learn": MLPRegressor(hidden_layer_sizes=(64,), early_stopping=True, random_state=0),
    }
    return {
        name: Entrant(
            lambda each=each: each.fit(x[::2], y[::2]),
            lambda fitted: _loss(fitted, x[1::2], y[1::2]),
        )
        for name, each in estimators.items()
    }


@workload("Estimator CurveRegressor, 10,000 points, from a start")
def curve():
    from scipy.optimize import curve_fit

    from surefit.sklearn import CurveRegressor

    def decay(x, height, tau, baseline):
        return height * np.exp(-x / tau) + baseline

    rng, start = np.random.default_rng(0), [1, 1, 0]
    x = rng.uniform(0, 10, (10_000, 1))
    y = decay(x[:, 0], 3, 2, 0.5) + rng.normal(0, 0.1, len(x))
    ours = CurveRegressor("exponential_decay", start=start, search=False)
    return {
        "surefit": Entrant(lambda: ours.fit(x, y), lambda fitted: _loss(fitted, x, y)),
        "curve_fit": Entrant(
            lambda: curve_fit(decay, x[:, 0], y, start)[0],
            lambda best: squared_loss(decay(x[:, 0], *best), y),
        ),
    }


@workload("Compare degrees 1 to 3, least squares, 300 x 4", rows=300, classes=0)
@workload("Compare degrees 1 to 3, least squares, 100,000 x 4", classes=0)
@workload("Compare degrees 1 to 3, logistic, 100,000 x 4")
def comparing(rows=100_000, classes=2):
    from sklearn.model_selection import cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import PolynomialFeatures, StandardScaler

    x, y = table(rows, 4, classes)
    models = [(sf.Logistic if classes else sf.Linear)(degree) for degree in (1, 2, 3)]
    pipelines = [
        make_pipeline(
            StandardScaler(), PolynomialFeatures(degree, include_bias=False), _pair(classes)[1]
        )
        for degree in (1, 2, 3)
    ]
    scoring = "neg_log_loss" if classes else "neg_mean_squared_error"
    return {
        "surefit": Entrant(lambda: sf.compare(models, x, y)),
        "scikit-learn": Entrant(
            lambda: [cross_val_score(each, x, y, scoring=scoring) for each in pipelines]
        ),
    }
