"""Sparse matrices, and problems with too many parameters for a Hessian.

Each peer gets the loosest tolerance at which it comes within a millionth of the least loss.
"""

import numpy as np
import pandas as pd
from scipy import sparse

import surefit as sf
from benchmarks.race import Entrant, tuned, workload
from benchmarks.tables import log_loss, squared_loss, table


def documents(rows, words, classes):
    """Word counts that follow Zipf's law, as rows of tf-idf, with a number or a class."""
    rng = np.random.default_rng(0)
    owners = np.repeat(np.arange(rows), rng.geometric(1 / 80, rows))
    used = (words ** rng.random(len(owners))).astype(np.int32) - 1
    x = sparse.csr_array((np.ones(len(used)), (owners.astype(np.int32), used)), (rows, words))
    x.data *= np.log(rows / np.bincount(x.indices)[x.indices]) + 1
    x.data /= np.repeat(np.sqrt((x * x).sum(axis=1)), np.diff(x.indptr))
    effects = rng.normal(size=(words, classes or 1)) * (rng.random((words, 1)) < 0.2) * 6
    scores = x @ effects + rng.gumbel(size=(rows, classes or 1))
    return x, scores.argmax(axis=1) if classes else scores[:, 0]


def entrants(model, data, x, y, peers):
    """`x` is the data as the peers take it."""
    row_loss = log_loss if model.classifies else squared_loss

    def loss(fit):
        scores = np.squeeze(x @ fit.coef_.T + fit.intercept_)
        penalty = model.l1 * np.abs(fit.coef_).sum() + model.l2 * np.square(fit.coef_).sum() / 2
        return row_loss(scores, y) + penalty

    def our_loss(fit):
        return fit.objective.loss(fit.params)

    least = our_loss(sf.fit(model, data, y))
    found = {name: tuned(make, x, y, loss, least) for name, make in peers.items()}
    return {"surefit": Entrant(lambda: sf.fit(model, data, y), our_loss), **found}


def ridge_entrants(data, x, y, classes):
    from sklearn.linear_model import LogisticRegression, Ridge

    def logistic(solver):
        return lambda tol: LogisticRegression(C=1, solver=solver, tol=tol, max_iter=10_000)

    def ridge(solver):
        return lambda tol: Ridge(1, solver=solver, tol=tol)

    kind = {0: sf.Linear, 2: sf.Logistic}.get(classes, sf.Softmax)
    make, solvers = (
        (logistic, ["lbfgs", "newton-cg"]) if classes else (ridge, ["lsqr", "sparse_cg"])
    )
    peers = {f"scikit-learn {solver}": make(solver) for solver in solvers}
    return entrants(kind(l2=1 / len(y), standardize=False), data, x, y, peers)


@workload("Sparse ridge, 100,000 x 100,000", classes=0)
@workload("Sparse softmax, 20,000 x 30,000, 20 classes", rows=20_000, words=30_000, classes=20)
@workload("Sparse logistic, 200,000 x 300", rows=200_000, words=300)
@workload("Sparse logistic, 100,000 x 100,000")
def text(rows=100_000, words=100_000, classes=2):
    x, y = documents(rows, words, classes)
    return ridge_entrants(x, x, y, classes)


@workload("Sparse lasso, 20,000 x 20,000")
def sparse_lasso():
    import skglm
    from sklearn.linear_model import Lasso

    x, y = documents(20_000, 20_000, 0)
    l1 = 0.01 * np.abs(x.T @ (y - y.mean())).max() / len(y)
    peers = {
        "scikit-learn": lambda tol: Lasso(l1, tol=tol),
        "skglm": lambda tol: skglm.Lasso(l1, tol=tol),
    }
    return entrants(sf.Linear(l1=l1, standardize=False), x, sparse.csr_matrix(x), y, peers)


@workload("Ridge, 300,000 x 10 and a category of 10,000 levels", classes=0)
@workload("Logistic, 300,000 x 10 and a category of 10,000 levels")
def levels(classes=2, rows=300_000, count=10_000):
    rng = np.random.default_rng(1)
    x, y = table(rows, 10)
    x, codes = (x - x.mean(axis=0)) / x.std(axis=0), (count * rng.random(rows) ** 3).astype(int)
    y += rng.normal(size=count)[codes]
    frame = pd.DataFrame(x).add_prefix("c").assign(id=pd.Categorical(codes))
    indicators = sparse.csr_array((np.ones(rows), (np.arange(rows), codes)))
    design = sparse.hstack([x, indicators], format="csr")
    return ridge_entrants(frame, design, (y > 0) + 0 if classes else y, classes)


@workload("Softmax, 30,000 x 50, 200 classes")
def many_classes():
    x, y = table(30_000, 50, 200)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    return ridge_entrants(x, x, np.unique(y, return_inverse=True)[1], 200)
