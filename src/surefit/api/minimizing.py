"""Running a named optimiser on a model or on a bare function."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from surefit.api.families import Outcome, check_seed, family_of
from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.kernels.tiers import count_job
from surefit.models.parameters import as_vector
from surefit.solvers.history import History
from surefit.solvers.line_methods import place_at
from surefit.solvers.optimizers import Newton
from surefit.solvers.running import run
from surefit.verdicts.point import judge_point
from surefit.verdicts.runs import judge_run
from surefit.verdicts.verdict import Verdict

if TYPE_CHECKING:
    from surefit.api.objective import Objective


@dataclass(frozen=True, eq=False, repr=False)
class Minimum:
    """Where an optimiser ended on an objective, and the verdict on that point."""

    names: list[str]
    params: Array
    loss: float
    verdict: Verdict
    explanation: str
    history: History

    def __repr__(self) -> str:
        point = ", ".join(f"{name} = {value:.6g}" for name, value in zip(self.names, self.params))
        return f"{point}\nLoss {self.loss:.8g}\nVerdict: {self.verdict}\n{self.explanation}"


def minimize(
    objective: "Objective", optimizer: Any = None, start: Any = None, seed: int = 0
) -> Any:
    """Run an optimiser on an objective, and judge the point where it ends.

    Args:
        objective: An `Objective`.
        optimizer: `GradientDescent(rate=0.1)`, `Adam()` and so on; by default, `Newton()`.
        start: A vector, or a dictionary by name.
        seed: Decides the batches, and a network's default start.

    Returns:
        A `Fit` if the objective is a model's loss, and a `Minimum` if it is a bare function.
    """
    from surefit.api.fitting import as_fit

    count_job()
    check_seed(seed)
    if not hasattr(objective, "surface"):
        raise InputError(f"minimize needs an Objective, not {type(objective).__name__}.")
    surface: Any = objective.surface
    optimizer = Newton() if optimizer is None else optimizer
    if getattr(surface, "dataset", None) is not None:
        return as_fit(surface.model, optimized(surface, optimizer, start, seed))
    history = run(surface, optimizer, _start(surface, start, seed), seed)
    here = place_at(surface, history.params[-1])
    # A bare function has no constant model, so the scale is the ground that the run covered.
    finding = judge_point(
        surface, here, min(abs(history.loss[0] - here.loss), max(abs(here.loss), 1.0))
    )
    history, verdict, explanation = judge_run(surface, optimizer, history, *finding[:2])
    return Minimum(list(surface.names), here.params, here.loss, verdict, explanation, history)


def optimized(surface: Any, optimizer: Any, start: Any, seed: int) -> Outcome:
    """`surface` is a model's loss, and has that `model` and its `dataset`."""
    history = run(surface, optimizer, _start(surface, start, seed), seed)
    model, end = surface.model, history.params[-1].copy()
    outcome = family_of(model).assess(model, surface.dataset, surface, end)
    fields = outcome.fields
    judged = judge_run(surface, optimizer, history, fields["verdict"], fields["explanation"])
    fields.update(zip(("history", "verdict", "explanation"), judged))
    return outcome


def _start(surface: Any, given: Any, seed: int) -> Array:
    if given is None:
        return surface.start(seed)
    partial = hasattr(given, "keys") and len(given) < len(surface.names)
    return as_vector(given, surface.names, "start", surface.start(seed) if partial else None)
