"""Curves whose kind of minimum, or lack of one, follows from how the data were made."""

import numpy as np
import pytest

import surefit as sf

X = np.linspace(0, 10, 41)
NOISE = np.random.default_rng(0).normal(0, 0.02, 41)
DECAY = 3 * np.exp(-0.5 * X) + NOISE
UPTURN = X + 0.01 * X**2 + NOISE
POSITIVE = (0, None)


def least_squares(y, *columns):
    return np.linalg.lstsq(np.column_stack(columns), y)[1][0]


@pytest.mark.parametrize(
    ("text", "tied"),
    [
        ("a*b*exp(-k*x)", "a b"),
        ("a*exp(b - k*x)", "a b"),
        ("a*exp(-(j + i)*x)", "j i"),
        ("a*exp(-(j^2 - i^2)*x)", "j i"),
        ("(a + b)*exp(-k*x) + 0*c", "a b c"),
    ],
)
def test_redundant_parameters_are_named_and_the_others_keep_their_errors(text, tied, tier):
    plain, fit = (sf.fit(sf.Curve(each), X, DECAY) for each in ("a*exp(-k*x)", text))
    assert (fit.verdict, fit.undetermined, fit.diverging) == ("not_unique", tied.split(), [])
    assert fit.rss == pytest.approx(plain.rss, rel=1e-10)
    expected = dict(zip(plain.names, plain.stderr)) | dict.fromkeys(fit.undetermined, np.nan)
    assert dict(zip(fit.names, fit.stderr)) == pytest.approx(
        {name: expected[name] for name in fit.names}, nan_ok=True
    )
    band = np.array(plain.predict_interval([1.0, 12.0]))
    assert np.array(fit.predict_interval([1.0, 12.0])) == pytest.approx(band)


@pytest.mark.parametrize(
    ("model", "x", "y", "tied"),
    [
        (sf.Curve("a*exp(-k*x) + c"), X, 0 * X + 2, "k"),
        (sf.Curve("a*exp(-k*x)"), X, 0 * X, "k"),
        (sf.Curve("a*exp(-k*x)"), 0 * X + 1, DECAY, "a k"),
        (sf.Curve("a*exp(-k*x) + c"), X[:2], DECAY[:2], "a k c"),
        (sf.Curve("a + b*step(x - k)"), X, (X > 4.1) + NOISE, "k"),
        (sf.Curve("a*b*exp(-k*x)", bounds={"a": (1, 1.2)}), X, DECAY, "a b"),
    ],
)
def test_parameters_that_these_data_leave_open(model, x, y, tied):
    fit = sf.fit(model, x, y)
    assert (fit.verdict, fit.undetermined) == ("not_unique", tied.split())


@pytest.mark.parametrize(
    ("text", "bounds", "y", "diverging", "limit"),
    [
        ("v*x/(k + x) + c", {"k": POSITIVE}, UPTURN, "v k", [X, X**0]),
        ("a*(1 - exp(-x/t))", {"t": POSITIVE}, UPTURN, "a t", [X]),
        ("a*(1 - (1 + x/t)^-2)", {"t": POSITIVE}, UPTURN, "a t", [X]),
        ("a*exp(-k*x) + c", {"k": POSITIVE}, UPTURN, "a c", [X, X**0]),
        ("exp(a)*x + c", None, -UPTURN, "a", [X**0]),
        (
            "a*tanh(k*(x - 4.1))",
            None,
            np.sign(X - 4.1) * (1 + (abs(X - 4.1) < 1)),
            "k",
            [np.sign(X - 4.1)],
        ),
        ("a*exp(-x/t)", None, 3 * (X == 0) - 0.1 * (X < 1), "", [X == 0]),
    ],
)
def test_runaways_are_named_and_come_close_to_the_limit(text, bounds, y, diverging, limit, tier):
    fit = sf.fit(sf.Curve(text, bounds=bounds), X, y)
    assert (fit.verdict, fit.diverging) == ("no_finite_minimum", diverging.split())
    assert fit.rss == pytest.approx(least_squares(y, *limit), rel=1e-4)
    assert np.square(fit.predict(X) - y).sum() == pytest.approx(fit.rss, rel=1e-4)


