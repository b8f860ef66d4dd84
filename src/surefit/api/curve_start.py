"""Where the fit of a curve starts, and why it cannot."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from surefit.data.dataset import Dataset
from surefit.errors import InputError, listing, row_name
from surefit.kernels.primitives import Array
from surefit.models.curve import Curve
from surefit.models.curve_problem import CurveProblem
from surefit.models.parameters import as_vector


def read_start(model: Curve, problem: CurveProblem, start: Any) -> Array:
    """NaN where no value was given."""
    names = problem.formula.names
    if start is None or isinstance(start, Mapping):
        given = {
            name: value for name, value in (start or {}).items() if name not in model.constants
        }
        if len(given) < len(names) and problem.formula.tape is None:
            absent = listing(name for name in names if name not in given)
            raise InputError(f"A Python function needs a start, and there is none for {absent}.")
        first = as_vector(given, names, "start", np.ones(len(names)))
        if len(given) < len(names):
            first[[name not in given for name in names]] = np.nan
    else:
        first = as_vector(start, names, "start")
    low, high = problem.limits[:2]
    if model.bounds and (outside := (first < low) | (first > high)).any():
        k = int(outside.argmax())
        raise InputError(f"The start of {names[k]}, {first[k]:g}, is outside its bounds.")
    return first


def with_defaults(problem: CurveProblem, start: Array) -> Array:
    if math.isnan(start.min()):
        return problem.clipped(np.nan_to_num(start, nan=1.0))
    return start


def no_value(
    problem: CurveProblem, dataset: Dataset, params: Array, beyond: str = ""
) -> InputError:
    point = ", ".join(f"{name} = {value:g}" for name, value in zip(problem.formula.names, params))
    at, x, size = problem.first_fault(params)
    if x is None:
        return InputError(
            f"The squared residuals overflow at {point}{beyond}. The target reaches {size:g}; "
            "use other units or another start."
        )
    row = row_name(int(dataset.rows[at]) if len(dataset.rows) else at)
    if dataset.in_parts and dataset.count < dataset.length:
        row = "a row"
    inputs = ", ".join(f"{name} is {value:g}" for name, value in zip(dataset.features.names, x))
    return InputError(
        f"The formula has no finite value at {point}{beyond}. It fails in {row}, where {inputs}."
    )
