"""Drawing parameters whose sizes suit the formula and the data, in any units.

A formula has a shape only where the terms of a sum are alike in size, and a function's argument is
about 1. So each part is handed such a goal, and passes it down until one parameter can meet it:
in exp(-((x - c) / w)²), c lands on a data point and w becomes the distance to another.
"""

import math
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from surefit.kernels.primitives import Array
from surefit.models.curve_problem import CurveProblem
from surefit.models.formulas.outline import Part, outline
from surefit.solvers.search.guide import Guide, Site

_ANCHOR, _PROBE = range(2)


class Guesses(NamedTuple):
    params: Array
    """(candidates, parameters). The linear ones are placeholders."""
    terms: list[list[int]]
    """The nonlinear parameters, grouped by the part of the formula that they shape."""


class _Goal(NamedTuple):
    site: Site
    term: list[int]
    size: Array | None = None
    """Of the part at the probe; or of its change from the anchor, where `by_change` is true."""
    by_change: Any = False
    level: Array | None = None
    """A value that a free constant in a sum may give it at the anchor."""
    signed: bool = False
    """Whether the sign of `size` matters. If not, positive parameters are preferred."""
    within: str = ""
    """The kind of the enclosing part that chose the site."""


def guess(problem: CurveProblem, guide: Guide, count: int) -> Guesses:
    drawing = _Drawing(problem, guide, count)
    x, y = guide.site(count, beyond=0.0)
    goal = _Goal(Site(x[:, ::-1], y), drawing.terms[0], y, signed=True)
    with np.errstate(all="ignore"):
        drawing.aim(outline(problem.formula), goal)
    params = drawing.values[: len(problem.formula.names)].T
    return Guesses(params, [term for term in drawing.terms if term])


def shaken(params: Array, rng: np.random.Generator) -> Array:
    """Each row with some of its values scaled, by a few per cent up to a few decades."""
    spread = 10 ** rng.uniform(-1.5, 0.4, (len(params), 1))
    change = spread * rng.normal(size=params.shape) * (rng.random(params.shape) < 0.7)
    return np.where(params == 0, change, params * np.exp(change))


