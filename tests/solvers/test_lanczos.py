import numpy as np
import pytest
from known import table
from numpy.testing import assert_allclose

import surefit as sf
from surefit.models import network_curvature
from surefit.solvers.lanczos import largest_eigenpairs
from surefit.verdicts import curvature

SPECTRA = {
    "repeated": [9, 9, 9, 8, 8, 3],
    "nearly repeated": [9, 9 - 1e-9, 5, 5 - 1e-6, 4, 3.9],
    "all repeated": [2] * 8,
    "beside a large negative one": [-1e4, 3, 2, 1.5],
    "widely spread": [1e8, 1e4, 10, 5, 2],
    "crowded": [],
}


@pytest.mark.parametrize("bulk", [0, 1])
@pytest.mark.parametrize("name", SPECTRA)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-7), (np.float32, 1e-4)])
def test_known_spectra(name, bulk, dtype, tolerance):
    diagonal = np.append(SPECTRA[name], bulk * np.linspace(-1, 1, 400)).astype(dtype)
    values, vectors, _ = largest_eigenpairs(diagonal.__mul__, len(diagonal), 5, tolerance, dtype)
    rounding = 10 * np.finfo(dtype).eps * np.abs(diagonal).max()
    assert_allclose(values, np.sort(diagonal)[::-1][:5], tolerance, rounding)
    assert_allclose(vectors @ vectors.T, np.eye(5), atol=1e-4)


@pytest.mark.parametrize("unit", [1e-25, 1, 1e3, 1e25])
@pytest.mark.parametrize("classes", [0, 4])
def test_single_precision_keeps_five_digits_or_gives_way(monkeypatch, unit, classes):
    monkeypatch.setattr(curvature, "_SINGLE_FROM", 0)
    monkeypatch.setattr(network_curvature, "_CELLS_IN_A_BLOCK", 1)
    x, y = table(150, 4, classes)
    model = sf.Network(35, "classification" if classes else None)
    objective = sf.Objective(model, x / x.std(axis=0) * [unit, 1, 1, 1], y)
    point = np.random.default_rng(0).normal(size=len(objective.names)) / 4
    point[[name.endswith(":x1") for name in objective.names]] /= max(unit, 1)
    exact = np.linalg.eigvalsh(objective.hessian(point))
    monkeypatch.setattr(network_curvature, "_KEPT_BYTES", 20_000)
    assert_allclose(objective.eigenvalues(point, 5), exact[::-1][:5], 1e-5, 1e-14 * exact[-1])


def test_a_network_at_zero_has_repeated_eigenvalues():
    x, y = table(30, 3, 5)
    objective = sf.Objective(sf.Network(40, "classification"), x, y)
    found = objective.eigenvalues(np.zeros(len(objective.names)), 6)
    assert_allclose(found, [0.2] * 4 + [0] * 2, atol=1e-12)
