"""Dealing rows into folds for cross-validation."""

import numpy as np

from surefit.data.dataset import Dataset
from surefit.kernels.primitives import Array


def fold_numbers(dataset: Dataset, folds: int, seed: int) -> Array:
    """The fold of each used row. Folds differ by at most one row, and by one of each class."""
    order = np.random.default_rng(seed).permutation(dataset.count)
    if dataset.target.levels is not None:
        labels = dataset.picked(dataset.target.values)
        # A class is known by its first row, so that its name does not matter.
        _, first_rows, codes = np.unique(labels, return_index=True, return_inverse=True)
        order = order[np.argsort(first_rows[codes[order]], kind="stable")]
    numbers = np.empty(dataset.count, np.int64)
    numbers[order] = np.arange(dataset.count) % folds
    return numbers
