"""Proving separation: a direction with no negative margin and some positive one.

The exact test is a linear programme over every row, which is far too slow for a large table. But a
solver that runs off shows which pairs it is ruling out. The directions that leave all other pairs
unchanged form a small space, and the solver's own direction, projected on it, is usually the proof.
The programme is kept for the few pairs that remain in doubt.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from surefit.kernels.primitives import Array
from surefit.models.linear_problem import NOWHERE, LinearProblem, Point, symmetric
from surefit.solvers.newton import Descent
from surefit.solvers.solution import factorise
from surefit.verdicts.cone import raise_most
from surefit.verdicts.margins import Spread, least_above, ruled_out_margins, spread

_FADED_MARGIN = 12.0
_MOVED_MARGIN = 0.1
_MOST_PROGRAMME_CELLS = 2_000_000


def along(problem: LinearProblem, direction: Array) -> LinearProblem:
    """The problem's limit along a direction whose margins are either about 0 or at least 2."""
    return replace(problem, away=direction.reshape(problem.scores, -1))


def projection(level: Point, flat: Array, vector: Array) -> Array:
    """The combination of `flat` whose scores are nearest to `vector`'s, whatever the units."""
    if flat.shape[1] == len(flat):
        return vector
    pulled = symmetric(level.hessian) @ flat
    lengths = np.sqrt(np.abs(np.einsum("ij,ij->j", flat, pulled))) + 1e-150
    normal = flat.T @ pulled / lengths / lengths[:, None]
    return flat @ (np.linalg.lstsq(normal, vector @ pulled / lengths, rcond=1e-15)[0] / lengths)


def separating_direction(
    whole: LinearProblem, level: Point, reduced: LinearProblem, end: Descent, thorough: bool
) -> Array | None:
    """A direction that rules out every pair that `reduced` does and more, by margins of 2 or more.

    `whole` has no flat direction, and `level` is its point at zero. `end` is on `reduced`.
    """
    for tried, guide in enumerate(guides(reduced, end.point.x, reduced.embedded(end.step))):
        programme = thorough and (tried > 0 or len(reduced.away) > 0)
        if (direction := _proof(whole, level, guide, programme)) is not None:
            return direction
    return None


def guides(reduced: LinearProblem, x: Array, step: Array) -> Iterator[Array]:
    """Guesses at such a direction. Each has margins above 1 on the pairs that seem to fade."""
    at_end, guesses = spread(reduced, x), [step / _MOVED_MARGIN, x / _FADED_MARGIN]
    if at_end.least_kept > 1e3 * at_end.rounding:
        guesses = [x * (2 / at_end.least_kept)]
    for guide in guesses:
        if len(reduced.away):
            guide = guide + reduced.away.ravel() * (1 + max(0, -spread(reduced, guide)[2]) / 2)
        yield guide


def scaled_if_separating(whole: LinearProblem, direction: Array, margins: Spread) -> Array | None:
    """For a direction that ties the kept pairs to within rounding, with its `margins`."""
    tie, least = 4 * margins.largest_kept + margins.rounding, margins.least_ruled_out
    if least < -tie:
        return None
    if least <= 100 * tie:
        least = least_above(replace(whole, away=NOWHERE), direction, 100 * tie)
    return direction * (2 / least) if least < np.inf else None


def _proof(whole: LinearProblem, level: Point, guide: Array, programme: bool) -> Array | None:
    """A proof that ties every pair on which `guide` has a margin under 1."""
    limit = along(whole, guide)
    flat = factorise(limit, limit.evaluate(level.x)).flat
    if not flat.shape[1]:
        return None
    direction = whole.embedded(projection(level, flat, whole.restricted(guide)))
    margins = spread(limit, direction)
    if programme and margins.least_ruled_out < -4 * margins.largest_kept - margins.rounding:
        better = _programme(limit, whole.embedded(flat))
        return None if better is None else _proof(whole, level, better, programme=False)
    return scaled_if_separating(whole, direction, margins)


def _programme(limit: LinearProblem, flat: Array) -> Array | None:
    """The direction among `flat` that separates the most pairs: a guide, good to some 7 digits."""
    flat = flat / np.abs(flat).max(axis=0)
    size = flat.shape[1]
    margins = ruled_out_margins(limit, flat, _MOST_PROGRAMME_CELLS // (size + 40))
    if margins is None or not len(margins):
        return None
    direction, raised = raise_most(margins)
    return 2 * flat @ direction if raised.any() else None
