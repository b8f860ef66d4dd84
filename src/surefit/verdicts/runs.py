"""What a named optimiser's run adds to the verdict on its end: how it went, and what to do."""

from dataclasses import replace

import numpy as np

from surefit.errors import InputError, counted
from surefit.kernels.primitives import Array
from surefit.models.surface import Surface
from surefit.solvers.history import History
from surefit.solvers.optimizers import Optimizer, Stepper
from surefit.solvers.schedules import rates_of
from surefit.verdicts.curvature import extreme_eigenpairs
from surefit.verdicts.verdict import Verdict

_BLOWN_UP = 100


def judge_run(
    surface: Surface, optimizer: Optimizer, history: History, verdict: Verdict, explanation: str
) -> tuple[History, Verdict, str]:
    name, steps = type(optimizer).__name__, counted(int(history.step[-1]), "step")
    first, last = history.loss[0], history.loss[-1]
    settled = verdict in (Verdict.GLOBAL_MINIMUM, Verdict.LOCAL_MINIMUM, Verdict.NOT_UNIQUE)
    if history.ending == "diverged" or (last > first and not settled):
        limit = _stable_rate(surface, optimizer, history.params[0])
        noisy = history.epoch[-1] != history.step[-1]
        unstable = limit is not None and not noisy
        if history.ending == "diverged" or unstable or last - first > _BLOWN_UP * abs(first):
            told = f"{name} diverged: in {steps} the loss went from {first:.6g} to {last:.6g}. "
            told += _remedy(limit, falling=last < first)
            if verdict == Verdict.NO_FINITE_MINIMUM:
                return replace(history, ending="diverged"), verdict, f"{explanation} {told}"
            return replace(history, ending="diverged"), Verdict.NOT_CONVERGED, told
    if history.ending == "interrupted":
        return history, verdict, f"{name} was interrupted after {steps}. {explanation}"
    if verdict == Verdict.NOT_CONVERGED:
        explanation = f"{name} took {steps}. {explanation} {_advice(optimizer, history)}"
    return history, verdict, explanation


def _stable_rate(surface: Surface, optimizer: Optimizer, start: Array) -> float | None:
    """The largest stable rate at the start, if the run began above it."""
    if not isinstance(optimizer, Stepper) or optimizer.stable_rate(1.0) is None:
        return None
    try:
        curvature = float(extreme_eigenpairs(surface, start, 1, 1e-4)[0][0])
    except InputError:  # the Hessian is not finite there
        return None
    limit = optimizer.stable_rate(curvature) if 0 < curvature < np.inf else None
    return limit if limit and rates_of(optimizer.rate, 0, 1)[0] > limit else None


def _remedy(limit: float | None, falling: bool) -> str:
    if limit is not None:
        return f"The curvature at the start allows a rate of at most {limit:.3g}."
    return "The loss may have no lower limit." if falling else "Use a smaller rate."


def _advice(optimizer: Optimizer, history: History) -> str:
    if not isinstance(optimizer, Stepper):
        return "Allow more steps, or try another start or method."
    if (np.diff(history.loss[len(history) * 3 // 4 :]) > 0).any():
        return "The loss is going up and down: lower the rate, or let it decay."
    return "Take more steps or larger ones, or scale the columns."
