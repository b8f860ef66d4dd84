"""Fitting the linear-predictor models."""

from typing import Any

import numpy as np

from surefit.api.families import Outcome, Roles
from surefit.data.cleaning import NeedsCleaning, clean, clean_labels
from surefit.data.dataset import Dataset, select
from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.kernels.threads import serial_blas
from surefit.models import losses
from surefit.models.counts import check_counts, log_mean_rate
from surefit.models.linear_problem import LinearProblem
from surefit.models.linear_surface import LinearSurface
from surefit.models.posing import centred_problem, class_shares, is_wide, raw_basis
from surefit.models.specs import LinearModel
from surefit.results import spectrum
from surefit.results.linear import linear_record
from surefit.solvers.least_squares import solve_least_squares
from surefit.solvers.solution import Solution, allowing_for_penalty
from surefit.solvers.wide import solve_wide
from surefit.verdicts.likelihood import solve_likelihood

_SERIAL_BLAS_UP_TO = 1500
_FEW_CELLS = 40_000

surface = LinearSurface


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


def solve(model: LinearModel, dataset: Dataset, missing: str, start: Any, seed: int) -> Outcome:
    """The losses are convex, so neither a start nor a seed can change the answer."""
    try:
        return _solve(model, clean_labels(dataset, missing))
    except NeedsCleaning:
        pass
    try:
        return _solve(model, clean(dataset, missing))
    except NeedsCleaning:
        raise InputError(
            "The numbers are so large that their squares overflow. Use larger units."
        ) from None


def _solve(model: LinearModel, dataset: Dataset) -> Outcome:
    if is_wide(model, dataset):
        return _solve_wide(model, dataset)
    problem = centred_problem(model, dataset)
    if _FEW_CELLS / dataset.count < problem.size < _SERIAL_BLAS_UP_TO:
        with serial_blas():
            return _solve_narrow(model, dataset, problem)
    return _solve_narrow(model, dataset, problem)


def _solve_narrow(model: LinearModel, dataset: Dataset, problem: LinearProblem) -> Outcome:
    fields, terms = linear_record(model, dataset, problem.source.basis, _minimum(problem, dataset))
    return Outcome(fields, dataset, terms)


def _solve_wide(model: LinearModel, dataset: Dataset) -> Outcome:
    if dataset.unchecked:
        raise NeedsCleaning
    basis, solution = solve_wide(model, dataset, _minimum)
    fields, terms = linear_record(model, dataset, basis, solution)
    if model.kind == "linear" and not model.l2:
        raw, shown = raw_basis(model, dataset), terms.positions()
        fields["spectrum"] = spectrum.from_rows(dataset, raw, shown, solution.rank)
    return Outcome(fields, dataset, terms)


def _minimum(problem: LinearProblem, dataset: Dataset) -> Solution:
    if problem.loss is losses.squared:
        return allowing_for_penalty(problem, solve_least_squares(problem))
    return allowing_for_penalty(problem, solve_likelihood(problem, _null_model(problem, dataset)))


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
