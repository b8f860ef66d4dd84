import json

import mpmath
import numpy as np
import pytest
from known import table
from numpy.testing import assert_allclose

import surefit as sf

formula = sf.Objective.from_formula


def test_the_curvature_of_a_line_is_that_of_its_moments():
    x = np.array([0.0, 1.0, 3.0, 4.0])
    found = sf.Objective(sf.Linear(), x, x**2).curvature([5, 5])
    hessian = np.array([[1, 2], [2, 6.5]])
    assert (found.trace, found.determinant) == pytest.approx((7.5, x.var()))
    assert found.condition_number == pytest.approx(np.linalg.cond(hessian))
    assert_allclose(found.directions.T * found.eigenvalues @ found.directions, hessian)
    same = sf.Objective(sf.Linear(), [0.1] * 3, [1, 2, 3]).curvature([0, 0])
    assert (same.determinant, same.condition_number) == (0, np.inf)


def test_small_eigenvalues_keep_their_digits_in_any_units():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 5)) @ rng.normal(size=(5, 5)) * [1e-6, 1e5, 1, 1e-3, 1e8]
    objective = sf.Objective(sf.Linear(), x, rng.normal(size=40))
    with mpmath.workdps(80):
        exact = mpmath.eigsy(mpmath.matrix(objective.hessian(np.zeros(6))), eigvals_only=True)
    assert_allclose(objective.eigenvalues(np.zeros(6)), sorted(map(float, exact))[::-1], 1e-8)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_extreme_eigenvalues_from_products_are_those_of_the_matrix(classes):
    objective = sf.Objective(sf.Network(45), *table(60, 4, classes))
    point = np.random.default_rng(0).normal(size=len(objective.names)) / 4
    exact = np.linalg.eigvalsh(objective.hessian(point))
    assert_allclose(objective.eigenvalues(point, 5), exact[::-1][:5], 1e-8)
    assert_allclose(objective.eigenvalues(point, 2, smallest=True), exact[:2], 1e-6)


def test_a_hessian_that_cannot_fit_is_refused_with_its_size():
    objective = sf.Objective(sf.Network(5000), np.eye(3), [1.0, 2.0, 4.0])
    for call in (objective.hessian, objective.curvature, objective.eigenvalues):
        with pytest.raises(sf.InputError, match="25,001 x 25,001 matrix of 5 GB"):
            call(np.zeros(25_001))


@pytest.mark.parametrize(
    ("text", "point", "kind"),
    [
        ("x^2 + 1e-12*y^2", [0, 0], "minimum"),
        ("-x^2 - y^2", [0, 0], "maximum"),
        ("x*y", [0, 0], "saddle"),
        ("x^2 - y^2 + z^4", [0, 0, 0], "saddle"),
        ("x^3", [0], "flat"),
        ("x^3", [1e-9], "flat"),
        ("x^3", [-1e-9], "flat"),
        ("x^2 + y^4", [0, 0], "flat"),
        ("(x + y)^2", [1, -1], "flat"),
        ("x^2 - relu(x)", [0], "flat"),
        ("cos(x)", [3.14159], "minimum"),
        ("x^2", [0.01], "not_stationary"),
        ("1e-20*x^2", [1], "not_stationary"),
        ("1e9 + x^2", [1], "not_stationary"),
        ("1e18*(x - 1e-9)^2", [0], "not_stationary"),
        ("exp(-x)", [50], "not_stationary"),
        ("x^2 + 1e-9*y", [0, 0], "not_stationary"),
        ("sqrt(x)", [0], "not_stationary"),
    ],
)
def test_points_of_a_function(text, point, kind):
    assert formula(text).classify(point) == kind


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_points_of_a_model_in_any_units(unit):
    x, y = table(80, 2, 2)
    fit = sf.fit(sf.Logistic(), x * unit, y)
    assert fit.objective.classify(fit.params) == "minimum"
    assert fit.objective.classify(fit.params * 1.01) == "not_stationary"
    for other in (
        sf.fit(sf.Logistic(), x * unit, x[:, 0] > np.median(x[:, 0])),
        sf.fit(sf.Linear(), x[:, [0, 0]] * unit, x[:, 1]),
    ):
        assert other.objective.classify(other.params) == "flat"


