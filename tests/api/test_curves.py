"""Curves against SciPy, and through the rest of the interface."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import surefit as sf

TEXT, START = "a*exp(-t/tau) + c", [2, 1, 0]


def decay(t, a, tau, c):
    return a * np.exp(-t / tau) + c


def measured(rows=40):
    rng = np.random.default_rng(0)
    t, err = rng.uniform(0, 6, rows), rng.uniform(0.03, 0.1, rows)
    return pd.DataFrame({"t": t, "v": decay(t, 3, 1.5, 0.5) + rng.normal(0, err), "err": err})


def exact_fit(table, **given):
    tight = {"method": "trf", "jac": "3-point", "xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15}
    return optimize.curve_fit(decay, table.t, table.v, START, **tight, **given)


@pytest.mark.parametrize("rows", [40, 60_000])
@pytest.mark.parametrize("role", [None, "sigma", "weights"])
def test_estimates_and_covariance_match_scipy(role, rows, tier):
    table = measured(rows)
    given = {"sigma": {"sigma": "err"}, "weights": {"weights": table.err**-2}}.get(role, {})
    fit = sf.fit(sf.Curve(TEXT, search=False), table, "v", start=START, **given)
    sigma = table.err if role else np.ones(rows)
    params, covariance = exact_fit(table, sigma=sigma, absolute_sigma=role == "sigma")
    assert (fit.verdict, fit.names) == ("local_minimum", ["a", "tau", "c"])
    assert fit.params == pytest.approx(params, rel=1e-7)
    assert fit.covariance == pytest.approx(covariance, rel=1e-5)
    squares = np.square((decay(table.t, *params) - table.v) / sigma).sum()
    assert fit.rss == pytest.approx(squares, rel=1e-12)
    assert fit.reduced_chi_square == pytest.approx(squares / (rows - 3))
    assert fit.loss == pytest.approx(fit.objective.loss(fit.params), rel=1e-12)
    assert fit.predict(table) == pytest.approx(decay(table.t.to_numpy(), *fit.params))


@pytest.mark.parametrize("rows", [40, 60_000])
def test_a_bound_that_binds_matches_scipy(rows, tier):
    table, model = measured(rows), sf.Curve(TEXT, bounds={"tau": (0, 1.2)}, search=False)
    fit = sf.fit(model, table, "v", start=START)
    params, _ = exact_fit(table, bounds=([-np.inf, 0, -np.inf], [np.inf, 1.2, np.inf]))
    assert (fit.verdict, fit.at_bounds, fit.rank) == ("local_minimum", ["tau"], 2)
    assert fit.params == pytest.approx(params, rel=1e-7)


def test_one_sigma_for_every_row():
    plain, known = (sf.fit(sf.Curve(TEXT), measured(), "v", sigma=each) for each in (None, 0.2))
    assert known.stderr == pytest.approx(plain.stderr * 0.2 / np.sqrt(plain.rss / 37))


def test_a_python_function_gives_the_same_fit():
    table = measured()
    fit, by_text = (sf.fit(sf.Curve(f), table, "v", start=START) for f in (decay, TEXT))
    assert fit.verdict == "local_minimum"
    assert np.array([fit.params, fit.stderr]) == pytest.approx(
        np.array([by_text.params, by_text.stderr])
    )
    assert fit.predict({"t": [1, 2]}) == pytest.approx(by_text.predict({"t": [1, 2]}))
    rounded = sf.Curve(lambda t, a, tau, c: np.round(decay(t, a, tau, c), 10), search=False)
    assert sf.fit(rounded, table.t, table.v, start=START).params == pytest.approx(
        fit.params, rel=1e-4
    )


def test_bands_follow_the_delta_method():
    fit, t = sf.fit(sf.Curve(TEXT), measured(), "v"), np.array([0.0, 2, 9])
    slopes = optimize.approx_fprime(fit.params, lambda p: decay(t, *p))
    variance = np.einsum("rj,jk,rk->r", slopes, fit.covariance, slopes)
    for kind, noise in (("confidence", 0), ("prediction", fit.rss / 37)):
        lower, upper = fit.predict_interval({"t": t}, kind=kind)
        half = stats.t.ppf(0.975, 37) * np.sqrt(variance + noise)
        assert (upper - lower) / 2 == pytest.approx(half, rel=1e-5)


@pytest.mark.parametrize("sigma", [None, "err"])
def test_profile_intervals_end_where_the_refitted_loss_has_risen_enough(sigma):
    table = measured(12)
    fit = sf.fit(sf.Curve(TEXT), table, "v", sigma=sigma)
    rise = stats.chi2.ppf(0.9, 1) if sigma else stats.f.ppf(0.9, 1, 9) * fit.rss / 9
    lower, upper = fit.profile_intervals(0.9)
    assert np.all((lower < fit.params) & (fit.params < upper))
    for name, end in zip(fit.names * 2, [*lower, *upper]):
        held = sf.fit(sf.Curve(TEXT, fixed={name: end}), table, "v", sigma=sigma)
        assert held.rss == pytest.approx(fit.rss + rise)


def test_a_profile_interval_is_open_where_the_data_set_no_limit():
    x, y = np.arange(1.0, 9), [1.2, 1.8, 3.3, 3.7, 5.2, 5.7, 7.1, 7.7]
    fit = sf.fit(sf.Curve("michaelis_menten", bounds={"km": (0, None)}), x, y)
    lower, upper = fit.profile_intervals()
    assert fit.verdict == "local_minimum"
    assert np.all((lower > 0) & (upper == np.inf))


@pytest.mark.parametrize("given", [{}, {"sigma": "err"}])
def test_hubers_loss_matches_scipy_and_resists_outliers(given, tier):
    table = measured(80)
    table.loc[[3, 20, 50], "v"] += [40, -25, 300]
    fit = sf.fit(sf.Curve(TEXT, loss="huber"), table, "v", **given)

    def residuals(params):
        return (decay(table.t, *params) - table.v) / (table.err if given else 1)

    bend = 1.345 * (1 if given else np.median(np.abs(residuals(fit.params))) / stats.norm.ppf(0.75))
    peer = optimize.least_squares(residuals, [3, 1.5, 0.5], loss="huber", f_scale=bend, ftol=1e-15)
    assert fit.verdict == "local_minimum"
    assert fit.params == pytest.approx(peer.x, rel=1e-5)
    assert fit.loss == pytest.approx(peer.cost / 80) == fit.objective.loss(fit.params)
    assert np.all(np.abs(fit.params - [3, 1.5, 0.5]) < 3 * fit.stderr)
    assert np.array(fit.profile_intervals()) == pytest.approx(np.array(fit.intervals()), rel=0.03)


@pytest.mark.parametrize("loss", ["squared", "huber"])
def test_a_formula_that_is_linear_matches_the_linear_model(loss):
    table = measured()[["t", "v"]]
    fit = sf.fit(sf.Curve("a + b*t + c*t^2", loss=loss), table, "v")
    linear = sf.fit(sf.Linear(degree=2, loss=loss), table, "v")
    assert fit.verdict == "global_minimum"
    assert np.array([fit.params, fit.stderr]) == pytest.approx(
        np.array([linear.params, linear.stderr])
    )


@pytest.mark.parametrize(
    "optimizer",
    [
        sf.GradientDescent(rate=0.8, steps=4000),
        sf.LineSearch(steps=400),
        sf.Nesterov(rate=0.8, steps=4000),
        sf.Adam(rate=sf.CosineDecay(0.05, 3000), steps=3000),
        sf.Newton(),
        sf.LBFGS(),
    ],
    ids=lambda optimizer: type(optimizer).__name__,
)
def test_optimisers_reach_the_minimum_within_bounds(optimizer):
    model, table = sf.Curve(TEXT, bounds={"tau": (0.1, 1.3)}, fixed={"c": 0.5}), measured()
    fit = sf.fit(model, table, "v", start={"a": 2, "tau": 1}, optimizer=optimizer)
    assert (fit.verdict, fit.at_bounds) == ("local_minimum", ["tau"])
    assert fit.params == pytest.approx(sf.fit(model, table, "v").params, rel=1e-4)


def test_batches_follow_the_gradient_of_the_objective(tier):
    table = measured(700)
    objective = sf.Objective(sf.Curve(TEXT), table, "v", weights="err")
    run = sf.minimize(objective, sf.GradientDescent(rate=0.1, steps=1), START)
    assert run.params == pytest.approx(START - 0.1 * objective.gradient(START))
    assert run.verdict == "not_converged"
    shuffled = sf.minimize(objective, sf.SGD(rate=0.3, epochs=60, batch_size=50), START)
    assert shuffled.params == pytest.approx([3, 1.5, 0.5], abs=0.1)


def test_many_losses_at_once(tier):
    model, table = sf.Curve(TEXT, fixed={"c": 0.5}), measured(13)
    points = np.random.default_rng(0).uniform(0.5, 3, (20_000, 2))
    residuals = decay(table.t.to_numpy(), points[:, :1], points[:, 1:], 0.5) - table.v.to_numpy()
    expected = np.square(residuals / table.err.to_numpy()).mean(axis=1) / 2
    assert sf.Objective(model, table, "v", sigma="err").surface.losses(points) == pytest.approx(
        expected
    )


def test_a_function_with_no_data(tier):
    objective = sf.Objective.from_formula("100*(b - a^2)^2 + (1 - a)^2", parameters=["a", "b"])
    point = np.array([-1.2, 1])
    assert objective.loss(point) == pytest.approx(optimize.rosen(point))
    assert objective.hessian(point) == pytest.approx(optimize.rosen_hess(point))
    step = sf.minimize(objective, sf.GradientDescent(rate=1e-3, steps=1), point)
    assert step.params == pytest.approx(point - 1e-3 * optimize.rosen_der(point))
    best = sf.minimize(objective, start=point)
    assert (best.verdict, best.params) == ("local_minimum", pytest.approx([1, 1]))


def test_roles_are_shown_and_can_be_overruled():
    table = measured().rename(columns={"t": "time (s)", "err": "c"})
    text = "a*exp(-`time (s)`/tau) + c"
    assert "Data: time (s) and c. Parameters: a and tau." in str(sf.fit(sf.Curve(text), table, "v"))
    assert sf.fit(sf.Curve(text, ["tau", "c", "a"]), table, "v").names == ["tau", "c", "a"]
    assert sf.fit(sf.Curve(text), table, "v", exclude="c").names == ["a", "tau", "c"]
    fixed = sf.fit(sf.Curve(text, fixed={"c": 0.5}), table, "v", start={"c": 9, "tau": 2})
    assert "Parameters: a and tau. Fixed: c = 0.5." in str(fixed)
    assert sf.fit(sf.Curve(TEXT), measured().t.to_numpy(), table.v, features="t").rows == 40


def test_missing_values_are_left_out_and_infinity_is_refused():
    table, model = measured(), sf.Curve(TEXT)
    table.loc[2, "t"] = np.nan
    fit = sf.fit(model, table, "v")
    assert (fit.rows, fit.missing) == (39, {"t": 1})
    assert np.isnan(fit.predict(table)).nonzero()[0].tolist() == [2]
    table.loc[2, "t"] = np.inf
    with pytest.raises(sf.InputError, match="'t' is infinite in row 3"):
        sf.fit(model, table, "v")


def test_saving(tmp_path):
    model = sf.Curve(TEXT, bounds={"tau": (0, None)}, fixed={"c": 0.5})
    fit, new = sf.fit(model, measured(), "v"), {"t": [0.5, 7]}
    fit.save(tmp_path / "decay")
    for other in (sf.load(tmp_path / "decay"), pickle.loads(pickle.dumps(fit))):
        assert str(other) == str(fit)
        assert json.dumps(other.to_dict(), allow_nan=False) == json.dumps(fit.to_dict())
        assert np.array_equal(other.predict_interval(new), fit.predict_interval(new))
    with pytest.raises(sf.InputError, match="Python function cannot be saved"):
        sf.fit(sf.Curve(decay), measured(), "v", start=START).save(tmp_path / "function")


@pytest.mark.parametrize(
    ("text", "settings", "given", "told"),
    [
        ("a*exp(-tt/tau)", {}, {}, "uses no data.*'tt' is not a column. Did you mean 't'"),
        ("gausian", {}, {}, "Did you mean 'gaussian'"),
        ("gaussian", {}, {}, "which of the columns t and err"),
        ("a*t + v", {}, {}, "'v', which is the target"),
        ("2*t", {}, {}, "no parameter left"),
        (TEXT, {"parameters": ["a", "c"]}, {}, "no column 'tau'"),
        (TEXT, {"bounds": {"tau": (2, 1)}}, {}, "bounds of tau are crossed"),
        (TEXT, {"bounds": {"tau": 2}}, {}, r"must be \(lowest, highest\)"),
        (TEXT, {"bounds": {"tua": (1, 2)}}, {}, "Did you mean 'tau'"),
        (TEXT, {"bounds": {"c": (1, 2)}, "fixed": {"c": 0}}, {}, "outside its bounds"),
        (TEXT, {"bounds": {"c": (1, 2)}}, {"start": {"c": 0}}, "outside its bounds"),
        (TEXT, {}, {"start": [1, 2]}, "has 2 values"),
        (TEXT, {}, {"offset": "err"}, "no offset"),
        (TEXT, {}, {"features": ["t", "err"]}, "does not use the feature err"),
        ("log(t - a)", {"search": False}, {"start": [1]}, "no finite value at a = 1.*row 3"),
        ("a*sqrt(t - 1)^b", {}, {}, "wherever the search looked.*row 3"),
        (decay, {}, {}, "needs a start"),
        (lambda t, a: a * t[:2], {}, {"start": [1]}, "one number for each row"),
    ],
)
def test_mistakes_are_explained(text, settings, given, told):
    with pytest.raises(sf.InputError, match=told):
        sf.fit(sf.Curve(text, **settings), measured(), "v", **given)
