"""Linear, logistic and softmax regression."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

import surefit as sf
from benchmarks.race import Entrant, reference, workload
from benchmarks.tables import log_loss, squared_loss, table

FORMS = {
    "array": np.asarray,
    "float32": lambda x: x.astype(np.float32),
    "column-major": np.asfortranarray,
    "pandas": lambda x: pd.DataFrame(x).add_prefix("c"),
    "Polars": pl.DataFrame,
}


def prepared(rows, columns, classes, form, weighted, rare=False):
    x, y = table(rows, columns, classes, rare)
    data = FORMS[form](x)
    weights = np.random.default_rng(1).uniform(0.5, 2, rows) if weighted else None
    return data, np.asarray(data, float), y, weights


def ours(model, data, y, weights=None):
    def loss(fit):
        if fit.classes is None:
            return squared_loss(fit.predict(data), y, weights)
        return log_loss(np.log(fit.predict_proba(data) + 1e-300), y, weights)

    return Entrant(lambda: sf.fit(model, data, y, weights=weights), loss)


@workload("Least squares, 1,000,000 x 50, float32", form="float32")
@workload("Least squares, 1,000,000 x 50, pandas", form="pandas")
@workload("Least squares, 1,000,000 x 50, weights", weighted=True)
@workload("Least squares, 5,000,000 x 5", rows=5_000_000, columns=5)
@workload("Least squares, 20,000 x 2,000", rows=20_000, columns=2_000)
@workload("Least squares, 10,000 x 20", rows=10_000, columns=20)
@workload("Least squares, 1,000,000 x 50", target=1.5)
def least_squares(rows=1_000_000, columns=50, form="array", weighted=False):
    from sklearnex.linear_model import LinearRegression

    data, x, y, weights = prepared(rows, columns, 0, form, weighted)
    return {
        "surefit": ours(sf.Linear(), data, y, weights),
        "scikit-learn-intelex": Entrant(
            lambda: LinearRegression().fit(data, y, weights),
            lambda fit: squared_loss(x @ fit.coef_ + fit.intercept_, y, weights),
        ),
    }


@workload("Logistic, 1,000,000 x 50, float32", form="float32")
@workload("Logistic, 1,000,000 x 50, column-major", form="column-major")
@workload("Logistic, 1,000,000 x 20, a rare class, weights", columns=20, rare=True, weighted=True)
@workload("Logistic, 200,000 x 20, Polars", rows=200_000, columns=20, form="Polars")
@workload("Logistic, 5,000,000 x 5", rows=5_000_000, columns=5)
@workload("Logistic, 20,000 x 1,000", rows=20_000, columns=1_000)
@workload("Logistic, 10,000 x 20, pandas", rows=10_000, columns=20, form="pandas")
@workload("Logistic, 1,000,000 x 50", target=8)
def logistic(rows=1_000_000, columns=50, form="array", weighted=False, rare=False):
    from sklearn.linear_model import LogisticRegression

    data, x, y, weights = prepared(rows, columns, 2, form, weighted, rare)
    return {
        "surefit": ours(sf.Logistic(), data, y, weights),
        "scikit-learn newton-cholesky": Entrant(
            lambda: LogisticRegression(C=np.inf, solver="newton-cholesky").fit(data, y, weights),
            lambda fit: log_loss(x @ fit.coef_[0] + fit.intercept_, y, weights),
        ),
    }


@workload("Softmax, 20,000 x 10, 100 classes", rows=20_000, columns=10, classes=100)
@workload("Softmax, 50,000 x 10, 50 classes", rows=50_000, columns=10, classes=50)
@workload("Softmax, 2,000 x 8, 3 classes", rows=2_000, columns=8, classes=3)
@workload("Softmax, 100,000 x 50, 10 classes", target=10)
def softmax(rows=100_000, columns=50, classes=10):
    from sklearn.linear_model import LogisticRegression

    x, y = table(rows, columns, classes)
    standard = (x - x.mean(axis=0)) / x.std(axis=0)

    def peer(**options):
        return Entrant(
            lambda: LogisticRegression(C=np.inf, tol=1e-7, **options).fit(standard, y),
            lambda fit: log_loss(fit.decision_function(standard), y),
        )

    return {
        "surefit": ours(sf.Softmax(), x, y),
        "scikit-learn L-BFGS": peer(max_iter=10_000),
    }


def beside_glum(frame, y):
    from glum import GeneralizedLinearRegressor

    glum = GeneralizedLinearRegressor(family="binomial", alpha=0, drop_first=True)
    return {
        "surefit": ours(sf.Logistic(), frame, y),
        "glum": Entrant(
            lambda: glum.fit(frame, y), lambda fit: log_loss(fit.linear_predictor(frame), y)
        ),
    }


@workload("Logistic, flights table with categories", target=4)
def flights():
    frame = pd.read_csv(reference("tables/flights_late.csv"))
    y = frame.pop("late").to_numpy()
    frame = frame.astype(dict.fromkeys(["carrier", "origin", "dest"], "category"))
    return beside_glum(frame, y)


@workload("Logistic, 200,000 x 10 and a category of 1,000 levels")
def thousand_levels():
    x, y = table(200_000, 10, 2)
    levels = pd.Categorical(np.random.default_rng(1).integers(1000, size=len(y)))
    frame = FORMS["pandas"](x).assign(level=levels)
    return beside_glum(frame, y)


@workload("Least squares, 100 x 2,000")
def wide():
    from sklearn.linear_model import LinearRegression

    x, y = table(100, 2000)
    return {
        "surefit": Entrant(lambda: sf.fit(sf.Linear(), x, y)),
        "scikit-learn": Entrant(lambda: LinearRegression().fit(x, y)),
    }


@workload("Least squares, degree 3, 200 x 1", rows=200, degree=3)
@workload("Least squares, degree 5, 1,000,000 x 1")
def polynomial(rows=1_000_000, degree=5):
    x, y = table(rows, 1)
    return {
        "surefit": ours(sf.Linear(degree), x, y),
        "NumPy Polynomial.fit": Entrant(
            lambda: np.polynomial.Polynomial.fit(x[:, 0], y, degree),
            lambda fit: squared_loss(fit(x[:, 0]), y),
        ),
    }


@workload("Softmax, the separable digits table")
def digits():
    from sklearn.datasets import load_digits
    from sklearn.linear_model import LogisticRegression

    x, y = load_digits(return_X_y=True)
    standard = (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-9)
    peer = LogisticRegression(C=np.inf, tol=1e-7, max_iter=10_000)
    return {
        "surefit": ours(sf.Softmax(), x, y),
        "scikit-learn L-BFGS": Entrant(
            lambda: peer.fit(standard, y), lambda fit: log_loss(fit.decision_function(standard), y)
        ),
    }


@workload("Logistic, 50 x 1", classes=2, shape=(50, 1))
@workload("Least squares, 50 x 1", target=1.5, classes=0, shape=(50, 1))
@workload("Least squares, 200 x 5", target=1.5, classes=0)
@workload("Logistic, 200 x 5", classes=2)
def small(classes, shape=(200, 5)):
    import statsmodels.api as sm

    x, y = table(*shape, classes)
    design = sm.add_constant(x)

    def peer():
        fit = sm.Logit(y, design).fit(disp=0) if classes else sm.OLS(y, design).fit()
        return fit.params, fit.bse

    loss = log_loss if classes else squared_loss
    return {
        "surefit": ours(sf.Logistic() if classes else sf.Linear(), x, y),
        "statsmodels": Entrant(peer, lambda found: loss(design @ found[0], y)),
    }


PEER_SCRIPT = """
import sys, pandas as pd, statsmodels.api as sm
frame = pd.read_csv(sys.argv[1])
print(sm.Logit(frame.pop("y"), sm.add_constant(frame)).fit(disp=0).summary())
"""


@workload("The command on a 300-row CSV, whole process, empty cache")
def whole_process():
    folder = tempfile.TemporaryDirectory()
    x, y = table(300, 5, 2)
    FORMS["pandas"](x).assign(y=y).to_csv(path := Path(folder.name, "table.csv"), index=False)

    def run(*command):
        environment = {**os.environ, "SUREFIT_CACHE": tempfile.mkdtemp(dir=folder.name)}
        subprocess.run([sys.executable, *command], check=True, capture_output=True, env=environment)

    return {
        "surefit": Entrant(lambda: run("-m", "surefit", "fit", path, "--target", "y")),
        "pandas and statsmodels": Entrant(lambda: run("-c", PEER_SCRIPT, path)),
    }
