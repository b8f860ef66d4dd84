"""On a real cluster of two worker processes, which listens on loopback alone."""

import os
import signal

import awkward
import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from awkward import assert_same
from distributed import Client, LocalCluster, wait
from known import table

import surefit as sf
from surefit.data.parts import cluster as cluster_module


@pytest.fixture(scope="module")
def cluster():
    # A dashboard_address of None would still serve health pages, on every interface.
    private = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    # An idle worker could otherwise take over a busy one's rows, which a test here would count.
    with (
        dask.config.set({"distributed.scheduler.work-stealing": False}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs=private,
        ) as started,
    ):
        yield started


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        yield connected


def spread_out(data, edges=(0, 0, 600, 1700, 1700, 2990, None)):
    """With empty partitions, one of them first."""
    pieces = [data[edges[k] : edges[k + 1]] for k in range(len(edges) - 1)]
    return dd.from_delayed([dask.delayed(piece) for piece in pieces], meta=data[:0])


CASES = [case for case in awkward.CASES if case.id not in ("cubic", "lasso", "curve, tied")]


@pytest.mark.parametrize(("model", "make", "verdict", "settings"), CASES)
def test_a_cluster_gives_the_same_fit(model, make, verdict, settings, client):
    found = sf.fit(model, spread_out(make()), "y", **settings)
    expected = sf.fit(model, make(), "y", **settings)
    assert found.verdict == verdict
    assert found.notes == expected.notes
    assert_same(found, expected)


def test_arrays_in_any_chunks(client):
    x, y = table(3000, 4, 3)
    weights, x[5, 1] = np.arange(3000) % 4, np.nan
    rows, labels = da.from_array(x, (700, 3)), da.from_array(y, 1100)
    expected = sf.fit(sf.Softmax(), x, y, weights=weights)
    assert_same(found := sf.fit(sf.Softmax(), rows, labels, weights=weights), expected)
    lazy = found.predict(rows)
    assert isinstance(lazy, da.Array)
    np.testing.assert_array_equal(lazy.compute(), expected.predict(x))
    np.testing.assert_allclose(found.robust().stderr, expected.robust().stderr, rtol=1e-7)
    unknown = sf.fit(sf.Linear(), rows[rows[:, 0] > x[:, 0].mean()], y[x[:, 0] > x[:, 0].mean()])
    assert unknown.rows + unknown.rows_dropped == (x[:, 0] > x[:, 0].mean()).sum()


@pytest.mark.parametrize("on_cluster", [True, False])
def test_frames_with_columns_beside_them(on_cluster, request):
    if on_cluster:
        request.getfixturevalue("client")
    data = awkward.frame(2).assign(y=lambda data: data.y + 1, when="2024-01-02")
    data["site"], data.loc[2000:, "when"] = data.site.astype("category"), "2024-03-01"
    frame, expected = spread_out(data), sf.fit(sf.Logistic(), data, data.y)
    assert_same(found := sf.fit(sf.Logistic(), frame, frame.y), expected)
    assert found.target == "y"
    words = dd.from_pandas(data.y.map({1: "no", 2: "yes"}), npartitions=2)
    assert sf.fit(sf.Logistic(), frame, words, exclude="y").loss == pytest.approx(expected.loss)
    lower, upper = dask.compute(*found.predict_interval(frame, kind="confidence"))
    np.testing.assert_allclose([lower, upper], expected.predict_interval(data, kind="confidence"))


def test_a_python_function_travels_to_the_workers(client):
    model, start = sf.Curve(lambda t, a, k, c: a * np.exp(-k * t) + c), [1, 1, 0]
    found = sf.fit(model, spread_out(awkward.decay()), "y", start=start)
    assert found.loss == pytest.approx(sf.fit(model, awkward.decay(), "y", start=start).loss)


def test_only_a_sample_and_small_sums_travel(client, monkeypatch):
    monkeypatch.setattr(cluster_module.DaskParts, "sample_cells", 20_000)
    rng = da.random.default_rng(0)
    x = rng.normal(size=(400_000, 8), chunks=(100_000, 8))
    y = x[:, 0] + rng.logistic(size=400_000, chunks=100_000) > 0
    x, y = dask.persist(x, y)
    wait([x, y])
    sizes, computed = [], cluster_module.DaskParts._computed

    def measured(*arguments):
        result = computed(*arguments)
        sizes.append(len(cluster_module.cloudpickle.dumps(result)))
        return result

    def exchanged():
        return sum(
            client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total).values()
        )

    monkeypatch.setattr(cluster_module.DaskParts, "_computed", measured)
    before = exchanged()
    fit = sf.fit(sf.Logistic(), x, y)
    assert fit.verdict == "global_minimum"
    assert sizes[-1] < 2000
    assert 0.7 < fit.auc < 0.8
    assert sum(sizes) < 400_000
    assert exchanged() - before < x.nbytes / 10


def test_a_worker_may_die_during_a_fit(client, monkeypatch):
    data, computed, killed = awkward.frame(2), cluster_module.DaskParts._computed, []

    def with_a_death(parts, task, title):
        if title == "Pass 2":
            holder = max(held := client.has_what(), key=lambda worker: len(held[worker]))
            killed.append(client.run(os.getpid, workers=[holder])[holder])
            os.kill(killed[0], signal.SIGKILL)
        return computed(parts, task, title)

    monkeypatch.setattr(cluster_module.DaskParts, "_computed", with_a_death)
    found = sf.fit(sf.Logistic(), dd.from_pandas(data, npartitions=6), "y")
    assert_same(found, sf.fit(sf.Logistic(), data, "y"))
    client.wait_for_workers(2)
    assert killed[0] not in client.run(os.getpid).values()


def test_faults_and_refusals(client):
    data = awkward.frame()
    frame = spread_out(data)
    with pytest.raises(sf.InputError, match="3,000 rows, but the target has 600"):
        sf.fit(sf.Linear(), frame, frame.y.partitions[1], exclude="y")
    with pytest.raises(sf.InputError, match=r"A network needs all the rows in memory.*compute"):
        sf.fit(sf.Network(hidden=2), frame, "y")
    with pytest.raises(sf.InputError, match="needs all the rows in memory"):
        sf.compare([sf.Linear(), sf.Linear(degree=2)], frame, "y")
    with pytest.raises(sf.InputError, match="The data have no rows"):
        sf.fit(sf.Linear(), frame[frame.y > 1e9], "y")
    data.loc[2500, "b"] = np.inf
    with pytest.raises(sf.InputError, match="'b' is infinite in row 2501 "):
        sf.fit(sf.Linear(), spread_out(data), "y")


def test_a_fit_outlives_its_client(cluster, tmp_path):
    data = awkward.frame()
    with Client(cluster):
        fit = sf.fit(sf.Linear(), spread_out(data), "y")
    assert "has been closed" in " ".join(str(fit).split())
    fit.save(tmp_path / "model.surefit")
    assert pd.notna(sf.load(tmp_path / "model.surefit").predict(data)).all()
