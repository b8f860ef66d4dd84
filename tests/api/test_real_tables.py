import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import surefit as sf


def load(reference, name):
    return pd.read_csv(reference / "tables" / f"{name}.csv")


def design(frame, names):
    dummies = pd.get_dummies(frame, prefix_sep="=", dtype=float).assign(intercept=1.0)
    return dummies[names].astype(float)


def assert_agrees(fit, peer):
    np.testing.assert_allclose(fit.params, np.ravel(peer.params, "F"), rtol=1e-6, atol=1e-10)
    np.testing.assert_allclose(fit.stderr, np.ravel(peer.bse, "F"), rtol=1e-6)
    assert fit.verdict == "global_minimum"


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("diamonds", "price"),
        ("randhie", "mdvis"),
        ("california_housing", "median_house_value"),
        ("penguins", "body_mass_g"),
    ],
)
def test_least_squares_agrees_with_statsmodels(reference, name, target, tier):
    frame = load(reference, name)
    fit = sf.fit(sf.Linear(), frame, target)
    complete = frame.dropna()
    peer = sm.OLS(complete[target], design(complete, fit.names)).fit(method="qr")
    assert_agrees(fit, peer)
    assert fit.rows_dropped == len(frame) - len(complete)
    assert fit.rss == pytest.approx(peer.ssr, rel=1e-10)
    np.testing.assert_allclose(fit.predict(complete), peer.fittedvalues, rtol=1e-6)


def test_logistic_and_softmax_agree_with_statsmodels(reference, tier):
    frame = load(reference, "anes96")
    fit = sf.fit(sf.Logistic(), frame, "vote")
    assert_agrees(fit, sm.Logit(frame["vote"], design(frame, fit.names)).fit(disp=0, tol=1e-12))
    fit = sf.fit(sf.Softmax(), frame, "PID")
    x = design(frame, ["intercept", *frame.columns.drop("PID")])
    peer = sm.MNLogit(frame["PID"], x).fit(disp=0, tol=1e-12)
    assert_agrees(fit, peer)
    np.testing.assert_allclose(fit.predict_proba(frame), peer.predict(x), rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "target", "model"),
    [
        ("iris", "species", sf.Softmax()),
        ("wine", "cultivar", sf.Softmax()),
        ("penguins", "species", sf.Softmax()),
        ("breast_cancer", "diagnosis", sf.Logistic()),
        ("digits", "digit", sf.Softmax()),
    ],
)
def test_separated_tables(reference, name, target, model, tier):
    frame = load(reference, name).dropna()
    fit = sf.fit(model, frame, target)
    assert fit.verdict == "no_finite_minimum"
    wrong = (fit.predict(frame) != frame[target]).sum()
    assert wrong == (2 if name == "iris" else 0)


def test_iris_still_estimates_the_pair_that_overlaps(reference):
    frame = load(reference, "iris")
    fit = sf.fit(sf.Softmax(), frame, "species")
    pair = frame[frame["species"] != "setosa"]
    x = design(pair, ["intercept", *frame.columns.drop("species")])
    peer = sm.Logit(pair["species"] == "virginica", x).fit(disp=0, tol=1e-12)
    assert fit.undetermined == [f"setosa:{name}" for name in x]
    np.testing.assert_allclose(fit.params[5:], peer.params, rtol=1e-7)
    np.testing.assert_allclose(fit.stderr[5:], peer.bse, rtol=1e-6)


def test_one_destination_separates_the_flights(reference, compiled):
    frame = load(reference, "flights_late")
    fit = sf.fit(sf.Logistic(), frame, "late")
    assert (fit.verdict, fit.undetermined) == ("no_finite_minimum", ["dest=LEX"])
    rest = frame[frame["dest"] != "LEX"]
    kept = np.array(fit.names) != "dest=LEX"
    x = design(rest, list(np.array(fit.names)[kept])).to_numpy()
    chances = 1 / (1 + np.exp(-x @ fit.params[kept]))
    covariance = np.linalg.inv(x.T @ (x * (chances * (1 - chances))[:, None]))
    newton_step = covariance @ (x.T @ (chances - rest["late"].to_numpy()))
    assert np.abs(newton_step / fit.stderr[kept]).max() < 1e-7
    np.testing.assert_allclose(fit.stderr[kept], np.sqrt(covariance.diagonal()), rtol=1e-6)
