"""The figures and the report of a fit. Matplotlib is imported only when one is drawn."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from surefit.errors import InputError
from surefit.results.record import Record
from surefit.writing import Location, atomically, check_writable

if TYPE_CHECKING:
    from surefit.api.landscape import Landscape
    from surefit.plots.sample import Sample

_MOST_CELLS_FOR_A_LANDSCAPE = 200_000
_MOST_PARAMETERS_FOR_A_LANDSCAPE = 500


def plot_histories(runs: Any, ax: Any = None) -> Any:
    """Loss against step, for results of `minimize` or `fit`: one, a list, or a dictionary by label.

    Returns the Matplotlib axes.
    """
    from surefit.api.arguments import named_runs
    from surefit.plots.histories import draw_histories

    if not (named := named_runs(runs)):
        raise InputError("There are no runs to plot.")
    return _drawn(draw_histories, ax, named)


class Pictures(Record):
    """Each plot draws on `ax`, or on a new pyplot figure, and returns the Matplotlib axes.

    Plots show the fitted rows, or those in `data`, which a saved fit needs. `target` is a column's
    name or its values; by default, the column that was fitted.
    """

    def plot(self, data: Any = None, target: Any = None, *, ax: Any = None) -> Any:
        """Whichever of the curve, the boundary and the predictions suits the model."""
        from surefit.plots.choice import main_figure

        return _drawn(main_figure(self._sample(data, target)).draw, ax)

    def plot_curve(
        self, data: Any = None, target: Any = None, *, feature: str | None = None, ax: Any = None
    ) -> Any:
        """The rows and the fit, with its 95% bands, along a feature; by default, the first."""
        from surefit.plots.curves import draw_fit

        sample = self._sample(data, target)
        return _drawn(draw_fit, ax, sample, *sample.chosen(feature, 1))

    def plot_boundary(
        self,
        data: Any = None,
        target: Any = None,
        *,
        features: Sequence[str] | None = None,
        ax: Any = None,
    ) -> Any:
        """Over two features: each class's region, or the contours of a predicted number."""
        from surefit.plots.boundaries import draw_boundary

        sample = self._sample(data, target)
        return _drawn(draw_boundary, ax, sample, sample.chosen(features, 2))

    def plot_predictions(self, data: Any = None, target: Any = None, *, ax: Any = None) -> Any:
        """Observed against predicted. For classes, the confusion matrix."""
        from surefit.plots.checks import draw_predictions

        return _drawn(draw_predictions, ax, self._sample(data, target))

    def plot_residuals(
        self, data: Any = None, target: Any = None, *, feature: str | None = None, ax: Any = None
    ) -> Any:
        """Against a feature or the prediction. For classes, the latter is a calibration plot."""
        from surefit.plots.checks import draw_residuals

        sample = self._sample(data, target)
        return _drawn(draw_residuals, ax, sample, feature and sample.chosen(feature, 1)[0])

    def plot_coefficients(self, *, ax: Any = None) -> Any:
        """The estimates, with their 95% intervals."""
        from surefit.plots.coefficients import draw_coefficients

        return _drawn(draw_coefficients, ax, self)

    def plot_history(self, *, ax: Any = None) -> Any:
        """Loss against step, if an optimiser was named."""
        return plot_histories(self, ax)

    def landscape(self, x_values: Any = None, y_values: Any = None, **options: Any) -> "Landscape":
        """`Objective.landscape`, through this fit and with its optimiser's path."""
        diverged = self.history is not None and self.history.ending == "diverged"
        usual = {"at": None if diverged else self.params, "paths": self.history}
        return self.objective.landscape(x_values, y_values, **usual | options)  # type: ignore[attr-defined]

    @overload
    def report(self, path: None = None, *, data: Any = None, target: Any = None) -> str: ...
    @overload
    def report(self, path: Location, *, data: Any = None, target: Any = None) -> Path: ...
    def report(
        self, path: Location | None = None, *, data: Any = None, target: Any = None
    ) -> str | Path:
        """One self-contained HTML page: the verdict, the estimates, figures and assumptions.

        Returns the page as text; or writes it to `path`, and returns that.
        """
        from surefit.plots.choice import figures_for
        from surefit.plots.report import render

        destination = None if path is None else check_writable(path)
        has_rows = data is not None or "_training" in self.__dict__
        sample = self._sample(data, target) if has_rows else None
        landscape = partial(_draw_landscape, self) if self._suits_a_landscape() else None
        page = render(self, figures_for(self, sample, landscape), has_rows, data is not None)
        if destination is None:
            return page
        with atomically(destination) as file:
            file.write(page.encode(errors="replace"))
        return destination

    def _suits_a_landscape(self) -> bool:
        """A linear model's bowl in many dimensions tells nothing, unless a path is on it."""
        size = len(self.names)
        telling = size <= 2 or self.history is not None or self.model.kind == "curve"
        small = size <= _MOST_PARAMETERS_FOR_A_LANDSCAPE
        quick = small and size * self.rows <= _MOST_CELLS_FOR_A_LANDSCAPE
        return telling and quick and "_training" in self.__dict__

    def _sample(self, data: Any, target: Any) -> "Sample":
        from surefit.plots.sample import Sample

        if data is not None:
            return Sample.read(self, data, target)
        if target is not None:
            raise InputError("target= needs data= too.")
        if "_training" not in self.__dict__:
            raise InputError("A saved fit holds no training rows. Pass some as data=.")
        self._check_rows()  # type: ignore[attr-defined]
        return Sample.of(self, self.__dict__["_training"][0])


def _draw_landscape(fit: Pictures, ax: Any) -> None:
    fit.landscape().plot(ax)


def _drawn(draw: Any, ax: Any, *arguments: Any) -> Any:
    from surefit.plots.style import drawing_on

    with drawing_on(ax) as axes:
        draw(axes, *arguments)
    return axes
