import numpy as np
import pytest
import torch

from surefit.models.surface import Batches
from surefit.solvers.averaging import Averaging
from surefit.solvers.optimizers import SGD, AdamW
from surefit.solvers.stepping import Stepping


@pytest.mark.parametrize("fused", [False, True])
def test_weight_decay_on_many_single_precision_parameters_matches_torch(fused):
    start, goal = np.random.default_rng(0).normal(size=(2, 300_016)).astype(np.float32)

    def gradient(data, order, first, stop, params, out):
        out[:] = params - goal
        return 0.0

    batches = Batches(gradient, None, False, dtype=np.float32, fused_update=fused)
    run = Stepping(AdamW(decay=0.5), batches, 1, start, 0, 5)
    assert run.advance(5, 0.1, lambda _: None)
    point = torch.tensor(start, requires_grad=True)
    adam = torch.optim.AdamW([point], 0.1, weight_decay=0.5)
    for _ in range(5):
        point.grad = point.detach() - torch.tensor(goal)
        adam.step()
    np.testing.assert_allclose(run.params, point.detach(), atol=1e-4)


def test_the_mean_of_a_steady_walk_weighs_each_step_by_its_sixth_power():
    def gradient(data, order, first, stop, params, out):
        out[:] = -1.0
        return 0.0

    run = Averaging(SGD(), Batches(gradient, None, False), 1, np.zeros(8), 0, 1000)
    assert run.advance(1000, 1.0, lambda _: None)
    np.testing.assert_allclose(run.params, 1000 * 7 / 8, rtol=0.01)
