"""`Landscape`: the loss on a grid, and what is drawn over it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from surefit.api.arguments import axis_values, named_runs, parameter_numbers, window_by_name
from surefit.errors import InputError, counted
from surefit.kernels.primitives import Array
from surefit.models.parameters import as_vector
from surefit.models.plane import Plane, affordable_points
from surefit.results import windows
from surefit.results.windows import View
from surefit.solvers.history import History
from surefit.verdicts.classify import PointKind
from surefit.verdicts.stationary import StationaryPoint

if TYPE_CHECKING:
    from surefit.api.objective import Objective

MOST_POINTS = 25_000_000
FEWEST_ON_A_SIDE, _MOST_ON_A_SIDE = 25, 200


@dataclass(frozen=True, eq=False, repr=False)
class Landscape:
    """`loss[j, i]` is the loss at x[i], y[j]. With one parameter, y is None and it is `loss[i]`."""

    x: Array
    y: Array | None
    loss: Array
    paths: dict[str, Array]
    """Each run's points, as (steps, axes)."""
    _objective: "Objective"
    _view: View
    _at: Array

    @property
    def labels(self) -> list[str]:
        """What lies along each axis."""
        return list(self._view.labels)

    def params_at(self, *coordinates: float) -> Array:
        """Every parameter's value at a point of the picture."""
        return self._view.plane.origin + np.array(coordinates) @ self._view.plane.axes

    @cached_property
    def points(self) -> list[StationaryPoint]:
        """The stationary points in view, lowest first. In a slice, only its centre is tried."""
        objective, axes = self._objective, self._view.plane.axes
        if len(axes) < len(self._at):
            point = StationaryPoint(
                self._at, objective.loss(self._at), objective.classify(self._at)
            )
            return [] if point.kind == PointKind.NOT_STATIONARY else [point]
        ends = [(each.min(), each.max()) for each in (self.x, self.y) if each is not None]
        return objective.stationary_points(dict(zip(self.labels, ends)))

    def plot(self, ax: Any = None, *, marks: bool = True, legend: bool = True) -> Any:
        """Draw it, and return the Matplotlib axes. `marks` are the minima, saddles and maxima."""
        from surefit.plots import style, surfaces

        labels, remark = [style.literal(label, 60) for label in self.labels], self._view.remark
        with style.drawing_on(ax) as axes:
            if self.y is None:
                surfaces.draw_profile(axes, self.x, self.loss)
            else:
                surfaces.draw_surface(axes, self.x, self.y, self.loss)
            paths = {label: self._drawn(points) for label, points in self.paths.items()}
            surfaces.draw_overlays(axes, paths, self._marks() if marks else {}, legend)
            axes.set(xlabel=labels[0], ylabel=[*labels, "loss"][1])
            style.add_title(axes, "The loss surface", [remark] if remark else [])
        return axes

    def _drawn(self, coordinates: Array) -> Array:
        if self.y is not None:
            return coordinates
        return np.column_stack([coordinates, self._view.plane.losses(coordinates)])

    def _marks(self) -> dict[str, list[Array]]:
        # A model's flat points are valley floors and endless tails, which no one mark stands for.
        hidden = None if self._objective.scale is None else PointKind.FLAT
        plane, points = self._view.plane, [p for p in self.points if p.kind != hidden]
        found = [(point.params, str(point.kind)) for point in points]
        if len(plane.axes) < len(self._at) and not found and not self.paths:
            found = [(self._at, "centre of the slice")]
        minima = [k for k, point in enumerate(points) if point.kind == PointKind.MINIMUM]
        if len(minima) > 1 and not math.isclose(
            *(points[k].loss for k in minima[:2]), abs_tol=1e-20
        ):
            found[minima[0]] = points[minima[0]].params, "lowest minimum"
        marks: dict[str, list[Array]] = {}
        for params, kind in found:
            marks.setdefault(kind, []).append(self._drawn(plane.coordinates(params[None]))[0])
        return marks

    def __repr__(self) -> str:
        axes = zip(self.labels, (self.x, self.y))
        spans = [f"{n} from {v.min():.6g} to {v.max():.6g}" for n, v in axes if v is not None]
        return f"The loss at {counted(self.loss.size, 'point')}: {'; '.join(spans)}"


