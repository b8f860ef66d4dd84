"""Running a kind of problem on both tiers, and counting what came of it."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

import surefit as sf
from surefit.kernels import tiers

CLOSE = 1e-8
MISSED = "the search missed a lower minimum"


class Trial(NamedTuple):
    fit: Callable[[], sf.Fit]
    faults: Callable[[sf.Fit], Iterable[str]]
    """Whatever the fit says that is false; and `MISSED`, which is no fault."""


class Kind(NamedTuple):
    title: str
    trial: Callable[[int], Trial]
    """From a seed."""
    problems: int


@dataclass
class Tally:
    verdicts: Counter = field(default_factory=Counter)
    wrong: list[str] = field(default_factory=list)
    missed: list[int] = field(default_factory=list)


def count(kind: Kind, seeds: Iterable[int], compiled=(False, True)) -> Tally:
    tally = Tally()
    for seed in seeds:
        with np.errstate(all="ignore"):
            trial = kind.trial(seed)
        for tier in compiled:
            verdict, faults = _judge(trial, tier)
            tally.verdicts[verdict] += 1
            if MISSED in faults:
                faults.remove(MISSED)
                tally.missed.append(seed)
            if faults:
                where = f"{kind.title}, seed {seed}, {'compiled' if tier else 'NumPy'}"
                tally.wrong.append(f"{where}: {verdict}: {'; '.join(faults)}")
    return tally


def _judge(trial: Trial, compiled: bool) -> tuple[str, list[str]]:
    with patch.multiple(tiers, _FIRST_JOBS=-1 if compiled else np.inf, _threshold=np.inf):
        try:
            fit = trial.fit()
            str(fit)
        except Exception as error:
            return "error", [repr(error)]
        with np.errstate(all="ignore"):
            # Separation may be proved while the rest of the fit is not.
            verdict = "unverified" if "could not be verified" in fit.explanation else fit.verdict
            return str(verdict), list(trial.faults(fit))


def differs(what: str, found, right, tolerance) -> list[str]:
    errors = np.atleast_1d(np.abs(np.subtract(found, right)))
    if (errors <= tolerance).all():
        return []
    worst = np.argmin(errors <= tolerance)
    return [f"{what} is {np.ravel(found)[worst]:.12g}, not {np.ravel(right)[worst]:.12g}"]
