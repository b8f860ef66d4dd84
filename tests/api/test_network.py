import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler

import surefit as sf


def test_three_units_on_one_input_are_the_textbook_s_ten_parameters():
    x = np.linspace(-1, 2, 9)
    objective = sf.Objective(sf.Network(hidden=3), x, np.sin(x))
    assert objective.names[:6] == ["intercept", "h1", "h2", "h3", "h1:intercept", "h1:x"]
    p = np.random.default_rng(0).normal(size=10)
    f = p[0] + sum(p[k + 1] * np.maximum(p[4 + 2 * k] + p[5 + 2 * k] * x, 0) for k in range(3))
    assert objective.loss(p) == pytest.approx(np.mean((f - np.sin(x)) ** 2) / 2)
    assert not objective.gradient([0, 1, 1, 1, 0, 0, 0, 0, 0, 0])[1:].any()


@pytest.mark.parametrize("classes", [0, 2, 5])
@pytest.mark.parametrize(("rows", "units"), [(13, 3), (150, 41)])
def test_derivatives_agree_with_autograd(classes, rows, units, tier):
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, rows))
    kind, weights = np.arange(rows) % 3, rng.uniform(1, 2, rows)
    y, scores = np.arange(rows) % classes if classes else noise, classes if classes > 2 else 1
    model = sf.Network(units, "classification" if classes else None)
    objective = sf.Objective(
        model, {"kind": np.array(list("pqr"))[kind], "a": a, "b": b}, y, weights=weights
    )
    x = torch.tensor(np.column_stack([a**0, a, b, np.eye(3)[kind]]))

    def loss(params):
        outer, inner = params.split([scores * (units + 1), units * 6])
        outer = outer.reshape(scores, -1)
        out = outer[:, 0] + torch.relu(x @ inner.reshape(units, 6).T) @ outer[:, 1:].T
        if classes:
            logits = out if classes > 2 else torch.cat([0 * out, out], dim=1)
            each = torch.nn.functional.cross_entropy(logits, torch.tensor(y), reduction="none")
        else:
            each = (out[:, 0] - torch.tensor(y)) ** 2 / 2
        return each @ torch.tensor(weights) / weights.sum()

    params, vector = rng.normal(size=(2, len(objective.names)))
    hessian = torch.func.jacrev(torch.func.grad(loss))(torch.tensor(params)).numpy()
    assert objective.loss(params) == pytest.approx(loss(torch.tensor(params)).item())
    assert_allclose(
        objective.gradient(params), torch.func.grad(loss)(torch.tensor(params)), atol=1e-12
    )
    assert_allclose(objective.hessian_product(params, vector), hessian @ vector, atol=1e-10)
    assert_allclose(objective.hessian(params), hessian, atol=1e-10)


def test_default_training_ignores_units_and_reports_raw_parameters(compiled):
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, (600, 2))
    y = np.abs(x[:, 0]) + x[:, 1] ** 2 + rng.normal(size=600) / 10
    fit = sf.fit(sf.Network(hidden=16), x * [1e6, 1e-4] + [5e7, 0], y * 1e3)
    assert fit.verdict == "stopped_early"
    assert fit.loss == pytest.approx(100**2 / 2, rel=0.3)
    assert fit.objective.loss(fit.params) == pytest.approx(fit.loss)
    assert np.mean((fit.predict(x * [1e6, 1e-4] + [5e7, 0]) - y * 1e3) ** 2) / 2 == pytest.approx(
        fit.loss
    )


def test_the_target_decides_the_task(compiled):
    x = np.linspace(-1, 1, 60)
    labels = np.where(np.abs(x) < 0.5, "inside", "outside")
    assert sf.fit(sf.Network(8), x, labels).predict([0, 0.9]).tolist() == ["inside", "outside"]
    assert sf.fit(sf.Network(2), x, x > 0).classes == [False, True]
    assert sf.fit(sf.Network(2), x, np.round(x)).classes is None
    assert sf.fit(sf.Network(2, "classification"), x, np.round(x)).classes == [-1, 0, 1]


X = np.linspace(-1, 1, 10)
NOISE = np.random.default_rng(0).normal(size=10) / 50


@pytest.mark.parametrize(
    ("y", "start", "steps", "verdict"),
    [
        (np.maximum(X, 0), [0, 1, 0, 1], 0, "not_unique"),
        (np.maximum(X, 0) + NOISE, [0, 1, 0, 1], 50, "not_unique"),
        (np.maximum(X, 0) + NOISE, [0, 1, 0, 2], 0, "not_converged"),
        (X, [0, 0, 0, 0], 0, "unverified"),
        (X, [0, 1, -5, 1], 0, "unverified"),
        (X > 0, [-1, 1, 1, 1], 0, "no_finite_minimum"),
    ],
)
def test_verdicts_claim_only_what_is_shown(y, start, steps, verdict):
    assert sf.fit(sf.Network(1), X, y, optimizer=sf.LBFGS(steps), start=start).verdict == verdict


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", ["california_housing", "digits"])
def test_predicts_held_out_rows_as_well_as_scikit_learn(name, reference, compiled):
    frame = pd.read_csv(reference / "tables" / f"{name}.csv").dropna().select_dtypes("number")
    y = frame.pop("digit" if name == "digits" else "median_house_value").to_numpy()
    x, test = frame.to_numpy(float), np.random.default_rng(0).random(len(y)) < 0.25
    seen = StandardScaler().fit(x[~test]).transform(x)
    if name == "digits":
        fit = sf.fit(sf.Network(task="classification"), x[~test], y[~test])
        peer = MLPClassifier(random_state=0).fit(seen[~test], y[~test])
        assert np.mean(fit.predict(x[test]) == y[test]) >= peer.score(seen[test], y[test])
    else:
        y = (y - y.mean()) / y.std()
        fit = sf.fit(sf.Network(), x[~test], y[~test])
        peer = MLPRegressor(random_state=0).fit(seen[~test], y[~test])
        errors = [
            np.mean((p - y[test]) ** 2) for p in (fit.predict(x[test]), peer.predict(seen[test]))
        ]
        assert errors[0] <= errors[1]
