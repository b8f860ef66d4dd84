"""A plain Python function as a formula, with derivatives by central differences."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from surefit.errors import InputError
from surefit.kernels.primitives import EPSILON, Array
from surefit.models.formulas.formula import BENDS, SLOPES, Formula

_BENT = 1e-3
"""The most by which a slope may change across a step, as a share of itself."""


def argument_names(function: Callable[..., Any]) -> tuple[str, ...]:
    try:
        arguments = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        raise InputError("The function's arguments cannot be read. Wrap it in a def.") from None
    if any(each.kind is each.VAR_POSITIONAL for each in arguments):
        raise InputError("The function must name each parameter, as in f(x, a, b), without *.")
    return tuple(each.name for each in arguments if each.kind < each.VAR_POSITIONAL)


def from_function(
    function: Callable[..., Any],
    inputs: tuple[str, ...],
    names: tuple[str, ...],
    fixed: tuple[str, ...],
) -> Formula:
    order = [(*inputs, *names, *fixed).index(name) for name in argument_names(function)]
    pairs = np.column_stack(np.tril_indices(len(names)))

    def value(x: Array, p: Array) -> Array:
        arguments = [*x.copy(), *p]
        try:
            result = np.asarray(function(*[arguments[k] for k in order]), float)
        except ArithmeticError:
            result = np.array(np.nan)
        if result.shape not in ((), x.shape[1:]):
            raise InputError(
                f"The function must return one number for each row, but for {x.shape[1]:,} rows "
                f"it returned the shape {result.shape}."
            )
        return np.broadcast_to(result, x.shape[1:])

    def results(x: Array, p: Array, stage: int) -> Array:
        if p.ndim > 1:
            return np.stack([results(x, point, stage) for point in p[:, :, 0].T], axis=1)
        # A block's spare places repeat its last row, which an integrator may refuse.
        rows = 2 + int(np.flatnonzero((x != x[:, -1:]).any(axis=0)).max(initial=-1))
        out = np.zeros((formula.heights[stage], x.shape[1]))
        _differences(partial(value, x[:, :rows]), p, pairs, out[:, :rows], stage)
        out[:, rows:] = out[:, rows - 1 : rows]
        return out

    none_linear = np.zeros(len(names), bool)
    formula = Formula(inputs, names, fixed, results, pairs, none_linear, precision=1e-7)
    return formula


def _differences(
    value: Callable[[Array], Array], p: Array, pairs: Array, out: Array, stage: int
) -> None:
    out[0] = centre = value(p)
    if stage < SLOPES:
        return
    count, steps, sums = int(pairs[-1, 0]) + 1, [], []
    for k in range(count):
        step, ahead, behind = _fitting_step(value, p, k, centre)
        near = value(p + step / 2) - value(p - step / 2)
        out[1 + k] = (8 * near - (ahead - behind)) / (6 * step[k])
        if not np.isfinite(out[1 + k]).all():  # the edge of the function's domain
            side = ahead - centre if np.isfinite(ahead).all() else centre - behind
            out[1 + k] = side / step[k]
        steps.append(step)
        sums.append(ahead + behind - 2 * centre)
    for row, (j, k) in enumerate(pairs if stage == BENDS else (), 1 + count):
        bend = sums[j]
        if j != k:
            both = steps[j] + steps[k]
            bend = (value(p + both) + value(p - both) - 2 * centre - sums[j] - sums[k]) / 2
        out[row] = np.where(np.isfinite(bend), bend, 0.0) / (steps[j][j] * steps[k][k])


def _fitting_step(
    value: Callable[[Array], Array], p: Array, k: int, centre: Array
) -> tuple[Array, Array, Array]:
    """A step in p[k] that stands above rounding, and over which the function is nearly straight."""
    step, length, shrunk = np.zeros(len(p)), 1e-4 * (abs(p[k]) or 1.0), False
    rounding = EPSILON * np.abs(centre).max()
    for _ in range(8):
        step[k] = (p[k] + length) - p[k]
        ahead, behind = value(p + step), value(p - step)
        change, bend = np.abs(ahead - behind).max(), np.abs(ahead + behind - 2 * centre).max()
        if not bend <= _BENT * change + 100 * rounding and length > 1e-12 * abs(p[k]):
            length, shrunk = length / 30, True
        elif change < 1e9 * rounding and not shrunk:
            length *= 100
        else:
            break
    return step, ahead, behind
