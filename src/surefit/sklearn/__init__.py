"""surefit's models as scikit-learn estimators. A fitted one has `verdict_` and `result_`."""

from surefit.extras import require

require("sklearn", "sklearn", "surefit.sklearn")

from surefit.sklearn.linear import (  # noqa: E402
    LinearRegression,
    LogisticRegression,
    PoissonRegressor,
)
from surefit.sklearn.nonlinear import (  # noqa: E402
    CurveRegressor,
    NetworkClassifier,
    NetworkRegressor,
)

__all__ = [
    "CurveRegressor",
    "LinearRegression",
    "LogisticRegression",
    "NetworkClassifier",
    "NetworkRegressor",
    "PoissonRegressor",
]
