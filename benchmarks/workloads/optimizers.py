"""Long runs of the textbook optimisers, and networks."""

import numpy as np

import surefit as sf
from benchmarks.race import Entrant, reference, workload
from benchmarks.tables import log_loss, squared_loss, table
from surefit import course


def standard_table(rows, columns, classes=0, dtype=np.float32):
    """A fixed rate needs columns of one scale."""
    x, y = table(rows, columns, classes)
    y = y if classes else (y / y.std()).astype(dtype)
    return ((x - x.mean(axis=0)) / x.std(axis=0)).astype(dtype), y


@workload("20,000 descent steps, logistic, 5,000 x 12", 2, 1e-5, shape=(5000, 12), steps=20_000)
@workload("1,000,000 descent steps, logistic, 200 x 2, sf.fit", 2, 1e-5, front="fit")
@workload("1,000,000 descent steps, logistic, 200 x 2", 2, 1e-5)
def logistic_steps(shape=(200, 2), steps=1_000_000, front="course"):
    import jax
    import jax.numpy as jnp

    x, y = standard_table(*shape, 2)
    design, signs = np.insert(x, 0, 1, axis=1), (2 * y - 1).astype(np.float32)

    @jax.jit
    def descend(design, signs):
        signed = design * signs[:, None]

        def step(_, w):
            return w + 0.01 / len(y) * (jax.nn.sigmoid(-(signed @ w)) @ signed)

        return jax.lax.fori_loop(0, steps, step, jnp.zeros(design.shape[1]))

    def loss(w):
        return log_loss(design @ np.ravel(w).astype(float), y)

    descent = sf.GradientDescent(0.01, steps)
    ours = {
        "course": lambda: course.logistic(x, signs, 0.01, steps),
        "fit": lambda: sf.fit(sf.Logistic(), x, y, optimizer=descent).params,
    }
    return {
        "surefit": Entrant(ours[front], loss),
        "JAX, compiled": Entrant(lambda: np.asarray(descend(design, signs)), loss),
    }


@workload("1,000 descent steps, least squares, 100,000 x 10", 2, 1e-5)
def least_squares_steps():
    import torch

    x, y = standard_table(100_000, 10)
    design, target = torch.tensor(np.insert(x, 0, 1, axis=1)), torch.tensor(y)

    def descend():
        w = torch.zeros(design.shape[1])
        for _ in range(1000):
            w -= 0.01 / len(y) * ((design @ w - target) @ design)
        return w.numpy()

    def loss(w):
        return squared_loss(design.numpy() @ np.ravel(w).astype(float), y)

    return {
        "surefit": Entrant(lambda: course.linear_gd(x, y), loss),
        "PyTorch": Entrant(descend, loss),
    }


@workload("Least squares by course.linear_normal, 1,000,000 x 10", 2, 1e-5, shape=(1_000_000, 10))
@workload("Least squares by course.linear_normal, 100 x 1", 2, 1e-5)
def pseudoinverse(shape=(100, 1)):
    import torch

    x, y = map(torch.tensor, standard_table(*shape))

    def design():
        return torch.cat([torch.ones(len(x), 1), x], dim=1)

    def loss(w):
        return squared_loss((design().double() @ w.double().ravel()).numpy(), y.numpy())

    return {
        "surefit": Entrant(lambda: course.linear_normal(x, y), loss),
        "torch.pinverse": Entrant(lambda: torch.pinverse(design()) @ y, loss),
    }


