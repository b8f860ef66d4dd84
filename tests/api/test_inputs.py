import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from known import table
from numpy.testing import assert_allclose

import surefit as sf


@pytest.fixture
def frame():
    x, y = table(120, 2)
    kind = np.random.default_rng(0).choice(["north", "east", "süd"], 120)
    frame = pd.DataFrame({"a": x[:, 0], "kind": kind, "b": x[:, 1].round().astype(int), "y": y})
    frame.loc[3, "a"] = frame.loc[5, "y"] = frame.loc[7, "kind"] = None
    return frame


def saved(frame, path):
    frame.to_csv(path, index=False) if path.suffix == ".csv" else frame.to_parquet(path)
    return path


CONTAINERS = {
    "polars": lambda frame, _: pl.from_pandas(frame),
    "lazy": lambda frame, _: pl.from_pandas(frame).lazy(),
    "arrow": lambda frame, _: pa.Table.from_pandas(frame),
    "nullable": lambda frame, _: frame.convert_dtypes(),
    "arrow-backed": lambda frame, _: frame.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda frame, _: frame.astype(object),
    "categorical": lambda frame, _: frame.astype(
        {"kind": pd.CategoricalDtype(["süd", "unused", "north", "east"])}
    ),
    "dictionary": lambda frame, _: frame.to_dict("list"),
    "records": lambda frame, _: frame.to_dict("records"),
    "csv": lambda frame, folder: saved(frame, folder / "t.csv"),
    "parquet": lambda frame, folder: str(saved(frame, folder / "t.parquet")),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_fit(frame, container, tmp_path, tier):
    complete = frame.dropna()
    x = np.column_stack([complete.a, complete.kind == "north", complete.kind == "süd", complete.b])
    plain = sf.fit(sf.Linear(), x, complete.y.to_numpy())
    data = CONTAINERS[container](frame, tmp_path)
    fit = sf.fit(sf.Linear(), data, "y")
    assert fit.names == ["intercept", "a", "kind=north", "kind=süd", "b"]
    assert_allclose(fit.params, plain.params, rtol=1e-9)
    assert (fit.rows_dropped, fit.missing) == (3, {"a": 1, "kind": 1, "y": 1})
    predictions = fit.predict(data)
    assert np.flatnonzero(np.isnan(predictions)).tolist() == [3, 7]
    assert_allclose(predictions[complete.index], plain.predict(x))


LAYOUTS = {
    "column-major": np.asfortranarray,
    "strided": lambda x: np.repeat(np.repeat(x, 2, axis=0), 2, axis=1)[::2, ::2],
    "backwards": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "big-endian": lambda x: x.astype(">f8"),
    "lists": np.ndarray.tolist,
    "tensor": lambda x: torch.tensor(x, requires_grad=True),
    **{kind: lambda x, kind=kind: x.astype(kind) for kind in ["f4", "f2", "i8", "i4", "i2", "u1"]},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_fit(layout, tier):
    rng = np.random.default_rng(0)
    x, y = rng.integers(200, size=(5003, 11)).astype(float), rng.normal(size=5003)
    fit = sf.fit(sf.Linear(), LAYOUTS[layout](x), y[:, None])
    expected = np.linalg.lstsq(np.column_stack([np.ones(5003), x]), y)[0]
    assert_allclose(fit.params, expected, rtol=1e-8)


def test_a_missing_number_far_into_a_large_table_is_found(tier):
    x, y = table(50_000, 3, 2)
    x[49_001, 2] = np.nan
    fit = sf.fit(sf.Logistic(), x, y)
    without = sf.fit(sf.Logistic(), np.delete(x, 49_001, 0), np.delete(y, 49_001))
    assert fit.missing == {"x3": 1}
    assert_allclose(fit.params, without.params, rtol=1e-9)


def test_a_target_taken_from_the_frame_is_not_also_a_feature(frame):
    assert "y" not in sf.fit(sf.Linear(), frame, frame["y"]).names


X, Y = table(20, 2)


def changed(values, index, value):
    values = values.copy()
    values[index] = value
    return values


@pytest.mark.parametrize(
    ("model", "data", "target", "options", "message"),
    [
        (sf.Linear(), "absent.csv", "y", {}, "no file 'absent.csv'"),
        (sf.Linear(), {"price": Y, "a": Y}, "prise", {}, "Did you mean 'price'"),
        (sf.Linear(), X[:0], Y[:0], {}, "no rows"),
        (sf.Linear(), X, Y[:-1], {}, "20 rows, but the target has 19"),
        (sf.Linear(), X, None, {}, "no target"),
        (sf.Linear(), changed(X, (4, 1), np.inf), Y, {}, r"'x2' is infinite in row 5 \(index 4\)"),
        (sf.Linear(), X, changed(Y, 2, -np.inf), {}, "infinite in row 3"),
        (sf.Linear(), X, changed(Y, 2, np.nan), {"missing": "error"}, "missing value in row 3"),
        (sf.Linear(), X, Y, {"missing": "skip"}, "missing must be"),
        (sf.Linear(), X, Y * np.nan, {}, "No rows are left"),
        (sf.Linear(), X, Y, {"weights": changed(Y**2, 6, -1)}, "negative .* row 7"),
        (sf.Linear(), X, Y, {"weights": Y * 0}, "every weight is zero"),
        (sf.Linear(), X, Y, {"sigma": changed(Y**2, 6, 0)}, "is 0 in row 7"),
        (sf.Linear(), X, ["a"] * 20, {}, "must hold numbers"),
        (sf.Linear(), X, Y * 1e200, {}, "overflow"),
        (sf.Linear(degree=40), np.ones((5, 30)), Y[:5], {}, "would not fit in memory"),
        (sf.Logistic(), X, np.ones(20), {}, "one class"),
        (sf.Logistic(), X, np.arange(20) % 3, {}, "Use Softmax"),
        (sf.Logistic(), X, changed(np.ones(20), 3, np.inf), {}, "infinite in row 4"),
        (sf.Linear, X, Y, {}, r"write Linear\(\)"),
        (X, Y, None, {}, "must be a model"),
    ],
)
def test_bad_input_is_named(model, data, target, options, message, tier):
    with pytest.raises(sf.InputError, match=message):
        sf.fit(model, data, target, **options)


@pytest.mark.parametrize("settings", [{"degree": 0}, {"degree": 1.5}, {"l2": -1}, {"l2": np.nan}])
def test_bad_settings_are_named(settings):
    with pytest.raises(sf.InputError, match=next(iter(settings))):
        sf.Linear(**settings)


def test_a_column_that_repeats_a_target_given_as_values_is_pointed_out():
    y = np.arange(12.0) ** 2
    near = np.append(y[:-1], 0)
    notes = sf.fit(sf.Linear(), {"near": near, "price": y}, y.copy()).notes
    assert [note.split(",")[0] for note in notes] == [
        "The target has the values of the column price"
    ]
