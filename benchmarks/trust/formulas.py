"""Random curves of the kinds that scientists fit, and their losses in many digits."""

from dataclasses import dataclass
from functools import cache

import mpmath
import numpy as np
import sympy
from scipy.optimize import least_squares

import surefit as sf

# A parameter's first letter gives its unit (as powers of x's and y's) and its usual range.
ROLES = {
    "a": (0, 1, 0.5, 5),  # an amplitude
    "c": (0, 1, -2, 2),  # a baseline
    "g": (-1, 1, -0.5, 0.5),  # a gradient
    "k": (-1, 0, 0.2, 2),  # a rate
    "m": (1, 0, 2, 8),  # a position
    "n": (0, 0, 0.5, 3),  # a pure number
    "t": (1, 0, 0.5, 5),  # a time
    "w": (1, 0, 0.3, 1.5),  # a width
}
SHAPES = [
    "a*exp(-x/t) + c",
    "a*exp(-k*x)",
    "a*(1 - exp(-k*x))",
    "a1*exp(-x/t1) + a2*exp(-x/t2)",
    "a*exp(-(x/t)**n)",
    "a*x/(t + x)",
    "c + a/(1 + (t/x)**n)",
    "a/(1 + exp(-k*(x - m)))",
    "a*exp(-exp(-k*(x - m)))",
    "a*tanh((x - m)/w) + c",
    "a*exp(-((x - m)/w)**2/2) + c",
    "a/(1 + ((x - m)/w)**2) + c + g*x",
    "a1*exp(-((x - m1)/w1)**2) + a2*exp(-((x - m2)/w2)**2)",
    "a*sin(k*x + n) + c",
    "a*exp(-x/t)*cos(k*x + n)",
    "a*log(1 + x/t)",
    "a*exp(-t/x)",
    "(c + g*x)/(1 + k*x)",
    "c + g*x",
    # These have a redundant parameter.
    "a*exp(n - k*x)",
    "a*n*x/(t + x)",
    "c1 + c2 + g*x",
    "a*(x/t)**n",
]


@dataclass(frozen=True)
class Shape:
    text: str
    names: list
    value: object
    derivatives: object
    """In mpmath: the value, the slopes and the matrix of second derivatives, at one x."""


@cache
def shape_of(text):
    expression, x = sympy.sympify(text), sympy.Symbol("x")
    symbols = sorted(expression.free_symbols - {x}, key=str)
    slopes = [expression.diff(symbol) for symbol in symbols]
    bends = [[slope.diff(symbol) for symbol in symbols] for slope in slopes]
    flat = [expression, *slopes, *(bend for row in bends for bend in row)]
    return Shape(
        text,
        [str(symbol) for symbol in symbols],
        sympy.lambdify([x, symbols], expression, "numpy"),
        sympy.lambdify([x, symbols], flat, "mpmath", cse=True),
    )


@dataclass(frozen=True)
class Problem:
    """Held in units near 1. surefit sees it in `x_unit` and `y_unit`."""

    shape: Shape
    x: np.ndarray
    y: np.ndarray
    sigma: np.ndarray | None
    truth: np.ndarray
    bounds: np.ndarray
    x_unit: float
    y_unit: float

    @property
    def units(self):
        powers = np.array([ROLES[name[0]][:2] for name in self.shape.names])
        return self.x_unit ** powers[:, 0] * self.y_unit ** powers[:, 1]

    @property
    def weights(self):
        return np.ones(len(self.x)) if self.sigma is None else self.sigma**-2

    @property
    def scale(self):
        """The constant model's sum of squares."""
        return self.weights @ (self.y - np.average(self.y, weights=self.weights)) ** 2

    def fit(self, **arguments):
        bounds = dict(zip(self.shape.names, (self.bounds * self.units).T))
        data = {"x": self.x * self.x_unit, "y": self.y * self.y_unit}
        sigma = None if self.sigma is None else self.sigma * self.y_unit
        return sf.fit(sf.Curve(self.shape.text, bounds=bounds), data, "y", sigma=sigma, **arguments)

    def in_order(self, fit, values):
        return values[[fit.names.index(name) for name in self.shape.names]] / self.units

    def residuals(self, params):
        return (self.shape.value(self.x, params) - self.y) * np.sqrt(self.weights)

    def rss(self, params):
        return float(np.square(self.residuals(params)).sum())

    def descend(self, start, steps=100):
        """SciPy's end point, or the start if SciPy cannot go on."""
        start = np.clip(start, *self.bounds)
        settings = {"ftol": 1e-13, "xtol": 1e-13, "gtol": None, "max_nfev": steps}
        try:
            return least_squares(
                self.residuals, start, "cs", self.bounds, x_scale="jac", **settings
            ).x
        except (ValueError, np.linalg.LinAlgError):
            return start

    def derivatives(self, params):
        """Half the sum of squares' gradient, Gauss-Newton matrix and Hessian, in mpmath."""
        count = len(params)
        rows = np.array(
            [self.shape.derivatives(mpmath.mpf(x), list(params)) for x in self.x], object
        )
        pulls, slopes = (rows[:, 0] - self.y) * self.weights, rows[:, 1 : count + 1]
        gram = slopes.T * self.weights @ slopes
        return pulls @ slopes, gram, gram + (pulls @ rows[:, count + 1 :]).reshape(count, count)


def random_problem(seed, odd_units=True):
    rng = np.random.default_rng([seed, 6])
    shape = shape_of(SHAPES[seed % len(SHAPES)])
    truth, count = random_params(rng, shape), len(shape.names)
    rows = count + rng.integers(3) if rng.random() < 0.15 else rng.integers(10, 40)
    x = np.linspace(0.1, 10, rows) if rng.random() < 0.5 else np.sort(rng.uniform(0.1, 10, rows))
    y = shape.value(x, truth)
    if rng.random() < 0.15:  # data of another shape, on which parameters often run away
        other = shape_of(rng.choice(["c + g*x", *SHAPES[:7]]))
        y = other.value(x, random_params(rng, other))
    sigma = rng.uniform(0.3, 3, rows) if rng.random() < 0.2 else None
    noise = rng.choice([0, 1e-6, 0.01, 0.05, 0.3]) * y.std() * (1 if sigma is None else sigma)
    bounds = np.tile([[-np.inf], [np.inf]], count)
    if rng.random() < 0.3:
        for k in rng.choice(count, rng.integers(1, count + 1), replace=False):
            bounds[:, k] = (
                (0, np.inf)
                if rng.random() < 0.6
                else truth[k] + rng.uniform(-1, 0.2) * abs(truth[k]) * 0.9 + np.array([0, 1])
            )
    units = 10.0 ** (rng.uniform(-9, 9, 2) * rng.choice([0, 1, 1]) * odd_units)
    return Problem(shape, x, y + noise * rng.normal(size=rows), sigma, truth, bounds, *units)


def random_params(rng, shape):
    return np.array([rng.uniform(*ROLES[name[0]][2:]) for name in shape.names])
