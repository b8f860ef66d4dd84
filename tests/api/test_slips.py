"""Slips that users make, and features that meet: each gets the right answer or a clear error."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

import surefit as sf


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=60), rng.uniform(1, 3, 60)
    y = 9 + 2 * a - b + rng.normal(size=60) / 4
    return pd.DataFrame({"a": a, "b": b, "y": y, "g": ["u", "v"] * 30})


def test_a_reordered_pandas_column_is_refused_in_every_role(frame):
    shuffled = frame.sample(frac=1, random_state=0)
    offset = sf.fit(sf.Linear(), frame[["a"]], frame.y, offset=frame.b)
    weighted = sf.fit(sf.Linear(), frame[["a"]], frame.y, weights=frame.b)
    for slip in [
        lambda: sf.fit_groups(sf.Linear(), shuffled, "y", features="a", by=frame.g),
        lambda: sf.fit(sf.Linear(), {"a": shuffled.a, "y": frame.y}, "y"),
        lambda: sf.fit(sf.Linear(), {"a": shuffled.a}, frame.y),
        lambda: sf.fit(sf.Curve("p*a"), shuffled.a, frame.y),
        lambda: offset.predict(shuffled, offset=frame.b),
        lambda: weighted.predict_interval(shuffled, weights=frame.b),
    ]:
        with pytest.raises(sf.InputError, match="same index in different orders"):
            slip()


def test_a_target_made_from_a_feature_is_pointed_out(frame):
    fit = sf.fit(sf.Linear(), frame, np.log(frame.y))
    assert any("exclude='y' leaves it out" in note for note in fit.notes)
    assert not sf.fit(sf.Linear(), frame[["a", "y"]], np.log(frame.y), exclude="y").notes


@pytest.mark.parametrize("name", ["intercept", "a^2", "g=v"])
def test_a_column_named_like_a_term_keeps_its_own_estimate(frame, name):
    plain = sf.fit(sf.Linear(degree=2), frame, "y")
    found = sf.fit(sf.Linear(degree=2), frame.rename(columns={"b": name}), "y").to_dict()["params"]
    assert_allclose(list(found.values()), plain.params)
    assert found[name] == plain.to_dict()["params"][name]
    assert found[f"`{name}`"] == plain.to_dict()["params"]["b"]
    names = sf.Objective(sf.Network(2), frame.rename(columns={"b": name}), "y").names
    assert len(set(names)) == len(names)


def test_rows_that_changed_after_the_fit_are_neither_drawn_nor_summed(frame):
    x, y = frame.a.to_numpy(copy=True), frame.y.to_numpy()
    fit = sf.fit(sf.Linear(), x, y)
    x *= 3
    for use in (lambda: fit.objective, fit.plot, fit.report):
        with pytest.raises(sf.InputError, match="changed since the fit"):
            use()


def test_a_curve_is_compared_on_the_rows_of_each_fold_alone(frame):
    models = [sf.Curve("p + q*a", loss="huber"), sf.Linear(loss="huber")]
    found = sf.compare(models, frame[["a", "y"]], "y", folds=2).to_frame()["mse"]
    assert found[0] == pytest.approx(found[1], rel=1e-6)


def test_a_curve_takes_sparse_columns(frame):
    dense, model = frame[["a", "b"]].to_numpy().clip(0), sf.Curve("p*x1 + q*x2")
    sparse = scipy.sparse.csr_array(dense)
    wanted = sf.fit(model, dense, frame.y).predict(dense)
    assert_allclose(sf.fit(model, sparse, frame.y).predict(sparse), wanted)


@pytest.mark.parametrize("seed", [-1, 1.5, None, "one"])
def test_a_seed_is_a_whole_number(frame, seed):
    for slip in [
        lambda: sf.fit(sf.Network(2), frame, "y", seed=seed),
        lambda: sf.fit_groups(sf.Linear(), frame, "y", by="g", seed=seed),
        lambda: sf.compare([sf.Linear()], frame, "y", seed=seed),
        lambda: sf.minimize(sf.Objective(sf.Linear(), frame, "y"), seed=seed),
    ]:
        with pytest.raises(sf.InputError, match="seed must be a whole number"):
            slip()


@pytest.mark.parametrize(
    "settings", [{"intercept": "no"}, {"standardize": None}, {"firth": "no"}, {"l2": np.ones(2)}]
)
def test_a_setting_of_the_wrong_kind_is_named(settings):
    with pytest.raises(sf.InputError, match=f"{next(iter(settings))} must be"):
        sf.Logistic(**settings)


def test_the_default_solver_checks_a_start_that_it_does_not_need(frame):
    with pytest.raises(sf.InputError, match="start names 'slope'"):
        sf.fit(sf.Linear(), frame, "y", start={"slope": 1})
    assert sf.fit(sf.Linear(), frame, "y", start={"a": 1}).verdict == "global_minimum"


def test_measurements_are_not_taken_for_classes(frame):
    with pytest.raises(sf.InputError, match="holds measurements, not classes"):
        sf.fit(sf.Softmax(), frame, "y")


def test_a_sparse_tensor_gets_advice(frame):
    import torch

    with pytest.raises(sf.InputError, match="SciPy sparse matrix"):
        sf.fit(sf.Linear(), torch.eye(60).to_sparse(), frame.y)


def test_dates_name_their_groups(frame):
    frame["day"] = pd.to_datetime(frame.g.map({"u": "2024-01-31", "v": "2024-02-29"}))
    fits = sf.fit_groups(sf.Linear(), frame, "y", features="a", by="day")
    assert list(fits) == ["2024-01-31", "2024-02-29"]


def test_one_feature_may_be_named_by_a_number(frame):
    numbered = frame.set_axis(range(4), axis=1)
    assert sf.fit(sf.Linear(), numbered, 2, features=1).names == ["intercept", "1"]


def test_true_and_false_stay_so_beside_a_missing_value(frame, tmp_path):
    truths = [None, *(frame.g == "u")[1:].tolist()]
    data = frame[["a"]].assign(up=truths)
    data.to_csv(tmp_path / "data.csv", index=False)
    for given in (data, data.convert_dtypes(), pl.from_pandas(data), tmp_path / "data.csv"):
        assert str(sf.fit(sf.Logistic(), given, "up").classes) == "[False, True]"
