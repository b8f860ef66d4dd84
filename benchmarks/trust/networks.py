"""Judging a fitted network by a forward pass written out here, and by SciPy's searches."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import entr, log_softmax

import surefit as sf
from benchmarks.trust.optimizers import random_optimizer
from benchmarks.trust.tally import CLOSE, Trial, differs


def trial(seed, named=False):
    rng = np.random.default_rng([seed, 10])
    rows, units, classes = (
        int(rng.choice([4, 12, 25, 60])),
        int(rng.integers(1, 4)),
        (0, 2, 3)[seed % 3],
    )
    x = rng.normal(size=(rows, rng.integers(1, 3)))
    scores = np.maximum(x @ rng.normal(size=(x.shape[1], 2)), 0) @ rng.normal(
        size=(2, classes or 1)
    )
    scores += rng.normal(size=scores.shape) * rng.choice([1e-3, 0.1, 1])
    y = np.r_[np.arange(classes), scores.argmax(axis=1)[classes:]] if classes else scores[:, 0]
    scale = entr(np.bincount(y) / rows).sum() if classes else y.var() / 2
    shown = x if named else (x + rng.choice([0, 1e3])) * 10 ** rng.uniform(-6, 6, x.shape[1])
    model = sf.Network(hidden=units, task="classification" if classes else "regression")
    optimizer = random_optimizer(rng) if named else None
    plain, design = (np.c_[np.ones(rows), each] for each in (x, shown))
    outputs = 3 if classes == 3 else 1
    split = outputs * (units + 1)

    def scores_at(params):
        outer, inner = params[:split].reshape(outputs, -1), params[split:].reshape(units, -1)
        found = outer[:, 0] + np.maximum(plain @ inner.T, 0) @ outer[:, 1:].T
        return np.c_[np.zeros(rows), found] if classes == 2 else found

    def loss(params):
        if classes:
            return -log_softmax(scores_at(params), axis=1)[np.arange(rows), y].mean()
        return np.square(scores_at(params)[:, 0] - y).mean() / 2

    def faults(fit):
        inner = np.linalg.lstsq(plain, design @ fit.params[split:].reshape(units, -1).T)[0]
        params = np.r_[fit.params[:split], inner.T.ravel()]
        if fit.history is not None and fit.history.ending == "diverged":
            return
        yield from differs("the loss", fit.loss, loss(params), 1e-8 * scale + 1e-6 * fit.loss)
        if fit.verdict == "no_finite_minimum":
            if not classes or (scores_at(params).argmax(axis=1) != y).any():
                yield "some row is misclassified"
        elif fit.verdict == "not_unique":
            nearby = params * (1 + 1e-5 * rng.normal(size=(200, len(params))))
            if loss(params) - min(map(loss, nearby)) > CLOSE * scale or _falls(
                loss, params, 2 * CLOSE * scale, [0]
            ):
                yield "the loss can fall"
        elif fit.verdict in ("not_converged", "saddle"):
            if not _falls(loss, params, CLOSE * scale / 2, [0, 1e-4, 1e-3, 1e-2, 0.1]):
                yield "SciPy finds nothing lower"
        elif fit.verdict != ("stopped_early" if rows >= 30 and not named else "unverified"):
            yield "a network cannot have this verdict"

    return Trial(lambda: sf.fit(model, shown, y, optimizer=optimizer, seed=seed), faults)


def _falls(loss, params, amount, nudges):
    """Whether BFGS gets lower by this much, from the point or from one beside it."""
    goal, rng = loss(params) - amount, np.random.default_rng(0)

    def stop_at_goal(intermediate_result):
        if intermediate_result.fun < goal:
            raise StopIteration

    starts = (params + nudge * rng.normal(size=len(params)) for nudge in nudges)
    return any(minimize(loss, p, tol=1e-10, callback=stop_at_goal).fun < goal for p in starts)
