"""Scoring the predictions for rows that a model was not fitted to."""

import math

import numpy as np

from surefit.data.dataset import Dataset
from surefit.kernels.primitives import Array
from surefit.models import losses
from surefit.results.classes import likeliest
from surefit.results.ranking import area_under_curve, ranking_of
from surefit.results.record import Model


class HeldOut:
    """The target in the rows of the `folds`, one fold after another.

    `criterion` names the score that ranks the models. It is the mean of a loss for each row.
    """

    def __init__(self, dataset: Dataset, folds: list[Array], counts: bool) -> None:
        rows, weights = np.concatenate(folds), dataset.row_weights()
        self.folds, self.classes = folds, dataset.target.levels
        self.target = dataset.target.values[rows].astype(np.float64)
        self.shares = np.ones(len(rows)) if weights is None else weights[rows].astype(np.float64)
        self.shares /= self.shares.sum()
        self.criterion = "log_loss" if self.classes else "deviance" if counts else "mse"

    def score(self, model: Model, scores: Array) -> tuple[Array, dict[str, float]]:
        """Each row's loss, and the figures for the table, with the criterion first."""
        with np.errstate(all="ignore"):
            if self.classes:
                each, figures = self._of_classes(scores)
            else:
                each, figures = self._of_numbers(scores[0], model.kind == "poisson")
            each[np.isnan(each)] = np.inf
            return each, {self.criterion: float(self.shares @ each), **figures}

    def mean_and_error(self, each: Array, less: Array | float = 0.0) -> tuple[float, float]:
        """Of the rows' losses, or of their excess over another model's."""
        with np.errstate(all="ignore"):
            excess, rows = each - less, len(each)
            mean = float(self.shares @ excess)
            spread = float(np.linalg.norm(self.shares * (excess - mean)))
        return mean, spread * math.sqrt(rows / (rows - 1))

    def _of_numbers(self, scores: Array, are_logs: bool) -> tuple[Array, dict[str, float]]:
        errors = (np.exp(scores) if are_logs else scores) - self.target
        squares = np.square(errors)
        variance = self.shares @ np.square(self.target - self.shares @ self.target)
        figures = {
            "mae": float(self.shares @ np.abs(errors)),
            "r_squared": float(1 - self.shares @ squares / variance),
        }
        if self.criterion == "deviance":
            return 2 * losses.poisson(scores, self.target)[0], figures
        return squares, figures

    def _of_classes(self, scores: Array) -> tuple[Array, dict[str, float]]:
        figures = {"accuracy": float(1 - self.shares @ (likeliest(scores) != self.target))}
        if len(self.classes or ()) > 2:
            return losses.softmax(scores, slice(None), self.target, np.empty_like(scores)), figures
        odds = scores[0] if len(scores) == 1 else scores[1] - scores[0]
        # Fold by fold, since the scores of different fits are not on quite the same scale.
        ends = np.cumsum([len(fold) for fold in self.folds[:-1]], dtype=int)
        parts = np.split(np.array([odds, self.target, self.shares]), ends, axis=1)
        areas = [area_under_curve(ranking_of(*part)) for part in parts if np.ptp(part[1])]
        figures["auc"] = sum(areas) / len(areas) if areas else math.nan
        return losses.logistic(odds, self.target)[0], figures