@workload("Softmax descent, 5,000 x 20, 30 classes, 200 steps", 2, 1e-5, sizes=(5000, 20, 30, 200))
@workload("Softmax descent, 50,000 x 40, 3,000 words, 5 steps", 4, 1e-5)
def softmax_steps(sizes=(50_000, 40, 3_000, 5)):
    import torch

    rows, columns, words, steps = sizes
    generator = torch.Generator().manual_seed(0)
    x = torch.rand(rows, columns, generator=generator)
    y = (torch.rand(rows, generator=generator) ** 3 * words).long()

    def descend():
        w = torch.zeros(columns, words)
        for _ in range(steps):
            slopes = torch.softmax(x @ w, dim=1)
            slopes[torch.arange(rows), y] -= 1
            w -= 0.5 / rows * (x.T @ slopes)
        return w

    def loss(w):
        return torch.nn.functional.cross_entropy(x[:5000].double() @ w.double(), y[:5000])

    return {
        "surefit": Entrant(lambda: course.cross_entropy(x, y, words, 0.5, steps), loss),
        "PyTorch": Entrant(descend, loss),
    }


# The two draw different batches, so their losses agree only roughly.
@workload("Network, 30,000 x 30, 200 units, Adam, batch 128", 2, 0.1, sizes=(30_000, 30, 200, 128))
@workload("Network, 20,000 x 8, 64 units, Adam, batch 32, float64", 2, 0.1, dtype=np.float64)
@workload("Network, 20,000 x 8, 64 units, Adam, batch 32, float32", 2, 0.1)
def network_steps(sizes=(20_000, 8, 64, 32), dtype=np.float32):
    import jax
    import jax.numpy as jnp
    import optax

    rows, columns, units, size = sizes
    x, y = standard_table(rows, columns, dtype=dtype)
    y = np.abs(y)
    adam, rng = optax.adam(1e-3), np.random.default_rng(0)
    inner = rng.normal(size=(columns + 1, units)) / np.sqrt(columns + 1)
    start = inner[1:], inner[0], rng.normal(size=units) / np.sqrt(units), 0.0

    def predict(params, x):
        return jax.nn.relu(x @ params[0] + params[1]) @ params[2] + params[3]

    @jax.jit
    def train(params, x, y, batches):
        def step(state, batch):
            slopes = jax.grad(lambda p: jnp.mean((predict(p, x[batch]) - y[batch]) ** 2) / 2)
            changes, means = adam.update(slopes(state[0]), state[1])
            return (optax.apply_updates(state[0], changes), means), None

        return jax.lax.scan(step, (params, adam.init(params)), batches)[0][0]

    def peer():
        order = np.concatenate([rng.permutation(rows)[: rows // size * size] for _ in range(20)])
        return jax.block_until_ready(train(start, x, y, order.reshape(-1, size)))

    optimizer = sf.Adam(1e-3, epochs=20, batch_size=size)
    return {
        "surefit": Entrant(
            lambda: sf.fit(sf.Network(units), x, y, optimizer=optimizer),
            lambda fit: squared_loss(fit.predict(x), y),
        ),
        "JAX scan with Optax": Entrant(peer, lambda params: squared_loss(predict(params, x), y)),
    }


@workload("Network with default training, California housing")
def network_defaults():
    import pandas as pd
    from sklearn.neural_network import MLPRegressor

    frame = pd.read_csv(reference("tables/california_housing.csv")).select_dtypes("number").dropna()
    frame = (frame - frame.mean()) / frame.std()
    y, x = frame.pop("median_house_value").to_numpy(), frame.to_numpy()

    def loss(fit):
        return squared_loss(fit.predict(x), y)

    return {
        "surefit": Entrant(lambda: sf.fit(sf.Network(), x, y), loss),
        "scikit-learn MLP": Entrant(lambda: MLPRegressor(random_state=0).fit(x, y), loss),
    }


@workload("Network predictions, 1,000,000 x 8, 100 units")
def network_predictions():
    from sklearn.neural_network import MLPRegressor

    x, y = standard_table(1_000_000, 8, dtype=np.float64)
    ours = sf.fit(sf.Network(), x[:2000], y[:2000])
    peer = MLPRegressor(max_iter=5).fit(x[:2000], y[:2000])
    return {
        "surefit": Entrant(lambda: ours.predict(x)),
        "scikit-learn MLP": Entrant(lambda: peer.predict(x)),
    }
