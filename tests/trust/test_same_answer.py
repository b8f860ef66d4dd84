"""A fit's bits do not depend on the threads, the process or the cache."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from known import table
from scipy import sparse
from stories import stories
from threadpoolctl import threadpool_info, threadpool_limits

import surefit as sf
from surefit import text
from surefit.kernels import threads

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
ROWS = 60_000
table = cache(table)


def numbers(fit, data):
    return np.r_[fit.params, fit.stderr, fit.loss, fit.predict(data)]


def on_table(model, classes=0, rows=ROWS, columns=8, **arguments):
    def job():
        x, y = table(rows, columns, classes)
        y = np.rint(np.exp(y / 3)) if model.kind == "poisson" else y
        return numbers(sf.fit(model, x, y, **arguments), x)

    return job


def separated_levels():
    x, y = table(ROWS, 8, 2)
    data = {"u": x[:, 0], "g": np.where(y * np.arange(ROWS) % 99 == 1, 7, np.arange(ROWS) % 7)}
    return numbers(sf.fit(sf.Logistic(), data, y, categorical="g"), data)


def without_a_hessian():
    rng = np.random.default_rng(0)
    x = sparse.random_array((ROWS, 1000), density=0.005, rng=rng, format="csr")
    return numbers(sf.fit(sf.Logistic(l2=0.01), x, x @ rng.normal(size=1000) > 0), x)


def decay(rows):
    x = np.linspace(0, 5, rows)
    y = 3 * np.exp(-x / 2) + np.random.default_rng(0).normal(size=rows) / 10
    return {"x": x, "y": y, "run": np.arange(rows) % 300}


def curve():
    return numbers(sf.fit(sf.Curve("exponential_decay"), decay(ROWS), "y"), decay(ROWS))


def groups():
    fits = sf.fit_groups(sf.Curve("exponential_decay"), decay(9000), "y", by="run")
    return np.concatenate([fit.params for fit in fits.values()])


def next_word():
    corpus = text.Corpus(stories(300))
    model = text.train(corpus, embedding_dim=16, epochs=1)
    return np.array([model.evaluate(corpus).perplexity])


JOBS = {
    "linear": on_table(sf.Linear()),
    "polynomial": on_table(sf.Linear(degree=3), columns=3),
    "many columns": on_table(sf.Linear(), rows=190, columns=140),
    "wide": on_table(sf.Linear(l2=0.1), rows=150, columns=400),
    "logistic": on_table(sf.Logistic(), 2),
    "softmax": on_table(sf.Softmax(), 3),
    "poisson": on_table(sf.Poisson()),
    "lasso": on_table(sf.Logistic(l1=0.01), 2),
    "chosen l2": on_table(sf.Linear(l2="auto")),
    "firth": on_table(sf.Logistic(firth=True), 2),
    "huber": on_table(sf.Linear(loss="huber")),
    "optimiser": on_table(sf.Logistic(), 2, optimizer=sf.Adam(steps=20, batch_size=ROWS // 2)),
    "network": on_table(sf.Network(hidden=8), rows=300),
    "separated levels": separated_levels,
    "without a Hessian": without_a_hessian,
    "curve": curve,
    "groups": groups,
    "next word": next_word,
}


@pytest.fixture
def use_threads(monkeypatch):
    def forget():
        threads.thread_count.cache_clear()
        threads._pool.cache_clear()

    def use(count):
        monkeypatch.setenv("SUREFIT_THREADS", str(count))
        forget()

    with threadpool_limits(1):
        yield use
    forget()


def run(name):
    return JOBS[name]()


def in_a_fork(function, *arguments):
    with multiprocessing.get_context("fork").Pool(1) as child:
        return child.apply_async(function, arguments).get(timeout=120)


@pytest.mark.parametrize(
    ("name", "tier"),
    [*((name, "compiled") for name in JOBS), ("softmax", "numpy"), ("curve", "numpy")],
    indirect=["tier"],
)
def test_cores_threads_and_forks_change_no_bit(name, tier, use_threads):
    use_threads(1)
    alone = run(name)
    use_threads(3)
    with ThreadPoolExecutor(2) as callers:
        at_once = callers.map(run, [name] * 2)
        np.testing.assert_array_equal(in_a_fork(run, name), alone, "forked amid other fits")
        np.testing.assert_array_equal(list(at_once), [alone] * 2, "from two threads")
    with threadpool_limits(2):
        np.testing.assert_allclose(run(name), alone, 1e-7, err_msg="with BLAS on two threads")


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_a_child_forked_amid_a_fit_gets_its_blas_threads_back():
    with threadpool_limits(2), threads.serial_blas():
        assert in_a_fork(blas_threads) == {2}


def test_compiled_fits_need_no_writable_cache(tmp_path, compiled):
    (blocked := tmp_path / "a file").touch()
    script = (
        "import surefit as sf\n"
        "for _ in range(3):\n"
        "    fit = sf.fit(sf.Linear(), [0, 1, 2, 4], [1, 3, 4, 9])\n"
        "print(fit.params.tolist(), 'numba' in __import__('sys').modules)"
    )
    settings = os.environ | {"SUREFIT_CACHE": str(blocked / "cache")}
    done = subprocess.run([sys.executable, "-c", script], env=settings, capture_output=True)
    here = sf.fit(sf.Linear(), [0, 1, 2, 4], [1, 3, 4, 9]).params.tolist()
    assert (done.stdout.decode().strip(), done.stderr) == (f"{here} True", b"")


def test_a_thread_count_that_is_no_number_is_refused(use_threads):
    use_threads("all")
    with pytest.raises(sf.InputError, match="SUREFIT_THREADS"):
        run("linear")
