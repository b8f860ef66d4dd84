"""`Objective`: a loss as a function of its parameters."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from surefit.api.families import Roles, check_missing, family_of
from surefit.api.placement import placed
from surefit.data.cleaning import clean
from surefit.data.dataset import Dataset
from surefit.data.tables import Names
from surefit.kernels.primitives import Array
from surefit.kernels.tiers import count_job
from surefit.models.parameters import as_vector
from surefit.models.surface import Surface
from surefit.settings import require_number

if TYPE_CHECKING:
    from surefit.api.landscape import Landscape
    from surefit.verdicts.classify import PointKind
    from surefit.verdicts.convexity import Convexity
    from surefit.verdicts.curvature import Curvature
    from surefit.verdicts.stationary import StationaryPoint


class Objective:
    """The mean loss of a model on some data, with its penalty. The arguments are those of `fit`.

    Parameters are the raw ones that `Fit.params` holds: a vector in the order of `names`, or a
    dictionary by name.
    """

    surface: Surface

    def __init__(
        self,
        model: Any,
        data: Any,
        target: Any = None,
        *,
        features: Names = None,
        exclude: Names = None,
        categorical: Names = None,
        weights: Any = None,
        sigma: Any = None,
        offset: Any = None,
        missing: str = "drop",
        device: Any = None,
    ) -> None:
        count_job()
        family = family_of(model)
        check_missing(missing)
        roles = Roles(target, features, weights, sigma, offset)
        dataset = placed(model, data, roles, categorical, exclude, missing, device)
        self.surface = family.surface(model, clean(dataset, missing))

    @classmethod
    def of(cls, surface: Surface) -> "Objective":
        objective = object.__new__(cls)
        objective.surface = surface
        return objective

    @classmethod
    def from_formula(cls, text: str, parameters: Sequence[str] | None = None) -> "Objective":
        """A function with no data, such as "(1 - a)^2 + 100*(b - a^2)^2".

        Every name is a parameter. They come in order of appearance, or in that of `parameters`.
        """
        from surefit.models.formula_surface import FormulaSurface

        return cls.of(FormulaSurface(text, parameters))

    @classmethod
    def on_rows(cls, model: Any, dataset: Dataset, layout: Any) -> "Objective":
        return cls.of(family_of(model).surface(model, dataset, layout))

    @property
    def names(self) -> list[str]:
        return list(self.surface.names)

    def loss(self, params: Any) -> float:
        return self.surface.loss(self._vector(params))

    def gradient(self, params: Any) -> Array:
        return self.surface.loss_and_gradient(self._vector(params))[1]

    def hessian(self, params: Any) -> Array:
        from surefit.verdicts.curvature import dense_hessian

        return dense_hessian(self.surface, self._vector(params))

    def hessian_product(self, params: Any, vector: Any) -> Array:
        """The Hessian times a vector, without forming the Hessian."""
        return self.surface.hessian_product(
            self._vector(params), self._vector(vector, "The vector")
        )

    def eigenvalues(self, params: Any, k: int | None = None, *, smallest: bool = False) -> Array:
        """The Hessian's `k` largest eigenvalues, or its smallest, the most extreme first.

        By default, all of them. A few of a large Hessian's are found without forming it.
        """
        from surefit.verdicts.curvature import extreme_eigenpairs

        point = self._vector(params)
        if k is not None:
            require_number("k", k, 1, whole=True)
        count = min(len(point), k or len(point))
        return extreme_eigenpairs(self.surface, point, count, smallest=smallest)[0]

    def curvature(self, params: Any) -> "Curvature":
        """The Hessian's eigenvalues and directions, trace, determinant and condition number."""
        from surefit.verdicts.curvature import curvature_at

        return curvature_at(self.surface, self._vector(params))

    def classify(self, params: Any) -> "PointKind":
        """One of "minimum", "maximum", "saddle", "flat" and "not_stationary"."""
        from surefit.verdicts.classify import classify

        return classify(self.surface, self._vector(params), self.scale)

    def stationary_points(self, window: Any = None) -> list["StationaryPoint"]:
        """The `params`, `loss` and `kind` of those that a search finds, lowest first.

        `window` gives (low, high) for each parameter, in order or by name. By default it lies
        around the best fit.
        """
        from surefit.verdicts.stationary import check_size, stationary_points

        check_size(len(self.surface.names))
        return stationary_points(self.surface, self._window(window), self.scale)

    def convexity(self, window: Any = None) -> "Convexity":
        """A proof of convexity, or a chord in the window that disproves it, or neither."""
        from surefit.verdicts.convexity import proof, search_chords

        given = None if window is None else self._window(window)
        return proof(self.surface) or search_chords(
            self.surface, self._window(None) if given is None else given, self.scale
        )

    def landscape(
        self,
        x_values: Any = None,
        y_values: Any = None,
        *,
        over: Sequence[str] | str | None = None,
        window: Any = None,
        at: Any = None,
        paths: Any = None,
    ) -> "Landscape":
        """The loss on a grid. Its `loss[j, i]` is at x[i], y[j], and `plot()` draws it.

        Args:
            x_values: Along the first axis. By default, a range around `at` and the paths.
            y_values: Along the second.
            over: Two parameters' names; "path" for the plane that lies closest to the paths; or
                "curvature" for that of the Hessian's extreme directions. With more than two
                parameters the default is "path" if there are paths, and otherwise "curvature".
            window: (low, high) by name, in place of the values.
            at: The point that a slice passes through. By default, the lowest end of the paths, or
                the best fit.
            paths: Results of `minimize` or `fit`: one, a list, or a dictionary by label.
        """
        from surefit.api.landscape import make_landscape

        count_job()
        return make_landscape(self, (x_values, y_values), over, window, at, paths)

    @cached_property
    def scale(self) -> float | None:
        """The constant model's loss, against which others are large or small. None with no data."""
        from surefit.api.linear_runs import constant_loss

        surface: Any = self.surface
        if not hasattr(surface, "dataset"):
            return None
        constant = constant_loss(surface.model, surface.dataset)
        return constant or abs(surface.loss(surface.start(0))) or 1.0

    @cached_property
    def best_params(self) -> Array:
        """Where the default solver ends. Windows are centred on it."""
        surface: Any = self.surface
        if hasattr(surface, "dataset"):
            model = surface.model
            start = surface.start(0) if callable(getattr(model, "formula", None)) else None
            fields = family_of(model).solve(model, surface.dataset, "drop", start, 0).fields
            if list(fields["names"]) == list(surface.names):
                return np.asarray(fields["params"])
        from surefit.results.lowest import lowest_nearby

        return lowest_nearby(surface)

    def _window(self, given: Any) -> Array:
        from surefit.api.arguments import window_by_name
        from surefit.results.windows import whole_window

        names = self.surface.names
        limits = {} if given is None else window_by_name(given, names)
        window = np.empty((len(names), 2))
        if len(limits) < len(names):
            window = whole_window(self.surface, lambda: self.best_params, self.scale)
        for k, ends in limits.items():
            window[k] = ends
        return window

    def _vector(self, given: Any, what: str = "The point") -> Array:
        return as_vector(given, self.surface.names, what)
