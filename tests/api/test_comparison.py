import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn import linear_model, metrics
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import surefit as sf
from surefit.data.cleaning import clean
from surefit.data.dataset import select
from surefit.data.folds import fold_numbers

RNG = np.random.default_rng(0)
X = RNG.normal(size=(240, 2)) * [1, 50] + [3, 1000]
SCORE = X[:, 0] - 3 + (X[:, 1] - 1000) / 80
NOISE = RNG.normal(size=240)
WEIGHTS = RNG.uniform(0.5, 2, 240)
FRAME = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": SCORE + NOISE})


def peer_predictions(estimator, y, classify=False, weights=None):
    folds = fold_numbers(clean(select(X, y, classify=classify), "drop"), 5, 0)
    method = "predict_proba" if classify else "predict"
    x, given = (X - X.mean(axis=0)) / X.std(axis=0), {"sample_weight": weights}
    return folds, cross_val_predict(
        estimator, x, y, cv=PredefinedSplit(folds), method=method, params=given
    )


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_scores_for_numbers(weights, tier):
    y = SCORE + NOISE
    _, predicted = peer_predictions(linear_model.LinearRegression(), y, weights=weights)
    expected = {
        "mse": metrics.mean_squared_error(y, predicted, sample_weight=weights),
        "mae": metrics.mean_absolute_error(y, predicted, sample_weight=weights),
        "r_squared": metrics.r2_score(y, predicted, sample_weight=weights),
    }
    assert sf.compare([sf.Linear()], X, y, weights=weights).best.scores == pytest.approx(expected)


@pytest.mark.parametrize(("model", "cuts"), [(sf.Logistic(), [0]), (sf.Softmax(), [-1, 1])])
def test_scores_for_classes(model, cuts):
    y = np.digitize(SCORE + NOISE, cuts)
    peer = linear_model.LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    folds, chances = peer_predictions(peer, y, classify=True)
    expected = {
        "log_loss": metrics.log_loss(y, chances),
        "accuracy": (chances.argmax(1) == y).mean(),
    }
    if len(cuts) == 1:
        areas = [metrics.roc_auc_score(y[folds == k], chances[folds == k, 1]) for k in range(5)]
        expected["auc"] = np.mean(areas)
    assert sf.compare([model], X, y).best.scores == pytest.approx(expected)


def test_counts_are_ranked_by_deviance_and_keep_their_offset():
    y = np.random.default_rng(1).poisson(np.exp(SCORE / 2) * WEIGHTS)
    peer = linear_model.PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-12)
    means = peer_predictions(peer, y / WEIGHTS, weights=WEIGHTS)[1] * WEIGHTS
    best = sf.compare([sf.Poisson()], X, y, offset=np.log(WEIGHTS)).best
    assert best.scores["deviance"] == pytest.approx(metrics.mean_poisson_deviance(y, means))
    mixed = sf.compare([sf.Linear(), sf.Poisson()], X, y)
    errors = {each.name: each.scores[mixed.criterion] for each in mixed}
    assert errors["Poisson()"] == pytest.approx(np.mean((peer_predictions(peer, y)[1] - y) ** 2))


def test_finds_the_degree():
    y = SCORE**2 + NOISE
    result = sf.compare([sf.Linear(degree=n) for n in (1, 2, 3, 7)], X, y)
    assert result.simplest.model == sf.Linear(degree=2)
    assert {each.name: each.ties_with_best for each in result}["Linear()"] is False
    assert "Linear(degree=2)" in result.explanation


def test_the_gap_has_the_standard_error_of_paired_differences():
    y = SCORE + NOISE
    both = sf.compare({"line": sf.Linear(), "flat": (sf.Linear(), {"features": []})}, X, y)
    folds, line = peer_predictions(linear_model.LinearRegression(), y)
    flat = np.array([y[folds != fold].mean() for fold in folds])
    excess = (flat - y) ** 2 - (line - y) ** 2
    assert both.standings[1].gap == pytest.approx(excess.mean())
    assert both.standings[1].gap_stderr == pytest.approx(excess.std(ddof=1) / np.sqrt(240))


