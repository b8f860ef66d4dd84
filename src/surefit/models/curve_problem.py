"""A formula joined to rows: the sums that solvers and verdicts ask for."""

import math
import operator
import sys
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import cycle
from typing import Any

import numpy as np

from surefit.data.basis import Basis
from surefit.data.blocks import BEND, TARGET, WEIGHT, Block
from surefit.data.dataset import Dataset, Features
from surefit.data.memory import MemorySource, source_of
from surefit.data.source import Pass, Source
from surefit.kernels.columns import ALL_ROWS
from surefit.kernels.primitives import EPSILON, Array, aligned_zeros, padded
from surefit.kernels.threads import in_order
from surefit.kernels.tiers import job_number, worth_compiling
from surefit.models import curve_sums
from surefit.models.curve import Curve
from surefit.models.curve_sums import LOSS, TOTALS, row_loss, sums_shape
from surefit.models.formulas.formula import BENDS, SLOPES, VALUE, Formula
from surefit.models.losses import huber
from surefit.models.robust import HUBER_BEND

_CELLS_IN_A_ROW = 2
_POINTS_ACROSS = 1016
_POINTS_FOR_A_THREAD = 16 * _POINTS_ACROSS

_raw_basis = lru_cache(maxsize=16)(Basis.raw)
_calls: defaultdict[Any, set[int]] = defaultdict(set)
_has_compiled = False


def should_compile(formula: Formula, rows: float, job: Any) -> bool:
    """Trying out formulas starts no compiler: one job must be large, or be repeated.

    After that the kernels exist, and they serve every formula.
    """
    global _has_compiled
    if formula.tape is None:
        return False
    repeats = sys.float_info.max
    if not _has_compiled:
        (calls := _calls[formula, job]).add(job_number())
        repeats = len(calls)
    fused = worth_compiling(rows * _CELLS_IN_A_ROW, repeats)
    _has_compiled |= fused
    return fused


