import json
import pickle

import numpy as np
import pandas as pd
import pytest

import surefit as sf
from surefit.datasets import PENGUINS

DECAY = "a*exp(-t/tau)"


def decays(count, seed=0):
    """Groups of unequal size, shuffled together."""
    rng = np.random.default_rng(seed)
    well = rng.permutation(np.arange(count).repeat(rng.integers(8, 30, count)))
    t = rng.uniform(0, 5, len(well))
    y = (2 + well % 3) * np.exp(-t / (1 + well / count)) + rng.normal(0, 0.02, len(t))
    return pd.DataFrame({"well": well, "t": t, "y": y, "w": rng.uniform(0.5, 2, len(t))})


def assert_same_as_single_fits(fits, model, table, target, by, **given):
    frame = fits.to_frame().to_pandas().set_index(by)
    for key, rows in table.groupby(by):
        alone, row = sf.fit(model, rows.drop(columns=by), target, **given), frame.loc[key]
        assert fits[key].names == alone.names
        assert fits[key].verdict == row["verdict"] == alone.verdict
        assert fits[key].rows == row["rows"] == alone.rows
        assert [fits[key].loss, row["loss"]] == pytest.approx([alone.loss] * 2)
        for field, suffix in (("params", ""), ("stderr", "_stderr")):
            expected = pytest.approx(getattr(alone, field), rel=1e-6, nan_ok=True)
            assert getattr(fits[key], field) == expected
            assert [row[name + suffix] for name in alone.names] == expected


@pytest.mark.parametrize("given", [{}, {"weights": "w"}, {"sigma": "w"}])
def test_curves_from_one_start_match_single_fits(given, tier):
    table, model = decays(12), sf.Curve(DECAY, bounds={"tau": (0, 1.7)}, search=False)
    table.loc[5, "y"] = np.nan
    given = {"start": {"a": 1, "tau": 1}, **given}
    fits = sf.fit_groups(model, table, "y", by="well", **given)
    assert list(fits) == list(range(12))
    assert_same_as_single_fits(fits, model, table, "y", "well", **given)
    assert 0.9 < fits[0].r_squared < 1
    assert pickle.loads(pickle.dumps(fits)).to_frame().equals(fits.to_frame())


def test_each_group_gets_its_own_search():
    t = np.tile(np.linspace(0, 10, 80), 3)
    table = {"k": np.repeat([2.0, 7.0, 19.0], 80), "t": t}
    table["y"] = np.sin(table["k"] * t + 1) + np.random.default_rng(0).normal(0, 0.05, 240)
    fits = sf.fit_groups(sf.Curve("a*sin(w*t + p)"), table, "y", by="k", start={"w": 2})
    assert fits.to_frame()["w"].to_list() == pytest.approx([2, 7, 19], abs=0.02)


def test_among_many_groups_those_in_the_wrong_valley_are_searched(compiled):
    rng = np.random.default_rng(0)
    frequencies = np.where(np.arange(400) % 40 == 7, 5.0, 2.0)
    sizes, t = 10 ** rng.uniform(-2, 2, (400, 1)), np.linspace(0, 10, 40)
    y = sizes * (np.sin(frequencies[:, None] * t) + rng.normal(0, 0.1, (400, 40)))
    groups, model = np.arange(400).repeat(40), sf.Curve("a*sin(w*x)")
    fits = sf.fit_groups(model, np.tile(t, 400), y.ravel(), by=groups, start={"a": 1, "w": 2})
    assert fits.to_frame()["w"].to_numpy() == pytest.approx(frequencies, abs=0.03)


@pytest.mark.parametrize(
    ("model", "target"), [(sf.Linear(), "body_mass_g"), (sf.Logistic(), "sex")]
)
def test_any_model_and_groups_with_different_terms(model, target):
    table = pd.read_csv(PENGUINS)[["island", "species", "bill_depth_mm", target]]
    fits = sf.fit_groups(model, table, target, by="island")
    assert_same_as_single_fits(fits, model, table, target, "island")
    assert "Torgersen" in repr(fits)
    assert json.loads(json.dumps(fits.to_dict(), allow_nan=False))["by"] == ["island"]


def test_several_columns_and_rows_with_no_group():
    table = pd.read_csv(PENGUINS)
    given = {"by": ["species", "sex"], "features": ["flipper_length_mm"]}
    fits = sf.fit_groups(sf.Linear(), table, "body_mass_g", **given)
    assert {key: fit.rows for key, fit in fits.items()} == table.groupby(
        given["by"]
    ).size().to_dict()
    assert "Left out 11 rows with no value in species and sex" in repr(fits)
    with pytest.raises(sf.InputError, match="'sex' has a missing value"):
        sf.fit_groups(sf.Linear(), table, "body_mass_g", missing="error", **given)


@pytest.mark.parametrize("search", [True, False])
def test_a_bad_group_does_not_stop_the_others(search):
    table = decays(5)
    table.loc[table.well == 1, "y"] = np.nan
    table.loc[row := table.index[table.well == 2][3], "t"] = np.inf
    table = table[(table.well != 3) | (table.index == table.index[table.well == 3][-1])]
    fits = sf.fit_groups(sf.Curve(DECAY, search=search), table, "y", by="well")
    verdicts = ["local_minimum", "error", "error", "not_unique", "local_minimum"]
    assert fits.to_frame()["verdict"].to_list() == verdicts
    assert list(fits) == [0, 3, 4]
    assert f"(index {table.index.get_loc(row)})" in fits.errors[2]
    assert 1 not in fits


def test_a_mistake_that_spoils_every_group_is_an_error():
    with pytest.raises(sf.InputError, match="'tua'"):
        sf.fit_groups(sf.Curve(DECAY), decays(3), "y", by="well", start={"tua": 1})
    with pytest.raises(sf.InputError, match="Did you mean 'well'"):
        sf.fit_groups(sf.Linear(), decays(3), "y", by="wel")
