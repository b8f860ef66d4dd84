import os
import pickle
import tracemalloc

import awkward
import numpy as np
import pandas as pd
import polars as pl
import pytest
from awkward import assert_same
from command import surefit
from known import table

import surefit as sf
from surefit.data.parts import store
from surefit.data.reading import streaming


def saved(data, path):
    data.to_csv(path, index=False) if ".csv" in path.name else data.to_parquet(path)
    return path


def saved_in_folder(data, folder, suffix, edges=(0, 1000, 1000, 2990, None)):
    folder.mkdir()
    for k in range(len(edges) - 1):
        saved(data[edges[k] : edges[k + 1]], folder / f"part.{5 * k}{suffix}")
    (folder / "_SUCCESS").touch()
    return folder


def passes_of(fit):
    return vars(fit)["_training"][0].home.passes


@pytest.mark.parametrize("suffix", [".parquet", ".csv"])
@pytest.mark.parametrize(("model", "make", "verdict", "settings"), awkward.CASES)
def test_a_stream_gives_the_same_fit(model, make, verdict, settings, suffix, tmp_path, stream):
    path = saved(make(), tmp_path / f"rows{suffix}")
    expected = sf.fit(model, path, "y", **settings)
    stream()
    found = sf.fit(model, path, "y", **settings)
    assert found.verdict == verdict
    assert passes_of(found) > 0
    assert found.notes == expected.notes
    assert_same(found, expected)


@pytest.mark.parametrize("suffix", [".parquet", ".csv", ".csv.gz"])
def test_a_folder_or_a_glob_is_one_table(suffix, tmp_path):
    data = awkward.with_gaps(3)
    folder = saved_in_folder(data, tmp_path / "rows", suffix)
    saved(data[2990:].iloc[:, ::-1], folder / f"part.15{suffix}")
    expected = sf.fit(sf.Softmax(), data, "y", weights="w")
    for given in (folder, f"{folder}/part.*"):
        assert_same(found := sf.fit(sf.Softmax(), given, "y", weights="w"), expected)
    assert "Read 4 files." in found.notes
    rows = data[data.site != "atlantis"]
    folder = saved_in_folder(rows, tmp_path / "new", suffix)
    np.testing.assert_array_equal(found.predict_proba(folder), found.predict_proba(rows))
    assert sf.read(folder).to_frame()["a"].to_list() == rows.a.tolist()


@pytest.mark.parametrize("suffix", [".parquet", ".csv"])
def test_folders_named_by_a_column_give_that_column(suffix, tmp_path):
    data = awkward.frame().assign(year=lambda data: 2020 + data.index % 3)
    for (year, site), rows in data.groupby(["year", "site"]):
        (folder := tmp_path / f"site={site}" / f"year={year}").mkdir(parents=True)
        saved(rows.drop(columns=["year", "site"]), folder / f"0{suffix}")
    assert_same(sf.fit(sf.Linear(), tmp_path, "y"), sf.fit(sf.Linear(), data, "y"))


@pytest.mark.parametrize("suffix", [".parquet", ".csv"])
def test_the_odd_file_is_named(suffix, tmp_path):
    data = awkward.frame()
    folder = saved_in_folder(data, tmp_path / "rows", suffix)
    odd = folder / f"part.0{suffix}"

    def complaint():
        with pytest.raises(sf.InputError, match=odd.name) as caught:
            sf.fit(sf.Linear(), folder, "y")
        return str(caught.value)

    saved(data[:9].rename(columns={"b": "beta"}), odd)
    assert "it lacks b, and has beta" in complaint()
    saved(data[:9].assign(b=[0, 1, 2, np.inf, 4, 5, 6, 7, 8]), odd)
    assert "'b' is infinite in row 4 " in complaint()
    saved(data[:9].assign(b=[*"012", "oops", *"45678"]), odd)
    assert ("'oops' in row 4 " if suffix == ".csv" else "'b' holds text in") in complaint()
    odd.write_bytes(saved(data, odd).read_bytes()[:5000] + b'\n"' + bytes(100))
    assert "Cannot read" in complaint()
    with pytest.raises(sf.InputError, match="No file matches"):
        sf.fit(sf.Linear(), folder / "*.tsv", "y")


def test_a_damaged_page_is_named_when_it_is_reached(tmp_path, stream):
    pl.from_pandas(awkward.frame()).write_parquet(
        path := tmp_path / "x.parquet", row_group_size=500
    )
    raw = path.read_bytes()
    path.write_bytes(raw[:40_000] + bytes(20_000) + raw[60_000:])
    stream()
    with pytest.raises(sf.InputError, match=r"Cannot read '.*x\.parquet'"):
        sf.fit(sf.Linear(), path, "y")


