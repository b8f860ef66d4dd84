"""The search: round after round of guesses, until several in a row have found nothing better."""

import math
from typing import NamedTuple

import numpy as np

from surefit.data.blocks import TARGET, WEIGHT
from surefit.kernels.primitives import Array
from surefit.models.curve_problem import CurveProblem
from surefit.solvers.curve_descent import Ends, descend_from
from surefit.solvers.search.crowd import Crowd, descended, projected
from surefit.solvers.search.equivalents import preferred
from surefit.solvers.search.guesses import Guesses, guess, shaken
from surefit.solvers.search.guide import Guide

SAMPLE_ROWS = 8_000
_SCREENED_ROWS = 200
_MOST_ROUNDS = 40
_MOST_RIVALS = 6
_SAME = 1e-5


class Found(NamedTuple):
    starts: Array
    """A point in each of the best valleys, the lowest first. Empty if the formula has no value."""
    losses: Array
    """On the sample that was searched."""
    tried: int
    reached: int
    """How many of the descents that were tried ended in the first valley."""


def search(problem: CurveProblem, start: Array, seed: int) -> Found:
    """`start` is NaN where the user gave no value."""
    with np.errstate(all="ignore"):
        return _Search(problem.sample(SAMPLE_ROWS), start, seed).run()


class _Search:
    def __init__(self, problem: CurveProblem, start: Array, seed: int) -> None:
        self.problem, self.start, self.rng = problem, start, np.random.default_rng(seed)
        self.x, self.sides = problem.rows()
        target, weights = self.sides[TARGET], self.sides[WEIGHT]
        self.first_guide = Guide(self.x, self.sides, target - np.median(target), self.rng)
        self.constant_loss = problem.constant_loss()
        self.floor = 1e-22 * float(weights @ np.square(target))
        self.nonlinear = np.flatnonzero(~problem.formula.linear).tolist()
        self.terms = [self.nonlinear]
        self.width = min(len(self.nonlinear), 6) + 1 if problem.formula.tape else 1
        self.ends, self.tried = Crowd(np.empty((0, len(start))), np.empty(0)), 0

    def run(self) -> Found:
        if not np.isnan(self.start[self.nonlinear]).any():
            self._follow_start()
        guide, idle = self.first_guide, 0
        for number in range(_MOST_ROUNDS if self.problem.formula.tape else 3):
            before = self._least()
            self._round(guide, _SCREENED_ROWS << min(idle // 2, 2))
            idle = 0 if number == 0 or self.ceiling(self._least()) < before else idle + 1
            if len(self.ends.losses):
                residuals = self.problem.residuals(self.ends.params[0], self.x, self.sides)
                guide = Guide(self.x, self.sides, residuals, self.rng)
            if self._least() <= self.floor or idle >= self._patience(guide):
                break
        return self._result()

    def _least(self) -> float:
        return float(self.ends.losses.min(initial=math.inf))

    def ceiling(self, loss: float) -> float:
        """The highest loss that counts as the same."""
        return loss * (1 + _SAME) + self.floor

    def _reached(self) -> int:
        return int(np.count_nonzero(self.ends.losses <= self.ceiling(self._least())))

    def _patience(self, guide: Guide) -> int:
        """How many fruitless rounds end the search."""
        poor = self._least() > self.constant_loss / 2
        doubts = 2 * guide.shows_pattern() + 2 * poor + (self._reached() < 4)
        return doubts + min(max(len(self.nonlinear) - 2, 0), 3) * (1 + (doubts > 1))

    def _follow_start(self) -> None:
        start = self.start[None]
        if np.isnan(start).any():
            start = projected(self.problem, start).params
        ends = descend_from(self.problem, start, 1e-12, 300)
        self.ends, self.tried = Crowd(ends.params, ends.losses).best(1), 1

    def _round(self, guide: Guide, rows: int) -> None:
        problem = self.problem
        if self.x.shape[1] > 1.5 * rows:
            problem = problem.on(*guide.sample(rows))
        batches = [self._fresh(300 * self.width)]
        if len(self.ends.losses) and self.tried > 1:
            batches.append(self._varied(guide, 300 * self.width))
        chosen = [self._promising(projected(problem, each), 14 * self.width) for each in batches]
        params = np.vstack(chosen)
        if len(params):
            self.tried += len(params)
            crowd = descended(problem, params, 8)
            crowd = crowd.best(len(params) if problem is self.problem else 12)
            crowd = descended(self.problem, crowd.params, 40, min(self._least(), 1e300))
            self.ends = self.ends.joined(crowd).best(1000)

    def _guesses(self, guide: Guide, count: int) -> Array:
        if self.problem.formula.tape is None:
            found = Guesses(shaken(np.tile(self.start, (count, 1)), self.rng), self.terms)
        else:
            found = guess(self.problem, guide, count)
        self.terms = found.terms or self.terms
        return self.problem.clipped(found.params)

    def _fresh(self, count: int) -> Array:
        params = self._guesses(self.first_guide, count)
        if not np.isnan(self.start).all():
            near = np.tile(self.start, (count // 4, 1))
            near[::2] = self.problem.clipped(shaken(near[::2], self.rng))
            params[: len(near)] = np.where(np.isnan(near), params[: len(near)], near)
            if not np.isnan(self.start[self.nonlinear]).any():
                params[1 : len(near) : 2] = np.nan  # the start itself has had its descent
        return params

    def _varied(self, guide: Guide, count: int) -> Array:
        """The best fits so far, with a term or two drawn afresh where they miss, or shaken."""
        leaders = self._distinct().params
        params = leaders[(len(leaders) * self.rng.random(count) ** 3).astype(int)]
        fresh = self._guesses(guide, count)
        terms = self.terms if len(self.terms) > 1 else [[k] for k in self.nonlinear]
        picks = self.rng.integers([len(terms), 3 * len(terms)], size=(count, 2))
        for number, term in enumerate(terms):
            rows = np.flatnonzero((picks == number).any(axis=1)[count // 8 :]) + count // 8
            params[rows[:, None], term] = fresh[rows[:, None], term]
        params[: count // 8] = shaken(params[: count // 8], self.rng)
        return self.problem.clipped(params)

    def _promising(self, crowd: Crowd, count: int) -> Array:
        """The best, and as many from the better half: the best often share one valley."""
        ranked = crowd.best(len(crowd.losses) // 2).params
        rest = self.rng.permutation(ranked[count // 2 :])
        return np.vstack([ranked[: count // 2], rest[: count // 2]])

    def _distinct(self) -> Crowd:
        losses = self.ends.losses
        first = np.append(True, losses[1:] > losses[:-1] * (1 + 100 * _SAME) + self.floor)
        return Crowd(self.ends.params[first], losses[first]).best(_MOST_RIVALS)

    def _result(self) -> Found:
        if not len(self.ends.losses):
            return Found(*self.ends, self.tried, 0)
        starts, losses = self._distinct()
        reached = self._reached()
        ceiling = self.ceiling(losses[0])
        starts[0] = preferred(
            self.problem, self.ends.params[:reached], ceiling, self.terms, self.start
        )
        return Found(starts, losses, self.tried, reached)


def relabelled(problem: CurveProblem, params: Array, start: Array) -> Array:
    """The same curve, with its terms in the order that they have in `start`."""
    with np.errstate(all="ignore"):
        state = _Search(problem.sample(SAMPLE_ROWS), start, 0)
        terms = guess(state.problem, state.first_guide, 1).terms
        ceiling = state.ceiling(state.problem.loss(params))
        return preferred(state.problem, params[None], ceiling, terms, start)


def contenders(problem: CurveProblem, found: Found) -> Ends:
    """Full descents on every row, from the first valley and from any that might yet beat it."""
    close = found.losses <= 1.02 * found.losses[0]
    return descend_from(problem, found.starts[close][:3])


def other_minima(problem: CurveProblem, starts: Array, least: float) -> Crowd:
    """The distinct minima above the loss `least` that these starts lead to, the lowest first.

    In a large table they are located on a sample, and their losses are those of every row.
    """
    if not len(starts):
        return Crowd(starts, np.empty(0))
    sample = problem.sample(SAMPLE_ROWS)
    ends = descend_from(sample, starts, most=40)
    kept = ends.plain > 0
    params, losses = ends.params[kept], ends.losses[kept]
    if sample is not problem and len(params):
        losses = problem.losses(params)
    params, losses = Crowd(params, losses).best(len(starts))
    apart = losses > np.append(least, losses[:-1]) * (1 + (_SAME if sample is problem else 1e-2))
    return Crowd(params[apart], losses[apart])
