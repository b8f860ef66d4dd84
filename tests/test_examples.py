"""Each worked example runs, and what it claims is so."""

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose

from examples.__main__ import SCRIPTS, run
from surefit.kernels.threads import serial_blas


@pytest.fixture(autouse=True)
def _on_one_core_and_leaving_no_figure():
    with serial_blas():
        yield
    pyplot.close("all")


def test_the_gallery_has_every_example():
    gallery = (SCRIPTS["update_rules"].parents[1] / "docs" / "examples.md").read_text("utf-8")
    assert [name for name in SCRIPTS if f"examples/{name}.py" not in gallery] == []


def test_least_squares_by_svd():
    found = run("least_squares_by_svd")
    assert_allclose(found["copies"].params, [2, 5, 7])
    assert found["in_span"].loss < 1e-28
    assert [found[name].rank for name in ("spanning", "in_a_plane", "small", "large")] == [
        3,
        2,
        2,
        2,
    ]


def test_line_and_parabola():
    found = run("line_and_parabola")
    assert found["terms"][4:] == ["x1^2", "x1*x2", "x1*x3", "x2^2", "x2*x3", "x3^2"]
    assert_allclose(found["fits"]["Quadratic"].params, [1, 0, 0.5], atol=0.1)
    assert_allclose([*found["xor_predictions"].values()], [[0] * 4, [-1, -1, 1, 1]], atol=1e-12)


def test_logistic_against_least_squares(compiled):
    found = run("logistic_against_least_squares")
    assert [*found["mistakes"].values(), found["squares_mistakes"]] == [1, 0, 0, 1]
    assert (np.diff([*found["lengths"].values()]) > 1).all()
    assert found["fit"].verdict == "no_finite_minimum"


def test_update_rules():
    found = run("update_rules")
    assert max(found["logistic_gap"], found["entropy_gap"]) < 1e-13 < np.abs(found["W"]).min()


def test_line():
    found = run("problem_6_01_line")
    (spread, same), x = found["curvatures"], found["x"]
    assert (spread.trace, spread.determinant) == pytest.approx((1 + np.mean(x**2), x.var()))
    assert (same.determinant, found["verdicts"]) == (0, ["global_minimum", "not_unique"])


def test_gabor():
    found = run("problem_6_03_gabor")
    x, y = found["data"].values()
    z = -5 + 0.06 * 25 * x
    fade = np.exp(-(z**2) / 32)
    pulls = (np.sin(z) * fade - y) * (np.cos(z) - z * np.sin(z) / 16) * fade
    assert_allclose(found["objective"].gradient([-5, 25]), np.mean([pulls, pulls * 0.06 * x], 1))
    points = found["surface"].points
    assert {point.kind for point in points} == {"minimum", "saddle", "maximum"}
    assert_allclose(points[0].params, found["fit"].params, 1e-6)
    assert [round(run.params[0] / 6) for run in found["runs"].values()] == [1, 0, -1]


def test_sigmoid():
    found = run("problem_6_04_sigmoid")
    assert_allclose([*found["midpoints"].values()], [(0.5, b / 4) for _, b in found["midpoints"]])
    assert found["least"] > 0 and [point.kind for point in found["surface"].points] == ["minimum"]


def test_network():
    found = run("problem_6_05_network")
    assert len(found["by_formula"]) == 10 and found["z"][0, 1] == 0
    assert_allclose(found["by_formula"], found["by_surefit"])


def test_chords():
    assert run("problem_6_06_chords")["answers"] == [
        (False, ["global minimum", "local minimum", "local minimum", "neither", "neither"]),
        (True, ["global minimum"]),
        (False, ["global minimum", "neither"]),
    ]


def test_line_search():
    found = run("problem_6_07_line_search")
    assert_allclose(found["turns"]["exact line search"], 90)
    assert found["turns"]["momentum"].mean() < 30 and found["runs"]["Newton"].loss < 1e-25


def test_valleys():
    still, small, large = run("problem_6_08_valleys")["runs"].values()
    assert not still.history.params.any() and np.abs(small.history.params).max() <= 0.2
    assert large.params[0] == pytest.approx(3, abs=0.02) and large.loss < small.loss


def test_epochs():
    history = run("problem_6_09_epochs")["history"]
    assert (history.step[-1], history.epoch[-1]) == (1000, 200)


def test_momentum():
    assert max(run("problem_6_10_momentum")["gaps"]) < 1e-14


def test_million():
    found = run("problem_6_11_million")
    assert "1,000,000 x 1,000,000 matrix of 8 TB" in found["refusal"]
    product, vector = found["objective"].surface.hessian_operator(found["point"]), found["point"]
    for _ in range(12):
        vector = product(vector / np.linalg.norm(vector))
    assert found["largest"][0] == pytest.approx(np.linalg.norm(vector), 1e-5)
    assert found["smallest"][0] < 0
