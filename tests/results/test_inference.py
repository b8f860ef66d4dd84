import json
import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from scipy.sparse import csr_array
from sklearn.metrics import roc_auc_score

import surefit as sf
from surefit.results import ranking

KINDS = ["HC0", "HC1", "HC2", "HC3"]


def table(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "size": rng.normal(5000, 300, rows),
            "dose": rng.uniform(0, 1e-3, rows),
            "site": rng.choice(["north", "south", "west"], rows),
            "weight": rng.uniform(0.5, 3, rows),
            "hours": rng.uniform(1, 4, rows),
        }
    )
    score = (frame["size"] - 5000) / 400 + 900 * frame["dose"] - 0.6 * (frame["site"] == "west")
    return frame.assign(
        value=score + rng.normal(size=rows) * frame["hours"],
        event=(score + rng.logistic(size=rows) > 0).astype(int),
        count=rng.poisson(np.exp(score / 2) * frame["hours"]),
        grade=np.digitize(score + rng.logistic(size=rows), [-0.5, 1]),
    )


def fitted(model, frame, target, **options):
    return sf.fit(model, frame, target, features=["size", "dose", "site"], **options)


def design(frame, names):
    return pd.get_dummies(frame, prefix_sep="=").assign(intercept=1)[names].astype(float)


def assert_terms_agree(fit, peer):
    assert_allclose(fit.stderr, np.ravel(peer.bse, "F"), rtol=1e-6)
    expected = np.ravel(peer.pvalues, "F")
    # A p-value of 1e-100 moves 500 times as fast as its standard error.
    assert_allclose(fit.p_values, expected, rtol=1e-6, atol=1e-14)
    ends = np.asarray(peer.conf_int(0.1)).reshape(-1, 2).T
    assert_allclose(fit.intervals(0.9) / fit.stderr, ends / fit.stderr, rtol=1e-6, atol=1e-6)


def assert_least_squares_agrees(fit, model):
    peer = model.fit(method="qr")
    assert_terms_agree(fit, peer)
    assert_allclose(
        [fit.r_squared, fit.adjusted_r_squared, fit.log_likelihood, fit.aic, fit.bic],
        [peer.rsquared, peer.rsquared_adj, peer.llf, peer.aic, peer.bic],
        rtol=1e-8,
    )
    for kind in KINDS:
        assert_terms_agree(fit.robust(kind), model.fit(cov_type=kind))
    return peer


def assert_likelihood_agrees(fit, model):
    peer = model.fit(method="newton", disp=0, tol=1e-12)
    assert_terms_agree(fit, peer)
    assert_allclose([fit.log_likelihood, fit.aic, fit.bic], [peer.llf, peer.aic, peer.bic], 1e-9)
    robust = model.fit(method="newton", disp=0, tol=1e-12, cov_type="HC0")
    assert_terms_agree(fit.robust("HC0"), robust)
    return peer


@pytest.mark.parametrize("weights", [None, "weight"])
def test_least_squares(weights, tier):
    frame = table()
    fit = fitted(sf.Linear(), frame, "value", weights=weights)
    x, each = design(frame, fit.names), frame[weights] if weights else 1.0
    peer = assert_least_squares_agrees(fit, sm.WLS(frame["value"], x, each))
    assert_allclose(fit.covariance, peer.cov_params(), rtol=1e-7)
    expected = peer.get_prediction(x, weights=each)
    assert_allclose(fit.predict_interval(frame, weights=weights), expected.conf_int(obs=True).T)
    assert_allclose(fit.predict_interval(frame, 0.8, "confidence"), expected.conf_int(alpha=0.2).T)


@pytest.mark.parametrize("features", [["size", "dose"], ["size", "site"]])
def test_r_squared_is_about_the_mean_only_if_the_model_holds_a_constant(features):
    frame = table()
    fit = sf.fit(sf.Linear(intercept=False), frame, "value", features=features)
    assert_least_squares_agrees(fit, sm.OLS(frame["value"], design(frame, fit.names)))


