"""What every estimator shares: scikit-learn's conventions around `surefit.fit`."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from surefit.api.fitting import fit
from surefit.data.columns import Column, as_category, as_column, library_of
from surefit.data.tables import Table, default_names, open_table
from surefit.errors import InputError, row_name
from surefit.kernels.primitives import Array
from surefit.results import classes, predictions
from surefit.verdicts.verdict import Verdict

_DOUBTFUL = (Verdict.NO_FINITE_MINIMUM, Verdict.NOT_CONVERGED, Verdict.SADDLE)


class Estimator(BaseEstimator):
    _takes_sparse = True

    def _model(self, target: Column) -> Any:
        raise NotImplementedError

    def _settings(self) -> dict[str, Any]:
        """More arguments for `surefit.fit`."""
        return {}

    def _target(self, y: Array, weights: Array | None) -> tuple[Column, Array | None]:
        return as_column(y, ""), weights

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return self._fit(X, y, sample_weight)

    def _fit(self, X: Any, y: Any, sample_weight: Any, **sides: Any) -> Self:
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        table = self._table(X, reset=True)
        if type(y) is not np.ndarray or y.ndim != 1 or y.dtype.kind == "c":
            y = column_or_1d(y, warn=True)
        if sample_weight is not None:
            sample_weight = as_column(sample_weight, "sample_weight").values
            if len(sample_weight) == 1:
                sample_weight = np.repeat(sample_weight, table.rows)
        target, weights = self._target(y, sample_weight)
        # By default the core may leave out a frame's columns, and `coef_` would not line up.
        settings = {"features": table.names if table.named else None, **self._settings(), **sides}
        model = self._model(target)
        try:
            result = fit(model, table, target, weights=weights, missing="error", **settings)
        except InputError:
            _refuse_nan(table)
            raise
        self.result_, self.verdict_, self._names = result, result.verdict, table.names
        if result.verdict in _DOUBTFUL:
            warnings.warn(f"{result.verdict}: {result.explanation}", ConvergenceWarning, 3)
        return self

    def _table(self, X: Any, reset: bool) -> Table:
        """Frames and plain arrays are read as they are: the core checks every value anyway."""
        is_plain = type(X) is np.ndarray and X.dtype.kind in "fiub"
        is_table = is_plain or library_of(X) in ("pandas", "polars", "pyarrow")
        if not is_table or len(X.shape) != 2 or not all(X.shape):
            sparse = "csr" if self._takes_sparse else False
            X = validate_data(self, X, reset=reset, accept_sparse=sparse, ensure_all_finite=False)
        elif reset or not is_plain or not self._was_fitted_on_array(X.shape[1]):
            validate_data(self, X, reset=reset, skip_check_array=True)
        table = open_table(X)
        if reset and table.named and not hasattr(self, "feature_names_in_"):
            # To scikit-learn, a frame whose columns are only numbered is an array.
            table = table.renamed(default_names(len(table.names)))
        return table

    def _was_fitted_on_array(self, columns: int) -> bool:
        """If so there are no names to compare, which takes a third of a short prediction."""
        return columns == self.n_features_in_ and not hasattr(self, "feature_names_in_")

    def _scores(self, X: Any, offset: Any = None) -> Array:
        check_is_fitted(self)
        table = self._table(X, reset=False)
        if table.names != self._names:
            table = table.renamed(self._names)
        scores = predictions.scores(self.result_, table, offset)
        if (absent := np.isnan(scores[0])).any():
            _refuse_nan(table)
            raise InputError(
                f"There is no prediction for {row_name(int(absent.argmax()))}: an input is NaN, "
                "or lies where the model is undefined."
            )
        return scores

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._takes_sparse
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "result_")


def _refuse_nan(table: Table) -> None:
    """In scikit-learn's words, which point to its imputers."""
    if table.matrix is not None:
        assert_all_finite(table.matrix, input_name="X")


class Regressor(RegressorMixin, Estimator):
    def predict(self, X: Any) -> Array:
        scores = self._scores(X)
        return predictions.from_scores(self.result_, scores)


class Classifier(ClassifierMixin, Estimator):
    class_weight: Any

    @property
    def classes_(self) -> Array:
        return np.array(self.result_.classes, self._label_type)

    def _target(self, y: Array, weights: Array | None) -> tuple[Column, Array | None]:
        target, self._label_type = as_category(as_column(y, "")), y.dtype
        if y.dtype.kind == "f" and not all(level.is_integer() for level in target.levels or ()):
            assert_all_finite(y, input_name="y")
            check_classification_targets(y)
        if self.class_weight is None:
            return target, weights
        levels = np.array(target.levels, y.dtype)
        factors = compute_class_weight(
            self.class_weight, classes=levels, y=y, sample_weight=weights
        )
        return target, factors[target.values] * (1.0 if weights is None else weights)

    def decision_function(self, X: Any) -> Array:
        """The log odds of the second of two classes; or a score for each of several."""
        scores = self._scores(X)
        if len(scores) == 2:
            return scores[1] - scores[0]
        return scores[0] if len(scores) == 1 else (scores - scores.mean(axis=0)).T

    def predict(self, X: Any) -> Array:
        chosen = classes.likeliest(self._scores(X))
        return self.classes_[chosen]

    def predict_proba(self, X: Any) -> Array:
        return classes.probabilities(self._scores(X))

    def predict_log_proba(self, X: Any) -> Array:
        from scipy.special import log_softmax

        scores = self._scores(X)
        return log_softmax(np.vstack([0 * scores, scores]) if len(scores) == 1 else scores, 0).T
