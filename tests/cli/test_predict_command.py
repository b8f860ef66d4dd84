import csv
import io
import shutil

import numpy as np
import pytest
from command import surefit
from numpy.testing import assert_array_equal

import surefit as sf
from surefit.datasets import PENGUINS


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copy(PENGUINS, tmp_path / "data.csv")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def fit(target, features, data="data.csv"):
    done = surefit("fit", data, "--target", target, "--features", features, "--save", "model")
    assert (done.status, done.err) == (0, "")


def columns(text):
    header, *rows = csv.reader(io.StringIO(text))
    return dict(zip(header, zip(*rows, strict=True), strict=True))


def numbers(cells):
    return [float(cell or "nan") for cell in cells]


def test_every_row_gets_every_digit_of_its_prediction(folder):
    fit("body_mass_g", "flipper_length_mm,sex")
    printed = surefit("predict", "model", "data.csv")
    expected = sf.load("model").predict("data.csv")
    assert np.isnan(expected).sum() == 11
    assert_array_equal(numbers(columns(printed.out)["prediction"]), expected)
    assert surefit("predict", "model", "data.csv", "--output", "out.csv").out == ""
    assert (folder / "out.csv").read_text() == printed.out


def test_intervals():
    fit("body_mass_g", "flipper_length_mm")
    found = columns(surefit("predict", "model", "data.csv", "--interval", "0.9").out)
    expected = sf.load("model").predict_interval("data.csv", 0.9)
    assert_array_equal([numbers(found["lower"]), numbers(found["upper"])], expected)


def test_classes_with_their_probabilities_and_a_kept_column():
    fit("species", "bill_length_mm")
    done = surefit("predict", "model", "data.csv", "--probabilities", "--keep", "island")
    found, model = columns(done.out), sf.load("model")
    assert list(found)[:3] == ["island", "prediction", "probability_Adelie"]
    assert [cell or None for cell in found["prediction"]] == model.predict("data.csv").tolist()
    assert_array_equal(numbers(found["probability_Gentoo"]), model.predict_proba("data.csv")[:, 2])


def test_a_formula_stays_text_and_a_number_stays_a_number(folder):
    (folder / "odd.csv").write_text("x,@note,y\n1,+cmd,=1+1\n2,-5,=1+1\n3,-x,-\n4,a=b,-\n")
    fit("y", "x", "odd.csv")
    assert columns(surefit("predict", "model", "odd.csv", "--keep", "@note").out) == {
        "'@note": ("'+cmd", "-5", "'-x", "a=b"),
        "prediction": ("'=1+1", "'=1+1", "-", "-"),
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("predict model lacking.csv", "no column 'sex'"),
        ("predict model unseen.csv", "'other' in row 1"),
        ("predict data.csv model", "not a saved model"),
        ("predict model data.csv --probabilities", "predicts numbers"),
        ("predict model data.csv --output data.csv", "it is an input"),
        ("predict model data.csv --output model", "it is an input"),
        ("fit data.csv --target year --save data.csv", "it is an input"),
        ("fit data.csv --target year --save absent/model", "no folder"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(folder, arguments, message):
    fit("body_mass_g", "flipper_length_mm,sex")
    (folder / "lacking.csv").write_text("flipper_length_mm\n200\n")
    (folder / "unseen.csv").write_text("flipper_length_mm,sex\n200,other\n")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    done = surefit(*arguments.split())
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("role", ["weights", "sigma"])
def test_intervals_of_a_weighted_fit(role):
    given = {role: "bill_depth_mm"}
    model = sf.fit(sf.Linear(), "data.csv", "body_mass_g", features="flipper_length_mm", **given)
    model.save("model")
    command = "predict", "model", "data.csv", "--interval", 0.9
    assert f"Pass --{role}, or ask for --kind confidence" in surefit(*command).err
    for flags, settings in [
        ([f"--{role}", "bill_depth_mm"], given),
        (["--kind", "confidence"], {"kind": "confidence"}),
    ]:
        upper = numbers(columns(surefit(*command, *flags).out)["upper"])
        assert upper == pytest.approx(
            model.predict_interval("data.csv", 0.9, **settings).upper, nan_ok=True
        )
