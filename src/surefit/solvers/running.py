"""Running the optimiser that the user named, and keeping its history."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.kernels.tiers import worth_compiling
from surefit.models.surface import Surface
from surefit.progress import progress
from surefit.solvers import line_methods
from surefit.solvers.history import LOSS, NORM, SUMMED_LOSS, History, Log
from surefit.solvers.line_methods import Place, place_at
from surefit.solvers.optimizers import LBFGS, Newton, Optimizer, Stepper
from surefit.solvers.stepping import Stepping

_CELLS_IN_A_STEP = 2_000
"""What a step costs in Python whatever its size, in the unit that `worth_compiling` takes."""

_CHEAP_CELLS = 20_000_000


def run(surface: Surface, optimizer: Any, start: Array, seed: int) -> History:
    """The history's last entry is the end point, whose loss is finite."""
    check_optimizer(optimizer)
    with np.errstate(all="ignore"):
        first = place_at(surface, start)
        if first.loss == math.inf:
            raise InputError("The loss or its gradient is not finite at the start. Give another.")
        if isinstance(optimizer, Stepper):
            history = _by_rule(surface, optimizer, first, seed)
        else:
            history = _along_lines(surface, optimizer, first)
    return replace(history, optimizer=type(optimizer).__name__)


def check_optimizer(optimizer: Any) -> None:
    if not isinstance(optimizer, Optimizer):
        raise InputError(f"The optimizer must be one such as Adam(rate=0.001), not {optimizer!r}.")


def take_all_steps(
    surface: Surface, optimizer: Stepper, start: Array, seed: int
) -> tuple[Stepping, str]:
    """The finished run, and its `History.ending`."""
    size = min(int(optimizer.batch_size or surface.rows), surface.rows)
    steps = optimizer.count_steps(-(-surface.rows // size))
    fused = worth_compiling(steps * (size * len(start) + _CELLS_IN_A_STEP) / 40)
    batches, bounds = surface.batches(size, fused), getattr(surface, "bounds", None)
    stepping = Stepping(optimizer, batches, surface.rows, start, seed, steps, bounds)
    try:
        with progress(type(optimizer).__name__, steps) as report:
            finished = stepping.advance(
                steps, optimizer.rate, lambda at: report(at, f"step {at:,}")
            )
    except KeyboardInterrupt:
        return stepping, "interrupted"
    return stepping, "finished" if finished else "diverged"


def _by_rule(surface: Surface, optimizer: Stepper, first: Place, seed: int) -> History:
    stepping, ending = take_all_steps(surface, optimizer, first.params, seed)
    log, taken, plan = stepping.log, stepping.taken, stepping.plan
    steps = np.arange(0, taken, log.stride)
    params, figures = log.params[: len(steps), stepping.positions], log.figures[: len(steps)]
    exact = stepping.steps_per_epoch == 1 and not plan.looks_ahead
    passes = len(steps) * surface.rows
    if not exact and passes < max(_CHEAP_CELLS / len(first.params), taken * plan.batch_size / 4):
        exact = True
        for entry, point in zip(figures, params):
            entry[:SUMMED_LOSS] = _figures(place_at(surface, point))
    elif not exact:
        figures[:, LOSS] = figures[:, SUMMED_LOSS] / np.minimum(taken - steps, log.stride)
        figures[:1, :SUMMED_LOSS] = _figures(first)
    last = place_at(surface, stepping.params)
    while (ending == "diverged" or last.loss == math.inf) and len(steps):
        taken, last, ending = steps[-1], place_at(surface, params[-1]), "diverged"
        steps, params, figures = steps[:-1], params[:-1], figures[:-1]
        if last.loss < math.inf:
            break
    steps = np.append(steps, taken)
    epochs, batches = np.divmod(steps, stepping.steps_per_epoch)
    epochs = epochs + batches * plan.batch_size / plan.rows
    return _history(steps, epochs, params, figures, last, ending, exact)


def _along_lines(surface: Surface, optimizer: Any, here: Place) -> History:
    log, taken, ending = Log.empty(len(here.params), optimizer.steps), 0, "finished"
    try:
        with progress(type(optimizer).__name__, optimizer.steps) as report:
            for there in islice(_places(surface, optimizer, here), optimizer.steps):
                log = log.thinned() if taken == log.last_step else log
                if taken % log.stride == 0:
                    log.params[taken // log.stride] = here.params
                    log.figures[taken // log.stride, :SUMMED_LOSS] = _figures(here)
                here, taken = there, taken + 1
                report(taken, f"loss {here.loss:.6g}")
    except KeyboardInterrupt:
        ending = "interrupted"
    steps = np.append(np.arange(0, taken, log.stride), taken)
    kept = slice(len(steps) - 1)
    return _history(steps, steps * 1.0, log.params[kept], log.figures[kept], here, ending, True)


def _places(surface: Surface, optimizer: Optimizer, start: Place) -> Iterator[Place]:
    if isinstance(optimizer, Newton):
        return line_methods.newton(surface, start, optimizer.rate)
    if isinstance(optimizer, LBFGS):
        return line_methods.lbfgs(surface, start, optimizer.memory)
    return line_methods.steepest_descent(surface, start)


def _figures(place: Place) -> tuple[float, float]:
    return place.loss, float(np.linalg.norm(place.gradient))


def _history(
    steps: Array,
    epochs: Array,
    params: Array,
    figures: Array,
    last: Place,
    ending: str,
    exact: bool,
) -> History:
    loss, norm = _figures(last)
    losses, norms = np.append(figures[:, LOSS], loss), np.append(figures[:, NORM], norm)
    return History(steps, epochs, losses, np.vstack([params, last.params]), norms, ending, exact)
