"""The small inputs in `cases/`, on which other tools go wrong, and made-up tables."""

import json
from pathlib import Path

import numpy as np
import pytest

CASES = Path(__file__).parent / "cases"


def cases(*kinds):
    listed = json.loads((CASES / "cases.json").read_text())
    return [pytest.param(case, id=case["id"]) for case in listed if case["kind"] in kinds]


def table(rows, columns, classes=0, seed=0):
    """Correlated, badly scaled columns, with a number or a class to predict."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1))
    scores = z @ rng.normal(size=(columns, max(classes, 1))) / np.sqrt(columns)
    y = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    x = (z + rng.normal(size=columns) * 3) * 10.0 ** rng.uniform(-2, 3, columns)
    return x, y if classes else scores[:, 0] + rng.normal(size=rows)


def with_ones(x):
    return np.column_stack([np.ones(len(x)), x])


def correct_digits(found, certified):
    """The fewest correct significant digits; decimal places where the right value is zero."""
    found, certified = np.atleast_1d(found), np.atleast_1d(certified)
    errors = np.abs(found - certified) / np.where(certified == 0, 1, np.abs(certified))
    return -np.log10(max(errors.max(), 1e-16))
