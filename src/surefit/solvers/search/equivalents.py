"""Choosing among parameters that give the same curve: flipped signs, swapped terms, whole turns.

Likely symmetries are tried, and kept if the loss stays the same.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, islice, permutations

import numpy as np

from surefit.kernels.primitives import Array
from surefit.models.curve_problem import CurveProblem
from surefit.models.formulas.outline import Part, outline
from surefit.solvers.search.crowd import projected

_MOST_MOVES = 300


def preferred(
    problem: CurveProblem, equals: Array, ceiling: float, terms: list[list[int]], start: Array
) -> Array:
    """Of `equals` and their images with a loss below `ceiling`, the one nearest to `start`.

    `start` is NaN where there is none. Then low frequencies, positive values, small phases and
    rising order are preferred, in that order.
    """
    taste = _Taste(problem, terms, start, equals[0])
    params = equals[taste.costs(equals).argmin()]
    order, signs = map(np.array, zip(*islice(_moves(terms, len(params)), _MOST_MOVES)))
    for _ in range(2 * len(params)):
        images = taste.turned(params[order] * signs)
        images = images[(problem.clipped(images) == images)[:, ~problem.formula.linear].all(axis=1)]
        if problem.formula.linear.any():
            images = projected(problem, projected(problem, images).params, afresh=False).params
        images = np.vstack([params, images[problem.losses(images) <= ceiling]])
        costs = taste.costs(images)
        if not costs.min() < costs[0] * (1 - 1e-7) - 1e-3:
            break
        params = images[costs.argmin()]
    return params


def _moves(terms: list[list[int]], count: int) -> Iterator[tuple[Array, Array]]:
    """Each move as a new order of the parameters, and the signs that multiply them."""

    def move(
        flipped: Sequence[int] = (), one: Sequence[int] = (), other: Sequence[int] = ()
    ) -> tuple[Array, Array]:
        order, signs = np.arange(count), np.ones(count)
        order[[*one, *other]], signs[list(flipped)] = [*other, *one], -1.0
        return order, signs

    nonlinear = [k for term in terms for k in term]
    yield move()
    for term in terms:
        for size in (1, 2, 3):
            yield from map(move, combinations(term, size))
    for one, other in combinations(terms, 2):
        if len(one) == len(other):
            yield from (move((), one, each) for each in islice(permutations(other), 6))
    yield move(nonlinear)
    for j, k in combinations(nonlinear, 2):
        yield from (move((j, k)), move((), [j], [k]))


class _Taste:
    def __init__(
        self, problem: CurveProblem, terms: list[list[int]], start: Array, params: Array
    ) -> None:
        self.problem, self.start = problem, start
        self.leaders = sorted(min(term) for term in terms)
        has_outline = problem.formula.expression is not None
        self.angles = outline(problem.formula).angles if has_outline else []
        x = problem.sample(64).rows()[0]
        self.x = np.stack([x.min(axis=1), x.max(axis=1)], axis=1)[..., None]
        self.phases: dict[int, Part] = {}
        for angle in self.angles:
            for k in sorted(angle.parameters):
                shifts = params + np.outer([0, 1, 2], np.arange(len(params)) == k)
                changes = np.diff(self._values(angle, shifts))
                if changes[0, 0] and np.abs(changes / changes[0, 0] - 1).max() < 1e-6:
                    self.phases.setdefault(k, angle)

    def _values(self, angle: Part, params: Array) -> Array:
        """At the lowest and highest inputs, as (2, points)."""
        values = angle.value(self.x, self.problem.points(params).T)
        return np.broadcast_to(values, (2, len(params)))

    def _half_turns(self, k: int, params: Array) -> Array:
        angle, shifted = self.phases[k], params + (np.arange(params.shape[1]) == k)
        return math.pi / np.abs(self._values(angle, shifted) - self._values(angle, params))[0]

    def turned(self, params: Array) -> Array:
        """The points, and copies whose phases are moved by half turns to lie near the start."""
        copies = [params]
        for k in self.phases:
            half = self._half_turns(k, params)
            nearest = np.rint((np.nan_to_num(self.start[k]) - params[:, k]) / half)
            for turns in (nearest - 1, nearest, nearest + 1):
                copies.append(params.copy())
                copies[-1][:, k] += turns * half
        return np.vstack(copies)

    def costs(self, params: Array) -> Array:
        sizes = np.abs(params) + np.abs(self.start)
        faults = np.where(self.problem.formula.linear, 1.0, 3.0) * (params < 0)
        for k in self.phases:
            sizes[:, k] = 2 * self._half_turns(k, params)
            faults[:, k] = np.abs(params[:, k]) / sizes[:, k] / 2
        distance = np.nansum(np.square((params - self.start) / sizes), axis=1)
        turns = sum(np.abs(np.diff(self._values(each, params), axis=0)[0]) for each in self.angles)
        leaders = params[:, self.leaders]
        disorder = (leaders[:, 1:] < leaders[:, :-1]).sum(axis=1)
        habits = 1000 * np.log1p(turns) + faults.sum(axis=1) + disorder / 100
        return np.nan_to_num(distance * 1e7 + habits, nan=math.inf)
