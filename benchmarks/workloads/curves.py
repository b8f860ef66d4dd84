"""Curves from a formula."""

import os
import subprocess
import sys
import tempfile

import numpy as np
from scipy.optimize import curve_fit, differential_evolution

import surefit as sf
from benchmarks.race import Entrant, workload

TRUTH, START = (0.0, 16.6), (0.5, 15.0)


def gabor(x, phi0, phi1):
    z = phi0 + 0.06 * phi1 * x
    return np.sin(z) * np.exp(-z * z / 32)


def ringing(x, a, tau, w, phi, c):
    return a * np.exp(-x / tau) * np.cos(w * x + phi) + c


def measured(shape, function=gabor, truth=TRUTH, span=(-15, 15)):
    rng = np.random.default_rng(0)
    x = rng.uniform(*span, shape)
    return x, function(x, *truth) + rng.normal(0, 0.1, shape)


def race_from_start(model, function, x, y, start):
    def squares(params):
        return np.square(function(x, *params) - y).sum()

    return {
        "surefit": Entrant(lambda: sf.fit(model, x, y, start=start).params, squares),
        "curve_fit": Entrant(lambda: curve_fit(function, x, y, start)[0], squares),
    }


@workload("Curve, Gabor, 30 points, from a start", rows=30)
@workload("Curve, Gabor, 3,000 points, from a start", rows=3_000)
@workload("Curve, Gabor, 1,000,000 points, with the search", target=5, search=True)
@workload("Curve, Gabor, 1,000,000 points, from a start", target=25)
def from_a_start(rows=1_000_000, search=False):
    return race_from_start(sf.Curve("gabor", search=search), gabor, *measured(rows), START)


@workload("Curve, damped cosine, 200 points, from a start", rows=200)
@workload("Curve, damped cosine, 100,000 points, from a start", rows=100_000)
def five_parameters(rows):
    x, y = measured(rows, ringing, (2, 3, 9, 0.7, 0.3), (0, 6))
    model = sf.Curve("damped_cosine", search=False)
    return race_from_start(model, ringing, x, y, (1.5, 2, 8.8, 0.5, 0))


@workload("Curve, Gabor, 30 points, no start")
def no_start():
    x, y = measured(30)

    def squares(params):
        return np.square(gabor(x, *params) - y).sum()

    def evolve():
        return differential_evolution(squares, [(-10, 10), (2.5, 22.5)], rng=0).x

    return {
        "surefit": Entrant(lambda: sf.fit(sf.Curve("gabor"), x, y).params, squares),
        "differential_evolution, given bounds": Entrant(evolve, squares),
    }


@workload("Curves, 10,000 of 30 points, from a start, no search", target=20, search=False)
@workload("Curves, 10,000 of 30 points, from a start", target=20, search=True)
def many_curves(search):
    x, y = measured((10_000, 30))
    table = {"curve": np.arange(len(x)).repeat(30), "x": x.ravel(), "y": y.ravel()}

    def ours():
        fits = sf.fit_groups(sf.Curve("gabor", search=search), table, "y", by="curve", start=START)
        return fits.to_frame().select("phi0", "phi1").to_numpy()

    def loop():
        return np.array([curve_fit(gabor, *row, START)[0] for row in zip(x, y)])

    def squares(params):
        return np.square(gabor(x, *params.T[..., None]) - y).sum()

    return {"surefit": Entrant(ours, squares), "a curve_fit loop": Entrant(loop, squares)}


FIRST_FIT = """
import numpy as np
x = np.linspace(-15, 15, 30)
gabor = lambda x, a, b: np.sin(a + 0.06 * b * x) * np.exp(-((a + 0.06 * b * x) ** 2) / 32)
y = gabor(x, 0, 16.6) + np.cos(99 * x) / 10
"""


@workload("Curve, the first fit in a process, imports included, empty cache", target=1)
def first_fit():
    def run(line):
        with tempfile.TemporaryDirectory() as folder:
            environment = {**os.environ, "SUREFIT_CACHE": folder}
            subprocess.run([sys.executable, "-c", FIRST_FIT + line], check=True, env=environment)

    ours = "import surefit as sf; sf.fit(sf.Curve('gabor'), x, y)"
    peer = "from scipy.optimize import curve_fit; curve_fit(gabor, x, y, (0.5, 15))"
    return {"surefit": Entrant(lambda: run(ours)), "curve_fit": Entrant(lambda: run(peer))}
