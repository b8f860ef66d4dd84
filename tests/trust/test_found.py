"""Faults that the random problems found, each with its right value."""

import numpy as np
import pytest

import surefit as sf
from benchmarks.trust.kinds import KINDS
from benchmarks.trust.optimizers import on_curve
from benchmarks.trust.tally import count
from surefit.solvers.factor import quick_factor


def test_an_optimiser_keeps_its_reference_level_though_that_is_separated():
    data = {"g": list("aaabbbbcccc"), "y": [0, 0, 0, 0, 0, 1, 1, 0, 1, 1, 1]}
    assert sf.fit(sf.Logistic(), data, "y").names == ["intercept", "g=a", "g=c"]
    fit = sf.fit(sf.Logistic(), data, "y", optimizer=sf.Newton(steps=12))
    assert fit.names == fit.undetermined == ["intercept", "g=b", "g=c"]
    assert fit.params[2] - fit.params[1] == pytest.approx(np.log(3))
    assert "Reference levels: g=a." in fit.notes


def test_bounds_may_be_arrays():
    data = {"x": [1, 2, 3], "y": [2, 4, 6]}
    for _ in range(2):
        fit = sf.fit(sf.Curve("a*x", bounds={"a": np.array([0, 1.5])}), data, "y")
        assert fit.params == [1.5]


def test_a_point_in_a_bent_valley_is_no_minimum_though_its_slopes_are_tiny():
    trial = on_curve(279)
    fit = trial.fit()
    assert (fit.verdict, list(trial.faults(fit))) == ("not_converged", [])


def test_a_curvature_that_all_but_vanishes_raises_no_warning():
    assert quick_factor(np.diag([1.0, 1e-320]), np.zeros(2)) is None


@pytest.mark.parametrize(
    ("title", "seed"),
    [
        *(("Without a Hessian", seed) for seed in (24, 27, 36, 119, 129, 176, 180, 354, 965)),
        ("Penalties, in other forms", 77),
    ],
)
def test_without_a_hessian_the_rounding_of_dependent_columns_is_not_fitted(title, seed):
    kind = next(kind for kind in KINDS if kind.title == title)
    assert count(kind, [seed], compiled=[False]).wrong == []
