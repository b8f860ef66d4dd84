"""`Fit`: the record of a fit, with everything that can be done with it."""

import os
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

from surefit.data.tables import open_table
from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.results import classes, spectrum
from surefit.results.record import Record

if TYPE_CHECKING:
    from surefit.api.objective import Objective


class Fit(Record):
    """A fitted model, and the verdict on it. Print it to see both."""

    def predict(self, data: Any) -> Array:
        """The predicted number, or the likeliest class, for every row.

        Named columns are matched by name. A row with a missing input gets a missing prediction.
        """
        scores = self.predictor.scores(open_table(data))
        return scores[0] if self.classes is None else classes.labels(scores, self.classes)

    def predict_proba(self, data: Any) -> Array:
        """The probability of each class, as (rows, classes) in the order of `classes`."""
        if self.classes is None:
            raise InputError("This model predicts numbers, not classes. Use predict.")
        return classes.probabilities(self.predictor.scores(open_table(data)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file that `surefit.load` reads. It holds no training rows."""
        import_module("surefit.results.storage").save(self, path)

    @cached_property
    def singular_values(self) -> Array | None:
        """Of the weighted design in its raw units, largest first. For plain least squares."""
        if self.spectrum is not None or self.model.kind != "linear" or self.rank is None:
            return self.spectrum
        assert self.covariance_root is not None
        return spectrum.from_covariance(self.covariance_root, self.flat_directions, self.rows)

    @cached_property
    def objective(self) -> "Objective":
        """The loss as a function of the parameters, on the rows that were fitted."""
        from surefit.api.objective import Objective

        if "_training" not in self.__dict__:
            raise InputError(
                "A saved fit holds no training rows. Use Objective(fit.model, data, target)."
            )
        return Objective.on_rows(self.model, *self.__dict__["_training"])

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key in self.__dataclass_fields__}

    def __repr__(self) -> str:
        from surefit.results.summary import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from surefit.results.summary import as_html

        return as_html(self)
