"""Training until the loss on held-out rows stops falling."""

import math
from collections.abc import Callable
from typing import NamedTuple

from surefit.kernels.primitives import Array
from surefit.progress import progress
from surefit.solvers.stepping import Stepping

MOST_ROUNDS = 400
_PATIENCE = 8
_CUT, _CUTS = 0.3, 3
_WORTHWHILE = 1e-3


class Stop(NamedTuple):
    params: Array
    held_out_loss: float
    rates: list[float]
    """The rate of each round that led to `params`."""
    interrupted: bool


def train_until_no_gain(
    stepping: Stepping, round_steps: int, rate: float, held_out_loss: Callable[[Array], float]
) -> Stop:
    """Lower the rate each time the held-out loss stalls, and in the end return its best point."""
    best = Stop(stepping.params, held_out_loss(stepping.params), [], False)
    rates: list[float] = []
    to_beat, stalled, cuts = math.inf, 0, 0
    try:
        with progress("Training", None) as report:
            while len(rates) < MOST_ROUNDS and cuts <= _CUTS:
                if not stepping.advance(stepping.taken + round_steps, rate, lambda _: None):
                    break
                rates.append(rate)
                loss = held_out_loss(stepping.params)
                if loss < best.held_out_loss:
                    best = Stop(stepping.params, loss, rates.copy(), False)
                stalled += 1
                if loss < to_beat:
                    to_beat, stalled = loss * (1 - _WORTHWHILE), 0
                if stalled == _PATIENCE:
                    rate, cuts, stalled = rate * _CUT, cuts + 1, 0
                report(len(rates), f"held-out loss {best.held_out_loss:.5g}")
    except KeyboardInterrupt:
        return best._replace(interrupted=True)
    return best
