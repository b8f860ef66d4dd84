"""Estimators for networks and curves."""

from numbers import Integral
from typing import Any, Self

from sklearn.utils import check_random_state

from surefit.data.columns import Column
from surefit.models.network import Network
from surefit.sklearn.base import Classifier, Estimator, Regressor


def _seed(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))


class _NetworkEstimator(Estimator):
    def __init__(self, hidden: int = 100, *, optimizer: Any = None, random_state: Any = 0) -> None:
        self.hidden, self.optimizer, self.random_state = hidden, optimizer, random_state

    def fit(self, X: Any, y: Any) -> Self:  # type: ignore[override]
        """With no `sample_weight`: in shuffled batches, a weight is not quite a repeated row."""
        return self._fit(X, y, None)

    def _model(self, target: Column) -> Network:
        return Network(
            self.hidden, "classification" if isinstance(self, Classifier) else "regression"
        )

    def _settings(self) -> dict[str, Any]:
        return {"optimizer": self.optimizer, "seed": _seed(self.random_state)}


class NetworkRegressor(Regressor, _NetworkEstimator):
    """`surefit.Network` for numbers. By default it scales the columns and stops by itself."""


class NetworkClassifier(Classifier, _NetworkEstimator):
    """`surefit.Network` for classes. By default it scales the columns and stops by itself."""

    def __init__(
        self,
        hidden: int = 100,
        *,
        optimizer: Any = None,
        random_state: Any = 0,
        class_weight: Any = None,
    ) -> None:
        super().__init__(hidden, optimizer=optimizer, random_state=random_state)
        self.class_weight = class_weight
