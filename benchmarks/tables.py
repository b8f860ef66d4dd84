"""Made-up tables, and losses computed without surefit."""

import numpy as np
from scipy.special import logsumexp


def table(rows, columns, classes=0, rare=False, seed=0):
    """Correlated, shifted, badly scaled columns, with a number or a class to predict."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns))
    x += rng.normal(size=(rows, 3)) @ rng.normal(size=(3, columns))
    scores = x @ rng.normal(size=(columns, max(classes, 1))) / np.sqrt(4 * columns)
    scores[:, -1] -= 6 * rare
    x += rng.normal(size=columns) * 3
    x *= 10.0 ** rng.uniform(-2, 2, columns)
    if classes:
        return x, (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    return x, scores[:, 0] + rng.normal(size=rows)


def squared_loss(predictions, y, weights=None):
    return np.average((predictions - y) ** 2, weights=weights) / 2


def log_loss(scores, y, weights=None):
    scores = np.asarray(scores, float)
    if scores.ndim == 1:
        scores = np.column_stack([np.zeros(len(y)), scores])
    return np.average(logsumexp(scores, axis=1) - scores[np.arange(len(y)), y], weights=weights)