class _Drawing:
    """Each method named after a kind of `Part` meets a goal, for every candidate at once."""

    def __init__(self, problem: CurveProblem, guide: Guide, count: int) -> None:
        self.limits, self.guide, self.rng, self.count = problem.limits, guide, guide.rng, count
        self.values = np.array(problem.points(np.ones((count, len(self.limits[0])))).T)
        self.linear = set(np.flatnonzero(problem.formula.linear).tolist())
        self.known = set(self.linear)
        self.terms: list[list[int]] = [[]]

    def aim(self, part: Part, goal: _Goal) -> None:
        if self.is_open(part):
            getattr(self, part.kind)(part, goal)

    def is_open(self, part: Part) -> bool:
        return not part.parameters <= self.known

    def freedom(self, part: Part) -> int:
        """2 if the part can be given any size, 1 if perhaps, and less if it has its own."""
        if part.kind in ("power", "product", "sum") and self.is_open(part):
            return (min if part.kind == "sum" else max)(map(self.freedom, part.parts))
        ranks = {"parameter": 2, "exponential": 1, "wave": -1}
        return ranks.get(part.kind, 0) if self.is_open(part) else -1

    def at(self, parts: list[Part], site: Site, join: Any) -> Array:
        values = reduce(join, (part.value(site.x, self.values) for part in parts), join.identity)
        return np.broadcast_to(values, (2, self.count))

    def chance(self, share: float) -> Array:
        return self.rng.random(self.count) < share

    def spread(self, decades: float, positive: float = 0.5) -> Array:
        """Numbers of size about 1, give or take some decades."""
        sizes = np.exp(self.rng.normal(0, decades * math.log(10), self.count))
        return np.where(self.chance(positive), sizes, -sizes)

    def fresh(self, within: str, size: Array | None, level: Array | None = None) -> _Goal:
        self.terms.append([])
        site = self.guide.site(self.count)
        return _Goal(site, self.terms[-1], size, self.chance(0.5), level, False, within)

    def parameter(self, part: Part, goal: _Goal) -> None:
        (k,), values = part.parameters, self.unsized(goal.site) if goal.size is None else goal.size
        if not goal.signed:
            values = np.where(self.chance(0.5), np.abs(values), values)
        low, high = self.limits[:2, k]
        if low > -math.inf or high < math.inf:
            values = self.bounded(values, low, high)
        self.values[k] = values
        self.known.add(k)
        goal.term.append(k)

    def unsized(self, site: Site) -> Array:
        """Where the formula leaves a size open, it is likely a power of a distance in the data."""
        anchor, probe = site.x[self.rng.integers(len(site.x))]
        powers = self.rng.choice([0, 0, 1, 1, -1, -1, 2, -2], self.count)
        return self.spread(0.7) * np.abs(probe - anchor * self.chance(0.7)) ** powers

    def bounded(self, values: Array, low: float, high: float) -> Array:
        values = np.where((low <= values) & (values <= high), values, -values)
        inside = (low <= values) & (values <= high)
        if high - low == math.inf:
            edge, inwards = (low, 1) if high == math.inf else (high, -1)
            return np.where(inside, values, edge + inwards * np.abs(edge * self.spread(1)))
        share = self.rng.random(self.count)
        anywhere = low + share * (high - low)
        if low > 0:
            anywhere = np.where(self.chance(0.5), anywhere, low * (high / low) ** share)
        return np.where(inside & self.chance(0.8), values, anywhere)

    def product(self, part: Part, goal: _Goal) -> None:
        *others, last = sorted(
            part.parts, key=lambda each: (self.is_open(each), self.freedom(each))
        )
        for other in others:
            self.aim(other, goal._replace(size=None, level=None, signed=False))
        if goal.size is None or not self.linear.isdisjoint(part.parameters):
            return self.aim(last, goal._replace(size=None, level=None))
        rest = self.at(others, goal.site, np.multiply)
        factor = rest[_PROBE]
        if not last.inputs and part.inputs:
            factor = np.where(goal.by_change, factor - rest[_ANCHOR], factor)
        level = None if goal.level is None else goal.level / rest[_ANCHOR]
        self.aim(last, goal._replace(size=goal.size / factor, level=level))

    def sum(self, part: Part, goal: _Goal) -> None:
        terms = [each for each in part.parts if self.linear.isdisjoint(each.parameters)]
        for each in part.parts:
            if each not in terms:
                self.aim(each, goal._replace(size=None, level=None))
        if not any(map(self.is_open, terms)):
            return
        if goal.size is None and not goal.within:
            goal = self.fresh("sum", None)
        done = [each for each in terms if not self.is_open(each)]
        # A term with a size of its own sets that of the others, and a constant comes last.
        waiting = [each for each in terms if each not in done]
        waiting.sort(key=lambda each: (not each.inputs, self.freedom(each), each.size))
        for each in waiting:
            if self.is_open(each):
                rest = self.at(done, goal.site, np.add) if done else None
                if each is waiting[-1] and not each.inputs and any(t.inputs for t in done):
                    self.aim(each, self.offset(goal, rest))
                else:
                    self.aim(each, self.beside(goal, rest, any(t.inputs for t in done)))
            done.append(each)

    def beside(self, goal: _Goal, rest: Any, rest_varies: bool) -> _Goal:
        """The goal of a term that joins others: to matter about as much as they do."""
        if rest is None or (goal.within == "wave" and not rest_varies):
            return goal._replace(size=self.spread(0.3)) if goal.size is None else goal
        size = np.where(goal.by_change & rest_varies, rest[_PROBE] - rest[_ANCHOR], rest[_PROBE])
        size = size * self.spread(0.8, positive=0.7)
        if goal.size is not None:
            size = np.where(self.chance(0.5), size, goal.size * self.spread(0.4, positive=0.7))
        return goal._replace(size=size, level=None, signed=False)

    def offset(self, goal: _Goal, rest: Any) -> _Goal:
        """The goal of the constant in a sum: to cancel the rest at the anchor, or to match it."""
        blur = self.rng.normal(0, 0.3, self.count) * self.chance(0.5)
        size = blur * (rest[_PROBE] - rest[_ANCHOR]) - rest[_ANCHOR]
        if goal.level is not None:
            size = np.where(self.chance(0.6), goal.level - rest[_ANCHOR], size)
        elif goal.size is not None and not goal.within:
            size = np.where(self.chance(0.6), goal.size - rest[_PROBE], size)
        size = np.where(self.chance(0.25), rest[_PROBE] * self.spread(1, positive=0.8), size)
        return goal._replace(size=size, level=None, signed=True)

    def power(self, part: Part, goal: _Goal) -> None:
        self.root(part.parts[0], goal, part.number, part.number % 2 == 1)

    def root(self, base: Part, goal: _Goal, exponent: Any, keeps_sign: bool) -> None:
        size = goal.size
        if size is not None:
            size = np.abs(size) ** (1 / exponent) * (np.sign(size) if keeps_sign else 1.0)
        self.aim(base, goal._replace(size=size, level=None, signed=goal.signed or not keeps_sign))

    def raised(self, part: Part, goal: _Goal) -> None:
        base, exponent = part.parts
        if goal.size is None or exponent.inputs:
            goal = self.fresh("raised", None)
        if self.is_open(base) or not exponent.inputs:
            self.aim(exponent, goal._replace(size=self.spread(0.35), level=None, signed=False))
            powers = self.at([exponent], goal.site, np.add)[_PROBE]
            if exponent.inputs:
                goal = goal._replace(size=np.exp(self.spread(0.5)), by_change=False)
            return self.root(base, goal, powers, False)
        logs = np.log(self.at([base], goal.site, np.add)[_PROBE])
        self.aim(exponent, goal._replace(size=self.spread(0.6) / logs))

    def exponential(self, part: Part, goal: _Goal) -> None:
        argument = part.parts[0]
        if goal.size is None:
            return self.function(part, goal)
        level = np.log(np.abs(goal.size))
        if not argument.inputs:
            return self.aim(argument, goal._replace(size=level, level=None, signed=True))
        self.aim(argument, self.fresh("exponential", self.spread(0.6), level))

    def function(self, part: Part, goal: _Goal) -> None:
        self.aim(part.parts[0], self.fresh("function", self.spread(0.6)))

    def corner(self, part: Part, goal: _Goal) -> None:
        self.aim(part.parts[0], goal)

    def wave(self, part: Part, goal: _Goal) -> None:
        angle, phases = part.parts[0], self.rng.uniform(-math.pi, math.pi, self.count)
        goal = self.fresh("wave", phases, phases)
        if angle.inputs:
            column = angle.inputs[self.rng.integers(len(angle.inputs))]
            anchor, probe = goal.site.x[column]
            turns = self.guide.frequencies(column, self.count) * (probe - anchor)
            goal = goal._replace(size=turns, by_change=True)
        self.aim(angle, goal)