@dataclass(slots=True)
class CurveProblem:
    formula: Formula
    source: Source
    limits: Array
    """As `Curve.limits` gives them."""
    constants: Array
    bend: float = math.inf
    """Of Huber's loss; in sigmas, where the rows have them."""

    @classmethod
    def of(cls, model: Curve, formula: Formula, dataset: Dataset, fused: bool) -> "CurveProblem":
        source = source_of(dataset, _raw_basis(len(formula.inputs)), fused)
        problem = cls(formula, source, model.limits(formula), np.array([*model.constants.values()]))
        if model.loss == "huber" and dataset.sigma is not None:
            problem.source, problem.bend = source.with_bends(dataset.sigma.values), HUBER_BEND
        if model.bend is not None:
            problem.bend = float(model.bend)
        return problem

    def sample(self, rows: int) -> "CurveProblem":
        source = self.source.sample(rows)
        return self if source is self.source else replace(self, source=source)

    def rows(self) -> tuple[Array, Array]:
        """Every row's inputs and sides. For samples, and tables that are known to be in memory."""

        def of_block(block: Block) -> list[Array]:
            return [np.vstack([block.terms, block.sides])[:, block.sides[WEIGHT] > 0]]

        parts: list[Array] = self.source.reduce(of_block, operator.add)
        rows, count = np.hstack(parts), len(self.formula.inputs)
        return rows[:count], rows[count:]

    def residuals(self, params: Array, x: Array, sides: Array) -> Array:
        return sides[TARGET] - self.formula.at(x, self.points(params), VALUE)[0]

    def first_fault(self, params: Array) -> tuple[int, Array | None, float]:
        """The first row with no finite residual, its inputs if there is one, and the top target."""

        def of_block(block: Block) -> tuple[int, Array | None, float]:
            sides, rows = block.sides, np.count_nonzero(block.sides[WEIGHT])
            faults = np.flatnonzero(~np.isfinite(self.residuals(params, block.terms, sides)))
            size = float(np.abs(sides[TARGET]).max())
            if not len(faults):
                return int(rows), None, size
            return int(faults[0]), block.terms[:, faults[0]].copy(), size

        def merge(first: Any, second: Any) -> Any:
            later = first[0] + second[0], second[1], max(first[2], second[2])
            return later if first[1] is None else first

        return self.source.reduce(of_block, merge)

    def on(self, x: Array, sides: Array) -> "CurveProblem":
        """The same problem on other rows, given as `rows` gives them."""
        names, source = self.formula.inputs, self.source
        features = Features(names, names, [x], [])
        given = list(sides if len(sides) > BEND else sides[: WEIGHT + 1])
        other = MemorySource(features, given, ALL_ROWS, x.shape[1], source.basis, source.fused)
        return replace(self, source=other)

    def holding(self, held: Any, params: Array) -> "CurveProblem":
        """The problem in which some parameters cannot leave their values."""
        limits = self.limits.copy()
        limits[:2, held] = params[held]
        return replace(self, limits=limits)

    def clipped(self, params: Array) -> Array:
        return np.minimum(np.maximum(params, self.limits[0]), self.limits[1])

    def points(self, params: Array) -> Array:
        """One or many parameter vectors, each followed by the fixed parameters."""
        if not len(self.constants):
            return params
        shape = (*params.shape[:-1], len(self.constants))
        return np.concatenate([params, np.broadcast_to(self.constants, shape)], axis=-1)

    @property
    def tape(self) -> Any:
        """What `play` takes."""
        tape = self.formula.tape
        return tape.table if tape and self.source.fused else self.formula

    @property
    def scratch_rows(self) -> int:
        return self.formula.rows + len(self.formula.names) + 1

    def sums_each(self, params: Array, stage: int) -> Array:
        """The sums at each row of `params`."""
        at_once = not self.source.fused and stage != BENDS and len(params) > 1
        visit = curve_sums.add_all_at_once if at_once else curve_sums.add_point_by_point
        shape = (len(params), *sums_shape(params.shape[1]))
        given = self.tape, self.formula.pairs, self.bend, stage
        points = np.array(self.points(params), order="C")
        task = Pass(visit, huber, self.scratch_rows, (shape,))
        return self.source.add_up(task, (*given, points))[0]

    def sums(self, params: Array, stage: int) -> Array:
        return self.sums_each(params[None], stage)[0]

    def loss(self, params: Array) -> float:
        """Summed over the rows."""
        return float(self.sums(params, VALUE)[TOTALS, LOSS])

    def losses(self, params: Array) -> Array:
        """`loss` at each row of `params`."""
        starts = range(0, len(params), _POINTS_FOR_A_THREAD)
        self.source.resident()  # filled here, before the threads ask for it
        parts = [params[start : start + _POINTS_FOR_A_THREAD] for start in starts]
        return np.concatenate([*in_order(self._losses, parts)])

    def _losses(self, params: Array) -> Array:
        if not self.source.fused or len(params) < 256 or self.source.resident() is None:
            return self.sums_each(params, VALUE)[:, TOTALS, LOSS]
        tape, points = self.formula.across_points, self.points(params)
        width = min(padded(len(params)), _POINTS_ACROSS)
        across, rows = aligned_zeros((points.shape[1], width)), aligned_zeros((tape.rows, width))
        task = Pass(curve_sums.add_losses_across, huber, 0, ((width,),))
        losses: list[Array] = []
        for first in range(0, len(params), width):
            across[:, : len(params) - first] = points[first : first + width].T
            losses += self.source.add_up(task, (tape.table, self.bend, across, rows))
        return np.concatenate(losses)[: len(params)]

    def row_terms(self, block: Block, params: Array) -> tuple[Array, Array, Array]:
        """The slopes, and each row's weighted pull and curvature."""
        out = self.formula.at(block.terms, self.points(params), SLOPES)
        return out[1:], *row_loss(huber, out[0], block.sides, slice(None), self.bend)[1:]

    def triangle(self, params: Array) -> Array:
        """R with RᵀR = JᵀWJ. It keeps the digits that forming that product would lose.

        A slope that is not finite counts as zero.
        """

        def factor(block: Block) -> Any:
            slopes = np.nan_to_num(self.row_terms(block, params)[0], posinf=0.0, neginf=0.0)
            return np.linalg.qr((slopes * np.sqrt(block.sides[WEIGHT])).T, mode="r")

        def merge(first: Array, second: Array) -> Any:
            return np.linalg.qr(np.vstack([first, second]), mode="r")

        return merge(self.source.reduce(factor, merge), np.zeros((len(params), len(params))))

    def blur(self, params: Array) -> Any:
        """The weighted length of the residuals' rounding, cancellation included, at each point."""
        sample, points, tape = self.sample(200), self.points(params), self.formula.tape
        (x, sides), rng = sample.rows(), np.random.default_rng(0)
        if tape is None:
            # Over so short a step, a second difference is nothing but noise.
            ends = [self.formula.at(x, points * (1 + step), VALUE)[0] for step in (-1e-8, 0, 1e-8)]
            change = (ends[0] + ends[2]) / 2 - ends[1]
        else:
            errors, p = rng.uniform(-EPSILON, EPSILON, (17, x.shape[1])), points.T[..., None]
            change = tape.results(x, p, VALUE, cycle(errors))[0] - tape.results(x, p)[0]
        squares = np.nan_to_num(np.square(change), posinf=0.0) @ sides[WEIGHT]
        return np.sqrt(squares * self.source.count / sample.source.count)

    def constant_loss(self) -> float:
        """The summed loss of the weighted mean: the scale on which a loss is close."""

        def moments(block: Block) -> Array:
            return np.array([block.sides[WEIGHT].sum(), block.sides[WEIGHT] @ block.sides[TARGET]])

        def loss(block: Block) -> float:
            return row_loss(huber, summed / weight, block.sides, slice(None), self.bend)[0].sum()

        weight, summed = self.source.reduce(moments, operator.add)
        return float(self.source.reduce(loss, operator.add))
