"""Timing surefit and its peers on one workload, and checking that they reach the same loss."""

import os
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

_SECONDS_EACH = 0.7


class Entrant(NamedTuple):
    """`run` is timed. `loss` scores its result afterwards, the same way for every entrant."""

    run: Callable[[], Any]
    loss: Callable[[Any], float] | None = None


class Workload(NamedTuple):
    title: str
    target: float
    prepare: Callable[[], dict[str, Entrant]]
    """Gives the entrants by name; ours is "surefit"."""
    tolerance: float
    """Losses within this share of each other are the same."""


class Unavailable(Exception):
    """The workload cannot run here."""


WORKLOADS: list[Workload] = []


def workload(title: str, target: float = 2, tolerance: float = 1e-9, **arguments: Any):
    """Register a function that returns the entrants. It may be stacked, with other arguments."""

    def register(prepare):
        WORKLOADS.append(Workload(title, target, lambda: prepare(**arguments), tolerance))
        return prepare

    return register


def reference(name: str) -> Path:
    if not (folder := os.environ.get("SUREFIT_REFERENCE_DATA")):
        raise Unavailable("SUREFIT_REFERENCE_DATA is not set")
    return Path(folder, name)


def tuned(make: Callable[[float], Any], x: Any, y: Any, loss: Any, least: float) -> Entrant:
    """The estimator `make(tolerance)`, as loose as comes within a millionth of the least loss.

    One that takes over five seconds and is still short of that is raced as it is.
    """
    for tolerance in (10.0**-digits for digits in range(2, 11)):
        start, fitted = time.perf_counter(), make(tolerance).fit(x, y)
        if time.perf_counter() - start > 5 or loss(fitted) <= least * (1 + 1e-6):
            break
    return Entrant(lambda: make(tolerance).fit(x, y), loss)


def best_time(run: Callable[[], Any]) -> tuple[float, Any]:
    """The shortest of at least three warm calls; of one, if a call takes over five seconds."""
    # Thread pools of the entrant before may still be spinning.
    time.sleep(0.3)
    times = []
    while len(times) < 4 or sum(times[3:]) < _SECONDS_EACH:
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
        if len(times) > 1 and min(times) > 5:
            break
    return min(times[1:]), result


def race(job: Workload) -> tuple[list[str], bool]:
    """A row of the table, and whether our loss is as low as every peer's."""
    times, losses = {}, {}
    with warnings.catch_warnings(action="ignore"):
        for name, entrant in job.prepare().items():
            times[name], result = best_time(entrant.run)
            if entrant.loss is not None:
                losses[name] = float(entrant.loss(result))
    ours, our_loss = times.pop("surefit"), losses.pop("surefit", None)
    peer = min(times, key=times.__getitem__)
    as_low, comparison = True, "not compared"
    if our_loss is not None:
        slack = job.tolerance * abs(our_loss)
        as_low = our_loss <= min(losses.values()) + slack
        comparison = (
            "HIGHER" if not as_low else "lower" if our_loss < losses[peer] - slack else "same"
        )
    ratio = f"{times[peer] / ours:.1f}x"
    row = [job.title, _duration(ours), peer, _duration(times[peer]), ratio, f"{job.target:g}x"]
    return [*row, comparison], as_low


def _duration(seconds: float) -> str:
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{seconds / size:.3g} {unit}"
