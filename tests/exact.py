"""Seeded linear-predictor problems, and their verdicts by exact rank and a linear programme.

Every value is a small integer until `disguised` changes the units, so the programme has no
rounding to contend with.
"""

import numpy as np
from scipy.optimize import linprog
from sympy import ZZ
from sympy.polys.matrices import DomainMatrix


def rank(matrix):
    rows = [[ZZ(int(value)) for value in row] for row in matrix]
    return DomainMatrix(rows, matrix.shape, ZZ).rank() if matrix.size else 0


def open_columns(matrix):
    """Which coefficients some null vector of the matrix moves."""
    if not len(matrix):
        return np.ones(matrix.shape[1], bool)
    rows = [[ZZ(int(value)) for value in row] for row in matrix]
    null = DomainMatrix(rows, matrix.shape, ZZ).nullspace().to_list()
    return np.array([any(row[k] for row in null) for k in range(matrix.shape[1])])


def margins(design, y, classes):
    """For each row and each class but its own, what the parameters add to the own class's lead."""
    sides = np.eye(classes, dtype=int)[:, 1:]
    pairs = [(row, own, k) for row, own in zip(design, y) for k in range(classes) if k != own]
    return np.array([np.kron(sides[own] - sides[k], row) for row, own, k in pairs])


def separated_pairs(pairs):
    count, size = pairs.shape
    result = linprog(
        np.r_[np.zeros(size), -np.ones(count)],
        A_ub=np.hstack([-pairs, np.eye(count)]),
        b_ub=np.zeros(count),
        bounds=[(None, None)] * size + [(0, 1)] * count,
    )
    return result.x[size:] > 0.5


def problem(seed):
    """(x, y, classes): overlapping, separable or barely not so, and often collinear."""
    rng = np.random.default_rng(seed)
    rows, columns = int(rng.integers(4, 70)), int(rng.integers(1, 6))
    classes = int(rng.choice([0, 2, 2, 2, 3, 4]))
    x = rng.integers(-(spread := int(rng.choice([1, 3, 40]))), spread + 1, (rows, columns))
    if rng.random() < 0.3:
        x[:, -1] = rng.random(rows) < 0.1
    if rng.random() < 0.3:
        x = np.column_stack([x, x @ rng.integers(-2, 3, columns) + rng.integers(3)])
    scores = x @ rng.normal(size=(x.shape[1], classes or 1)) / spread
    if not classes:
        return x, scores[:, 0] + rng.normal(size=rows) * rng.choice([0, 1]), 0
    y = (scores + rng.choice([0, 0.1, 1, 3]) * rng.gumbel(size=scores.shape)).argmax(axis=1)
    if rng.random() < 0.4:
        top_two = np.sort(scores)[:, -2:]
        nearest = np.argsort(top_two[:, 1] - top_two[:, 0])[: rng.integers(1, 4)]
        y[nearest] = np.argsort(scores[nearest])[:, -2]
    y[0] = (y[1] + 1) % classes if len(set(y)) == 1 else y[0]
    y = np.unique(y, return_inverse=True)[1]
    return x, y, y.max() + 1


def count_problem(seed):
    """(x, y, offset): counts that are often zero over a whole region."""
    rng = np.random.default_rng([seed, 2])
    x = problem(seed)[0]
    scores = x @ rng.normal(size=x.shape[1])
    scores = scores / (np.abs(scores).max() or 1)
    offset = rng.normal(size=len(x)) * rng.choice([0, 1]) + rng.choice([0, 12])
    y = rng.poisson(np.exp(rng.choice([1, 5]) * scores + rng.choice([-4, -2, 0, 8])))
    if rng.random() < 0.4:
        y[x[:, -1] > x[:, -1].min()] = 0
    return x, y, offset


def count_verdict(x, y):
    """A zero gains as its score falls. Any other count loses either way, like two opposed pairs."""
    design = np.column_stack([np.ones(len(x), int), x])
    return verdict_of_pairs(np.vstack([-design, design[y > 0]]))


def disguised(x, seed):
    """The same columns, shifted and rescaled, with the rounding that this brings."""
    rng = np.random.default_rng([seed, 1])
    shift = rng.choice([0, 0, 273.15, 1e5], x.shape[1])
    return (x + shift) * 10.0 ** rng.uniform(-9, 9, x.shape[1])


def verdict(x, y, classes):
    """The verdict, and which parameters are undetermined if the first class is the reference."""
    design = np.column_stack([np.ones(len(x), int), x])
    return verdict_of_pairs(margins(design, y, classes)) if classes else verdict_of_rank(design)


def verdict_of_pairs(pairs):
    if (separated := separated_pairs(pairs)).any():
        return "no_finite_minimum", open_columns(pairs[~separated])
    return verdict_of_rank(pairs)


def verdict_of_rank(design):
    undetermined = open_columns(design)
    return "not_unique" if undetermined.any() else "global_minimum", undetermined
