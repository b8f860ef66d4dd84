import numpy as np
import pytest
from known import table
from numpy.testing import assert_allclose

import surefit as sf

MODELS = [
    sf.Poisson(),
    sf.Poisson(l1=0.01, l2=0.1),
    sf.Linear(l1=0.02, degree=2),
    sf.Linear(l1=0.02, intercept=False),
    sf.Linear(l2="auto"),
    sf.Linear(loss="huber"),
    sf.Linear(loss="huber", bend=0.5, l2=0.1),
    sf.Logistic(firth=True, degree=2),
    sf.Logistic(l1=0.01, l2=0.02, standardize=False),
    sf.Softmax(l1=0.01),
    sf.Softmax(l1=0.005, l2=0.05),
]


def problem(model):
    rng = np.random.default_rng(0)
    x, y = table(150, 2, {"logistic": 2, "softmax": 4}.get(model.kind, 0))
    x = (x - x.mean(axis=0)) / x.std(axis=0) * [1, 0.7] + 0.3
    data = {"u": x[:, 0], "g": rng.choice(list("abcd"), 150), "v": x[:, 1]}
    data["h"] = np.where(y + rng.normal(size=150) > 1, "p", "q")
    return data, rng.poisson(np.exp(y / 3)) if model.kind == "poisson" else y


def differences(function, at):
    steps = 1e-6 * np.eye(len(at))
    return np.array([(function(at + step) - function(at - step)) / 2e-6 for step in steps])


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_the_objective_is_the_loss_that_was_minimised(model):
    data, y = problem(model)
    fit, objective = sf.fit(model, data, y), sf.Objective(model, data, y)
    assert fit.objective.loss(fit.params) == pytest.approx(fit.loss, rel=1e-10)
    assert objective.loss(fit.params) == pytest.approx(fit.loss, rel=1e-10)
    moves = np.random.default_rng(1).normal(size=(5, len(fit.params)))
    assert min(objective.loss(fit.params + 1e-4 * move) for move in moves) > fit.loss
    at = moves[0] / 4
    assert_allclose(objective.gradient(at), differences(objective.loss, at), atol=1e-7)
    hessian = objective.hessian(at)
    assert_allclose(objective.hessian_product(at, moves[1]), hessian @ moves[1], atol=1e-12)
    if not (model.l1 and model.l2):
        assert_allclose(hessian, differences(objective.gradient, at), atol=1e-4)


@pytest.mark.parametrize("model", [model for model in MODELS if not model.l1], ids=repr)
def test_newton_reaches_the_default_solvers_verdict(model):
    data, y = problem(model)
    best, run = sf.fit(model, data, y), sf.fit(model, data, y, optimizer=sf.Newton())
    assert run.verdict == best.verdict
    assert_allclose(run.params, best.params, rtol=1e-6)
    assert run.rss == pytest.approx(best.rss)


def assert_follows_the_gradient(model):
    data, y = problem(model)
    objective, best = sf.Objective(model, data, y), sf.fit(model, data, y)
    run = sf.fit(model, data, y, optimizer=sf.GradientDescent(rate=0.1, steps=5))
    params = np.zeros(len(best.params))
    for _ in range(5):
        params -= 0.1 * objective.gradient(params)
    assert_allclose(run.params, params, atol=1e-12)
    assert run.verdict == "not_converged"
    assert run.loss > best.loss
    assert "changed since" not in str(run)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_descent_follows_the_gradient(model):
    assert_follows_the_gradient(model)


def test_compiled_descent_follows_the_gradient(compiled):
    assert_follows_the_gradient(sf.Linear(loss="huber"))
    assert_follows_the_gradient(sf.Linear(l1=0.02))


def test_what_has_no_meaning_is_refused():
    x, y = table(40, 2, 2)
    with pytest.raises(sf.InputError, match="batch_size"):
        sf.fit(sf.Logistic(firth=True), x, y, optimizer=sf.SGD(rate=0.1, epochs=1, batch_size=8))
    with pytest.raises(sf.InputError, match="no determinant"):
        sf.Objective(sf.Logistic(firth=True), np.c_[x, 2 * x[:, 0]], y)
