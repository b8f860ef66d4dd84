import numpy as np
import pytest
import torch
from known import table
from numpy.testing import assert_allclose

import surefit as sf


@pytest.mark.parametrize(("model", "classes"), [(sf.Linear, 0), (sf.Logistic, 2), (sf.Softmax, 3)])
def test_derivatives_agree_with_autograd(model, classes, tier):
    rng = np.random.default_rng(0)
    a, b, weights = rng.normal(size=(2, 50)).tolist() + [rng.uniform(1, 2, 50)]  # noqa: RUF005
    kind, y = rng.choice(["p", "q", "r"], 50), table(50, 1, classes)[1]
    objective = sf.Objective(model(degree=2), {"kind": kind, "a": a, "b": b}, y, weights=weights)
    a, b = np.array([a, b])
    x = torch.tensor(np.array([a**0, kind == "q", kind == "r", a, b, a * a, a * b, b * b]).T)

    def loss(params):
        scores = x @ params.reshape(-1, 8).T
        if classes:
            logits = torch.cat([torch.zeros(50, 1), scores], dim=1)
            each = torch.nn.functional.cross_entropy(logits, torch.tensor(y), reduction="none")
        else:
            each = (scores[:, 0] - torch.tensor(y)) ** 2 / 2
        return each @ torch.tensor(weights) / weights.sum()

    params, vector = rng.normal(size=(2, len(objective.names)))
    hessian = torch.func.hessian(loss)(torch.tensor(params)).numpy()
    assert objective.loss(params) == pytest.approx(loss(torch.tensor(params)).item())
    assert_allclose(objective.gradient(params), torch.func.grad(loss)(torch.tensor(params)))
    assert_allclose(objective.hessian(params), hessian, atol=1e-13)
    assert_allclose(objective.hessian_product(params, vector), hessian @ vector)


def test_parameters_may_be_given_by_name():
    objective = sf.Objective(sf.Linear(), [0.0, 1.0], [1.0, 2.0])
    assert objective.loss({"x": 1, "intercept": 0}) == 0.5
    with pytest.raises(sf.InputError, match="Did you mean 'intercept'"):
        objective.loss({"x": 1, "intercpt": 0})
    with pytest.raises(sf.InputError, match="3 values, but there are 2 parameters"):
        objective.loss([1, 2, 3])