@pytest.mark.parametrize(
    ("text", "y", "start", "diverging"),
    [
        ("1/(1 + exp(-(a + b*x)))", 1.0 * (X > 4.1), [0, 1], "a b"),
        ("a*exp(-k*x) + b*exp(-j*x)", np.exp(-X) * np.cos(X / 2 + 1), None, "a b"),
        (lambda x, v, k: v * x / (abs(k) + x), UPTURN, [1, 1], "v k"),
    ],
)
def test_an_edge_that_sharpens_and_terms_that_cancel(text, y, start, diverging):
    fit = sf.fit(sf.Curve(text, search=start is None), X, y, start=start)
    assert (fit.verdict, fit.diverging) == ("no_finite_minimum", diverging.split())


def test_a_parameter_on_its_bound(tier):
    fit = sf.fit(sf.Curve("a*exp(-k*x)", bounds={"k": (0.7, 2)}), X, DECAY)
    held = sf.fit(sf.Curve("a*exp(-k*x)", fixed={"k": 0.7}), X, DECAY)
    assert (fit.verdict, held.verdict) == ("local_minimum", "global_minimum")
    assert (fit.at_bounds, fit.undetermined) == (["k"], [])
    assert "k rests on its bound, 0.7" in fit.explanation
    assert fit.params == pytest.approx([*held.params, 0.7])
    assert fit.stderr == pytest.approx([*held.stderr, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("model", "y", "params"),
    [
        (sf.Curve("a^2*x + c"), -X, [0, -5]),
        (sf.Curve("sqrt(a)*x + c", bounds={"a": POSITIVE}), -X, [0, -5]),
        (sf.Curve("a*sin(w*x + p)"), np.sin(2 * X), [1, 2, 0]),
        (sf.Curve("a*exp(-k*x)"), 0 * X + 2, [2, 0]),
        (sf.Curve("a*abs(x - m)"), abs(X - 5) - 0.3 * (X == 5), [1, 5]),
    ],
)
def test_minima_at_zeros_and_corners(model, y, params):
    fit = sf.fit(model, X, y)
    assert fit.verdict == "local_minimum"
    assert fit.params == pytest.approx(params, abs=1e-6)


def test_a_corner_that_only_two_parameters_together_can_leave():
    fit = sf.fit(sf.Curve("min(a, b) + c*x", search=False), X, 3 + X, start=[1, 1, 1])
    assert fit.rss == pytest.approx(0, abs=1e-12)


def test_a_saddle_is_reported_to_an_optimiser_and_left_by_the_solver():
    model, y = sf.Curve("a*sin(w*x)", search=False), np.sin(0.3 * X)
    stuck = sf.fit(model, X, y, start=[0, 0], optimizer=sf.GradientDescent(rate=0.01, steps=5))
    assert (stuck.verdict, list(stuck.params)) == ("saddle", [0, 0])
    assert np.abs(sf.fit(model, X, y, start=[0, 0]).params) == pytest.approx([1, 0.3])


def test_a_maximum_that_gauss_newton_would_take_for_a_minimum():
    y, optimizer = -np.ones(41), sf.GradientDescent(rate=0.01, steps=5)
    fit = sf.fit(sf.Curve("cos(a) + a*(x - 5)/100"), X, y, start=[0], optimizer=optimizer)
    assert fit.verdict == "saddle"


def test_a_plateau_is_never_called_a_minimum():
    model, y = sf.Curve("a*exp(-((x - m)/s)^2)"), np.exp(-((X - 4) ** 2))
    fit = sf.fit(model, X, y, start=[1, 500, 1], optimizer=sf.Adam(steps=5))
    assert fit.verdict in ("not_converged", "unverified")
