"""`CurveFit`: what a fitted curve offers beyond any other `Fit`."""

from typing import Any

import numpy as np

from surefit.api.result import Fit
from surefit.models.specs import is_huber
from surefit.results import inference
from surefit.results.curve import OtherMinimum
from surefit.results.export import finite_or_none
from surefit.results.inference import Interval


class CurveFit(Fit):
    """A fitted curve, and the verdict on it. Print it to see both."""

    @property
    def other_minima(self) -> list[OtherMinimum]:
        """The `params` by name and the `loss` of the next best minima that the search found."""
        return list(self.details.other_minima)

    @property
    def at_bounds(self) -> list[str]:
        """The parameters that rest on a bound. They have no standard errors."""
        return list(self.details.at_bounds)

    @property
    def reduced_chi_square(self) -> float | None:
        """`rss` over its degrees of freedom. With `sigma`, a good fit gives about 1."""
        return self.rss / self.residual_dof if self.rss is not None and self.residual_dof else None

    def profile_intervals(self, level: float = 0.95) -> Interval:
        """`lower` and `upper` for each parameter, from refitting the others as it moves.

        An end is the parameter's bound, or infinite, where the data set no limit.
        """
        from surefit.results.profiles import profile_end

        inference.require_inference(self, "intervals")
        reach = inference.critical_value(level, inference.t_freedom(self))
        surface: Any = self.objective.surface
        if rows := self._fitted_rows():
            rows.reduce(id, min)  # which refuses rows that have been changed since the fit
        problem, rise = surface.problem, reach**2 * self.dispersion / 2
        if is_huber(self.model):
            # Only rows within the bend curve the loss, and the errors rest on all of them.
            rise *= 1 - self.details.outliers / self.rows
        ends = (
            np.array([self.params, self.params])
            if rise == 0
            else np.full((2, len(self.names)), np.nan)
        )
        for k in range(len(self.names) if rise > 0 else 0):
            step = self.stderr[k] / 2 if self.stderr[k] > 0 else abs(self.params[k]) / 4 or 1e-12
            ends[:, k] = [
                profile_end(problem, self.params, k, sign * step, rise) for sign in (-1, 1)
            ]
        return Interval(*ends)

    def to_dict(self) -> dict[str, Any]:
        model: Any = self.model
        return super().to_dict() | {
            "formula": model.text,
            "fixed": model.constants,
            "at_bounds": self.at_bounds,
            "reduced_chi_square": finite_or_none(self.reduced_chi_square),
            "starts_tried": self.details.starts_tried,
            "starts_reached": self.details.starts_reached,
            "other_minima": [each._asdict() for each in self.other_minima],
        }
