"""Rows that are streamed from a file, spread over a Dask cluster, or kept on a GPU."""

import os
import subprocess
import sys
import tempfile
import weakref
from pathlib import Path

import numpy as np
import polars as pl

import surefit as sf
from benchmarks.race import Entrant, Unavailable, workload
from benchmarks.tables import log_loss, table

_PEAK = """
import re, sys, surefit as sf
str(sf.fit(sf.Logistic(), sys.argv[1], "y"))
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def loss_at(x, y, intercepts, slopes):
    return log_loss(x @ np.transpose(slopes) + intercepts, y)


@workload("Streamed logistic, 5,000,000 x 20 from CSV", target=1, rows=5_000_000, suffix="csv")
@workload("Streamed logistic, 20,000,000 x 20 from Parquet", target=1)
def streamed(rows=20_000_000, suffix="parquet"):
    from sklearn.linear_model import LogisticRegression

    folder = tempfile.TemporaryDirectory()
    path = Path(folder.name, f"rows.{suffix}")
    x, y = table(rows, 20, 2)
    getattr(pl.DataFrame(x).with_columns(y=y), f"write_{suffix}")(path)
    if sys.platform == "linux":
        done = subprocess.run([sys.executable, "-c", _PEAK, path], capture_output=True, check=True)
        size, peak = os.path.getsize(path) / 1e9, int(done.stdout) * 1024 / 1e9
        print(f"Fitting and printing {size:.1f} GB peaks at {peak:.2f} GB.", file=sys.stderr)

    def read_and_fit(_=folder):
        frame = getattr(pl, f"read_{suffix}")(path)
        peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-8)
        return peer.fit(frame.drop("y").to_numpy(), frame["y"].to_numpy())

    return {
        "surefit": Entrant(
            lambda: sf.fit(sf.Logistic(), path, "y"),
            lambda fit: loss_at(x, y, fit.params[0], fit.params[1:]),
        ),
        "Polars, then scikit-learn": Entrant(
            read_and_fit, lambda fit: loss_at(x, y, fit.intercept_[0], fit.coef_[0])
        ),
    }


@workload("Logistic on Dask, two workers, 2,000,000 x 20", target=3)
def on_dask(rows=2_000_000, parts=8):
    import dask.array as da
    from dask_glm.estimators import LogisticRegression
    from distributed import Client, LocalCluster, wait

    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=max((os.cpu_count() or 2) // 2, 1),
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    client = Client(cluster)
    x, y = table(rows, 20, 2)

    def scattered(values):
        pieces = client.scatter(np.split(values, parts), hash=False)
        shape = rows // parts, *values.shape[1:]
        return da.concatenate([da.from_delayed(p, shape, values.dtype) for p in pieces]).persist()

    wait(spread := [scattered(x), scattered(y)])

    def ours():
        return sf.fit(sf.Logistic(), *spread)

    def peer(solver):
        return Entrant(
            lambda: LogisticRegression(solver=solver, lamduh=0.0, tol=1e-8).fit(*spread),
            lambda fit: loss_at(x, y, fit.intercept_, fit.coef_),
        )

    weakref.finalize(ours, lambda: (client.close(), cluster.close()))
    return {
        "surefit": Entrant(ours, lambda fit: loss_at(x, y, fit.params[0], fit.params[1:])),
        "dask-glm, L-BFGS": peer("lbfgs"),
        "dask-glm, Newton": peer("newton"),
    }


@workload("Softmax on a GPU, 1,000,000 x 50, 10 classes", classes=10, rows=1_000_000)
@workload("Logistic on a GPU, 10,000,000 x 50")
def on_a_gpu(rows=10_000_000, classes=2):
    import torch

    if not torch.cuda.is_available():
        raise Unavailable("there is no GPU")
    x, y = table(rows, 50, classes)
    rows_there, labels = torch.from_numpy(x).to("cuda"), torch.from_numpy(y).to("cuda")
    model = sf.Logistic() if classes == 2 else sf.Softmax()

    def by_lbfgs():
        """As it is usually written, on standardised columns."""
        z = (rows_there - rows_there.mean(0)) / rows_there.std(0)
        z = torch.cat([torch.ones_like(z[:, :1]), z], dim=1)
        weights = z.new_zeros((z.shape[1], classes), requires_grad=True)
        optimizer = torch.optim.LBFGS(
            [weights], max_iter=1000, tolerance_change=1e-14, line_search_fn="strong_wolfe"
        )

        def closure():
            optimizer.zero_grad()
            loss = torch.nn.functional.cross_entropy(z @ weights, labels)
            loss.backward()
            return loss

        optimizer.step(closure)
        return closure().item()

    return {
        "surefit": Entrant(
            lambda: sf.fit(model, rows_there, labels),
            lambda fit: log_loss(np.log(fit.predict_proba(x)), y),
        ),
        "PyTorch, L-BFGS": Entrant(by_lbfgs, float),
    }
