"""Reading formulas, and their values and derivatives."""

import random

import mpmath
import numpy as np
import pytest

import surefit as sf
from surefit.models.formulas.functions import FUNCTIONS, TWO_ARGUMENTS
from surefit.models.formulas.parser import parse

X = np.array([0.15, 0.4, 0.55, 0.9])
EXACT = {name: getattr(mpmath, name.replace("arc", "a"), None) for name in FUNCTIONS} | {
    "abs": abs,
    "max": max,
    "min": min,
    "step": lambda z: mpmath.mpf(z > 0),
    "relu": lambda z: max(z, 0),
    "softplus": lambda z: mpmath.log1p(mpmath.exp(z)),
    "log2": lambda z: mpmath.log(z, 2),
}
CALLS = [f"b*{name}(a*x + b/4{', x' * (name in TWO_ARGUMENTS)})" for name in FUNCTIONS]
OTHERS = [
    "a*x**b",
    "(a + x)**(b*x) - 2**a",
    "1/(1 + (x/a)**b)",
    "(x - a)**9*b - (a*x)**-2 + (b + x)**1.5 + (a + b*x)**-0.5",
    "a*(1 - exp(-b*x)) + (exp(a*x) - 1)**2",
    "abs(x - a)*relu(b - 2*x) - sign(x - a)*b",
    "-a - x*-b + tan(a*x + pi/2)",
    "sin(b - a*x) + cos(1 - a - x) + atan(-a - b*x)",
    "a*a*a + 0*b + x",
]


@pytest.mark.parametrize("text", CALLS + OTHERS)
def test_loss_gradient_and_hessian_are_exact(text, tier):
    def loss(a, b):
        names = {**EXACT, "pi": mpmath.pi, "a": a, "b": b}
        return sum((eval(text, {**names, "x": mpmath.mpf(x)}) - 1) ** 2 for x in X) / 8

    objective = sf.Objective(sf.Curve(text, ["a", "b"]), X, np.ones(4))
    point = (0.5, 1.3)
    orders = [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (1, 1), (0, 2)]
    expected = [float(mpmath.diff(loss, point, order)) for order in orders]
    found = [objective.loss(point), *objective.gradient(point), *objective.hessian(point).ravel()]
    assert found == pytest.approx(expected, rel=1e-12, abs=1e-14)


@pytest.mark.parametrize("name", ["sin", "cos", "tanh", "expm1", "softplus"])
def test_compiled_functions_over_their_whole_range(name, compiled):
    sizes = 10 ** np.random.default_rng(0).uniform(-1, 1, 9000) ** 3 * np.geomspace(
        1e-20, 1e20, 9000
    )
    x = np.concatenate([sizes, -sizes, np.arange(2000) * np.pi / 2, [1e300, -1e300, 0, np.nan]])
    fit = sf.fit(sf.Curve(f"a*{name}(x)"), [1.0], [float(EXACT[name](1))])
    with np.errstate(all="ignore"):
        expected = np.logaddexp(0, x) if name == "softplus" else getattr(np, name)(x)
    assert fit.predict(x) == pytest.approx(expected, rel=2e-15, abs=1e-300, nan_ok=True)


@pytest.mark.parametrize(
    "text", ["a*x^b", "1/(1 + (x/a)^b)", "1/(1 + (a/x)^b)", "sigmoid(b*log(x/a))"]
)
@pytest.mark.parametrize("b", [0.5, 1.0, 2.5])
def test_limits_at_zero(text, b, tier):
    at_zero, near_zero = (
        sf.Objective(sf.Curve(text, ["a", "b"]), [x, 3], [2, 1]) for x in (0, 1e-60)
    )
    for method in ("loss", "gradient", "hessian"):
        assert getattr(at_zero, method)([2, b]) == pytest.approx(getattr(near_zero, method)([2, b]))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-a^2", -9),
        ("2^a^2", 512),
        ("a**-1*6", 2),
        ("a/2/3", 0.5),
        ("a - 1 - 1", 1),
        ("1e-1*a + .5", 0.8),
    ],
)
def test_precedence(text, value):
    assert sf.Objective.from_formula(text).loss([3]) == pytest.approx(value)


def test_any_name_is_only_a_name():
    text = "lambda*E + I*gamma + N*S + `time (s)`*τ + __import__ + pi"
    names = ["lambda", "E", "I", "gamma", "N", "S", "time (s)", "τ", "__import__"]
    objective = sf.Objective.from_formula(text)
    assert objective.names == names
    assert objective.loss(np.full(9, 2)) == pytest.approx(18 + np.pi)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("a*x.real", "position 4: '.' is not allowed"),
        ("a + open(x)", "position 5: open is not a function"),
        ("a + x[0]", "position 6"),
        ("a*expp(x)", "Did you mean 'exp'"),
        ("y = a*x", "right-hand side alone"),
        ("2x + a", "an operator such as \\* is missing"),
        ("(a)(x)", "not a function|is missing"),
        ("a*(x + 1", "position 3: this bracket is never closed"),
        ("a*x +", "position 5"),
        ("a, x", "only arithmetic"),
        ("max(a)", "two arguments"),
        ("a*x/0", "divides by zero"),
        ("a*sqrt(-1)", "not real"),
        ("x + a*9**9**9", "position 7: this constant is too large"),
        ("a*exp(1e14*log(9))", "too large"),
        ("a*erfc(1e300)", "too large"),
        ("a*1e999", "too large"),
        ("(" * 25 + "a" + ")" * 25, "deeper than the limit"),
        ("-" * 1500 + "a", "deeper than the limit"),
        ("a+" * 1000 + "a", "limit is 2,000"),
        (" ", "empty"),
    ],
)
def test_faults_are_refused_with_their_place(text, told):
    with pytest.raises(sf.InputError, match=told):
        sf.Curve(text)


def test_derivatives_of_deep_and_long_formulas_stay_small():
    tower = sf.Objective.from_formula("^".join(f"a{k}" for k in range(18)))
    assert tower.gradient(np.ones(18)) == pytest.approx(np.eye(18)[0])
    product = sf.Objective.from_formula("*".join(f"a{k}" for k in range(100)))
    assert product.hessian(np.ones(100)) == pytest.approx(1 - np.eye(100))
    assert sf.Objective.from_formula("tanh(" * 19 + "a" + ")" * 19).gradient([0]) == [1]
    with pytest.raises(sf.InputError, match="limit is 100"):
        sf.Objective.from_formula("+".join(f"a{k}" for k in range(101)))


def random_formula(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(["a", "a", "b", "b", "pi", "0", "1", "2", "0.5", "99", "1e300", "1e-300"])
    first, second = (random_formula(rng, depth - 1) for _ in range(2))
    if rng.random() < 0.6:
        return f"({rng.choice(['', '-'])}{first} {rng.choice('+-*/^')} {second})"
    name = rng.choice(list(FUNCTIONS))
    return f"{name}({first}, {second})" if name in TWO_ARGUMENTS else f"{name}({first})"


def test_random_text_is_read_or_refused():
    rng, read = random.Random(0), 0
    for _ in range(500):
        text = random_formula(rng, 4)
        if rng.random() < 0.3:
            at = rng.randrange(len(text))
            text = (
                text[:at] + rng.choice([*"()*^,.`'[:=\\\0\né²", "**", " if ", ""]) + text[at + 1 :]
            )
        try:
            objective = sf.Objective.from_formula(text)
        except sf.InputError:
            continue
        read += 1
        count = len(parse(text).names)
        assert objective.hessian(np.full(count, 0.7)).shape == (count, count)
    assert read > 100
