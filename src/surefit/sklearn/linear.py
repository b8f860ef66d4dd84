"""Estimators for the linear-predictor models. Their arguments are those of the models."""

from typing import Any, Self, cast

import numpy as np

from surefit.data.columns import Column, level_text
from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.models.specs import Linear, LinearModel, Logistic, Poisson, Softmax
from surefit.results import predictions
from surefit.sklearn.base import Classifier, Estimator, Regressor


class _LinearEstimator(Estimator):
    def __init__(
        self,
        *,
        degree: int = 1,
        fit_intercept: bool = True,
        l2: float | str = 0,
        l1: float = 0,
        standardize: bool = True,
    ) -> None:
        self.degree, self.fit_intercept = degree, fit_intercept
        self.l2, self.l1, self.standardize = l2, l1, standardize

    def _arguments(self) -> tuple[Any, ...]:
        return self.degree, self.fit_intercept, self.l2, self.l1, self.standardize

    def _parameters(self) -> Array:
        """With the terms along the last axis."""
        return self.result_.params

    @property
    def _intercepts(self) -> int:
        return int(cast(LinearModel, self.result_.model).intercept)

    @property
    def coef_(self) -> Array:
        """In the order of `result_.names`: one for each column, if all are numbers of degree 1."""
        return self._parameters().T[self._intercepts :].T

    @property
    def intercept_(self) -> Any:
        firsts = self._parameters().T[0]
        return firsts if self._intercepts else 0.0 * np.abs(firsts)


class LinearRegression(Regressor, _LinearEstimator):
    """`surefit.Linear`: least squares, ridge, the lasso, the elastic net and Huber regression."""

    def __init__(
        self,
        *,
        degree: int = 1,
        fit_intercept: bool = True,
        l2: float | str = 0,
        l1: float = 0,
        standardize: bool = True,
        loss: str = "squared",
    ) -> None:
        super().__init__(
            degree=degree, fit_intercept=fit_intercept, l2=l2, l1=l1, standardize=standardize
        )
        self.loss = loss

    def _model(self, target: Column) -> Linear:
        return Linear(*self._arguments(), loss=self.loss)  # type: ignore[misc]


class PoissonRegressor(Regressor, _LinearEstimator):
    """`surefit.Poisson`. `offset` is the log of each row's exposure."""

    def _model(self, target: Column) -> Poisson:
        return Poisson(*self._arguments())

    def fit(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None) -> Self:
        return self._fit(X, y, sample_weight, offset=offset)

    def predict(self, X: Any, offset: Any = None) -> Array:
        scores = self._scores(X, offset)
        return predictions.from_scores(self.result_, scores)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags


class LogisticRegression(Classifier, _LinearEstimator):
    """`surefit.Logistic` for two classes, and `surefit.Softmax` for more. No penalty is hidden."""

    def __init__(
        self,
        *,
        degree: int = 1,
        fit_intercept: bool = True,
        l2: float | str = 0,
        l1: float = 0,
        standardize: bool = True,
        firth: bool = False,
        class_weight: Any = None,
    ) -> None:
        super().__init__(
            degree=degree, fit_intercept=fit_intercept, l2=l2, l1=l1, standardize=standardize
        )
        self.firth, self.class_weight = firth, class_weight

    def _model(self, target: Column) -> Logistic | Softmax:
        if len(target.levels or ()) <= 2:
            return Logistic(*self._arguments(), firth=self.firth)  # type: ignore[misc]
        if self.firth:
            raise InputError("Firth's correction is for two classes. For more, use l2.")
        return Softmax(*self._arguments())

    def _parameters(self) -> Array:
        """One row for two classes. For more, a row for each, and these add up to zero."""
        result = self.result_
        labels = result.classes or []
        against = result.params.reshape(len(labels) - 1, -1)
        firsts = result.names[:: against.shape[1]]
        if result.model.kind == "logistic":
            return against
        shown = [name.startswith(f"{level_text(label)}:") for name, label in zip(firsts, labels)]
        each = np.insert(against, [*shown, False].index(False), 0.0, axis=0)
        return each[1:] - each[0] if len(each) == 2 else each - each.mean(axis=0)