def make_landscape(
    objective: "Objective", given: Sequence[Any], over: Any, window: Any, at: Any, paths: Any
) -> Landscape:
    """`given` are the values along each axis, or None."""
    names, runs = objective.surface.names, named_runs(paths)
    for label, run in runs.items():
        if run.params.shape[1] != len(names):
            raise InputError(f"The path of {label} is not in this objective's parameters.")
    values = [axis_values(each, name) for each, name in zip(given, ("x_values", "y_values"))]
    limits = {} if window is None else window_by_name(window, names)
    if len(names) == 1 and values.pop() is not None:
        raise InputError("There is only one parameter, so there are no y_values.")
    over = _plane_wanted(names, over, limits, bool(runs))
    by_name = not isinstance(over, str)
    open_axes = [
        k for k, each in enumerate(values) if each is None and not (by_name and over[k] in limits)
    ]
    needs_centre = bool(open_axes) or len(names) > 2
    centre = _centre(objective, at, runs) if needs_centre else np.zeros(len(names))
    view = _view(objective, over, centre, runs)
    ends = [limits.get(k, (0, 1)) for k in over] if by_name else [(0, 1)] * 2
    if open_axes:
        chosen = _window(objective, view.plane, centre, runs)
        ends = [chosen[k] if k in open_axes else each for k, each in enumerate(ends)]
    side = np.clip(affordable_points(view.plane.surface) ** 0.5, FEWEST_ON_A_SIDE, _MOST_ON_A_SIDE)
    count = int(side) * (1 if len(values) == 2 else 4)
    grid = [np.linspace(*pair, count) if v is None else v for v, pair in zip(values, ends)]
    if (size := np.prod([len(each) for each in grid])) > MOST_POINTS:
        raise InputError(f"The grid has {size:,} points, and the limit is {MOST_POINTS:,}.")
    with np.errstate(all="ignore"):
        drawn = {
            label + " (diverged)" * (run.ending == "diverged"): view.plane.coordinates(
                windows.tame(run, 2)
            )
            for label, run in runs.items()
        }
    x, y = [*grid, None][:2]
    return Landscape(x, y, view.plane.grid(grid), drawn, objective, view, centre)  # type: ignore[arg-type]


def _plane_wanted(names: Sequence[str], over: Any, limits: Mapping[int, Any], paths: bool) -> Any:
    """The numbers of the parameters along the axes; or "path", or "curvature"."""
    if over is None:
        if len(names) <= 2:
            return range(len(names))
        over = [names[k] for k in limits] if limits else "path" if paths else "curvature"
    if isinstance(over, str) and over in ("path", "curvature"):
        if len(names) <= 2:
            return range(len(names))
        if limits or (over == "path" and not paths):
            lacks = "takes x_values and y_values, not a window" if limits else "needs paths"
            raise InputError(f"The plane of the {over} {lacks}.")
        return over
    chosen = parameter_numbers([over] if isinstance(over, str) else over, names, "over")
    if len(set(chosen)) != len(chosen) or len(chosen) != min(len(names), 2):
        raise InputError('A landscape is over two parameters, or over "path" or "curvature".')
    if stray := limits.keys() - set(chosen):
        raise InputError(f"The window names {names[min(stray)]!r}, which is not along an axis.")
    return chosen


def _centre(objective: "Objective", at: Any, runs: Mapping[str, History]) -> Array:
    if at is not None:
        return as_vector(getattr(at, "params", at), objective.surface.names, "at")
    if not runs:
        return objective.best_params
    best = min(runs.values(), key=lambda run: run.loss[len(windows.tame(run)) - 1])
    return best.params[-1 if best.ending != "diverged" else best.loss.argmin()]


def _view(objective: "Objective", over: Any, centre: Array, runs: Mapping[str, History]) -> View:
    surface = objective.surface
    if isinstance(over, str):
        along = over == "path" and windows.along_paths(surface, centre, list(runs.values()))
        return along or windows.across_curvature(surface, centre)
    others = len(centre) - len(over)
    remark = f"A slice, with {counted(others, 'other parameter')} held still" if others else ""
    return View(
        Plane.of_parameters(surface, over, centre), [surface.names[k] for k in over], remark
    )


def _window(
    objective: "Objective", plane: Plane, centre: Array, runs: Mapping[str, History]
) -> Array:
    middle = plane.coordinates(centre)
    window = windows.window_around(plane, middle, objective.scale)
    if runs:
        points = [plane.coordinates(windows.tame(run)) for run in runs.values()]
        window = windows.window_for_paths(np.vstack([middle, *points]), window)
    return window