@pytest.mark.parametrize(
    ("model", "column", "value", "settings"),
    [
        (sf.Linear(), "a", np.inf, {}),
        (sf.Linear(), "a", np.nan, {"missing": "error"}),
        (sf.Linear(), "hours", -1, {"weights": "hours"}),
        (sf.Linear(), "hours", 0, {"sigma": "hours"}),
        (sf.Poisson(), "y", -1, {}),
        (sf.Logistic(), "y", 99, {}),
        (sf.Curve("k * log(hours)"), "hours", -1, {}),
    ],
)
def test_faults_are_worded_as_in_memory(model, column, value, settings, tmp_path, stream):
    data = awkward.counts()
    data.loc[2500, column] = value
    with pytest.raises(sf.InputError) as expected:
        sf.fit(model, data, "y", **settings)
    stream()
    with pytest.raises(sf.InputError) as found:
        sf.fit(model, saved(data, tmp_path / "rows.parquet"), "y", **settings)
    assert str(found.value) == str(expected.value)


@pytest.mark.parametrize("mode", ["r", "c"])
def test_a_mapped_array_is_streamed(mode, tmp_path, stream):
    x, y = table(3000, 3, 3)
    x[:, 2], weights = np.arange(3000) // 1400, np.arange(3000) % 3
    np.save(tmp_path / "x.npy", x)
    mapped = np.load(tmp_path / "x.npy", mmap_mode=mode)
    if mode == "c":
        x[2000, 0] = mapped[2000, 0] = np.nan
    for settings in ({"weights": weights}, {"categorical": "x3", "features": ["p", "q", "r"]}):
        expected = sf.fit(sf.Softmax(), x, y.astype(str), **settings)
        stream()
        assert_same(found := sf.fit(sf.Softmax(), mapped, y.astype(str), **settings), expected)
        assert passes_of(found) > 0
        np.testing.assert_array_equal(found.predict(mapped), expected.predict(x))
    with pytest.raises(sf.InputError, match="3,000 rows, but the target has 2,999"):
        sf.fit(sf.Softmax(), mapped, y[1:])


def test_a_stream_takes_few_passes_in_bounded_memory(tmp_path, stream, compiled):
    x, y = table(400_000, 10, 2)
    order = y.argsort()
    path = saved(pd.DataFrame(x[order]).add_prefix("x").assign(y=y[order]), tmp_path / "x.parquet")
    stream(PART_CELLS=200_000)
    sf.fit(sf.Logistic(), path, "y")
    tracemalloc.start()
    found = sf.fit(sf.Logistic(), path, "y")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert passes_of(found) <= 4
    assert peak < x.nbytes / 5
    expected = sf.fit(sf.Logistic(), x, y)
    np.testing.assert_allclose(found.params, expected.params, rtol=1e-8)
    assert found.auc == pytest.approx(expected.auc, abs=1e-5)
    assert passes_of(sf.fit(sf.Linear(), path, "x0")) == 1


def test_a_text_file_is_parsed_once(tmp_path, stream, monkeypatch):
    path = tmp_path / "rows.csv"
    awkward.with_gaps(2).to_csv(path, index=False, na_rep="NA")
    stream()
    cut, parsed = streaming.cut, []
    monkeypatch.setattr(
        streaming, "cut", lambda text, *rest: parsed.append(text) or cut(text, *rest)
    )
    assert "AUC" in str(sf.fit(sf.Logistic(), path, "y"))
    assert b"".join(parsed) == path.read_bytes()


def test_all_that_a_fit_offers_works_on_a_stream(tmp_path, stream):
    data = awkward.collinear(0)
    expected = sf.fit(sf.Linear(), data, "y")
    stream()
    found = sf.fit(sf.Linear(), path := saved(data, tmp_path / "rows.parquet"), "y")
    np.testing.assert_allclose(found.robust().stderr, expected.robust().stderr, rtol=1e-7)
    np.testing.assert_allclose(found.predict_interval(path), expected.predict_interval(data))
    point = np.ones(len(found.names))
    np.testing.assert_allclose(found.objective.gradient(point), expected.objective.gradient(point))
    assert "<svg" in found.report() or "<img" in found.report()
    assert pickle.loads(pickle.dumps(found)).r_squared == pytest.approx(expected.r_squared)


