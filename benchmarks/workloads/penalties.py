"""The lasso and Poisson regression.

Peers get columns that are already standardised, off the clock, and the loosest tolerance at which
they come within a millionth of the least loss.
"""

import numpy as np

import surefit as sf
from benchmarks.race import Entrant, tuned, workload
from benchmarks.tables import log_loss, squared_loss, table


def poisson_loss(scores, y):
    return np.mean(np.exp(scores) - y * scores + y * np.log(np.maximum(y, 1)) - y)


def entrants(model, x, y, row_loss, peers):
    deviations = x.std(axis=0)
    standard = np.asfortranarray((x - x.mean(axis=0)) / deviations)

    def our_loss(fit):
        intercept, slopes = fit.params[0], fit.params[1:]
        return row_loss(x @ slopes + intercept, y) + model.l1 * np.abs(slopes) @ deviations

    def peer_loss(fit):
        slopes = np.ravel(fit.coef_)
        return row_loss(standard @ slopes + fit.intercept_, y) + model.l1 * np.abs(slopes).sum()

    least = our_loss(sf.fit(model, x, y))
    found = {name: tuned(make, standard, y, peer_loss, least) for name, make in peers.items()}
    return {"surefit": Entrant(lambda: sf.fit(model, x, y), our_loss), **found}


def share_of_largest_l1(share, x, y):
    """Of the least l1 that sets every coefficient to zero."""
    return share * np.abs((y - y.mean()) @ x / x.std(axis=0)).max() / len(y)


def glum(family, l1):
    from glum import GeneralizedLinearRegressor

    return lambda tol: GeneralizedLinearRegressor(
        family=family, alpha=l1, l1_ratio=1, gradient_tol=tol
    )


@workload("Lasso, 1,000 x 10,000", rows=1_000, columns=10_000, share=0.05)
@workload("Lasso, 10,000 x 1,000", rows=10_000, columns=1_000)
@workload("Lasso, 500 x 20", rows=500, columns=20)
@workload("Lasso, 500,000 x 50")
def lasso(rows=500_000, columns=50, share=0.01):
    import skglm
    from sklearn.linear_model import Lasso

    x, y = table(rows, columns)
    l1 = share_of_largest_l1(share, x, y)
    peers = {
        "scikit-learn": lambda tol: Lasso(l1, tol=tol, precompute=rows > columns, max_iter=10**5),
        "skglm": lambda tol: skglm.Lasso(l1, tol=tol),
    }
    if rows > columns:
        peers["glum"] = glum("normal", l1)
    return entrants(sf.Linear(l1=l1), x, y, squared_loss, peers)


@workload("Lasso, logistic, 1,000 x 5,000", rows=1_000, columns=5_000, share=0.1)
@workload("Lasso, logistic, 200,000 x 50")
def logistic_lasso(rows=200_000, columns=50, share=0.01):
    import skglm

    x, y = table(rows, columns, 2)
    l1 = share_of_largest_l1(share, x, y)
    peers = {"skglm": lambda tol: skglm.SparseLogisticRegression(l1, tol=tol)}
    if rows > columns:
        peers["glum"] = glum("binomial", l1)
    return entrants(sf.Logistic(l1=l1), x, y, log_loss, peers)


@workload("Poisson, 5,000 x 10", rows=5_000, columns=10)
@workload("Poisson, 1,000,000 x 50")
def poisson(rows=1_000_000, columns=50):
    from sklearn.linear_model import PoissonRegressor

    x, y = table(rows, columns)
    y = np.random.default_rng(1).poisson(np.exp(y / 3)).astype(float)
    peers = {
        f"scikit-learn {solver}": lambda tol, solver=solver: PoissonRegressor(
            alpha=0, solver=solver, tol=tol, max_iter=1000
        )
        for solver in ("lbfgs", "newton-cholesky")
    }
    return entrants(sf.Poisson(), x, y, poisson_loss, {**peers, "glum": glum("poisson", 0)})