def test_sigma_is_known_so_intervals_are_normal():
    frame = table()
    fit = fitted(sf.Linear(), frame, "value", sigma="hours")
    assert_allclose(fit.intervals().upper, fit.params + stats.norm.ppf(0.975) * fit.stderr)
    law = stats.norm(fit.predict(frame), frame["hours"])
    assert fit.log_likelihood == pytest.approx(law.logpdf(frame["value"]).sum())
    with pytest.raises(sf.InputError, match="Pass sigma="):
        fit.predict_interval(frame)
    lower, upper = fit.predict_interval(frame, sigma="hours")
    assert 0.91 < ((lower < frame["value"]) & (frame["value"] < upper)).mean() < 0.99


def test_a_straight_curve_has_the_figures_of_the_line():
    frame = table()
    curve = sf.fit(sf.Curve("a + b*dose"), frame, "value", weights="weight")
    peer = sm.WLS(frame["value"], design(frame, ["intercept", "dose"]), frame["weight"])
    expected = assert_least_squares_agrees(curve, peer).get_prediction().conf_int().T
    assert_allclose(curve.predict_interval(frame, kind="confidence"), expected, rtol=1e-6)


def test_logistic(tier):
    frame = table()
    fit = fitted(sf.Logistic(), frame, "event")
    x = design(frame, fit.names)
    peer = assert_likelihood_agrees(fit, sm.Logit(frame["event"], x))
    assert_allclose(np.log(fit.odds_ratios[[1, 3, 4]]), peer.params.iloc[[1, 3, 4]])
    assert fit.accuracy == pytest.approx(((peer.predict(x) > 0.5) == frame["event"]).mean())
    assert fit.auc == pytest.approx(roc_auc_score(frame["event"], peer.predict(x)))
    band = fit.predict_interval(frame, kind="confidence")
    assert_allclose(band, peer.get_prediction(x).conf_int().T, rtol=1e-6)


@pytest.mark.parametrize(("model", "target"), [(sf.Linear(), "value"), (sf.Softmax(), "grade")])
def test_an_optimiser_that_reaches_the_minimum_has_the_same_figures(model, target):
    frame = table()
    run, best = (fitted(model, frame, target, optimizer=each) for each in (sf.Newton(), None))
    assert_allclose(run.robust().stderr, best.robust().stderr, rtol=1e-6)
    bands = (fit.predict_interval(frame, kind="confidence") for fit in (run, best))
    assert_allclose(*bands, rtol=1e-6)


@pytest.mark.parametrize(("model", "target"), [(sf.Linear(), "value"), (sf.Softmax(), "grade")])
def test_a_sparse_matrix_has_the_figures_of_the_dense_one(model, target):
    frame = table()
    x = design(frame, ["size", "dose", "site=west"]).to_numpy()
    thin, dense = (sf.fit(model, each, frame[target]) for each in (csr_array(x), x))
    assert thin.aic == pytest.approx(dense.aic)
    assert_allclose(thin.robust().stderr, dense.robust().stderr, rtol=1e-6)
    band = thin.predict_interval(csr_array(x), kind="confidence")
    assert_allclose(band, dense.predict_interval(x, kind="confidence"), rtol=1e-6)


def test_softmax():
    frame = table()
    fit = fitted(sf.Softmax(), frame, "grade")
    x = design(frame, [name[2:] for name in fit.names[:5]])
    assert_likelihood_agrees(fit, sm.MNLogit(frame["grade"], x))
    lower, upper = fit.predict_interval(frame, kind="confidence")
    assert ((lower < fit.predict_proba(frame)) & (fit.predict_proba(frame) < upper)).all()


def test_softmax_of_two_classes_is_logistic():
    frame = table()
    first, second = (fitted(model, frame, "event") for model in (sf.Softmax(), sf.Logistic()))
    assert_allclose(first.robust().stderr, second.robust().stderr)
    assert_allclose(*(fit.predict_interval(frame, kind="confidence") for fit in (first, second)))
    assert first.auc == pytest.approx(second.auc)


