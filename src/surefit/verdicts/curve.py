"""The verdict on a point of a curve that is not plainly a minimum."""

import math
from dataclasses import dataclass, field

import numpy as np

from surefit.kernels.lengths import row_lengths
from surefit.kernels.primitives import EPSILON, Array
from surefit.models.curve_problem import CurveProblem
from surefit.models.curve_sums import GRADIENT, GRAM, LOSS, TARGET_SQUARES, TOTALS
from surefit.models.formulas.formula import BENDS
from surefit.solvers.curve_descent import descend_along, descend_from
from surefit.solvers.line_methods import principal_curvatures
from surefit.solvers.marquardt import magnitude, rounding
from surefit.solvers.search.crowd import out_of_rounding, with_rounding
from surefit.verdicts.curve_shape import (
    Bowl,
    Shape,
    bowl_at,
    holds_nearby,
    lowest_nearby,
    shape_at,
    usual_rank,
    way_down,
)
from surefit.verdicts.curve_walks import Fate, Walk, walk
from surefit.verdicts.verdict import CLOSE, Verdict

_MOST_RESTARTS = 10
_MOST_SUSPECTS = 12
_WEAK = 1e3
"""A standard error this many times what it would be with the others fixed."""


@dataclass(slots=True)
class Evidence:
    verdict: Verdict
    loss: float
    """Summed over the rows."""
    root: Array
    """Times its transpose, (JᵀWJ)⁻¹ in the directions that the data determine."""
    tied: list[int] = field(default_factory=list)
    """The parameters that can move without changing the loss."""
    drifting: list[int] = field(default_factory=list)
    """Those that keep moving while the loss falls for ever."""
    diverging: list[int] = field(default_factory=list)
    """Those of them that grow without limit."""
    vanishing: list[int] = field(default_factory=list)
    """Those that lead by shrinking towards zero, where the formula has no value."""
    at_bounds: list[int] = field(default_factory=list)
    at_corner: bool = False
    lower: Array | None = None
    """A point with a lower loss, if one was found."""
    fall: float = 0.0


def settle(problem: CurveProblem, params: Array) -> tuple[Array, Evidence]:
    """Judge the point, and move on from it for as long as judging finds a lower one."""
    with np.errstate(all="ignore"):
        scale = problem.constant_loss()
        for restart in range(_MOST_RESTARTS + 1):
            inquiry = _Inquiry(problem, params, scale)
            if inquiry.is_rough():
                inquiry = _Inquiry(problem, out_of_rounding(problem, params), scale)
            params = inquiry.polished()
            inquiry = _Inquiry(problem, params, scale)
            if restart < _MOST_RESTARTS:
                inquiry.tolerance = min(inquiry.tolerance, 1e-9 * inquiry.loss + inquiry.noise)
            evidence = inquiry.run()
            if evidence.lower is None or restart == _MOST_RESTARTS:
                break
            params = descend_from(problem, evidence.lower[None], most=200).params[0]
    return params, evidence


def judge(problem: CurveProblem, params: Array) -> Evidence:
    with np.errstate(all="ignore"):
        return _Inquiry(problem, params, problem.constant_loss()).run_and_descend()


