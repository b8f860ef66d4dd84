"""With no start, in any units, the search does as well as a descent from the truth."""

import numpy as np
import pytest

import surefit as sf

PEAK = "a{0}*exp(-((x - m{0})/s{0})^2/2)"
CURVES = {
    "three peaks": (" + ".join(map(PEAK.format, "123")), [1, 2, 0.3, 0.6, 4.5, 0.5, 0.8, 5.7, 0.4]),
    "two tones": ("a*sin(w*x + p) + b*sin(v*x + q) + c", [2, 31, 1, 0.7, 4.4, -2, 0.3]),
    "beats": ("a*cos(w*x)*cos(v*x + p)", [1, 1.3, 19, 1]),
    "chirp": ("a*sin(p + w*x + b*x^2)", [1, 1, 3, 0.3]),
    "diffraction": ("a*(sin(k*(x - m))/(k*(x - m)))^2 + c", [1, 3, 6.1, 0.1]),
    "resonance": ("a/sqrt((w^2 - x^2)^2 + (g*x)^2)", [5, 6.2, 0.2]),
    "stretched": ("a*exp(-(x/t)^b) + c", [3, 2, 0.6, 0.5]),
    "power": ("a*(x - m)^b + c", [2, -0.4, -0.7, 1]),
    "Gompertz": ("a*exp(-b*exp(-c*x))", [50, 30, 0.9]),
    "Morse": ("d*(1 - exp(-a*(x - m)))^2 + e", [4, 0.5, 1.6, -100]),
    "absorption": ("k/(v*(k - e))*(exp(-e*x) - exp(-k*x))", [2, 30, 0.2]),
    "two hinges": ("a + b*relu(x - j) + c*relu(x - k)", [1, 0.5, 3.1, -0.9, 7.2]),
    "no linear part": ("exp(a + b*x)/(1 + c*x^2)", [-20, 0.2, 0.4]),
}


def made(text, truth, x, noise=0.03):
    y = sf.Curve(text).bound_to(("x",)).at(x[None], np.array(truth, float), 0)[0]
    return y + np.random.default_rng(1).normal(0, noise * y.std(), len(x))


@pytest.mark.parametrize("name", CURVES)
@pytest.mark.parametrize(("x_unit", "y_unit"), [(1, 1), (1e-7, 1e9)])
def test_other_formulas_in_other_units(name, x_unit, y_unit):
    text, truth = CURVES[name]
    x = np.sort(np.random.default_rng(0).uniform(0, 10, 150))
    y = made(text, truth, x)
    from_truth = sf.fit(sf.Curve(text, search=False), x, y, start=truth)
    fit = sf.fit(sf.Curve(text), x * x_unit, y * y_unit)
    assert fit.verdict == "local_minimum"
    assert fit.rss / y_unit**2 <= from_truth.rss * (1 + 1e-8)


@pytest.mark.parametrize(
    ("name", "truth", "span"),
    [
        ("gabor", [-4, 12], (-15, 15)),
        ("gaussian", [-3, 1.7e9 + 60, 4, 1], (1.7e9, 1.7e9 + 100)),
        ("lorentzian", [2, 505, 0.2, 1], (500, 510)),
        ("exponential_decay", [3e-12, 4e-9, 1e-12], (0, 2e-8)),
        ("logistic_growth", [1e6, 0.3, 1990], (1950, 2020)),
        ("hill", [5, 90, 2e-7, 1.5], (0, 3e-6)),
        ("michaelis_menten", [4, 0.02], (0, 0.3)),
        ("damped_cosine", [2, 3, 40, -2.5, 0.3], (0, 6)),
    ],
)
def test_ready_made_formulas_come_back_in_their_usual_form(name, truth, span):
    x = np.linspace(*span, 120)
    fit = sf.fit(sf.Curve(name), {"time": x, "y": made(name, truth, x, 0.01)}, "y")
    assert np.all(np.abs(fit.params - truth) < 4 * fit.stderr)


@pytest.mark.parametrize(
    ("text", "truth"),
    [("a*exp(-((x - m)/s)^2) + b*x", [2, 7.3, 0.004, 0.3]), ("a*sin(w*x + p)", [1, 5000, 1])],
)
def test_a_needle_and_a_fast_wave_in_a_large_table(text, truth, compiled):
    x = np.linspace(0, 10, 120_000)
    fit = sf.fit(sf.Curve(text), x, made(text, truth, x, 0.1))
    assert np.all(np.abs(fit.params - truth) < 4 * fit.stderr)
    assert np.abs(fit.objective.gradient(fit.params) * fit.stderr).max() < 1e-12 * fit.loss


def test_two_inputs():
    x = np.random.default_rng(0).uniform(0, 10, (400, 2))
    y = 3 * np.exp(-((x[:, 0] - 7) ** 2 + (x[:, 1] - 2) ** 2) / 1.5)
    fit = sf.fit(sf.Curve("a*exp(-((x1 - m)^2 + (x2 - n)^2)/v)"), x, y)
    assert fit.params == pytest.approx([3, 7, 2, 1.5])


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        (None, [2, 3, 1, 1, 0.4]),
        ({"a": -1, "w": 2.5, "p": -2}, [-2, 3, 1 - np.pi, 1, 0.4]),
        ({"a": 1, "w": -20, "p": 8}, [2, -3, 3 * np.pi - 1, 1, 0.4]),
    ],
)
def test_of_equal_minima_the_nearest_to_the_start_is_returned(start, expected):
    x = np.sort(np.random.default_rng(0).uniform(0, 10, 80))
    y = 2 * np.sin(3 * x + 1) + np.exp(-0.4 * x)
    fit = sf.fit(sf.Curve("a*sin(w*x + p) + b*exp(-k*x)"), x, y, start=start)
    assert fit.params == pytest.approx(expected)


@pytest.mark.parametrize("search", [True, False])
@pytest.mark.parametrize(
    ("start", "expected"), [([1, 1, 1, 9], [1, 0.3, 3, 2]), ([1, 9, 1, 1], [3, 2, 1, 0.3])]
)
def test_like_terms_keep_the_order_of_the_start(start, expected, search):
    x = np.linspace(0, 10, 60)
    model, y = (
        sf.Curve("a*exp(-j*x) + b*exp(-k*x)", search=search),
        np.exp(-0.3 * x) + 3 * np.exp(-2 * x),
    )
    assert sf.fit(model, x, y, start=start).params == pytest.approx(expected)


def test_without_the_search_the_fit_stays_in_its_valley_which_the_search_lists():
    x = np.linspace(0, 10, 100)
    y = 2 * np.sin(3 * x) + 1.5 * np.sin(7 * x)
    local = sf.fit(sf.Curve("a*sin(w*x)", search=False), x, y, start=[1, 6.9])
    best = sf.fit(sf.Curve("a*sin(w*x)"), x, y, start=[1, 6.9])
    assert (local.params[1], best.params[1]) == pytest.approx((7, 3), abs=0.03)
    assert "Only one start" in local.explanation
    assert best.other_minima[0].loss == pytest.approx(local.loss)
    assert abs(best.other_minima[0].params["w"]) == pytest.approx(local.params[1])


def test_bounds_steer_the_search_to_an_alias_and_a_seed_repeats_it():
    x = np.arange(40.0)
    model, y = sf.Curve("sin(w*x)", bounds={"w": (6.5, 9)}), np.sin(1.1 * x)
    first, second = (sf.fit(model, x, y, seed=3) for _ in range(2))
    assert first.params == pytest.approx([1.1 + 2 * np.pi])
    assert first.to_dict() == second.to_dict()