def test_poisson_with_an_offset():
    frame = table().assign(time=lambda frame: np.log(frame["hours"]))
    fit = fitted(sf.Poisson(), frame, "count", offset="time")
    x = design(frame, fit.names)
    peer = assert_likelihood_agrees(fit, sm.Poisson(frame["count"], x, offset=frame["time"]))
    assert_allclose(fit.predict(frame), peer.predict())
    assert_allclose(fit.predict(frame, offset=0), peer.predict() / frame["hours"])
    assert_allclose(
        fit.predict_interval(frame, kind="confidence"),
        peer.get_prediction(x, offset=frame["time"].values).conf_int().T,
    )
    plain = stats.poisson(peer.predict()).interval(0.95)
    assert np.abs(np.subtract(fit.predict_interval(frame), plain)).max() <= 2


def test_an_offset_is_never_left_out_or_guessed():
    frame = table()
    logs = np.log(frame["hours"])  # which is still named "hours"
    fit = fitted(sf.Poisson(), frame, "count", offset=logs)
    with pytest.raises(sf.InputError, match="needs one too"):
        fit.predict(frame)
    assert fit.predict(frame, offset=logs).sum() == pytest.approx(frame["count"].sum())
    with pytest.raises(sf.InputError, match="takes none"):
        fitted(sf.Poisson(), frame, "count").predict(frame, offset=logs)


def test_auc_with_ties_and_weights():
    frame = table()
    fit = sf.fit(sf.Logistic(), frame, "event", features="site", weights="weight")
    chances = fit.predict_proba(frame)[:, 1]
    expected = roc_auc_score(frame["event"], chances, sample_weight=frame["weight"])
    assert fit.auc == pytest.approx(expected, abs=1e-12)


def test_auc_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(ranking, "_EXACT_UP_TO", 8192)
    monkeypatch.setattr(ranking, "_POOLS", 4096)
    frame = table(60_000)
    fit = fitted(sf.Logistic(), frame, "event")
    expected = roc_auc_score(frame["event"], fit.predict_proba(frame)[:, 1])
    assert fit.auc == pytest.approx(expected, abs=1 / 4096)


def test_undetermined_terms_get_nothing_and_the_others_keep_theirs():
    frame = table().assign(twice=lambda frame: 2 * frame["dose"])
    fit = sf.fit(sf.Linear(), frame, "value", features=["size", "dose", "twice"])
    plain = sf.fit(sf.Linear(), frame, "value", features=["size", "dose"])
    assert_allclose(fit.p_values, [*plain.p_values[:2], np.nan, np.nan])
    assert_allclose(fit.robust().stderr, [*plain.robust().stderr[:2], np.nan, np.nan])
    assert fit.aic == pytest.approx(plain.aic)
    assert fit.to_frame()["p_value"].is_null().to_list() == [False, False, True, True]
    for kept in (fit, pickle.loads(pickle.dumps(fit))):
        assert_allclose(kept.predict_interval(frame), plain.predict_interval(frame))
        assert np.isinf(kept.predict_interval(frame.assign(twice=1.0))).all()


def test_a_separated_level_has_no_p_value_and_an_open_band():
    frame = table()
    frame.loc[frame["site"] == "west", "event"] = 0
    fit = fitted(sf.Logistic(), frame, "event")
    rest = fitted(sf.Logistic(), frame[frame["site"] != "west"], "event")
    assert_allclose(fit.p_values, [*rest.p_values, np.nan], rtol=1e-6)
    lower, upper = fit.predict_interval(frame, kind="confidence")
    assert ((upper - lower == 1) == (frame["site"] == "west")).all()


def test_a_penalised_fit_has_no_p_values():
    fit = fitted(sf.Linear(l2=0.1), table(), "value")
    assert np.isnan(fit.p_values).all()
    assert fit.aic is None
    assert 0 < fit.r_squared < 1
    assert "since a penalty" in str(fit)
    with pytest.raises(sf.InputError, match="penalty"):
        fit.robust()


