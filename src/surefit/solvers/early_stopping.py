"""Training until the loss on held-out rows stops falling."""

import math
from collections.abc import Callable
from typing import NamedTuple

from surefit.kernels.primitives import Array
from surefit.progress import progress
from surefit.solvers.stepping import Stepping

MOST_ROUNDS = 400
_CUT = 0.3
_WORTHWHILE = 1e-3


class Patience(NamedTuple):
    rounds: int = 8
    """So many with no worthwhile gain are a stall."""
    cuts: int = 3
    """So many stalls lower the rate, and the next one ends the run."""
    most_rounds: int = MOST_ROUNDS


_USUAL = Patience()


class Stop(NamedTuple):
    params: Array
    held_out_loss: float
    rates: list[float]
    """The rate of each round that led to `params`."""
    interrupted: bool = False
    stalled: bool = False


def train_until_no_gain(
    stepping: Stepping,
    round_steps: int,
    rate: float,
    held_out_loss: Callable[[Array], float],
    patience: Patience = _USUAL,
) -> Stop:
    """Lower the rate each time the held-out loss stalls, and in the end return its best point."""
    best = Stop(stepping.params, held_out_loss(stepping.params), [])
    rates: list[float] = []
    to_beat, stalled, cuts = math.inf, 0, 0
    try:
        with progress("Training", None) as report:

            def show(step: int) -> None:
                report(step, f"step {step:,}, best held-out loss {best.held_out_loss:.5g}")

            while len(rates) < patience.most_rounds and cuts <= patience.cuts:
                if not stepping.advance(stepping.taken + round_steps, rate, show):
                    break
                rates.append(rate)
                loss = held_out_loss(stepping.params)
                if loss < best.held_out_loss:
                    best = Stop(stepping.params, loss, rates.copy())
                stalled += 1
                if loss < to_beat:
                    to_beat, stalled = loss * (1 - _WORTHWHILE), 0
                if stalled == patience.rounds:
                    rate, cuts, stalled = rate * _CUT, cuts + 1, 0
    except KeyboardInterrupt:
        return best._replace(interrupted=True)
    return best._replace(stalled=cuts > patience.cuts)
