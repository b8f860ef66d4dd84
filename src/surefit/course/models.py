"""The homework's fits. Descent starts at zero, averages over the rows, and takes every step."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from surefit.data.basis import Basis
from surefit.data.cleaning import clean
from surefit.data.columns import Column, library_of
from surefit.data.dataset import Dataset, select
from surefit.data.device import is_on_card, left_in_place, on_device
from surefit.errors import InputError, row_name
from surefit.kernels.primitives import Array, namespace
from surefit.kernels.tiers import count_job
from surefit.models.linear_surface import LinearSurface
from surefit.models.metric import Metric
from surefit.models.posing import centred_problem
from surefit.models.routes import choose_route
from surefit.models.specs import Linear, LinearModel, Logistic, Softmax
from surefit.settings import require_number, require_positive
from surefit.solvers.least_squares import solve_least_squares
from surefit.solvers.optimizers import GradientDescent
from surefit.solvers.running import take_all_steps


def linear_gd(X: Any, Y: Any, lrate: float = 0.01, num_iter: int = 1000) -> Any:
    """Descent on (1/2n) Σ (w·x - y)². Returns (d + 1) x 1, the bias first."""
    return _like(X, _descend(Linear(), _rows(X, Y), lrate, num_iter)[:, None])


def linear_normal(X: Any, Y: Any) -> Any:
    """The pseudoinverse solution. Returns (d + 1) x 1, the bias first."""
    return _like(X, _pseudoinverse(Linear(), _rows(X, Y))[:, None])


def poly_gd(X: Any, Y: Any, lrate: float = 0.01, num_iter: int = 1000) -> Any:
    """`linear_gd` on [1, x1, ..., xd, x1², x1 x2, ..., x1 xd, x2², ..., xd²]."""
    return _like(X, _descend(Linear(degree=2), _rows(X, Y), lrate, num_iter)[:, None])


def poly_normal(X: Any, Y: Any) -> Any:
    """`linear_normal` on the terms of `poly_gd`."""
    return _like(X, _pseudoinverse(Linear(degree=2), _rows(X, Y))[:, None])


def logistic(X: Any, Y: Any, lrate: float = 0.01, num_iter: int = 1000) -> Any:
    """Descent on (1/n) Σ ln(1 + exp(-y w·x)), with labels -1 and +1. Returns (d + 1) x 1."""
    dataset = _with_classes(_rows(X, Y), np.array([-1, 1]), "Labels must be -1 or +1")
    return _like(X, _descend(Logistic(), dataset, lrate, num_iter)[:, None])


def cross_entropy(X: Any, Y: Any, k: int, lrate: float = 0.01, num_iter: int = 1000) -> Any:
    """Descent on the mean cross entropy, with no bias. Y holds class indices. Returns d x k."""
    require_number("k", k, 2, whole=True)
    dataset = _with_classes(_rows(X, Y), np.arange(k), f"Class indices must be 0 to {k - 1}")
    return _like(X, _descend(Softmax(intercept=False), dataset, lrate, num_iter).reshape(k, -1).T)


def predict(w: Any, X: Any, degree: int) -> Any:
    """The scores that weights from one of the functions above give to the rows of X."""
    from surefit.data.inputs import Inputs
    from surefit.data.tables import open_table
    from surefit.results.linear_predictor import LinearPredictor

    table = open_table(X)
    basis, weights = Basis.raw(len(table.names), degree, True), np.asarray(w, float).reshape(1, -1)
    return _like(X, LinearPredictor(Inputs(table.names, {}), basis, weights).scores(table).T)


def _rows(X: Any, Y: Any) -> Dataset:
    count_job()
    dataset = select(left_in_place(X), Y)
    return clean(on_device(dataset, X.device) if is_on_card(X) else dataset, "error")


def _with_classes(dataset: Dataset, classes: Array, rule: str) -> Dataset:
    """Every class has its weights, whether or not a row has it."""
    labels = dataset.target.values
    codes = np.minimum(classes.searchsorted(labels), len(classes) - 1)
    if (wrong := classes[codes] != labels).any():
        row = int(wrong.argmax())
        raise InputError(f"{rule}, but {row_name(row)} of Y is {labels[row]:g}.")
    return replace(dataset, target=Column("Y", codes, tuple(classes.tolist())))


def _descend(model: LinearModel, dataset: Dataset, lrate: float, num_iter: int) -> Array:
    require_positive("lrate", lrate)
    require_number("num_iter", num_iter, whole=True)
    surface = LinearSurface(model, dataset, every_class=True)
    run, ending = take_all_steps(surface, GradientDescent(lrate, num_iter), surface.start(0), 0)
    if ending == "interrupted":
        raise KeyboardInterrupt
    if ending == "diverged":
        warning = f"Descent diverged, and was stopped after {run.taken:,} steps. Lower lrate."
        warnings.warn(warning, stacklevel=3)
    return run.params


def _pseudoinverse(model: Linear, dataset: Dataset) -> Array:
    choose_route(model, dataset, needs_hessian=True)
    problem = centred_problem(model, dataset)
    basis = problem.source.basis
    problem.metric = lambda: Metric(basis, 0.0, 1.0, spare_intercept=False)
    return basis.to_raw(solve_least_squares(problem).x.reshape(1, -1, 1)).ravel()


def _like(X: Any, values: Array) -> Any:
    """`values` in the library, precision and place of X."""
    if library_of(X) == "torch":
        torch = namespace(X)
        kind = X.dtype if X.is_floating_point() else torch.get_default_dtype()
        return torch.tensor(np.ascontiguousarray(values), dtype=kind, device=X.device)
    single = getattr(X, "dtype", None) == np.float32
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(values, np.float32 if single else np.float64)
