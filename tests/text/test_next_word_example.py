import runpy
from pathlib import Path

import pytest


def test_its_claims():
    found = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "next_word.py"))
    assert [line.split()[4:] for line in found["homework"]] == [["the"] * 20] * 5
    assert found["wins"] > 0.95
    assert found["eigenvalues"][0] == pytest.approx(10, rel=0.1)
    assert found["eigenvalues"][1:].mean() == pytest.approx(1 / 12, rel=0.2)
    assert all(len(set(line.split()[4:])) >= 10 for line in found["greedy"])