@pytest.mark.parametrize(
    "options", [{"l2": 0.1}, {"l2": "auto"}, {"l1": 0.02}, {"firth": True}], ids=str
)
def test_measures_leave_out_the_penalty(options):
    frame = table()
    fit = fitted(sf.Logistic(**options), frame, "event", weights="weight")
    law = stats.bernoulli(fit.predict_proba(frame)[:, 1])
    assert fit.log_likelihood == pytest.approx(frame["weight"] @ law.logpmf(frame["event"]))


def test_bands_keep_their_digits_far_from_zero():
    steps = np.arange(50.0)
    y = np.random.default_rng(0).normal(size=50) + steps**2 / 100
    near, far = (sf.fit(sf.Linear(degree=3), x, y) for x in (steps, steps + 1.7e9))
    assert_allclose(far.predict_interval(steps + 1.7e9), near.predict_interval(steps))
    assert sf.fit(sf.Linear(degree=3), steps, y + 1e9).r_squared == pytest.approx(near.r_squared)


def test_a_pickle_keeps_the_figures_and_no_rows():
    frame = table(5000)
    fit = fitted(sf.Linear(), frame, "value").robust()
    stored = pickle.dumps(fit)
    assert len(stored) < 5000
    assert pickle.loads(stored).to_dict() == fit.to_dict()
    with pytest.raises(sf.InputError, match="before saving"):
        pickle.loads(stored).robust()


def test_rows_that_were_changed_after_the_fit_give_no_figures():
    x, y = np.random.default_rng(0).normal(size=(2, 50))
    fit = sf.fit(sf.Linear(), x, y)
    y *= 2
    with pytest.raises(sf.InputError, match="changed since the fit"):
        _ = fit.r_squared
    assert "changed since the fit" in str(fit)


@pytest.mark.parametrize("level", [0, 95, "0.9", np.nan])
def test_a_level_is_a_share(level):
    with pytest.raises(sf.InputError, match="between 0 and 1"):
        fitted(sf.Linear(), table(), "value").intervals(level)


@pytest.mark.parametrize("y", [[1.0, 1.0, 1.0], [1.0, 2.0, 3.0], [0.0, 5.0]])
def test_perfect_fits_print_and_export(y):
    fit = sf.fit(sf.Linear(), np.arange(len(y)), y)
    assert "nan" not in str(fit)
    assert json.loads(json.dumps(fit.to_dict(), allow_nan=False))["rows"] == len(y)


def test_the_table_fits_a_terminal_and_names_stay_text():
    name = "<b>a very long name, as exported surveys have them\x1b[31m"
    frame = table().rename(columns={"size": name})
    fit = sf.fit(sf.Logistic(), frame, "event", features=[name, "site"])
    assert max(map(len, str(fit).splitlines())) <= 88
    assert "\x1b" not in str(fit)
    assert "&lt;b&gt;a very" in fit._repr_html_()


def real(reference, name):
    return pd.read_csv(reference / "tables" / f"{name}.csv").dropna()


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("diamonds", "price"),
        ("california_housing", "median_house_value"),
        ("penguins", "body_mass_g"),
    ],
)
def test_real_least_squares(reference, name, target):
    frame = real(reference, name)
    fit = sf.fit(sf.Linear(), frame, target)
    x = design(frame, fit.names)
    peer = assert_least_squares_agrees(fit, sm.OLS(frame[target], x))
    expected = peer.get_prediction(x).conf_int(obs=True).T
    assert_allclose(fit.predict_interval(frame), expected, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "target", "model", "peer"),
    [
        ("anes96", "vote", sf.Logistic(), sm.Logit),
        ("anes96", "PID", sf.Softmax(), sm.MNLogit),
        ("randhie", "mdvis", sf.Poisson(), sm.Poisson),
    ],
)
def test_real_likelihoods(reference, name, target, model, peer):
    frame = real(reference, name)
    x = design(frame, ["intercept", *frame.columns.drop(target)])
    assert_likelihood_agrees(sf.fit(model, frame, target), peer(frame[target], x))
