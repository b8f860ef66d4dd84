"""Judging a fitted curve by SciPy from many starts, and by Newton's method in 60 digits."""

from dataclasses import replace

import mpmath
import numpy as np

from benchmarks.trust.formulas import random_params, random_problem
from benchmarks.trust.tally import CLOSE, MISSED, Trial, differs

MINIMA = ("global_minimum", "local_minimum", "not_unique")
_STARTS = 5
_NO_ANSWER = (ValueError, ZeroDivisionError, TypeError, OverflowError)


def trial(seed):
    problem, rng = random_problem(seed), np.random.default_rng([seed, 7])
    starts = [problem.truth, *(random_params(rng, problem.shape) for _ in range(_STARTS - 1))]
    best = np.nanmin([problem.rss(problem.descend(start, 60)) for start in starts])

    def faults(fit):
        yield from false_claims(problem, fit)
        if problem.rss(problem.in_order(fit, fit.params)) > best * (1 + 1e-6) + allowed(problem):
            yield "a lower minimum exists" if fit.verdict == "global_minimum" else MISSED

    return Trial(problem.fit, faults)


def allowed(problem):
    return 2 * CLOSE * problem.scale + 1e-24 * problem.weights @ problem.y**2


def false_claims(problem, fit):
    params = problem.in_order(fit, fit.params)
    rss, unit = problem.rss(params), problem.y_unit**2 if problem.sigma is None else 1
    if not np.isfinite(rss) and fit.verdict == "not_converged":
        return
    yield from differs("rss", fit.rss / unit, rss, 1e-6 * rss + 100 * allowed(problem))
    yield from differs(
        "a bounded parameter", params, np.clip(params, *problem.bounds), 1e-14 * abs(params)
    )
    if fit.verdict in MINIMA:
        nudged = params * (1 + 1e-7 * np.random.default_rng(0).normal(size=len(params)))
        # Along a flat direction SciPy can slide for nothing to another basin, so it is fenced in.
        reach = 0.01 * abs(params) + 1e-6 if fit.verdict == "not_unique" else np.inf
        fenced = replace(problem, bounds=np.clip([params - reach, params + reach], *problem.bounds))
        if (fall := rss - problem.rss(fenced.descend(nudged, 30))) > allowed(problem):
            yield f"SciPy goes on down, by {fall / problem.scale:.2g} of the scale"
    if fit.verdict not in (*MINIMA, "no_finite_minimum"):
        return
    free = ~np.isclose(params, problem.bounds, rtol=1e-13, atol=0).any(axis=0)
    with mpmath.workdps(60):
        strict, variances = _is_strict_minimum(problem, params, free), _variances(problem, params)
    if fit.verdict in ("global_minimum", "local_minimum"):
        if not strict:
            yield "Newton's method finds no strict minimum here"
        elif rss > 1e-16 * problem.scale and len(problem.x) > len(params) and free.all():
            dispersion = rss / (len(problem.x) - len(params)) if problem.sigma is None else 1
            stderr = np.sqrt(dispersion * variances)
            yield from differs("a stderr", problem.in_order(fit, fit.stderr), stderr, 1e-3 * stderr)
    elif strict and free.all() and _plain_to_see(problem, params, variances):
        yield "this is a strict minimum"


def _is_strict_minimum(problem, params, free):
    """Whether the curvature is positive, and Newton's steps shrink as fast as at a minimum."""
    point, falls = np.array([mpmath.mpf(p) for p in params]), []
    for _ in range(4 * free.any()):
        try:
            gradient, _, hessian = problem.derivatives(point)
            step = _inverse(hessian[np.ix_(free, free)]) @ -gradient[free]
        except _NO_ANSWER:
            return False
        falls.append(abs(gradient[free] @ step))
        if falls[-1] <= 1e-6 * falls[0] or falls[-1] < 1e-90:
            return True
        point[free] += step
    return not free.any()


def _variances(problem, params):
    """The diagonal of (JᵀWJ)⁻¹."""
    try:
        return _inverse(problem.derivatives([*map(mpmath.mpf, params)])[1]).diagonal().astype(float)
    except _NO_ANSWER:
        return np.full(len(params), np.nan)


def _inverse(matrix):
    """Of a positive definite matrix. Any other raises an error."""
    lengths = np.array([mpmath.sqrt(abs(value)) for value in matrix.diagonal()])
    scaled = mpmath.matrix(matrix / lengths / lengths[:, None])
    mpmath.cholesky(scaled, tol=1e-45)
    return np.array((scaled**-1).tolist()) / lengths / lengths[:, None]


def _plain_to_see(problem, params, variances):
    """Whether moving any parameter by its own size would raise the loss by more than "close"."""
    return bool((params**2 / variances > allowed(problem)).all())
