import pickle

import numpy as np
import polars as pl
import pytest
from known import table
from matplotlib import pyplot
from numpy.testing import assert_allclose
from scipy import sparse

import surefit as sf
from surefit.datasets import PENGUINS
from surefit.plots.style import detached_axes

pyplot.switch_backend("Agg")
BIRDS = pl.read_csv(PENGUINS, null_values="NA").drop_nulls()


def test_the_curve_and_its_band_are_the_fits_own():
    fit = sf.fit(sf.Linear(degree=2), BIRDS, "body_mass_g", features="bill_length_mm")
    ax = fit.plot(ax=detached_axes())
    (x, y), (points, band, _) = ax.lines[0].get_data(), ax.collections
    assert_allclose(y, fit.predict(x))
    assert_allclose(points.get_offsets(), BIRDS["bill_length_mm", "body_mass_g"])
    ends, outline = fit.predict_interval(x, kind="confidence"), band.get_paths()[0].vertices
    assert_allclose(np.unique(outline[:, 1]), np.unique(ends))
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("bill_length_mm", "body_mass_g")


def test_points_keep_their_residuals_when_other_inputs_are_held():
    x, y = table(50, 3, 0)
    fit = sf.fit(sf.Linear(), x, y)
    ax = fit.plot_curve(feature="x2", ax=detached_axes())
    along, moved = ax.collections[0].get_offsets().T
    assert_allclose(moved - np.interp(along, *ax.lines[0].get_data()), y - fit.predict(x))


def test_residuals_of_counts_allow_for_the_offset():
    rng = np.random.default_rng(0)
    x, exposure = rng.uniform(1, 2, (2, 30))
    data = {"x": x, "log_hours": np.log(exposure), "y": rng.poisson(exposure * np.exp(x))}
    fit = sf.fit(sf.Poisson(), data, "y", offset="log_hours")
    mean = fit.predict(data)
    for given in (None, data):
        points = fit.plot_residuals(given, ax=detached_axes()).collections[0].get_offsets()
        assert_allclose(points.T, [mean, (data["y"] - mean) / np.sqrt(mean)])


def test_the_boundary_is_where_the_classes_are_equally_likely():
    fit = sf.fit(sf.Logistic(), BIRDS, "sex", features=["body_mass_g", "bill_depth_mm"])
    edge = next(
        each.get_paths()[0].vertices
        for each in fit.plot(ax=detached_axes()).collections
        if list(getattr(each, "levels", ())) == [0]
    )
    assert_allclose(fit.predict_proba(edge), 0.5, atol=1e-9)


def test_a_saved_fit_draws_new_rows_that_lack_a_class():
    fit = sf.fit(sf.Softmax(), BIRDS, "species", features=["bill_length_mm", "sex"])
    saved, rows = pickle.loads(pickle.dumps(fit)), BIRDS.filter(pl.col("species") != "Adelie")
    with pytest.raises(sf.InputError, match="data="):
        saved.plot()
    with_gap = pl.concat([rows, rows[:1].with_columns(sex=None)], how="vertical_relaxed")
    cells = [text.get_text() for text in saved.plot_predictions(with_gap, ax=detached_axes()).texts]
    predicted, true = fit.predict(rows), rows["species"].to_numpy()
    assert cells == [
        str(np.sum((true == a) & (predicted == b))) for a in fit.classes for b in fit.classes
    ]


def test_diverging_estimates_are_named_and_not_drawn():
    fit = sf.fit(sf.Softmax(), BIRDS, "species", features=["bill_depth_mm", "body_mass_g"])
    ax = fit.plot_coefficients(ax=detached_axes())
    assert np.isnan(ax.lines[1].get_xdata()).tolist() == [False, False, True, True]
    words = [label.get_text() for label in ax.child_axes[0].get_yticklabels()]
    assert words[2:] == ["diverges"] * 2


def test_histories():
    objective = sf.Objective.from_formula("x^2")
    runs = {"_slow": sf.GradientDescent(0.1, 40), "fast": sf.GradientDescent(1.5, 5000)}
    runs = {name: sf.minimize(objective, each) for name, each in runs.items()}
    ax = sf.plot_histories(runs, detached_axes())
    assert_allclose(ax.lines[0].get_ydata(), 0.64 ** np.arange(41))
    assert [text.get_text() for text in ax.get_legend().texts] == ["_slow", "fast (diverged)"]
    assert ax.get_ylim()[1] < 100


def test_sparse_rows_and_dates():
    x, y = table(40, 3, 0)
    ax = sf.fit(sf.Linear(), sparse.csr_array(x), y).plot_curve(ax=detached_axes())
    assert_allclose(ax.collections[0].get_offsets()[:, 0], x[:, 0])
    days = np.datetime64("2020-01-01") + 40 * np.arange(40)
    ax = sf.fit(sf.Linear(), {"day": days}, y).plot(ax=detached_axes())
    assert "2022" in [label.get_text() for label in ax.get_xticklabels()]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.plot_curve(feature="x11"), "Did you mean 'x1'"),
        (lambda fit: fit.plot_boundary(features=["x1"]), "needs 2 number columns"),
        (lambda fit: fit.plot_history(), "name an optimizer"),
        (lambda fit: fit.plot(np.eye(2)), "target="),
        (lambda fit: fit.plot(ax="left"), "one Matplotlib Axes"),
        (lambda fit: fit.plot_coefficients(), "means nothing"),
    ],
)
def test_a_refusal_leaves_no_figure_open(call, message):
    before = pyplot.get_fignums()
    with pytest.raises(sf.InputError, match=message):
        call(sf.fit(sf.Network(2), *table(40, 2, 0)))
    assert pyplot.get_fignums() == before