@pytest.mark.parametrize(
    ("model", "make", "optimizer"),
    [
        (sf.Logistic(), lambda: awkward.frame(2), sf.GradientDescent(1e-7, 5)),
        (sf.Logistic(), lambda: awkward.frame(2), sf.Newton()),
        (sf.Logistic(firth=True), lambda: awkward.partly_separated(2)[::3], None),
        (sf.Curve("a*exp(-t/tau) + c"), awkward.decay, sf.GradientDescent(0.1, 5)),
    ],
)
def test_other_solvers_run_on_a_stream(model, make, optimizer, tmp_path, stream):
    expected = sf.fit(model, make(), "y", optimizer=optimizer)
    stream(KEPT_BYTES=10**6)
    found = sf.fit(model, saved(make(), tmp_path / "rows.parquet"), "y", optimizer=optimizer)
    assert passes_of(found) > 0
    assert_same(found, expected)


@pytest.mark.parametrize("suffix", [".parquet", ".csv"])
@pytest.mark.parametrize(
    ("model", "optimizer", "subject"),
    [
        (sf.Linear(loss="huber"), None, "Huber's loss"),
        (sf.Linear(l2="auto"), None, "Choosing l2"),
        (sf.Linear(), sf.Adam(epochs=1, batch_size=500), "An optimiser that takes batches"),
        (sf.Network(hidden=2), sf.Adam(epochs=1, batch_size=500), "A network"),
    ],
)
def test_what_needs_every_row_reads_them_if_they_fit(
    model, optimizer, subject, suffix, tmp_path, stream, monkeypatch
):
    path = saved(awkward.frame(), tmp_path / f"rows{suffix}")
    expected = sf.fit(model, path, "y", optimizer=optimizer)
    stream()
    assert sf.fit(model, path, "y", optimizer=optimizer).loss == expected.loss
    monkeypatch.setattr(store, "most_bytes", lambda: 1000)
    with pytest.raises(sf.InputError, match=f"{subject}.* needs all the rows in memory"):
        sf.fit(model, path, "y", optimizer=optimizer)


def test_groups_and_comparisons_read_a_folder_whole(tmp_path):
    data, models = awkward.frame(), [sf.Linear(), sf.Linear(degree=2)]
    folder = saved_in_folder(data, tmp_path / "rows", ".csv")
    found, expected = (sf.fit_groups(sf.Linear(), rows, "y", by="site") for rows in (folder, data))
    assert_same(found["east"], expected["east"])
    found, expected = (sf.compare(models, rows, "y", exclude="c") for rows in (folder, data))
    assert str(found).replace("Read 4 files.\n", "") == str(expected)


@pytest.mark.parametrize(("rows", "model"), [(30, sf.Linear()), (900, sf.Softmax(l2=0.1))])
def test_many_parameters_are_fitted_from_a_stream(rows, model, tmp_path, stream):
    x, y = table(rows, 200, 6 * model.classifies)
    expected = sf.fit(model, data := pd.DataFrame(x).add_prefix("x").assign(y=y), "y")
    stream(PART_CELLS=100 * rows, KEPT_BYTES=10**7)
    found = sf.fit(model, saved(data, tmp_path / "rows.parquet"), "y")
    assert (found.verdict, found.undetermined) == (expected.verdict, expected.undetermined)
    np.testing.assert_allclose(found.params, expected.params, rtol=1e-6, atol=1e-9)


def test_a_fit_outlives_its_file(tmp_path, stream):
    stream()
    path = saved(awkward.frame(), tmp_path / "rows.parquet")
    changed, deleted = (sf.fit(sf.Linear(), path, "y") for _ in range(2))
    os.utime(path, (0, 0))
    assert "has changed since it was opened" in " ".join(str(changed).split())
    path.unlink()
    assert "No such file" in " ".join(str(deleted).split())
    deleted.save(tmp_path / "model.surefit")


@pytest.mark.parametrize("suffix", [".parquet", ".csv"])
def test_the_command_streams(suffix, tmp_path, stream, monkeypatch):
    path, model = saved(awkward.frame(2), tmp_path / f"rows{suffix}"), tmp_path / "m.surefit"
    fitting = "fit", path, "--target", "y"
    predicting = "predict", model, path, "--probabilities", "--keep", "site"
    expected = surefit(*fitting, "--save", model), surefit(*predicting)
    stream()
    monkeypatch.setattr(store, "most_bytes", lambda: 0)
    assert surefit(*fitting) == expected[0]
    found = surefit(*predicting)
    frames = [pl.read_csv(done.out.encode()).to_pandas() for done in (found, expected[1])]
    pd.testing.assert_frame_equal(*frames, rtol=1e-13)
    assert surefit(*predicting, "--output", path).status == 2
