"""Fitting a curve."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from surefit.api.curve_columns import choose as choose
from surefit.api.curve_result import CurveFit
from surefit.api.curve_start import no_value, read_start, with_defaults
from surefit.api.families import Outcome
from surefit.data.blocks import TARGET
from surefit.data.cleaning import clean
from surefit.data.dataset import Dataset
from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.models.curve import Curve
from surefit.models.curve_problem import CurveProblem, should_compile
from surefit.models.curve_surface import CurveSurface
from surefit.models.formulas.formula import Formula
from surefit.results.curve import CurveDetails, OtherMinimum, curve_record
from surefit.solvers.curve_descent import Ends, descend_from
from surefit.solvers.curve_huber import first_bend, settled_bend
from surefit.verdicts.curve import Evidence, judge, settle
from surefit.verdicts.curve_words import ONE_START, searched
from surefit.verdicts.verdict import Verdict


def formula_of(model: Curve, dataset: Dataset) -> Formula:
    return model.bound_to(model.inputs_among(dataset.features.names))


def surface(model: Curve, dataset: Dataset, layout: Any = None) -> CurveSurface:
    """`layout` is the bend of the loss. One that the data must set takes a fit to find."""
    formula = formula_of(model, dataset)
    problem = CurveProblem.of(model, formula, dataset, False)
    bend = layout or problem.bend
    if model.loss == "huber" and bend == math.inf and formula.tape is None:
        bend = first_bend(problem)  # a Python function has no fit without a start
    elif model.loss == "huber" and bend == math.inf:
        bend = solve(replace(model, search=True), dataset, "drop", None, 0).layout
    return CurveSurface(model, formula, dataset, bend)


def assess(model: Curve, dataset: Dataset, surface: CurveSurface, params: Array) -> Outcome:
    problem = surface.problem
    return outcome(model, dataset, problem, params, judge(problem, params), ONE_START)


def solve(model: Curve, dataset: Dataset, missing: str, start: Any, seed: int) -> Outcome:
    dataset, formula = _cleaned(dataset, missing), formula_of(model, dataset)
    fused = should_compile(formula, dataset.count, model.search)
    problem = CurveProblem.of(model, formula, dataset, fused)
    first = read_start(model, problem, start)
    rescales = model.loss == "huber" and problem.bend == math.inf
    if rescales:
        problem.bend = first_bend(problem)
    if model.search and not formula.convex:
        return _searched(model, dataset, problem, first, seed, rescales)
    first = with_defaults(problem, first)
    ends = descend_from(problem, first[None])
    if ends.losses[0] == math.inf:
        raise no_value(problem, dataset, first)
    params, evidence = _finished(problem, dataset, ends, 0, rescales)
    if formula.is_relabelled(first, params):
        from surefit.solvers.search.rounds import relabelled

        ends = descend_from(problem, relabelled(problem, params, first)[None])
        params, evidence = _finished(problem, dataset, ends, 0, False)
    effort = "" if formula.convex else ONE_START
    return outcome(model, dataset, problem, params, evidence, effort)


def outcome(model: Curve, dataset: Dataset, problem: CurveProblem, *found: Any) -> Outcome:
    return Outcome(curve_record(model, dataset, problem, *found), dataset, problem.bend, CurveFit)


def plain_minimum(problem: CurveProblem, ends: Ends, k: int) -> tuple[Array, Evidence]:
    verdict = Verdict.GLOBAL_MINIMUM if problem.formula.convex else Verdict.LOCAL_MINIMUM
    found = Evidence(verdict, float(ends.losses[k]), ends.roots[k].copy())
    if 0 in (diagonal := found.root.diagonal().tolist()):
        found.at_bounds = [j for j, entry in enumerate(diagonal) if not entry]
        found.root = np.delete(found.root, found.at_bounds, axis=1)
    return ends.params[k].copy(), found


def _cleaned(dataset: Dataset, missing: str) -> Dataset:
    if dataset.weights is None and dataset.sigma is None and not dataset.in_parts:
        columns = [*dataset.features.panels, dataset.target.values]
        if all(np.isfinite(values).all() for values in columns):
            dataset.unchecked = False
    return clean(dataset, missing) if dataset.unchecked else dataset


def _finished(
    problem: CurveProblem, dataset: Dataset, ends: Ends, k: int, rescales: bool
) -> tuple[Array, Evidence]:
    if rescales:
        problem.bend, params = settled_bend(problem, dataset, ends.params[k])
        return settle(problem, params)
    # The standard errors of Huber's loss rest on every row, and the plain test's on some.
    if ends.plain[k] and problem.bend == math.inf:
        return plain_minimum(problem, ends, k)
    largest = np.abs(problem.sample(1000).rows()[1][TARGET]).max()
    if ends.losses[k] < 1e-280 and 0 < largest < 1e-130:
        raise InputError("The target is so small that its squares vanish. Use smaller units.")
    return settle(problem, ends.params[k])


def _searched(
    model: Curve, dataset: Dataset, problem: CurveProblem, start: Array, seed: int, rescales: bool
) -> Outcome:
    from surefit.solvers.search.rounds import contenders, other_minima, search

    found = search(problem, start, seed)
    if not len(found.starts):
        raise no_value(
            problem, dataset, with_defaults(problem, start), " or wherever the search looked"
        )
    ends = contenders(problem, found)
    best = int(ends.losses.argmin())
    if ends.losses[best] == math.inf:
        raise no_value(problem, dataset, ends.params[best], " (the best fit to a sample)")
    params, evidence = _finished(problem, dataset, ends, best, rescales)
    weight, names = dataset.total_weight(), problem.formula.names
    rivals = other_minima(problem, np.delete(found.starts, best, 0), evidence.loss)
    others = tuple(
        OtherMinimum(dict(zip(names, point.tolist())), float(loss) / weight)
        for point, loss in zip(*rivals)
    )
    reached = 1 if best else found.reached
    effort = searched(found.tried, reached, evidence.loss / weight, [each.loss for each in others])
    details = CurveDetails((), others, found.tried, reached)
    return outcome(model, dataset, problem, params, evidence, effort, details)
