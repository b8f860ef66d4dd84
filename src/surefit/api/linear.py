"""Fitting the linear-predictor models."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from surefit.api.families import Outcome, Roles
from surefit.api.linear_runs import assess as assess
from surefit.api.linear_runs import surface as surface
from surefit.data.basis import Basis
from surefit.data.cleaning import NeedsCleaning, clean, clean_labels
from surefit.data.dataset import Dataset, select
from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.kernels.threads import serial_blas
from surefit.models import losses
from surefit.models.counts import check_counts, log_mean_rate
from surefit.models.lasso import Lasso
from surefit.models.linear_problem import LinearProblem
from surefit.models.parameters import as_vector
from surefit.models.posing import centred_problem, class_shares, raw_basis
from surefit.models.routes import MOST_WITH_A_HESSIAN, Route, choose_route
from surefit.models.specs import Linear, LinearModel, Logistic
from surefit.models.terms import Terms
from surefit.results import spectrum
from surefit.results.linear import linear_record
from surefit.solvers.least_squares import solve_least_squares
from surefit.solvers.proximal import TooManyInPlay
from surefit.solvers.solution import Solution, allowing_for_penalty
from surefit.solvers.truncated import levelled
from surefit.solvers.tuning import choose_l2
from surefit.solvers.wide import solve_wide
from surefit.verdicts.firth import solve_firth
from surefit.verdicts.huber import solve_huber
from surefit.verdicts.large import solve_large
from surefit.verdicts.large_penalised import solve_large_penalised
from surefit.verdicts.lasso import solve_lasso
from surefit.verdicts.likelihood import solve_likelihood

_SERIAL_BLAS_UP_TO = 1500
_FEW_CELLS = 40_000
_FEW_WIDE_ROWS = 500


def choose(model: LinearModel, data: Any, roles: Roles) -> Dataset:
    if model.classifies and roles.sigma is not None:
        raise InputError("sigma is the error of a measured number. For classes, use weights.")
    if model.kind == "poisson" and roles.sigma is not None:
        raise InputError("The error of a count follows from its mean, so Poisson takes no sigma.")
    if model.kind == "softmax" and roles.offset is not None:
        raise InputError("Softmax has a score for each class, so one offset has no meaning.")
    dataset = select(data, *roles, classify=model.classifies)
    if model.kind == "poisson":
        check_counts(dataset)
    return dataset


def solve(
    model: LinearModel,
    dataset: Dataset,
    missing: str,
    start: Any,
    seed: int,
    like: Terms | None = None,
) -> Outcome:
    """The losses are convex, so no start can change the answer. The seed deals the folds.

    If `like` is given, its reference class and levels are kept even where they are separated.
    """
    if start is not None:
        outcome = solve(model, dataset, missing, None, seed, like)
        names = outcome.fields["names"]
        as_vector(start, names, "start", np.zeros(len(names)))  # a slip in it is still refused
        return outcome
    try:
        return _solve(model, clean_labels(dataset, missing), seed, like)
    except NeedsCleaning:
        pass
    try:
        return _solve(model, clean(dataset, missing), seed, like)
    except NeedsCleaning:
        raise InputError(
            "The numbers are so large that their squares overflow. Use larger units."
        ) from None


def _solve(model: LinearModel, dataset: Dataset, seed: int, like: Terms | None) -> Outcome:
    route = choose_route(model, dataset)
    if model.l1:
        return _solve_lasso(model, dataset, route)
    if route.size > route.best_up_to:
        lasso = Lasso.of(model, dataset)
        with serial_blas():
            solution = _minimum_without_hessian(model, seed, lasso, dataset)
            # A Hessian is slow at this size, but settles what its products cannot.
            if solution.proved or route.size > MOST_WITH_A_HESSIAN:
                return _outcome(model, dataset, lasso.problem.source.basis, solution, like)
    if route.wide:
        # NumPy and SciPy each have a pool of threads, which on few rows only hinder each other.
        with serial_blas() if dataset.count < _FEW_WIDE_ROWS else nullcontext():
            return _solve_wide(model, dataset, seed, like)
    problem = centred_problem(model, dataset)
    basis = problem.source.basis
    if _FEW_CELLS / dataset.count < problem.size < _SERIAL_BLAS_UP_TO:
        with serial_blas():
            return _outcome(model, dataset, basis, _minimum(model, seed, problem, dataset), like)
    return _outcome(model, dataset, basis, _minimum(model, seed, problem, dataset), like)


def _solve_lasso(model: LinearModel, dataset: Dataset, route: Route) -> Outcome:
    lasso = Lasso.of(model, dataset)
    with serial_blas() if dataset.count * route.size > _FEW_CELLS else nullcontext():
        try:
            solution = solve_lasso(lasso, _null_model(lasso.problem, dataset), route.best_up_to)
        except TooManyInPlay as sofar:
            solution = solve_large_penalised(lasso, sofar.x)
        return _outcome(model, dataset, lasso.problem.source.basis, solution)


def _minimum_without_hessian(
    model: LinearModel, seed: int, lasso: Lasso, dataset: Dataset
) -> Solution:
    problem, tuning = lasso.problem, None
    start = _null_model(problem, dataset)
    if not model.l2:
        return solve_large(lasso, start)
    if model.l2 == "auto":
        tuning = choose_l2(problem, dataset, levelled(lasso, start), seed, lasso.sizes)
        lasso = Lasso.weighing(problem, lasso.sizes, 0.0, tuning.l2 * problem.weight)
    return replace(solve_large_penalised(lasso, start), tuning=tuning)


def _outcome(
    model: LinearModel,
    dataset: Dataset,
    basis: Basis,
    solution: Solution,
    like: Terms | None = None,
) -> Outcome:
    fields, terms = linear_record(model, dataset, basis, solution, like)
    return Outcome(fields, dataset, terms)


def _solve_wide(model: LinearModel, dataset: Dataset, seed: int, like: Terms | None) -> Outcome:
    if dataset.unchecked:
        raise NeedsCleaning
    basis, solution = solve_wide(model, dataset, partial(_minimum, model, seed))
    outcome = _outcome(model, dataset, basis, solution, like)
    if model.kind == "linear" and not model.l2:
        raw, shown = raw_basis(model, dataset), outcome.layout.positions()
        outcome.fields["spectrum"] = spectrum.from_rows(dataset, raw, shown, solution.rank)
    return outcome


def _minimum(model: LinearModel, seed: int, problem: LinearProblem, dataset: Dataset) -> Solution:
    tuning = None
    if model.l2 == "auto":
        tuning = choose_l2(problem, dataset, _null_model(problem, dataset), seed)
        problem.penalty = tuning.l2 * problem.weight * problem.metric().matrix
    if isinstance(model, Linear):
        robust = model.loss == "huber"
        found = (
            solve_huber(problem, dataset, model.bend) if robust else solve_least_squares(problem)
        )
    elif isinstance(model, Logistic) and model.firth:
        found = solve_firth(problem, _null_model(problem, dataset))
    else:
        found = solve_likelihood(problem, _null_model(problem, dataset))
    found.tuning = tuning
    return allowing_for_penalty(problem, found)


def _null_model(problem: LinearProblem, dataset: Dataset) -> Array:
    """About the best constant prediction, against the class whose coefficients are held."""
    start = np.zeros((problem.scores, len(problem.blur)))
    constant = problem.source.basis.constant_slots()
    if problem.loss is losses.poisson:
        start[:, constant or slice(0)] = log_mean_rate(problem, dataset)
    elif dataset.target.levels and constant is not None and dataset.offset is None:
        logs = np.log(class_shares(dataset))
        start[:, constant] = (logs - logs.max())[:, None] if len(start) > 1 else logs[1] - logs[0]
    return start.ravel()
