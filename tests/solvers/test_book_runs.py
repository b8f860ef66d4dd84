"""The textbook's runs. Its losses are sums of squares: 2n times ours, so its rate α is our 2nα."""

import json

import pytest
from numpy.testing import assert_allclose

import surefit as sf


@pytest.fixture
def facts(reference):
    return json.loads((reference / "book" / "facts.json").read_text())


@pytest.fixture
def gabor(reference):
    return sf.Objective(sf.Curve("gabor"), reference / "book" / "gabor.csv", "y")


def check(run, known, scale=1):
    assert_allclose(run.params, known["phi"], atol=1e-6)
    assert scale * run.loss == pytest.approx(known["loss"])


def test_the_line(facts, reference):
    known, fit = (
        facts["computed"]["linear_6_2"],
        sf.fit(sf.Linear(), reference / "book/linear.csv", "y"),
    )
    check(fit, known["optimum"], 24)
    assert_allclose(24 * fit.objective.gradient([0.6, -0.2]), known["check_gradient"])
    assert_allclose(24 * fit.objective.eigenvalues(fit.params)[::-1], known["hessian_eigenvalues"])


def test_descent_on_the_gabor_loss(facts, gabor):
    known = facts["computed"]["gabor_6_3"]
    assert_allclose(60 * gabor.landscape([0.6], [-0.2]).loss, [[known["check_loss"]]])
    assert_allclose(60 * gabor.gradient([-5, 25]), known["gradient_at_minus5_25"])
    check(sf.minimize(gabor, sf.GradientDescent(60 * 0.2, 21), [-1.5, 8.5]), known["gd_fixed"], 60)


# From the second start, the book's end depends on how far its inexact search may look.
@pytest.mark.parametrize("start", ["start1", "start3"])
def test_line_search_stays_in_the_valley_where_it_starts(facts, gabor, start):
    known = facts["computed"]["figure_6_5a_starts_300_line_search_steps"]["max_dist_0.5"][start]
    run = sf.minimize(gabor, sf.LineSearch(300), facts["read_from_figure"]["figure_6_5a"][start])
    assert_allclose(run.params, known["phi"], atol=1e-3)


@pytest.mark.parametrize(
    ("name", "optimizer"),
    [
        ("gd_008", sf.GradientDescent(0.08, 200)),
        ("gd_1", sf.GradientDescent(1.0, 40)),
        ("normalized", sf.Adam(0.08, 40, beta=0, gamma=0, epsilon=1e-20)),
        ("adam", sf.Adam(0.05, 60, gamma=0.99, epsilon=1e-20)),
    ],
)
def test_adam_and_its_ancestors(facts, name, optimizer):
    setting = facts["published"]["adam_6_5"]
    objective = sf.Objective.from_formula(setting["loss"], ["phi0", "phi1"])
    check(sf.minimize(objective, optimizer, setting["start"]), facts["computed"]["adam_6_5"][name])


def test_the_minimum_along_a_line(facts):
    objective = sf.Objective.from_formula(facts["published"]["line_search_6_1"]["loss"])
    lowest = objective.stationary_points([(0, 1)])[0]
    check(lowest, facts["computed"]["line_search_6_1"]["minimum"])
    assert lowest.kind == "minimum"
