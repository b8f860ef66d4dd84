"""The homework's plots."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np

from surefit.course.datasets import load_logistic_data, load_reg_data, load_xor_data
from surefit.course.models import linear_gd, linear_normal, logistic, poly_normal, predict
from surefit.data.columns import as_array
from surefit.errors import InputError
from surefit.settings import require_number


def plot_linear() -> Any:
    """The regression data with the line from `linear_normal`."""
    return _plot_regression(linear_normal, 1, "Least-squares line")


def plot_poly() -> Any:
    """The regression data with the parabola from `poly_normal`."""
    return _plot_regression(poly_normal, 2, "Least-squares parabola")


def poly_xor() -> tuple[Any, Any]:
    """Draw the linear and the quadratic fit to XOR, and return their predictions, each 4 x 1."""
    X, Y = load_xor_data()
    _, axes = _pyplot().subplots(1, 2, figsize=(9.5, 4), layout="constrained")
    predictions = []
    for ax, solve, degree in zip(axes, (linear_normal, poly_normal), (1, 2)):
        w, levels = solve(X, Y), np.arange(-2.25, 2.5, 0.5)
        scores = lambda points: predict(w, points, degree)  # noqa: B023, E731
        contour_plot(-1.5, 1.5, -1.5, 1.5, scores, levels=levels, filled=True, ax=ax, show=False)
        _plot_classes(ax, X, Y)
        ax.set_title("Linear model on XOR" if degree == 1 else "Quadratic model on XOR")
        predictions.append(predict(w, X, degree))
    axes[0].legend(loc="upper center")
    _pyplot().show()
    return predictions[0], predictions[1]


def logistic_vs_ols() -> Any:
    """The boundaries of `logistic`, after a million steps, and of `linear_gd`."""
    X, Y = load_logistic_data()
    figure, ax = _pyplot().subplots(layout="constrained")
    _plot_classes(ax, X, Y)
    for w, label, style in [
        (logistic(X, Y, num_iter=1_000_000), "logistic, 1,000,000 steps", "-"),
        (linear_gd(X, Y), "least squares", "--"),
    ]:
        # From its nearest point to the origin, along itself: a boundary may have no slope.
        bias, normal = float(w[0]), w[1:, 0].numpy()
        along = np.array([-normal[1], normal[0]]) / np.hypot(*normal)
        ends = -bias * normal / normal.dot(normal) + np.outer([-10, 10], along)
        ax.plot(*ends.T, style, color="black", label=label)
    ax.set(xlim=(-5.3, 5.3), ylim=(-5.3, 5.3), xlabel="$x_1$", ylabel="$x_2$", aspect="equal")
    ax.set_title("Logistic regression against least squares")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def contour_plot(
    xmin: float,
    xmax: float,
    ymin: float,
    ymax: float,
    pred_fxn: Callable[[Any], Any],
    ngrid: int = 33,
    *,
    levels: Any = None,
    filled: bool = False,
    ax: Any = None,
    show: bool = True,
    contour_labels: bool = True,
    cmap: str = "coolwarm",
) -> Any:
    """Contours of `pred_fxn`, which takes m x 2 float32 points and gives m x 1 or (m,) scores.

    The points are a tensor where torch is installed, and an array otherwise.
    """
    require_number("ngrid", ngrid, 2, whole=True)
    xs, ys = np.meshgrid(np.linspace(xmin, xmax, ngrid), np.linspace(ymin, ymax, ngrid))
    points: Any = np.column_stack([xs.ravel(), ys.ravel()]).astype(np.float32)
    if find_spec("torch"):
        import torch

        points = torch.from_numpy(points)
    scores = as_array(pred_fxn(points), "the scores")
    if scores.size != xs.size:
        raise InputError(f"pred_fxn gave shape {scores.shape} for {xs.size:,} points.")
    from surefit.plots.marks import draw_contours

    ax = ax or _pyplot().subplots(layout="constrained")[1]
    grid = xs, ys, scores.reshape(xs.shape)
    if filled:
        ax.figure.colorbar(ax.contourf(*grid, levels=levels, cmap=cmap), ax=ax, label="score")
    style: dict[str, Any] = {} if filled else {"cmap": cmap}
    draw_contours(ax, *grid, levels, contour_labels, **style)
    ax.set(xlabel="$x_1$", ylabel="$x_2$")
    if show:
        _pyplot().show()
    return ax.figure


def _plot_regression(solve: Callable[[Any, Any], Any], degree: int, title: str) -> Any:
    from surefit.plots.marks import draw_curve, draw_points

    X, Y = load_reg_data()
    figure, ax = _pyplot().subplots(layout="constrained")
    draw_points(ax, X.numpy(), Y.numpy(), label="data")
    draw_curve(ax, X.numpy(), predict(solve(X, Y), X, degree).numpy(), label="fit")
    ax.set(xlabel="$x$", ylabel="$y$", title=title)
    ax.legend()
    return figure


def _plot_classes(ax: Any, X: Any, Y: Any) -> None:
    from surefit.plots.marks import draw_classes

    first, second = X.numpy().T
    draw_classes(ax, first, second, Y.numpy().ravel() > 0, ["$y = -1$", "$y = +1$"])


def _pyplot() -> Any:
    from matplotlib import pyplot

    return pyplot
