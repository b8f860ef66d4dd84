"""Each limit in docs/limits.md is refused before the memory is taken."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import surefit as sf
from surefit import text
from surefit.data.reading.contents import most_bytes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on memory")
PAGE = Path(__file__).parents[2] / "docs" / "limits.md"
ROOM = 400 << 20
X, Y = np.arange(20.0), np.arange(20) % 2
WORDS = text.Corpus(["one two three four five six " * 50])


def wide(columns, rows=20):
    return sparse.eye_array(rows, columns, format="csr")


def blank_file(name, size):
    with open(name, "w") as file:
        file.write("x,y\n1,2\n")
        file.truncate(size)
    return name


def with_many_words():
    words = np.char.translate(
        np.arange(10**5, 2 * 10**5).astype(str), dict(enumerate("abcdefghij", 48))
    )
    return text.train(
        text.Corpus([" ".join(words)]), min_count=1, max_words=10**5, embedding_dim=512
    )


def with_many_labels():
    import dask.dataframe as dd

    numbers = np.arange(250_000)
    frame = dd.from_dict({"g": numbers.astype(str), "y": numbers % 5}, npartitions=2)
    return sf.fit(sf.Linear(), frame, "y", features="g")


def from_an_open_file():
    with open(blank_file("large.csv", most_bytes() + 1), "rb") as file:
        return sf.read(file)


def coupled():
    data = {"g": (np.arange(4000) % 1500).astype(str)}
    objective = sf.Objective(sf.Softmax(l1=0.1), data, np.arange(4000) % 7)
    return objective.loss(np.ones(len(objective.names)))


def curve(formula):
    data = {"x": X, "y": Y}
    objective = sf.Objective(sf.Curve(formula), data, "y")
    return objective.hessian(np.full(len(objective.names), 0.01))


def objective(columns):
    return sf.Objective(sf.Logistic(), wide(columns), Y), np.zeros(columns + 1)


# By the first cell of the page's row.
PAST_THE_LIMIT = {
    "Parameters of a linear-predictor model": lambda: sf.fit(
        sf.Softmax(), wide(10**6, 60), np.arange(60) % 30
    ),
    "Classes": lambda: sf.fit(sf.Softmax(), np.arange(10**5), np.arange(10**5) % 6000),
    "Polynomial terms": lambda: sf.fit(sf.Linear(degree=50), np.ones((20, 1000)), Y),
    "Parameters with Firth's correction": lambda: sf.fit(sf.Logistic(firth=True), wide(10**5), Y),
    "Parameters with Huber's loss": lambda: sf.fit(sf.Linear(loss="huber"), wide(10**5), Y),
    "Parameters of a network": lambda: sf.fit(sf.Network(hidden=10**9), X, Y),
    "Parameters for `Newton`": lambda: sf.fit(sf.Logistic(), wide(10**5), Y, optimizer=sf.Newton()),
    "Characters in a formula": lambda: curve("a" + "+x" * 10**6),
    "Levels of nesting in a formula": lambda: curve("sin(" * 300 + "a*x" + ")" * 300),
    "Parameters of a formula": lambda: curve("+".join(f"a{k}*x" for k in range(200))),
    "Operations in a formula, with its derivatives": lambda: curve(
        "*".join(f"p{k % 100}^p{(k + 7 ** (k // 100)) % 100}" for k in range(250)) + "*x"
    ),
    "Parameters for `hessian`": lambda: sf.Objective.hessian(*objective(10**5)),
    "Parameters times `k`, for `eigenvalues`": lambda: sf.Objective.eigenvalues(
        *objective(10**5), 10**4
    ),
    "Parameters for `stationary_points`": lambda: objective(100)[0].stationary_points(),
    "Levels times classes, in an `Objective` with `l1`": coupled,
    "Points of a landscape": lambda: objective(1)[0].landscape(*[np.arange(10.0**5)] * 2),
    "Parameters for `derive`": lambda: sf.derive(sf.Network(hidden=10**9)),
    "Classes in a boundary plot": lambda: sf.fit(sf.Softmax(l2=1), np.c_[X, Y], X).plot_boundary(),
    "A file that is read whole": from_an_open_file,
    "A line of a streamed file": lambda: sf.read(blank_file("large.csv", 10**10)),
    "Streamed rows that a method must read whole": lambda: sf.fit(sf.Network(), MAPPED, "x2"),
    "Labels in a column of a Dask table": with_many_labels,
    "The files of a corpus": lambda: text.train(blank_file("large.txt", 10**10)),
    "Parameters of a text model": with_many_words,
    "`context`": lambda: text.train(WORDS, context=10**9),
    "`max_words`": lambda: text.train(WORDS, max_words=10**9),
    "`embedding_dim`": lambda: text.train(WORDS, embedding_dim=10**9),
    "Words generated in one call": lambda: text.train(WORDS, epochs=0.1).generate(
        "one", words=10**12
    ),
}


def stated():
    rows = re.findall(r"^\| (.+?) \| (.+?) \|", PAGE.read_text(encoding="utf-8"), re.MULTILINE)
    return dict(rows[1:])


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    settings = os.environ | {"MALLOC_ARENA_MAX": "1", "SUREFIT_THREADS": "1"}
    folder = tmp_path_factory.mktemp("limits")
    done = subprocess.run(
        [sys.executable, __file__], cwd=folder, env=settings, capture_output=True, timeout=300
    )
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def test_the_page_lists_these_limits():
    assert list(stated()) == list(PAST_THE_LIMIT)


@pytest.mark.parametrize("name", PAST_THE_LIMIT)
def test_the_refusal_names_the_stated_limit(name, refusals):
    kind, message = refusals[name]
    assert kind == "InputError", message
    limit = stated()[name].lower().replace("the machine's memory", "this machine's")
    assert re.search(rf"(?<![\d,]){re.escape(limit)}(?!,?\d)", message.lower())


if __name__ == "__main__":
    import resource

    import dask.dataframe
    import matplotlib.figure  # noqa: F401  Libraries take their room before the cap.
    import polars  # noqa: F401
    import sympy  # noqa: F401

    from surefit.kernels import tiers

    tiers._FIRST_JOBS = tiers._threshold = np.inf
    sf.fit(sf.Logistic(), X, Y)
    dask.config.set(scheduler="synchronous")
    MAPPED = np.memmap("mapped", float, "w+", shape=(most_bytes() // 8, 2))
    Path("mapped").unlink()
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + ROOM,) * 2)
    found = {}
    for name, attempt in PAST_THE_LIMIT.items():
        try:
            found[name] = ["accepted", type(attempt()).__name__]
        except sf.InputError as error:
            found[name] = ["InputError", str(error)]
        except Exception as error:
            found[name] = [type(error).__name__, str(error)]
    for blank in Path().glob("large.*"):
        blank.unlink()
    print(json.dumps(found))
