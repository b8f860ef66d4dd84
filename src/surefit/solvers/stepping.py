"""The one loop that applies an update rule to batch after batch."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from surefit.kernels.columns import ALL_ROWS
from surefit.kernels.compiler import compiled, portable_partial
from surefit.kernels.primitives import (
    Array,
    aligned_zeros,
    maximum,
    minimum,
    packs,
    padded,
    portable,
    total,
    where,
)
from surefit.kernels.threads import in_order, one_ahead, thread_count
from surefit.models.surface import Batches
from surefit.solvers.history import LOSS, NORM, SUMMED_LOSS, Log
from surefit.solvers.optimizers import Stepper
from surefit.solvers.rules import Constants, Rule, look_ahead
from surefit.solvers.schedules import Rate, rates_of

_PARAMS, _SLOPE, _MEAN, _SQUARE, _PROBE, _LOWER, _UPPER = range(7)
_HUGE = 1e200
_PARAMS_FOR_A_THREAD = 1 << 18
_SECONDS_AT_A_TIME = 0.05
_MOST_AT_A_TIME = 1 << 18
_SHUFFLED_AT_A_TIME = 1 << 16


class _Plan(NamedTuple):
    rows: int
    batch_size: int
    looks_ahead: bool
    bounded: bool
    constants: Constants
    vanishing: float


@portable
def _steepness(slope: Array) -> float:
    squares = 0.0
    for at in packs(slope):
        squares = squares + slope[at] * slope[at]
    return total(squares)


@portable
def _update(
    rule: Rule,
    params: Array,
    slope: Array,
    mean: Array,
    square: Array,
    rate: float,
    t: float,
    plan: _Plan,
) -> None:
    for at in packs(params):
        phi, m, square[at] = rule(
            params[at], slope[at], mean[at], square[at], rate, t, plan.constants
        )
        # A mean that decays for ever would stick among the subnormal numbers, which are slow.
        params[at], mean[at] = phi, where(abs(m) < plan.vanishing, 0.0, m)


def _shared_update(rule: Rule, *arguments: Any) -> None:
    """`_update`, compiled, with a stretch of the parameters for each thread."""
    kernel, vectors, length = compiled(_update, rule), arguments[:4], len(arguments[0])
    threads = min(length // _PARAMS_FOR_A_THREAD + 1, thread_count())
    each = padded(-(-length // threads), vectors[0].itemsize)

    def work(first: int) -> None:
        kernel(*(vector[first : first + each] for vector in vectors), *arguments[4:])

    list(in_order(work, range(0, length, each)))


@portable
def _take_steps(
    gradient: Callable[..., float],
    steepness_of: Callable[[Array], float],
    update: Callable[..., None],
    data: Any,
    plan: _Plan,
    order: Array,
    start: int,
    rates: Array,
    state: Array,
    log: Log,
    taken: Array,
) -> bool:
    """One step for each rate, from place `start` in `order`. False if the run has diverged."""
    params, slope, mean, square = state[_PARAMS], state[_SLOPE], state[_MEAN], state[_SQUARE]
    probe = state[_PROBE] if plan.looks_ahead else params
    step, epoch_end = taken[0], plan.rows
    entry, since_entry = step // log.stride, step % log.stride
    for k in range(len(rates)):
        rate, stop = rates[k], min(start + plan.batch_size, epoch_end)
        if plan.looks_ahead:
            for at in packs(params):
                probe[at] = look_ahead(params[at], mean[at], rate, plan.constants)
                if plan.bounded:
                    probe[at] = minimum(maximum(probe[at], state[_LOWER, at]), state[_UPPER, at])
        loss = gradient(data, order, start, stop, probe, slope)
        steepness = steepness_of(slope)
        if not abs(loss) + steepness < _HUGE:
            return False
        if since_entry == 0:
            for at in packs(params):
                log.params[entry, at] = params[at]
            log.figures[entry, LOSS], log.figures[entry, NORM] = loss, steepness**0.5
        log.figures[entry, SUMMED_LOSS] += loss
        step += 1
        update(params, slope, mean, square, rate, float(step), plan)
        if plan.bounded:
            for at in packs(params):
                params[at] = minimum(maximum(params[at], state[_LOWER, at]), state[_UPPER, at])
        taken[0], since_entry = step, since_entry + 1
        if since_entry == log.stride:
            entry, since_entry = entry + 1, 0
        if len(order):
            start, epoch_end = stop, epoch_end + plan.rows * (stop == epoch_end)
    return True


def _shuffles(rows: int, epochs: int, seed: int) -> Iterator[Array]:
    """A permutation of the rows for each epoch, several to an array if they are short."""
    rng, together = np.random.default_rng(seed), max(_SHUFFLED_AT_A_TIME // rows, 1)
    for first in range(0, epochs, together):
        orders = np.tile(np.arange(rows), (min(together, epochs - first), 1))
        yield rng.permuted(orders, axis=1, out=orders).ravel()


class Stepping:
    """A run in progress. How it is cut into calls of `advance` changes no step."""

    def __init__(
        self,
        optimizer: Stepper,
        batches: Batches,
        rows: int,
        start: Array,
        seed: int,
        steps: int,
        bounds: tuple[Array, Array] | None = None,
    ) -> None:
        """`steps` is the most that will be taken."""
        self.batches, self.rule = batches, optimizer.rule
        size = min(int(optimizer.batch_size or rows), rows)
        kind = np.finfo(batches.dtype)
        self.plan = _Plan(
            rows,
            size,
            optimizer.looks_ahead,
            bool(bounds),
            optimizer.constants(),
            1e8 * float(kind.tiny),
        )
        self.steps_per_epoch = -(-rows // size)
        self.positions = slice(len(start)) if batches.positions is None else batches.positions
        length = padded(batches.size or len(start), kind.dtype.itemsize)
        self.state = aligned_zeros((7 if bounds else 5, length), kind.dtype)
        self.state[_PARAMS, self.positions] = start
        if bounds:
            self.state[_LOWER:, self.positions] = bounds
        self.log = Log.empty(length, steps, kind.dtype)
        self._taken = np.zeros(1, np.int64)
        self._orders = one_ahead(_shuffles(rows, -(-steps // self.steps_per_epoch), seed))
        self._order, self._first_epoch, self._at_a_time = ALL_ROWS, 0, 1

    @property
    def taken(self) -> int:
        return int(self._taken[0])

    @property
    def params(self) -> Array:
        return self.state[_PARAMS, self.positions].copy()

    def advance(self, until: int, rate: Rate, report: Callable[[int], None]) -> bool:
        """Go on to step `until`, returning to Python often enough for Ctrl-C. False if diverged."""
        loop, data = self._loop(), self.batches.data
        while (taken := self.taken) < until:
            if taken == self.log.last_step:
                self.log = self.log.thinned()
            count = min(self._at_a_time, until - taken, self.log.last_step - taken)
            order, start, count = self._shuffled(taken, count)
            rates, began = rates_of(rate, taken, count), time.perf_counter()
            with np.errstate(all="ignore"):
                if not loop(
                    data, self.plan, order, start, rates, self.state, self.log, self._taken
                ):
                    return False
            pace = count / max(time.perf_counter() - began, 1e-6)
            self._at_a_time = int(min(pace * _SECONDS_AT_A_TIME + 1, _MOST_AT_A_TIME))
            report(self.taken)
        return True

    def _loop(self) -> Callable[..., bool]:
        gradient, rule = self.batches.gradient, self.rule
        if self.batches.fused:
            return compiled(_take_steps, gradient, _steepness, portable_partial(_update, rule))
        if self.batches.fused_update:
            return partial(
                _take_steps, gradient, compiled(_steepness), partial(_shared_update, rule)
            )
        return partial(_take_steps, gradient, _steepness, partial(_update, rule))

    def _shuffled(self, step: int, count: int) -> tuple[Array, int, int]:
        """The rows' order from this step's epoch on, its place there, and the steps it serves."""
        rows, per_epoch = self.plan.rows, self.steps_per_epoch
        if per_epoch == 1:
            return ALL_ROWS, 0, count
        epoch, batch = divmod(step, per_epoch)
        if (epoch - self._first_epoch) * rows >= len(self._order):
            self._order, self._first_epoch = next(self._orders), epoch
        order = self._order[(epoch - self._first_epoch) * rows :]
        return (
            order,
            batch * self.plan.batch_size,
            min(count, len(order) // rows * per_epoch - batch),
        )
