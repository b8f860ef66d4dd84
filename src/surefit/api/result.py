"""`Fit`: the record of a fit, with everything that can be done with it."""

import os
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from surefit.api.pictures import Pictures
from surefit.data.columns import is_dask
from surefit.data.parts.opening import for_each_row
from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.results import export, inference, predictions
from surefit.results.inference import Interval
from surefit.results.record import Record, Statistics

if TYPE_CHECKING:
    import polars as pl

    from surefit.api.objective import Objective
    from surefit.results.fitted_rows import FittedRows


def _figure(name: str, meaning: str) -> Any:
    def read(fit: "Fit") -> float | None:
        found = fit.statistics or Statistics()
        if found.failure:
            raise InputError(found.failure)
        return getattr(found, name)

    return property(read, doc=f"{meaning} None where it does not apply.")


class Fit(Pictures):
    """A fitted model, and the verdict on it. Print it to see both."""

    def predict(self, data: Any, *, offset: Any = None) -> Array:
        """The predicted number, the mean count or the likeliest class, for every row.

        Named columns are matched by name. A row with a missing input gets a missing prediction.
        A model that was fitted with an offset needs that column, or `offset`.
        """
        return self._predicted(predictions.values, data, offset)

    def predict_proba(self, data: Any, *, offset: Any = None) -> Array:
        """The probability of each class, as (rows, classes) in the order of `classes`."""
        if self.classes is None:
            raise InputError("This model predicts numbers, not classes. Use predict.")
        return self._predicted(predictions.chances, data, offset)

    def _predicted(self, function: Any, data: Any, offset: Any) -> Array:
        record = self._record() if is_dask(data) else self
        return for_each_row(data, partial(function, record), offset=offset)

    def predict_interval(
        self,
        data: Any,
        level: float = 0.95,
        kind: str = "prediction",
        *,
        offset: Any = None,
        weights: Any = None,
        sigma: Any = None,
    ) -> Interval:
        """`lower` and `upper` for every row. They are unbounded where the data leave it open.

        Args:
            data: As for `predict`.
            level: How often such an interval holds the truth.
            kind: "prediction" is for a new measurement. "confidence" is for the mean, or for the
                probability of the second of two classes, or of each of several.
            offset: As for `predict`.
            weights: Of the new measurements, if the fit had weights: a name, values or a number.
            sigma: Likewise, if the fit had sigma.
        """
        from surefit.results.bands import band

        def ends(table: Any, **sides: Any) -> Array:
            return np.stack(band(self, table, level, kind, **sides), axis=1)

        both = for_each_row(data, ends, offset=offset, weights=weights, sigma=sigma)
        return Interval(both[:, 0], both[:, 1])

    def intervals(self, level: float = 0.95) -> Interval:
        """`lower` and `upper` for each parameter. NaN wherever there is no p-value."""
        return inference.intervals(self, level)

    @property
    def p_values(self) -> Array:
        """Two-sided, against zero. NaN if undetermined, penalised or not at a minimum."""
        return inference.p_values(self)

    @property
    def odds_ratios(self) -> Array:
        """What one more unit of each term multiplies the odds by."""
        return inference.ratios(self, "odds")

    @property
    def rate_ratios(self) -> Array:
        """What one more unit of each term multiplies the mean count by."""
        return inference.ratios(self, "rate")

    @property
    def covariance(self) -> Array:
        """Of the parameters. NaN in the row and column of one that has no standard error."""
        return inference.covariance(self)

    @property
    def correlations(self) -> Array:
        """Between the parameters, with NaN as in `covariance`."""
        return inference.correlations(self)

    def robust(self, kind: str = "HC3") -> Self:
        """This fit with standard errors that allow unequal variances: "HC0" to "HC3".

        Its intervals, p-values, covariance and printed table all follow from them.
        """
        from surefit.results.sandwich import robust_fields

        rows = self._fitted_rows()
        if rows is None:
            raise InputError("A saved fit holds no training rows. Call robust() before saving.")
        other = object.__new__(type(self))
        other.__dict__.update(vars(self), **robust_fields(rows, kind))
        return other

    r_squared = _figure("r_squared", "The share of the target's variance that is explained.")
    adjusted_r_squared = _figure("adjusted_r_squared", "R², allowing for the parameters.")
    log_likelihood = _figure("log_likelihood", "Of the fitted rows, without any penalty.")
    aic = _figure("aic", "Akaike's information criterion. Lower is better.")
    bic = _figure("bic", "The Bayesian information criterion. Lower is better.")
    accuracy = _figure("accuracy", "The share of the fitted rows whose class is predicted.")
    auc = _figure("auc", "The area under the ROC curve of the fitted rows, for two classes.")

    def to_frame(self, level: float = 0.95) -> "pl.DataFrame":
        """A Polars table with a row for each term."""
        return export.as_frame(self, level)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values that `json.dumps` writes as strict JSON."""
        return export.as_dict(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file that `surefit.load` reads. It holds no training rows."""
        from surefit.results import storage

        storage.save(self, path)

    @cached_property
    def singular_values(self) -> Array | None:
        """Of the weighted design in its raw units, largest first. For plain least squares."""
        if self.spectrum is not None or self.model.kind != "linear" or self.rank is None:
            return self.spectrum
        from surefit.results import spectrum

        assert self.covariance_root is not None
        return spectrum.from_covariance(self.covariance_root, self.flat_directions, self.rows)

    @cached_property
    def objective(self) -> "Objective":
        """The loss as a function of the parameters, on the rows that were fitted."""
        if "_training" not in self.__dict__:
            raise InputError(
                "A saved fit holds no training rows. Use Objective(fit.model, data, target)."
            )
        self._check_rows()
        return self._new_objective()

    def _check_rows(self) -> None:
        # Rows that lie in parts are checked whenever they are read.
        if not self.__dict__["_training"][0].in_parts and (rows := self._fitted_rows()):
            rows.reduce(lambda _: None, lambda *_: None)

    # These three fields of the record need the rows, so `fit` leaves them until they are wanted.

    @cached_property
    def weighting(self) -> str | None:
        if "_training" not in self.__dict__:
            return None
        dataset = self.__dict__["_training"][0]
        return " and ".join(role for role in ("weights", "sigma") if getattr(dataset, role))

    @cached_property
    def statistics(self) -> Statistics | None:
        from surefit.results.statistics import measure

        rows = self._fitted_rows()
        return None if rows is None else measure(rows)

    @cached_property
    def flat_probes(self) -> Array | None:
        from surefit.results.flat_probes import flat_probes

        rows = self._fitted_rows() if self.undetermined else None
        return None if rows is None else flat_probes(rows)

    def _fitted_rows(self) -> "FittedRows | None":
        from surefit.results.fitted_rows import FittedRows

        if "_training" not in self.__dict__:
            return None
        dataset = self.__dict__["_training"][0]
        # The cached objective may hold a copy of the rows as they once were.
        record = self._record() if dataset.in_parts else self
        return FittedRows(record, dataset, lambda: self._new_objective().loss(self.params))

    def _record(self) -> Record:
        """The fields that are known so far. Pickling the fit itself would compute the others."""
        known: Any = {
            name: vars(self)[name] for name in self.__dataclass_fields__ & vars(self).keys()
        }
        return replace(Record(**known), weighting=self.weighting)

    def _new_objective(self) -> "Objective":
        from surefit.api.objective import Objective

        return Objective.on_rows(self.model, *self.__dict__["_training"])

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def __repr__(self) -> str:
        from surefit.results.summary import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from surefit.results.summary import as_html

        return as_html(self)
