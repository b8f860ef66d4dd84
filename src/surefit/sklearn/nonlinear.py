"""Estimators for networks and curves."""

from numbers import Integral
from typing import Any, Self

from sklearn.utils import check_random_state

from surefit.data.columns import Column
from surefit.data.tables import Table
from surefit.models.curve import Curve, names_in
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


class CurveRegressor(Regressor):
    """`surefit.Curve`. The formula names a frame's columns, or an array's as x1, x2 and so on.

    An array's only column is also x. `features` gives an array's columns other names.
    """

    _takes_sparse = False

    def __init__(
        self,
        formula: Any = "a + b*x1",
        *,
        parameters: Any = None,
        features: Any = None,
        start: Any = None,
        bounds: Any = None,
        fixed: Any = None,
        search: bool = True,
        loss: str = "squared",
        random_state: Any = 0,
    ) -> None:
        self.formula, self.parameters, self.features = formula, parameters, features
        self.start, self.bounds, self.fixed = start, bounds, fixed
        self.search, self.loss, self.random_state = search, loss, random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, sigma: Any = None) -> Self:
        return self._fit(X, y, sample_weight, sigma=sigma)

    @property
    def params_(self) -> dict[str, float]:
        return dict(zip(self.result_.names, self.result_.params.tolist()))

    def _model(self, target: Column) -> Curve:
        return Curve(self.formula, self.parameters, self.bounds, self.fixed, self.search, self.loss)

    def _settings(self) -> dict[str, Any]:
        return {"features": self.features, "start": self.start, "seed": _seed(self.random_state)}

    def _table(self, X: Any, reset: bool) -> Table:
        table = super()._table(X, reset)
        if reset and table.names == ("x",) and "x1" in names_in(self.formula):
            return table.renamed(["x1"])
        return table

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # on data for which the formula was not written
        return tags
