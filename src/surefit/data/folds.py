"""Dealing rows into folds for cross-validation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from surefit.data.columns import Column
from surefit.data.dataset import Dataset
from surefit.kernels.primitives import Array

ALWAYS_FITTED = -1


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


def keeping_every_level(numbers: Array, rows: Array, datasets: Sequence[Dataset]) -> Array:
    """The folds of `rows`, but `ALWAYS_FITTED` for a level or a class that lies in one fold."""
    alone = np.zeros(len(rows), bool)
    columns = {c.name: c for data in datasets for c in (*data.features.categories, data.target)}
    for _, codes, levels in columns.values():
        if levels is not None:
            codes, a_fold = codes[rows], np.zeros(len(levels), numbers.dtype)
            a_fold[codes] = numbers
            elsewhere = np.bincount(codes[a_fold[codes] != numbers], minlength=len(levels))
            alone |= (elsewhere == 0)[codes]
    return np.where(alone, ALWAYS_FITTED, numbers)


def only_rows(dataset: Dataset, kept: Array) -> Dataset:
    """With zero weight outside the mask `kept`, so that no column is copied. It needs cleaning."""
    if dataset.weights is None:
        return replace(dataset, weights=Column("weights", kept), unchecked=True)
    name, values, _ = dataset.weights
    return replace(dataset, weights=Column(name, np.where(kept, values, 0)), unchecked=True)
