import io
import json
import zipfile
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from known import table
from numpy.testing import assert_allclose, assert_array_equal

import surefit as sf
from surefit.stored_types import STORED_TYPES


def rows(count=200):
    x, y = table(count, 2)
    kind = np.random.default_rng(1).choice(["north", "süd", "=1+1"], count)
    frame = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "kind": kind, "y": y})
    return frame.assign(
        twice=2 * frame.a,
        flag=y > np.median(y),
        side=np.where(frame.a > frame.a.median(), "up", "down"),
        third=pd.qcut(y, 3, labels=False),
        day=pd.date_range("2024-01-01", periods=count),
        band=pd.cut(frame.b, 2),
    )


FITS = {
    "linear": (sf.Linear(), "y", ["a", "kind", "b"], {}),
    "polynomial": (sf.Linear(degree=8, l2=1e-3), "y", ["a", "b"], {}),
    "collinear": (sf.Linear(intercept=False), "y", ["a", "twice"], {}),
    "constant": (sf.Linear(), "y", [], {}),
    "intervals as levels": (sf.Linear(), "y", ["band"], {}),
    "dates": (sf.Linear(loss="huber"), "y", ["day", "a"], {}),
    "lasso": (sf.Linear(l1=0.1), "y", ["a", "b", "kind"], {}),
    "tuned": (sf.Linear(l2="auto"), "y", ["a", "b"], {"weights": "third"}),
    "logistic": (sf.Logistic(), "flag", ["a", "kind"], {}),
    "separated": (sf.Logistic(), "side", ["a", "b"], {}),
    "firth": (sf.Logistic(firth=True), "side", ["a", "b"], {}),
    "softmax": (sf.Softmax(), "third", ["b", "kind"], {}),
    "poisson": (sf.Poisson(), "third", ["kind"], {"offset": "flag"}),
    "optimised": (sf.Logistic(), "flag", ["a"], {"optimizer": sf.Adam(steps=20)}),
    "network": (sf.Network(3), "kind", ["a", "side"], {"optimizer": sf.Adam(steps=20)}),
    "curve": (
        sf.Curve("p*tanh(q*y) + r", bounds={"q": (0, None)}, fixed={"r": 1}),
        "third",
        None,
        {},
    ),
}


@pytest.mark.parametrize("name", FITS)
def test_a_loaded_model_is_the_same_bit_for_bit(name, tmp_path):
    model, target, features, options = FITS[name]
    data = rows()
    fit = sf.fit(model, data, target, features=features, **options)
    fit.save(tmp_path / "first")
    loaded = sf.load(tmp_path / "first")
    assert_array_equal(loaded.predict(data), fit.predict(data), strict=True)
    if fit.classes:
        assert_array_equal(loaded.predict_proba(data), fit.predict_proba(data), strict=True)
    assert (loaded.model, loaded.to_dict(), str(loaded)) == (model, fit.to_dict(), str(fit))
    assert loaded.verdict is fit.verdict
    loaded.save(tmp_path / "second")
    assert (tmp_path / "second").read_bytes() == (tmp_path / "first").read_bytes()


def test_a_python_function_is_refused_and_nothing_is_written(tmp_path):
    fit = sf.fit(sf.Curve(lambda a, p: p * a), rows(), "y", start={"p": 1})
    with pytest.raises(sf.InputError, match="Give the formula as text"):
        fit.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_the_file_does_not_grow_with_the_rows(tmp_path):
    for count in (200, 20_000):
        sf.fit(sf.Linear(), rows(count), "y", features=["a", "kind"]).save(tmp_path / str(count))
    assert (tmp_path / "20000").stat().st_size < (tmp_path / "200").stat().st_size + 200


def test_every_stored_type_is_where_the_list_says_and_has_its_own_name():
    names = [(home, name) for home, names in STORED_TYPES.items() for name in names]
    assert len({name for _, name in names}) == len(names)
    for home, name in names:
        assert getattr(import_module(f"surefit.{home}"), name).__module__ == f"surefit.{home}"


@pytest.fixture
def saved(tmp_path):
    sf.fit(sf.Linear(), rows(), "y", features=["a", "kind"]).save(tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, change, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["model.json"])
    change(document, members)
    members["model.json"] = json.dumps(document)
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda doc, _: doc.update(version=2), "newer surefit.*version 2"),
        (lambda doc, _: doc["model"].update(type="Forest"), "newer surefit.*Forest"),
        (lambda doc, _: doc["model"]["fields"].update(mood=1), "newer surefit.*mood"),
        (lambda doc, _: doc["model"]["fields"].pop("params"), "damaged"),
        (lambda doc, _: doc.update(model=[1]), "damaged"),
        (lambda doc, _: doc.update(format="other"), "damaged"),
        (lambda doc, _: doc["model"]["fields"].update(classes=[1, 2, 3]), "do not agree"),
        (lambda _, members: members.update({"arrays/0.npy": npy(np.ones(2))}), "do not agree"),
        (lambda _, members: members.update({"arrays/2.npy": npy(np.ones(2))}), "do not agree"),
        (lambda _, members: members.update({"arrays/5.npy": npy(np.ones((1, 4)))}), "do not agree"),
        (lambda _, members: members.pop("arrays/0.npy"), "damaged"),
        (lambda _, members: members.update({"arrays/0.npy": npy(np.array([{}]))}), "pickle"),
    ],
)
def test_a_changed_file_is_refused(saved, change, message):
    rewrite(saved, change)
    with pytest.raises(sf.InputError, match=message):
        sf.load(saved)


def test_a_compressed_archive_is_refused(saved):
    rewrite(saved, lambda *_: None, zipfile.ZIP_DEFLATED)
    with pytest.raises(sf.InputError, match="compressed"):
        sf.load(saved)


def test_a_damaged_file_never_gives_another_model(saved):
    whole, original, refused = saved.read_bytes(), sf.load(saved), 0
    data = rows(20)
    for at in range(0, len(whole), 13):
        saved.write_bytes(whole[:at])
        with pytest.raises(sf.InputError, match="damaged"):
            sf.load(saved)
        saved.write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
        try:
            assert_array_equal(sf.load(saved).predict(data), original.predict(data))
        except sf.InputError:
            refused += 1
    assert refused > len(whole) / 13 / 2


def test_a_model_is_never_saved_over_its_data(tmp_path):
    rows().to_csv(tmp_path / "data.csv", index=False)
    fit = sf.fit(sf.Linear(), tmp_path / "data.csv", "y", features=["a"])
    with pytest.raises(sf.InputError, match="it is an input"):
        fit.save(tmp_path / "data.csv")


KEPT = Path(__file__).parent / "version_1"


@pytest.mark.parametrize(
    "name", ["linear", "lasso", "logistic", "softmax", "poisson", "network", "curve"]
)
def test_a_file_of_version_1_still_loads(name):
    fit, expected = (
        sf.load(KEPT / f"{name}.surefit"),
        json.loads((KEPT / f"{name}.json").read_text()),
    )
    predict = fit.predict_proba if fit.classes else fit.predict
    assert_allclose(predict(expected["rows"]), expected["predicted"], rtol=1e-12)
    assert fit.to_dict()["params"] == expected["params"]
    assert f"Verdict: {expected['verdict']}" in str(fit)


def test_a_next_word_model_of_version_1_still_loads():
    expected = json.loads((KEPT / "text.json").read_text())
    found = sf.load(KEPT / "text.surefit").probabilities(expected["prompt"])
    assert_allclose(found, expected["predicted"], rtol=1e-5)