def test_exact_fits_tie_whatever_their_rounding():
    result = sf.compare([sf.Linear(degree=n) for n in (3, 2, 1)], X, SCORE)
    assert result.simplest.name == "Linear()"


def test_a_network_beats_a_plane_on_a_kink():
    result = sf.compare([sf.Linear(), sf.Network(hidden=8)], X, np.abs(SCORE) + NOISE / 10, folds=2)
    assert (result.best.name, result.best.verdicts) == ("Network(hidden=8)", ["stopped_early"] * 2)


def test_a_curve_is_scored_like_any_model():
    frame = FRAME.assign(y=np.exp(-FRAME["a"]) + NOISE / 100)
    line = (sf.Linear(), {"features": "a"})
    result = sf.compare([sf.Curve("c + d*a"), line, sf.Curve("c*exp(-a/tau)")], frame, "y", folds=3)
    assert result.best.name == "Curve('c*exp(-a/tau)')"
    assert result.standings[1].scores == pytest.approx(result.standings[2].scores)


def test_a_sparse_matrix_gives_the_scores_of_the_dense_one():
    x = X * (X.mean(axis=0) < X)
    thin, dense = (sf.compare([sf.Linear(l2=0.1)], each, SCORE) for each in (csr_array(x), x))
    assert thin.best.scores == pytest.approx(dense.best.scores)


def test_every_model_is_scored_on_the_rows_that_all_can_use():
    holed = FRAME.assign(b=FRAME["b"].mask(FRAME.index % 6 == 0))
    models = [(sf.Linear(), {"features": "a"}), sf.Linear()]
    result, complete = (sf.compare(models, frame, "y") for frame in (holed, holed.dropna()))
    assert result.rows == 200
    for each, expected in zip(result, complete):
        assert each.scores == pytest.approx(expected.scores)
    assert "Left out 40 rows with no value in b" in str(result)


def test_rare_levels_and_classes_are_always_fitted():
    site = ["lonely", *["east", "west"] * 119, "east"]
    label = [*np.where(SCORE + NOISE > 0, "up", "down")[:-1], "aside"]
    result = sf.compare([sf.Softmax(l2=0.1)], FRAME.assign(site=site, y=label), "y")
    assert result.rows == 238
    assert np.isfinite(result.best.scores["log_loss"])
    assert "never scored: 2 rows" in str(result)


def test_doubtful_fits_are_named():
    slow = {"optimizer": sf.GradientDescent(rate=1e-9, steps=3)}
    result = sf.compare([sf.Logistic(), (sf.Logistic(), slow)], X, SCORE > 0)
    assert "In 5 of 5 folds, Logistic() had no finite minimum" in result.notes[0]


def test_a_model_that_diverges_comes_last():
    wild = {"optimizer": sf.GradientDescent(rate=10, steps=500)}
    result = sf.compare({"<wild>": (sf.Linear(), wild), "line": sf.Linear()}, FRAME, "y")
    assert [(each.name, each.ties_with_best) for each in result] == [
        ("line", True),
        ("<wild>", False),
    ]
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["best"] == "line"
    assert result.to_frame()["model"].to_list() == ["line", "<wild>"]
    assert "<wild>" not in result._repr_html_()
    assert len(pickle.dumps(result)) < 2000


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ([], {}, "list of models"),
        (sf.Linear(), {}, "list of models"),
        ([sf.Linear], {}, "brackets"),
        ([sf.Linear(), sf.Logistic()], {}, "no score in common"),
        ([(sf.Linear(), {"weights": "a"})], {}, "but not weights"),
        ([sf.Linear()], {"folds": 1}, "2 or more"),
        ([sf.Linear()], {"folds": 241}, "240 rows cannot"),
    ],
)
def test_bad_input(models, options, message):
    with pytest.raises(sf.InputError, match=message):
        sf.compare(models, X, SCORE > 0, **options)
