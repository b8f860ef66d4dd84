"""Tables that trip up a fit made in pieces, and the check that two fits are the same."""

import numpy as np
import pandas as pd
import pytest
from known import table

import surefit as sf

ROWS = 3000


def frame(classes=0, rows=ROWS, seed=0):
    """Sorted by the target, with a level that only the last rows have."""
    x, y = table(rows, 3, classes, seed)
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(x, columns=["a", "b", "c"])
    data["site"], data["y"] = rng.choice(["north", "south"], rows), y
    data = data.sort_values("y", kind="stable", ignore_index=True)
    data.loc[rows - 12 :, "site"] = "east"
    if classes:
        data.loc[rows - 9 : rows - 4, "y"] = np.arange(6) % classes
    return data


def with_gaps(classes):
    """Whole stretches have no usable row, and one level lies only in rows that are left out."""
    data = frame(classes)
    data["w"] = np.random.default_rng(1).uniform(0.5, 2, ROWS)
    data.loc[:700, "w"], data.loc[1500:1510, "b"] = 0.0, np.nan
    data.loc[1505:1507, "site"], data.loc[2000:2003, "site"] = "atlantis", None
    return data


def collinear(classes):
    return frame(classes).assign(d=lambda data: 2 * data.a - data.b + 5)


def partly_separated(classes):
    data = frame(classes)
    data.loc[ROWS - 12 :, "y"] = classes - 1
    return data


def separated():
    return frame(2).assign(y=lambda data: np.where(data.a > data.a.median(), "yes", "no"))


def counts():
    data = frame()
    data["hours"] = np.random.default_rng(1).uniform(0, 1, ROWS)
    return data.assign(y=np.random.default_rng(2).poisson(np.exp(data.y / 4 + data.hours)))


def decay():
    rng, t = np.random.default_rng(0), np.linspace(0, 10, ROWS)
    error = rng.uniform(0.05, 0.1, ROWS)
    return pd.DataFrame({"t": t, "err": error, "y": 3 * np.exp(-t / 2) + rng.normal(1, error)})


def _case(name, model, make, verdict="global_minimum", **settings):
    return pytest.param(model, make, verdict, settings, id=name)


LINEAR_CASES = [
    _case("linear", sf.Linear(), frame),
    _case("cubic", sf.Linear(degree=3), frame),
    _case("linear, gaps", sf.Linear(), lambda: with_gaps(0), weights="w"),
    _case("linear, collinear", sf.Linear(), lambda: collinear(0), "not_unique"),
    _case("logistic", sf.Logistic(), lambda: frame(2)),
    _case("logistic, gaps", sf.Logistic(l2=0.01), lambda: with_gaps(2), weights="w"),
    _case("logistic, collinear", sf.Logistic(), lambda: collinear(2), "not_unique"),
    _case("logistic, separated", sf.Logistic(), separated, "no_finite_minimum"),
    _case("logistic, one level", sf.Logistic(), lambda: partly_separated(2), "no_finite_minimum"),
    _case("lasso", sf.Logistic(l1=0.01), lambda: frame(2)),
    _case("softmax", sf.Softmax(), lambda: frame(3)),
    _case("softmax, one level", sf.Softmax(), lambda: partly_separated(3), "no_finite_minimum"),
    _case("poisson", sf.Poisson(), counts, offset="hours"),
]
CASES = [
    *LINEAR_CASES,
    _case("curve", sf.Curve("a*exp(-t/tau) + c"), decay, "local_minimum", sigma="err"),
    _case("curve, tied", sf.Curve("a*b*exp(-t/tau) + c"), decay, "not_unique"),
]


def assert_same(found, expected):
    for name in ("verdict", "names", "undetermined", "classes", "rows", "rows_dropped", "missing"):
        assert getattr(found, name) == getattr(expected, name), name
    assert found.loss == pytest.approx(expected.loss, rel=1e-10, abs=1e-12)
    determined = ~np.isin(expected.names, expected.undetermined)
    np.testing.assert_allclose(found.params[determined], expected.params[determined], rtol=1e-8)
    np.testing.assert_allclose(found.stderr, expected.stderr, rtol=1e-6)
    figures = [{k: v for k, v in vars(fit.statistics).items() if v} for fit in (found, expected)]
    assert figures[0] == pytest.approx(figures[1], rel=1e-8, abs=1e-8)
