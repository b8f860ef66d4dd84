"""What the covariance says of the parameters: intervals, p-values and correlations."""

import math
import numbers
from typing import Any, NamedTuple

import numpy as np

from surefit.errors import InputError
from surefit.kernels.lengths import row_lengths
from surefit.kernels.primitives import Array
from surefit.models.specs import is_huber
from surefit.results.record import Record
from surefit.verdicts.verdict import Verdict

# With no finite minimum, the parameters that do not run away are at the minimum of the limit.
_SETTLED = (
    Verdict.GLOBAL_MINIMUM,
    Verdict.LOCAL_MINIMUM,
    Verdict.NOT_UNIQUE,
    Verdict.NO_FINITE_MINIMUM,
)


class Interval(NamedTuple):
    lower: Array
    upper: Array


def why_no_inference(record: Record) -> str | None:
    """The reason why intervals and p-values would mislead, if there is one."""
    if getattr(record.model, "l1", 0) or getattr(record.model, "l2", 0):
        return "a penalty pulls the estimates towards zero"
    if record.verdict not in _SETTLED:
        return "the fit is not shown to be at a minimum"
    if record.covariance_root is None:
        return "this model has no standard errors"
    return None


def require_inference(record: Record, what: str) -> None:
    if reason := why_no_inference(record):
        raise InputError(f"There are no {what}, since {reason}.")


def t_freedom(record: Record) -> float | None:
    """The degrees of freedom of Student's t, or None where the normal distribution applies."""
    counts_or_classes = record.classes is not None or record.model.kind == "poisson"
    known = "sigma" in (record.weighting or "")
    if counts_or_classes or known or record.sandwich or is_huber(record.model):
        return None
    return record.residual_dof


def critical_value(level: Any, freedom: float | None) -> float:
    """How many standard errors an interval reaches on each side."""
    from scipy.special import ndtri, stdtrit

    if not isinstance(level, numbers.Real) or not 0 < float(level) < 1:
        raise InputError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")
    tail = (1 - float(level)) / 2
    return -float(ndtri(tail) if freedom is None else stdtrit(freedom, tail))


def intervals(record: Record, level: float) -> Interval:
    reach = critical_value(level, t_freedom(record)) * _usable_errors(record)
    return Interval(record.params - reach, record.params + reach)


def p_values(record: Record) -> Array:
    from scipy.special import ndtr, stdtr

    errors, freedom = _usable_errors(record), t_freedom(record)
    # After a perfect fit, an estimate that is only rounding would seem infinitely significant.
    with np.errstate(over="ignore"):
        below = -np.abs(record.params) / np.where(errors > 0, errors, np.nan)
    return 2 * (ndtr(below) if freedom is None else stdtr(freedom, below))


def ratio_name(record: Record) -> str | None:
    """What the exponential of a parameter is called, where it means anything."""
    return {"logistic": "odds", "softmax": "odds", "poisson": "rate"}.get(record.model.kind)


def ratios(record: Record, name: str) -> Array:
    if ratio_name(record) != name:
        models = "Logistic and Softmax" if name == "odds" else "Poisson"
        raise InputError(f"{name.capitalize()} ratios belong to {models}, not to this model.")
    undetermined = set(record.undetermined)
    with np.errstate(over="ignore"):
        return np.exp(np.where([n in undetermined for n in record.names], np.nan, record.params))


def scaled_root(record: Record, root: Array) -> Array:
    """From a root of the inverse Hessian to one of the covariance that `stderr` comes from."""
    return root @ record.sandwich.mix if record.sandwich else root * math.sqrt(record.dispersion)


def correlations(record: Record) -> Array:
    if record.covariance_root is None:
        raise InputError("This model has no standard errors, and so no covariance.")
    root = record.covariance_root
    root = root @ record.sandwich.mix if record.sandwich else root
    lengths = row_lengths(root)
    known = np.isfinite(record.stderr) & (lengths > 0)
    units = root / np.where(known, lengths, 1.0)[:, None]
    units[~known] = 0.0
    matrix = np.clip(units @ units.T, -1.0, 1.0)
    np.fill_diagonal(matrix, 1.0)
    matrix[~known] = matrix[:, ~known] = np.nan
    return matrix


def covariance(record: Record) -> Array:
    scale = np.outer(record.stderr, record.stderr)
    return np.where(scale == 0, 0.0, correlations(record) * scale)


def _usable_errors(record: Record) -> Array:
    return np.full(len(record.params), np.nan) if why_no_inference(record) else record.stderr