class _Inquiry:
    """Parameters that prove to be tied or to run away are held, and the rest are judged again."""

    def __init__(self, problem: CurveProblem, params: Array, scale: float) -> None:
        count, sums = len(params), problem.sums(params, BENDS)
        self.problem, self.params, self.scale = problem, params, scale
        self.loss, self.gradient = float(sums[TOTALS, LOSS]), sums[GRADIENT, :count]
        gram = sums[GRAM : GRAM + count, :count]
        self.hessian = np.nan_to_num(gram + sums[GRAM + count :, :count], posinf=0.0, neginf=0.0)
        self.blur = problem.blur(params)
        self.noise = rounding(sums, params, self.blur)
        self.size, self.target_squares = magnitude(sums, params), sums[TOTALS, TARGET_SQUARES]
        self.tolerance = CLOSE * scale + self.noise
        low, high = problem.limits[:2]
        faint = np.sqrt(gram.diagonal() * (1e-16 * self.loss + 100 * EPSILON**2 * self.size))
        outwards = np.where(params <= low, self.gradient, -self.gradient)
        pressed, on_bound = (outwards > faint) | (low == high), (params <= low) | (params >= high)
        for k in np.flatnonzero(on_bound & ~np.isfinite(outwards)):  # as for sqrt(a) at zero
            inside = way_down(problem, params, np.eye(count)[k], self.loss, self.noise)
            pressed[k] = problem.loss(inside) >= self.loss - self.noise
        self.free = ~(on_bound & pressed)
        self.found = Evidence(Verdict.UNVERIFIED, self.loss, np.zeros((count, 0)))
        self.found.at_bounds = np.flatnonzero(on_bound).tolist()

    def is_rough(self) -> bool:
        """Whether the formula loses so many digits here that a descent may have chased rounding."""
        cancels = self.blur > 100 * EPSILON * math.sqrt(self.size)
        return cancels and self.noise > 1e-6 * self.loss and not self.problem.formula.convex

    def polished(self) -> Array:
        axes = shape_at(self.problem, self.params, self.free).axes
        if not axes.shape[1]:
            return self.params
        size = self.size + (self.blur / EPSILON) ** 2
        point = descend_along(self.problem, self.params, axes, size)
        loss = with_rounding(self.problem, point, self.problem.loss(point))
        return point if loss <= self.loss + self.noise else self.params

    def run(self) -> Evidence:
        shape = shape_at(self.problem, self.params, self.free)
        if self._is_saddle(shape):
            return self.found
        rank = shape.axes.shape[1]
        if shape.flat.size and usual_rank(self.problem, self.params, self.free) <= rank:
            self._hold_redundant(shape)
        while self._goes_on():
            pass
        return self.found

    def run_and_descend(self) -> Evidence:
        """In a narrow, bent valley the slopes and curvatures understate the fall that is left."""
        if self.run().verdict in (Verdict.NO_FINITE_MINIMUM, Verdict.SADDLE, Verdict.NOT_CONVERGED):
            return self.found
        self._falls_to(descend_from(self.problem, self.params[None]).params[0])
        return self.found

    def _goes_on(self) -> bool:
        """Judge the free parameters. True if one more had to be held, and nothing is decided."""
        problem, params = self.problem.holding(~self.free, self.params), self.params
        shape = shape_at(problem, params, self.free)
        self.found.root, bowl = shape.axes, bowl_at(problem, params, shape.axes)
        if not self.free.any():
            return self._conclude()
        stationary = bowl.gain <= self.tolerance
        if not stationary:
            below = descend_from(problem, params[None], most=200).params[0]
            if self._falls_to(below):
                return False
        elif not shape.flat.size and self._holds(bowl).all():
            return self._conclude()
        # Slopes that vanish, as that of a² does at zero, spoil the axes but not the Hessian.
        raw = self._raw_bowl()
        if raw.curvatures[0] > 1e-6 and raw.gain <= self.tolerance and self._holds(raw).all():
            return self._conclude()
        return self._walks_on(problem, shape, stationary and bool((bowl.curvatures > 0).all()))

    def _walks_on(self, problem: CurveProblem, shape: Shape, curves_up: bool) -> bool:
        """`_goes_on` where the derivatives do not settle it: walk the parameters in doubt."""
        params, corners = self.params, problem.formula.has_corners
        misleading = self._misleading()
        suspects = self._suspects(shape, misleading)
        unseen = shape.tied | (np.abs(shape.lengths * params) < 1e-7 * math.sqrt(self.size))
        walks: dict[int, Walk] = {}
        for k in suspects[:_MOST_SUSPECTS]:
            walks[k] = walk(problem, params, k, self.tolerance, bool(unseen[k]))
            if walks[k].fate == Fate.FALLS and self._falls_to(walks[k].points[-1]):
                return False
        k = min(walks, key=lambda k: walks[k].fate)
        if corners and not shape.lengths[k] and walks[k].fate == Fate.RISES:
            walks[k] = walks[k]._replace(fate=Fate.FLAT)  # a step that lies between two rows
        if Fate.FALLS < walks[k].fate < Fate.RISES:
            self._hold_walker(k, walks[k], shape)
            return True
        if walks[k].fate == Fate.RISES and len(suspects) <= _MOST_SUSPECTS:
            self.found.at_corner = corners and bool((misleading | shape.tied).any())
            # Huber's loss is quadratic only between one row's bend and the next.
            regular = problem.bend < math.inf or not misleading.any()
            if self.found.at_corner or (curves_up and regular):
                return self._conclude()
        return False

    def _misleading(self) -> Array:
        """Marks the parameters along which the loss does not do as its derivatives say."""
        free, marks = self.free, np.zeros(len(self.params), bool)
        axes = np.eye(len(free))[:, free]
        marks[free] = ~self._holds(Bowl(axes, self.hessian.diagonal()[free], self.gradient[free]))
        return marks

    def _suspects(self, shape: Shape, misleading: Array) -> list[int]:
        """The least determined first; and all that are free, if none stands out."""
        weakness = row_lengths(shape.axes) * shape.lengths
        weakness[shape.tied | misleading] = math.inf
        ranked = np.argsort(-weakness, kind="stable")
        return ranked[weakness[ranked] > _WEAK].tolist() or np.flatnonzero(self.free).tolist()

    def _raw_bowl(self) -> Bowl:
        curvatures, axes = principal_curvatures(self.hessian[np.ix_(self.free, self.free)])
        directions = np.zeros((len(self.params), len(curvatures)))
        directions[self.free] = axes
        return Bowl(directions, curvatures, self.gradient[self.free] @ axes)

    def _holds(self, bowl: Bowl) -> Array:
        rise = 1000 * self.noise + 1e-8 * self.loss + 1e-290
        return holds_nearby(self.problem, self.params, bowl, self.loss, rise)

    def _falls_to(self, point: Array, verdict: Verdict = Verdict.NOT_CONVERGED) -> bool:
        fall = self.loss - float(with_rounding(self.problem, point, self.problem.loss(point)))
        if fall > self.tolerance:
            self.found.verdict, self.found.lower, self.found.fall = verdict, point, fall
        return bool(fall > self.tolerance)

    def _is_saddle(self, shape: Shape) -> bool:
        bowl = bowl_at(self.problem, self.params, shape.axes)
        if not bowl.gain <= self.tolerance or not self.free.any():
            return False
        # The bowl lacks the directions in which every slope vanishes, as for a*b at zero.
        raw = self._raw_bowl()
        downwards = list(raw.directions.T[raw.curvatures < -1e-9][:1])
        downwards += list(bowl.directions.T[bowl.curvatures < -1e-6][:1])
        ends = (way_down(self.problem, self.params, d, self.loss, self.noise) for d in downwards)
        return any(self._falls_to(end, Verdict.SADDLE) for end in ends)

    def _hold_redundant(self, shape: Shape) -> None:
        from scipy.linalg import qr

        self.found.tied = np.flatnonzero(shape.tied).tolist()
        self.free[qr(shape.flat.T, mode="r", pivoting=True)[1][: shape.flat.shape[1]]] = False

    def _hold_walker(self, k: int, walked: Walk, shape: Shape) -> None:
        found, points = self.found, walked.points
        change = np.abs(points[-1] - points[0])
        moved = change * shape.lengths > 1e-5 * math.sqrt(self.scale) + 1e-12 * math.sqrt(self.size)
        moved &= change > 1e-6 * np.abs(points[0])
        if walked.fate == Fate.RUNS_AWAY:
            # Where the curve has saturated, even a large change hardly shows in it.
            moved |= (np.abs(points[-1] / points[-2]) > 2) & (np.abs(points[-2] / points[-3]) > 2)
        moved[k], self.free[k] = True, False
        if walked.fate == Fate.FLAT:
            found.tied = sorted({*found.tied, *np.flatnonzero(moved).tolist()})
            return
        found.drifting = sorted({*found.drifting, *np.flatnonzero(moved).tolist()})
        earlier, later = np.diff(np.abs(points[-3:]), axis=0)
        # A parameter that grows as a logarithm shows it only in its steady steps.
        growing = ((later > 0.8 * earlier) & (earlier > 0)) | (np.abs(points[-1] / points[0]) > 4)
        growing &= moved
        if walked.fate == Fate.VANISHES:
            found.vanishing.append(k)
        found.diverging = sorted({*found.diverging, *np.flatnonzero(growing).tolist()})

    def _conclude(self) -> bool:
        found, formula = self.found, self.problem.formula
        if formula.has_corners and self._falls_to(lowest_nearby(self.problem, self.params)):
            return False
        if self.noise > 1e-2 * self.loss + CLOSE * self.scale + 1e-24 * self.target_squares:
            found.verdict = Verdict.UNVERIFIED  # the loss itself is lost in rounding
        elif found.drifting:
            found.verdict = Verdict.NO_FINITE_MINIMUM
        elif found.tied:
            # Where the formula has underflowed altogether, the loss is level but need not be least.
            vanished = not found.root.size and not found.at_bounds and not formula.has_corners
            lost = vanished and not formula.convex and self.loss > self.tolerance
            found.verdict = Verdict.UNVERIFIED if lost else Verdict.NOT_UNIQUE
        else:
            found.verdict = Verdict.GLOBAL_MINIMUM if formula.convex else Verdict.LOCAL_MINIMUM
        return False
