import numpy as np
import pytest
from known import table
from numpy.testing import assert_allclose

import surefit as sf
from surefit.plots.style import as_bytes, detached_axes

X, Y = np.linspace(-1, 2, 7), np.linspace(0.5, 1, 5)


def drawn(landscape):
    ax = landscape.plot(detached_axes())
    as_bytes(ax.figure, "svg")
    return {line.get_label(): line.get_xydata() for line in ax.lines}


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (sf.Linear(l2=0.3), 0),
        (sf.Linear(loss="huber", bend=0.1), 0),
        (sf.Logistic(l1=0.2), 2),
        (sf.Poisson(), 3),
        (sf.Softmax(l2=0.1), 3),
        (sf.Network(2), 2),
        (sf.Curve("a*cos(b*x) + c"), 0),
    ],
)
def test_the_grid_holds_the_loss(model, classes):
    x, y = table(21, 1, classes)
    objective = sf.Objective(model, x / x.std(), y, weights=np.arange(21))
    names, at = objective.names, np.linspace(0.1, 0.4, len(objective.names))
    found = objective.landscape(X, Y, over=(names[1], names[0]), at=at)
    assert_allclose(found.loss, [[objective.loss([b, a, *at[2:]]) for a in X] for b in Y])


@pytest.mark.parametrize("rows", [30, 5000])
def test_a_large_grid_in_each_tier(rows, tier):
    x, y = table(rows, 1, 2)
    across, up = np.linspace(-4, 4, 150 if rows < 100 else 9), np.linspace(-1, 1, 120)
    margins = (across[:, None] + up[:, None, None] * x[:, 0]) * (2 * y - 1)
    found = sf.Objective(sf.Logistic(), x, y).landscape(across, up)
    assert_allclose(found.loss, np.logaddexp(0, -margins).mean(axis=2))


@pytest.mark.parametrize("unit", [1e-8, 1, 1e8])
def test_the_window_finds_the_minimum_in_any_units(unit):
    x, y = table(50, 1, 2)
    found, usual = (sf.Objective(sf.Logistic(), x * u, y).landscape() for u in (unit, 1))
    assert_allclose(found.loss, usual.loss, rtol=1e-5)
    assert_allclose(drawn(found)["minimum"], [sf.fit(sf.Logistic(), x * unit, y).params], 1e-6)


def test_paths_are_in_view_and_a_diverging_one_does_not_take_it_over():
    objective = sf.Objective.from_formula("a^2 + 10*b^2")
    optimizers = sf.GradientDescent(0.04, 50), sf.Newton(), sf.GradientDescent(0.2, 2000)
    runs = [sf.minimize(objective, each, [3, 1]) for each in optimizers]
    found = objective.landscape(paths=runs)
    lines = drawn(found)
    assert_allclose(lines["GradientDescent 1"], runs[0].history.params)
    assert {"Newton", "GradientDescent 2 (diverged)", "minimum", "start"} <= lines.keys()
    assert -10 < found.x[0] < 0 < 3 < found.x[-1] < 10 and -50 < found.y[0] < 1 < found.y[-1] < 50


def test_planes_through_many_parameters():
    x, y = table(40, 3, 0)
    fit = sf.fit(sf.Linear(), x / x.std(axis=0), y, optimizer=sf.LineSearch(2))
    along = fit.landscape()
    # Three points lie in one plane, so nothing is lost.
    assert_allclose(
        [along.params_at(*p) for p in along.paths["LineSearch"]], fit.history.params, atol=1e-9
    )
    across = fit.landscape([-1, 0, 1], [-1, 0, 1], over="curvature")
    bends = [np.diff(across.loss[1], 2)[0], np.diff(across.loss[:, 1], 2)[0]]
    assert_allclose(bends, fit.objective.eigenvalues(fit.params)[[0, -1]], 1e-6)
    assert across.loss[1, 1] == pytest.approx(fit.loss)


@pytest.mark.parametrize("text", ["x^3 - x", "x + y", "x^2 + 0*y", "log(x - 2)^2 + y^2", "1/(x*y)"])
def test_awkward_functions_are_drawn(text):
    found = sf.Objective.from_formula(text).landscape()
    assert np.isfinite(found.loss).mean() > 0.4 and np.ptp(found.x) < 1e5
    drawn(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"over": ("a", "bb")}, "Did you mean 'b'"),
        ({"over": ("a", "a")}, "over two parameters"),
        ({"over": "path"}, "needs paths"),
        ({"window": {"a": (1, 0), "b": (0, 1)}}, "from low to high"),
        ({"window": {"c": (0, 1)}, "over": ("a", "b")}, "not along an axis"),
        ({"x_values": [0, np.nan]}, "finite numbers"),
        ({"x_values": np.arange(9000), "y_values": np.arange(9000)}, "81,000,000 points"),
        ({"paths": [3]}, "result of fit or minimize"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(sf.InputError, match=message):
        sf.Objective.from_formula("a^2 + b^2 + c^2").landscape(**options)
