import os
from pathlib import Path

import pytest

from surefit.kernels import tiers


@pytest.fixture(scope="session")
def reference():
    """The folder of reference data, which is not part of this repository."""
    if not (folder := os.environ.get("SUREFIT_REFERENCE_DATA")):
        pytest.skip("SUREFIT_REFERENCE_DATA is not set")
    return Path(folder)


def _use_tier(monkeypatch, name):
    monkeypatch.setattr(tiers, "_FIRST_JOBS", -1 if name == "compiled" else float("inf"))
    monkeypatch.setattr(tiers, "_threshold", float("inf"))


@pytest.fixture(autouse=True)
def _numpy_unless_asked(monkeypatch):
    """So that no test depends on how many fits ran before it."""
    _use_tier(monkeypatch, "numpy")


@pytest.fixture(params=["numpy", "compiled"])
def tier(request, monkeypatch, _numpy_unless_asked):
    """Run a test both ways."""
    _use_tier(monkeypatch, request.param)
    return request.param


@pytest.fixture
def compiled(monkeypatch, _numpy_unless_asked):
    _use_tier(monkeypatch, "compiled")