def test_points_of_a_large_network():
    x, y = table(30, 4, 0)
    objective = sf.Objective(sf.Network(100), x, y - y.mean())
    point = np.zeros(len(objective.names))
    assert objective.classify(point) == "flat"
    assert objective.classify(point + 0.1) == "not_stationary"


def test_every_stationary_point_of_himmelblaus_function():
    found = formula("(x^2 + y - 11)^2 + (x + y^2 - 7)^2").stationary_points([(-5, 5)] * 2)
    assert [point.kind for point in found] == ["minimum"] * 4 + ["saddle"] * 4 + ["maximum"]
    assert_allclose(found[-1].params, [-0.270845, -0.923039], atol=1e-6)


@pytest.mark.parametrize(("size", "count"), [(1, 3), (3, 27), (4, 81)])
def test_stationary_points_in_other_dimensions(size, count):
    text = " + ".join(f"(x{k}^2 - 1)^2" for k in range(size))
    found = formula(text).stationary_points([(-1.4, 1.5)] * size)
    assert 0.8 * count <= len(found) <= count and (size > 3 or len(found) == count)
    assert_allclose([p.params for p in found], np.round([p.params for p in found]), atol=1e-9)


def test_a_valley_is_one_flat_point_and_a_slope_has_none():
    assert [p.kind for p in formula("(x - y)^2").stationary_points([(-1, 1)] * 2)] == ["flat"]
    assert formula("x + exp(y)").stationary_points({"x": (0, 1), "y": (0, 1)}) == []


def test_the_books_stationary_points(reference):
    facts = json.loads((reference / "book" / "facts.json").read_text())
    objective = sf.Objective(sf.Curve("gabor"), reference / "book" / "gabor.csv", "y")
    found = objective.stationary_points(facts["published"]["gabor_6_3"]["window"])
    for point, known in zip(
        found, facts["computed"]["gabor_6_3"]["stationary_points"], strict=True
    ):
        assert (point.kind, 60 * point.loss) == (known["kind"], pytest.approx(known["loss"]))
        assert_allclose(point.params, known["phi"], atol=1e-7)
        assert_allclose(
            60 * objective.eigenvalues(point.params), known["hessian_eigenvalues"][::-1], 1e-6
        )


CONVEX = [
    "3*x - y",
    "x^2 + x*y + y^2",
    "(0.1*x + 0.3*y)^2 + exp(x - y) + abs(y)",
    "log(1 + exp(-2*x)) + log(exp(x) + exp(y))",
    "-log(x) - sqrt(1 - x^2 - y^2)",
    "max(x^4, relu(y)^2) - min(x, 0)",
    "2^x + x^1.5 + (1 + y^2)^3",
]
NOT_CONVEX = ["x^3", "x*y", "x^2 + 3*x*y + y^2", "1/x", "1/x^2", "exp(-x^2)", "(x^2 - 1)^2"]
NOT_CONVEX += ["abs(x^2 - 1)", "sqrt(abs(x))", "-abs(x)", "log(1 + x^2)", "x^2*y^2", "min(x, y)"]


@pytest.mark.parametrize("text", CONVEX + NOT_CONVEX)
def test_convexity_of_a_function(text):
    objective = formula(text)
    found = objective.convexity([(-3, 3)] * len(objective.names))
    assert found.convex is (text in CONVEX)
    if not found.convex:
        start, end, *_ = found.chord
        assert objective.loss((start + end) / 2) > (objective.loss(start) + objective.loss(end)) / 2


def test_no_chord_is_no_proof():
    found = formula("sqrt(1 + x^2) + 1e9").convexity()
    assert found.convex is None and not found and "Not known" in str(found)


def test_convexity_of_models():
    x, y = table(40, 1, 0)
    for model in (sf.Linear(l1=0.1), sf.Linear(loss="huber"), sf.Curve("a*sin(x) + b")):
        assert sf.Objective(model, x, y).convexity().convex is True
    for model in (sf.Network(2), sf.Network(100), sf.Curve(lambda x, a, b: a * np.sin(b * x))):
        assert sf.Objective(model, x, y).convexity().convex is False
    assert sf.Objective(sf.Logistic(firth=True), x, y > y.mean()).convexity().convex is not True
