"""`Objective`: a loss as a function of its parameters."""

from collections.abc import Sequence
from typing import Any

from surefit.api.families import Roles, check_missing, family_of
from surefit.data.cleaning import clean
from surefit.data.dataset import Dataset
from surefit.data.tables import Names, with_roles
from surefit.kernels.primitives import Array
from surefit.kernels.tiers import count_job
from surefit.models.parameters import as_vector
from surefit.models.surface import Surface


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
    ) -> None:
        count_job()
        family = family_of(model)
        check_missing(missing)
        data = with_roles(data, categorical, exclude)
        dataset = family.choose(model, data, Roles(target, features, weights, sigma, offset))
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
        return self.surface.hessian(self._vector(params))

    def hessian_product(self, params: Any, vector: Any) -> Array:
        """The Hessian times a vector, without forming the Hessian."""
        return self.surface.hessian_product(
            self._vector(params), self._vector(vector, "The vector")
        )

    def _vector(self, given: Any, what: str = "The point") -> Array:
        return as_vector(given, self.surface.names, what)
