"""More terms than rows: solve in the smaller space that the rows span.

The loss sees nothing outside that space, and both the penalty and the least-norm solution have no
part there.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.linalg import eigh, svd

from surefit.data.basis import Basis
from surefit.data.blocks import dense_rows
from surefit.data.dataset import Dataset, Features
from surefit.data.memory import MemorySource
from surefit.data.scaling import standardised_design
from surefit.kernels.columns import ALL_ROWS
from surefit.kernels.primitives import EPSILON, Array
from surefit.models.linear_problem import LinearProblem
from surefit.models.posing import centred_problem
from surefit.models.specs import LinearModel
from surefit.solvers.solution import Flat, Solution


def solve_wide(
    model: LinearModel,
    dataset: Dataset,
    solve: Callable[[LinearProblem, Dataset], Solution],
) -> tuple[Basis, Solution]:
    basis, design, blur = _standardised_design(model, dataset)
    first = int(model.intercept)
    means = design[:, first:].mean(axis=0) * first
    centred = design[:, first:] - means
    axes, blur = _row_space(centred, blur)
    small_model = replace(model, degree=1, standardize=False)
    small = _with_features(dataset, centred @ axes)
    problem = centred_problem(small_model, small)
    solution = solve(problem, small)

    def spread(slopes: Array, intercepts: Array | float) -> Array:
        parts = [(intercepts - means @ slopes)[:, None]] * first + [slopes]
        return np.concatenate(parts, axis=1).reshape(problem.scores * basis.size, slopes.shape[2])

    def widened(vectors: Array) -> Array:
        shape = problem.scores, len(problem.blur), vectors.size // problem.size
        raw = problem.source.basis.to_raw(vectors.reshape(shape))
        whole = spread(axes @ raw[:, first:], raw[:, 0])
        return whole if vectors.ndim > 1 else whole[:, 0]

    runaway, root = solution.runaway, solution.root
    if runaway:
        flat = Flat(widened(runaway.flat.directions), runaway.flat.blur, widened(runaway.flat.root))
        finite, direction = widened(runaway.finite), widened(runaway.direction)
        runaway = runaway._replace(finite=finite, direction=direction, flat=flat)
    collinear = None
    if not model.l2:
        # A random direction outside the span moves every parameter that any such direction moves.
        probes = np.random.default_rng(0).normal(size=(problem.scores, len(axes), 3))
        for _ in range(2):
            probes -= axes @ (axes.T @ probes)
        directions = spread(probes, 0.0)
        collinear = Flat(directions, blur * np.linalg.norm(probes, axis=(0, 1)), widened(root))
    x, root = widened(solution.x), widened(root)
    return basis, replace(
        solution, x=x, root=root, correction=None, collinear=collinear, runaway=runaway
    )


def _standardised_design(model: LinearModel, dataset: Dataset) -> tuple[Basis, Array, float]:
    """The design in coordinates where the size of the coefficients is their plain length."""
    source, blur, _ = standardised_design(dataset, model.degree, model.intercept, model.standardize)
    basis, linear = source.basis, blur[model.intercept :][: len(source.basis.centre)]
    assert isinstance(source, MemorySource)
    rows = dense_rows(source.block(0, dataset.count), basis.size)[: dataset.count]
    return basis, rows, float(np.linalg.norm(linear))


def _row_space(design: Array, blur: float) -> tuple[Array, float]:
    """Orthonormal columns that span the rows, and the singular value that rounding alone gives."""
    squares, left = eigh(design @ design.T, driver="evd")
    blur += 32 * EPSILON * np.sqrt(squares[-1])
    strong = squares > max(1e-5 * squares[-1], blur**2)
    if np.linalg.norm(left[:, ~strong].T @ design) <= blur:
        return design.T @ (left[:, strong] / np.sqrt(squares[strong])), blur * 30
    right, values, _ = svd(design.T, full_matrices=False)
    return right[:, values > blur], blur


def _with_features(dataset: Dataset, matrix: Array) -> Dataset:
    names = tuple(map(str, range(matrix.shape[1])))
    columns = {
        role: column._replace(values=dataset.picked(column.values))
        for role in ("target", "weights", "sigma", "offset")
        if (column := getattr(dataset, role)) is not None
    }
    features = Features(names, names, [matrix.T], [])
    return replace(dataset, features=features, rows=ALL_ROWS, length=dataset.count, **columns)
