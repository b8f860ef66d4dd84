import re

import numpy as np
import pytest
import sympy
from command import surefit
from numpy.testing import assert_allclose

import surefit as sf

FUNCTIONS = {
    "relu": lambda z: np.maximum(z, 0),
    "step": lambda z: 1.0 * (z > 0),
    "sigmoid": lambda z: 1 / (1 + np.exp(-z)),
    "max": np.maximum,
    "min": np.minimum,
} | {name: getattr(np, name) for name in ("exp", "log", "sin", "cos", "sqrt", "abs", "sign")}


def read_back(derivation, values):
    """Work the printed lines out, as a reader would."""
    lines = [line.split(" = ") for line in str(derivation).splitlines() if " = " in line]
    lines = [
        (left.strip(), right.replace("(1/n) Σ", "").replace("^", "**")) for left, right in lines
    ]
    found = {}
    for left, right in [*lines[1:], lines[0]]:
        values[left] = eval(right, dict(FUNCTIONS), values)
        found[left] = np.mean(values[left])
    names = derivation.names
    second = {(a, b): f"∂{a}²" if a == b else f"∂{a} ∂{b}" for a in names for b in names}
    upper = np.array([[found.get(f"∂²L/{second[a, b]}", 0) for b in names] for a in names])
    return found["L"], [found[f"∂L/∂{name}"] for name in names], upper + np.triu(upper, 1).T


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (sf.Linear(degree=2), None),
        (sf.Linear(intercept=False, loss="huber", bend=0.7), None),
        (sf.Logistic(), None),
        (sf.Poisson(), None),
        (sf.Softmax(), 3),
        (sf.Network(3), None),
        (sf.Network(2, "classification"), 2),
        (sf.Network(2, "classification"), 3),
        (sf.Curve("a*sin(b + 0.3*c*u)*exp(-(b + 0.3*c*u)^2/32) + v/(1 + a^2)"), None),
    ],
)
def test_the_printed_lines_are_the_derivatives_that_the_code_uses(model, classes):
    rng = np.random.default_rng(0)
    data = {"u": rng.normal(size=30), "v": rng.normal(size=30)}
    y = (
        rng.integers(classes or 2, size=30)
        if model.kind != "network" or classes
        else data["u"] ** 2
    )
    objective = sf.Objective(model, data, y)
    derivation = sf.derive(model, features=["u", "v"], classes=classes)
    point, first = rng.normal(size=len(objective.names)), int(model.kind == "softmax")
    values = data | {"y": y, "bend": 0.7, **dict(zip(derivation.names, point, strict=True))}
    values |= {f"y{k + 1 - first}": 1.0 * (y == k) for k in range(3)}
    loss, gradient, hessian = read_back(derivation, values)
    assert loss == pytest.approx(objective.loss(point))
    assert_allclose(gradient, objective.gradient(point), atol=1e-12)
    assert_allclose(hessian, objective.hessian(point), atol=1e-12)


def test_the_expressions_of_a_formula():
    a, b, z = sympy.symbols("a b z")
    known = sympy.sin(a * z + b) * sympy.exp(a * z + b)
    found = sf.derive("sin(a*z + b)*exp(a*z + b)", ["b", "a"])
    assert "z_ = a*z + b" in str(found) and found.value == known
    assert sympy.expand(found.hessian - sympy.hessian(known, [b, a])).is_zero_matrix
    assert sympy.expand(found.gradient[1] - known.diff(a)) == 0


def test_names_stay_text():
    found = sf.derive(r"theta1 * `\input{x}$_**<b>`^2")
    assert r"\theta_{1}" in found.latex and r"\input" not in found.latex
    assert not re.search(r"(?<!\\)\$", found.latex) and "<b>" not in found._repr_html_()
    assert r"∂f/∂theta1" in str(found) and r"= `\input{x}$_**<b>`^2" in str(found)


def test_the_command():
    assert "∂f/∂x = -2*x" in surefit("derive", "-x^2").out
    assert r"\frac{\partial L}{\partial \theta_{31}}" in surefit("derive", "network", "--latex").out
    assert (
        "∂L/∂a = (1/n) Σ r*w"
        in surefit("derive", "a*w", "--loss", "squared", "--parameters", "a").out
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["__import__('os')"], "cannot be read"),
        (["2 + 2"], "no parameter"),
        (["tau*x", "--parameters", "tua"], "Did you mean 'tau'"),
        (["a*w", "--loss", "squared"], "which of a and w"),
        (["network", "--hidden", 10**9], "at most 40"),
        (["logistic", "--classes", 3], "applies to Softmax"),
        (["a*x", "--degree", 2], "--degree applies"),
    ],
)
def test_bad_input_is_named(arguments, message):
    done = surefit("derive", *arguments)
    assert done.status == 2 and message in done.err
