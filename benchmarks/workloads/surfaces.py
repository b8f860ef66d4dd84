"""Loss surfaces and the Hessian's eigenvalues. Both sides must reach the same numbers."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

import surefit as sf
from benchmarks.race import Entrant, workload
from benchmarks.tables import table
from benchmarks.workloads.curves import measured


def _agreeing(ours, peer_name, peer):
    """The score is 1 plus the worst relative distance from the peer's answer."""
    known = np.asarray(peer())

    def distance(found):
        return 1 + np.abs(np.asarray(found) / known - 1).max()

    return {"surefit": Entrant(ours, distance), peer_name: Entrant(peer, distance)}


@workload("Loss surface, 200 x 200, logistic, 2,000 points", rows=2000, side=200, logistic=True)
@workload("Loss surface, 500 x 500, logistic, 30 points", logistic=True)
@workload("Loss surface, 500 x 500, Gabor, 30 points", target=5)
def loss_surface(rows=30, side=500, logistic=False):
    import jax
    import jax.numpy as jnp

    x, y = measured(rows)
    across, up = np.linspace(-10, 10, side), np.linspace(2.5, 22.5, side)

    def gabor_loss(phi0, phi1):
        z = phi0 + 0.06 * phi1 * x
        return jnp.mean((jnp.sin(z) * jnp.exp(-z * z / 32) - y) ** 2) / 2

    def logistic_loss(phi0, phi1):
        return jnp.mean(jnp.logaddexp(0, -np.sign(y) * (phi0 + phi1 * x)))

    loss = logistic_loss if logistic else gabor_loss
    grid = jax.jit(jax.vmap(jax.vmap(loss, (0, None)), (None, 0)))
    model, target = (sf.Logistic(), y > 0) if logistic else (sf.Curve("gabor"), y)

    def with_jax():
        with jax.enable_x64():
            return np.asarray(grid(across, up))

    def ours():
        return sf.Objective(model, x, target).landscape(across, up).loss

    return _agreeing(ours, "JAX, compiled", with_jax)


_TOP_FIVE = "Top 5 Hessian eigenvalues, 1,000,000 parameters"


@workload(f"{_TOP_FIVE}, PyTorch in float32", tolerance=1e-4, single=True)
@workload(f"{_TOP_FIVE}, 10 classes", tolerance=1e-5, columns=784, classes=10)
@workload(f"{_TOP_FIVE}, 100 columns", tolerance=1e-5, rows=1000, columns=100)
@workload(_TOP_FIVE, tolerance=1e-5)
def top_eigenvalues(rows=2000, columns=1000, classes=0, single=False):
    import torch

    x, y = table(rows, columns, classes)
    x, scores = x / x.std(axis=0), classes or 1
    units = -(-1_000_000 // (columns + 1 + scores))
    objective = sf.Objective(sf.Network(units, "classification" if classes else None), x, y)
    point = objective.surface.start(0)
    dtype = torch.float32 if single else torch.float64
    inputs, target = torch.tensor(x, dtype=dtype), torch.tensor(y, dtype=None if classes else dtype)
    outer, inner = np.split(point, [scores * (units + 1)])
    outer, inner = outer.reshape(scores, -1), inner.reshape(units, -1)
    parts = outer[:, 0], outer[:, 1:], inner[:, 0], inner[:, 1:]
    layers = [torch.tensor(part.copy(), dtype=dtype, requires_grad=True) for part in parts]

    def with_torch():
        linear = torch.nn.functional.linear
        out = linear(torch.relu(linear(inputs, layers[3], layers[2])), layers[1], layers[0])
        if classes:
            loss = torch.nn.functional.cross_entropy(out, target)
        else:
            loss = (out[:, 0] - target).square().mean() / 2
        gradients = torch.autograd.grad(loss, layers, create_graph=True)

        def product(vector):
            pieces = torch.from_numpy(vector).split([each.numel() for each in layers])
            pieces = [piece.view_as(each) for piece, each in zip(pieces, layers)]
            found = torch.autograd.grad(gradients, layers, pieces, retain_graph=True)
            return torch.cat([each.reshape(-1) for each in found]).numpy()

        operator = LinearOperator((len(point),) * 2, product, dtype=inputs.numpy().dtype)
        return np.sort(eigsh(operator, 5, which="LA", tol=1e-4, return_eigenvectors=False))[::-1]

    peer = "Lanczos on PyTorch's double backward"
    return _agreeing(lambda: objective.eigenvalues(point, 5), peer, with_torch)
