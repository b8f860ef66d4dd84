"""From a file to a printed fit, and predicting for a million rows."""

import pickle
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

import surefit as sf
from benchmarks.race import Entrant, reference, workload
from benchmarks.tables import table

# Neither script finds standard errors, which ours does.
FLIGHTS_SCRIPTS = {
    "Polars and scikit-learn": """
import numpy as np, polars as pl, scipy.sparse as sp
from sklearn.linear_model import LogisticRegression
frame = pl.read_csv(path)
y, numbers = frame["late"].to_numpy(), frame.drop("late", "carrier", "origin", "dest").to_numpy()
blocks = [sp.csr_array((numbers - numbers.mean(0)) / numbers.std(0))]
for name in ("carrier", "origin", "dest"):
    codes = frame[name].cast(pl.Enum(frame[name].unique().sort())).to_physical().to_numpy()
    blocks.append(sp.csr_array((np.ones(len(y)), codes, np.arange(len(y) + 1)))[:, 1:])
x = sp.hstack(blocks, format="csr")
fit = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-6).fit(x, y)
scores = fit.decision_function(x)
print(fit.coef_, "Mean loss", np.mean(np.logaddexp(0, scores) - y * scores))
""",
    "pandas and glum": """
import numpy as np, pandas as pd
from glum import GeneralizedLinearRegressor
kinds = dict.fromkeys(["carrier", "origin", "dest"], "category")
frame = pd.read_csv(path, engine="pyarrow", dtype=kinds)
y = frame.pop("late").to_numpy()
fit = GeneralizedLinearRegressor(family="binomial", alpha=0, drop_first=True).fit(frame, y)
scores = fit.linear_predictor(frame)
print(fit.coef_, "Mean loss", np.mean(np.logaddexp(0, scores) - y * scores))
""",
}


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def printed_loss(text):
    return float(re.search(r"Mean loss (\d\.\d+)", text)[1])


@workload("File to printed result, flights table, whole process", tolerance=1e-7, whole=True)
@workload("File to printed result, flights table, imports done", tolerance=1e-7, whole=False)
def flights(whole):
    path = reference("tables/flights_late.csv")

    def peer(script):
        if whole:
            return python("-W", "ignore", "-c", f"path = {str(path)!r}\n{script}")
        printed = []
        exec(script, {"path": path, "print": lambda *values: printed.extend(map(str, values))})
        return " ".join(printed)

    def ours():
        if whole:
            return python("-m", "surefit", "fit", path, "--target", "late")
        return str(sf.fit(sf.Logistic(), path, "late"))

    runs = {name: lambda script=script: peer(script) for name, script in FLIGHTS_SCRIPTS.items()}
    return {name: Entrant(run, printed_loss) for name, run in {"surefit": ours, **runs}.items()}


ROWS, TRAINED_ON = 1_000_000, 20_000
FORMS = {
    "array": np.asarray,
    "float32": lambda x: x.astype(np.float32),
    "pandas": lambda x: pd.DataFrame(x).add_prefix("c"),
    "Polars": pl.DataFrame,
}


def trained(data, y, classes):
    from sklearn.linear_model import LinearRegression, LogisticRegression

    model = sf.Softmax() if classes > 2 else sf.Logistic() if classes else sf.Linear()
    peer = LogisticRegression(C=np.inf, max_iter=20) if classes else LinearRegression()
    data, y = data[:TRAINED_ON], y[:TRAINED_ON]
    return sf.fit(model, data, y), peer.fit(data, y)


@workload("Predict, linear, 1,000,000 x 20")
@workload("Predict, linear, 1,000,000 x 5", columns=5)
@workload("Predict, linear, 1,000,000 x 50, float32", columns=50, form="float32")
@workload("Predict, linear, 1,000,000 x 20, pandas", form="pandas")
@workload("Predict, logistic, 1,000,000 x 20, Polars", classes=2, form="Polars")
@workload("Predict probabilities, 1,000,000 x 20", classes=2, method="predict_proba")
@workload("Predict probabilities, 1,000,000 x 20, 10 classes", classes=10, method="predict_proba")
def predict(columns=20, classes=0, form="array", method="predict"):
    x, y = table(ROWS, columns, classes)
    data = FORMS[form](x)
    ours, peer = (getattr(fit, method) for fit in trained(data, y, classes))
    return {"surefit": Entrant(lambda: ours(data)), "scikit-learn": Entrant(lambda: peer(data))}


@workload("Predict, 1,000,000 flights with categories, pandas")
def predict_with_categories():
    from glum import GeneralizedLinearRegressor

    frame = pd.read_csv(reference("tables/flights_late.csv"))
    frame = frame.astype(dict.fromkeys(["carrier", "origin", "dest"], "category"))
    y = frame.pop("late").to_numpy()
    ours = sf.fit(sf.Logistic(), frame, y)
    peer = GeneralizedLinearRegressor(family="binomial", alpha=0, drop_first=True).fit(frame, y)
    data = frame.sample(ROWS, replace=True, random_state=0)
    return {
        "surefit": Entrant(lambda: ours.predict_proba(data)),
        "glum": Entrant(lambda: peer.predict(data)),
    }


PREDICT_SCRIPT = """
import pickle, sys, polars as pl
model = pickle.load(open(sys.argv[1], "rb"))
pl.DataFrame({"prediction": model.predict(pl.read_csv(sys.argv[2]))}).write_csv(sys.argv[3])
"""


@workload("Predict, the command, linear, 1,000,000 x 10 from CSV to CSV", classes=0)
@workload("Predict, the command, logistic, 1,000,000 x 10 from CSV to CSV", classes=2)
def predict_command(classes):
    folder = tempfile.TemporaryDirectory()
    x, y = table(ROWS, 10, classes)
    ours, peer = trained(frame := pl.DataFrame(x), y, classes)
    frame.write_csv(data := Path(folder.name, "data.csv"), float_precision=4)
    ours.save(model := data.with_name("model.surefit"))
    (pickled := data.with_name("model.pickle")).write_bytes(pickle.dumps(peer))

    def run(*arguments):
        python(*arguments, Path(folder.name, "out.csv"))

    return {
        "surefit": Entrant(lambda: run("-m", "surefit", "predict", model, data, "--output")),
        "Polars and scikit-learn": Entrant(lambda: run("-c", PREDICT_SCRIPT, pickled, data)),
    }
