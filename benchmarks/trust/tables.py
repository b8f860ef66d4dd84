"""Random tables whose true structure is known exactly, in the disguises of real data."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np
from scipy import sparse

import surefit as sf
from tests import exact

MODELS = {
    "linear": sf.Linear,
    "logistic": sf.Logistic,
    "softmax": sf.Softmax,
    "poisson": sf.Poisson,
}


@dataclass(frozen=True)
class Table:
    kind: str
    plain: np.ndarray
    """Small integers."""
    whole: np.ndarray
    """Large integers that make the same model: the plain columns, mixed and shifted."""
    units: np.ndarray
    """What `whole` is multiplied by before surefit sees it."""
    categories: dict
    y: np.ndarray
    weights: np.ndarray | None
    offset: np.ndarray | None
    repeats: np.ndarray
    """How many times each row is given."""
    degree: int
    intercept: bool
    dtype: type
    layout: str

    @cached_property
    def stored(self):
        return (self.whole * self.units).astype(self.dtype)

    @cached_property
    def mass(self):
        return self.repeats * (1.0 if self.weights is None else self.weights)

    @property
    def classes(self):
        return int(self.y.max()) + 1 if self.kind in ("logistic", "softmax") else 0

    @property
    def rounding(self):
        """How far storage moves a value, against the plain columns' step of 1."""
        return np.finfo(self.dtype).eps * self.degree * max(np.abs(self.whole).max() / 100, 1)

    @property
    def nearly_collinear(self):
        return bool((np.diff(self.whole - 100 * self.plain, axis=0) != 0).any())

    def data(self, rows=slice(None)):
        x = self.stored[rows]
        if self.categories:
            levels = {name: codes[rows].astype(str) for name, codes in self.categories.items()}
            return dict(zip(self.number_names, x.T)) | levels
        return sparse.csr_array(x) if self.layout == "sparse" else np.asarray(x, order=self.layout)

    def fit(self, optimizer=None, **settings):
        """Shuffled, with a copy of one row at zero weight if there are weights."""
        rows = np.repeat(np.arange(len(self.y)), self.repeats)
        rows = np.random.default_rng(0).permutation(rows)
        y, weights = self.y[rows], None
        if self.weights is not None:
            y, weights = np.append(y, y[0]), np.append(self.weights[rows], 0)
            rows = np.append(rows, rows[-1])
        offset = None if self.offset is None else self.offset[rows]
        model = MODELS[self.kind](degree=self.degree, intercept=self.intercept, **settings)
        data, roles = self.data(rows), {"weights": weights, "offset": offset}
        features = list(data) if self.categories else None
        return sf.fit(model, data, y, features=features, optimizer=optimizer, **roles)

    @property
    def number_names(self):
        count = self.plain.shape[1]
        return [f"x{k + 1}" for k in range(count)] if count > 1 else ["x"]

    def terms(self, x, every_level=False):
        """The columns of the design by name, with these values for the numbers."""
        names = self.number_names
        terms = {"intercept": np.ones(len(x), int)} if self.intercept else {}
        terms |= dict(zip(names, x.T))
        for k, (name, codes) in enumerate(self.categories.items()):
            first = 0 if every_level or not (self.intercept or k) else 1
            terms |= {f"{name}={code}": 1 * (codes == code) for code in np.unique(codes)[first:]}
        for degree in range(2, self.degree + 1):
            for factors in combinations_with_replacement(range(len(names)), degree):
                powers = zip(*np.unique(factors, return_counts=True))
                name = "*".join(names[k] + f"^{power}" * int(power > 1) for k, power in powers)
                terms[name] = x[:, factors].prod(axis=1)
        return terms

    def design(self, x, every_level=False):
        return np.column_stack(list(self.terms(x, every_level).values()))


def random_table(seed, kind, degree=1, large=False, layout=None, disguise=True, wide=False):
    rng = np.random.default_rng([seed, 3])
    x, y, offset = _skeleton(rng, kind)
    if degree > 1:
        x = np.clip(x[:, : 1 if degree > 3 else 2], -6, 6)
    if rng.random() < 0.1:
        x[:, rng.integers(x.shape[1])] = rng.choice([0, 7])
    if wide:
        x = np.column_stack([x, x @ rng.integers(-2, 3, (x.shape[1], 160))])
    rows, categories = len(x), {}
    if layout is None:
        for name in "gh"[: rng.choice([0, 0, 0, 1, 2])]:
            shares = rng.dirichlet(np.ones(rng.integers(2, 5)))
            categories[name] = rng.choice(len(shares), rows, p=shares)
        if "h" in categories and rng.random() < 0.3:
            categories["h"] = categories["g"] // 2
    weights = 10.0 ** (rng.uniform(-1, 1, rows) * rng.choice([0.3, 3]) + rng.choice([0, 0, -4, 4]))
    repeats = rng.integers(1, rng.choice([2, 2, 4]), rows)
    if large:
        repeats = np.where(rng.random(rows) < 0.2, 1, rng.integers(1, 300_000 // rows, rows))
    table = Table(
        kind,
        x,
        100 * x,
        np.full(x.shape[1], 0.01),
        categories,
        y,
        weights if rng.random() < 0.3 else None,
        offset if kind != "softmax" and rng.random() < 0.3 else None,
        repeats,
        degree,
        bool(rng.random() < 0.85),
        np.float64,
        layout or rng.choice(["C", "F"]),
    )
    return _disguised(rng, table) if disguise else table


def _skeleton(rng, kind):
    """A problem of the tests' own, sometimes cut to about as many rows as terms."""
    wanted = {"linear": (0,), "logistic": (2,), "softmax": (3, 4)}
    while True:
        seed = int(rng.integers(2**31))
        x, y, other = exact.count_problem(seed) if kind == "poisson" else exact.problem(seed)
        rows = max(x.shape[1] + rng.integers(-1, 3), 2) if rng.random() < 0.15 else len(x)
        x, y = x[:rows], y[:rows]
        if kind == "poisson":
            if y.any():
                return x, y, other[:rows]
        elif other in wanted[kind] and len(set(y)) >= other:
            return x, y, rng.normal(size=len(y))


def _disguised(rng, table):
    count, whole = table.plain.shape[1], table.whole.copy()
    single = rng.random() < 0.15
    if table.intercept:
        shifts = [0, 0, 0, 2000] if single else [0, 0, 27315, 10**7, 17 * 10**8]
        whole += rng.choice(shifts, count)
    if count > 1 and table.degree == 1 and not single and rng.random() < 0.4:
        first, second = rng.choice(count, 2, replace=False)
        most = 10**10 // max(np.abs(whole[:, first]).max(), 1)
        whole[:, second] += whole[:, first] * min(
            10 ** rng.integers(2, 8), most
        )  # nearly collinear
    units = 10.0 ** (rng.uniform(-9, 9, count) / (1 + single))
    y, offset = table.y, table.offset
    if table.kind == "linear":
        unit = 10.0 ** rng.uniform(-9, 9)
        y = (y + rng.choice([0, 1e4]) * table.intercept) * unit
        offset = None if offset is None else offset * unit
    dtype = np.float32 if single else np.float64
    return replace(table, whole=whole, units=units, y=y, offset=offset, dtype=dtype)
