"""Judging a fitted curve by SciPy from many starts, and by Newton's method in 60 digits."""

import mpmath
import numpy as np

from benchmarks.trust.formulas import random_params, random_problem
from benchmarks.trust.tally import CLOSE, MISSED, Trial, differs

MINIMA = ("global_minimum", "local_minimum", "not_unique")
_STARTS = 5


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
        if (fall := rss - problem.rss(problem.descend(nudged, 30))) > allowed(problem):
            yield f"SciPy goes on down, by {fall / problem.scale:.2g} of the scale"
    if fit.verdict not in (*MINIMA, "no_finite_minimum"):
        return
    free = ~np.isclose(params, problem.bounds, rtol=1e-13, atol=0).any(axis=0)
    with mpmath.workdps(60):
        strict, covariance = _strict_minimum(problem, params, free)
    if fit.verdict in ("global_minimum", "local_minimum"):
        if not strict:
            yield "Newton's method finds no strict minimum here"
        elif rss > 1e-16 * problem.scale and len(problem.x) > len(params) and free.all():
            dispersion = rss / (len(problem.x) - len(params)) if problem.sigma is None else 1
            stderr = np.sqrt(dispersion * covariance.diagonal())
            yield from differs("a stderr", problem.in_order(fit, fit.stderr), stderr, 1e-3 * stderr)
    elif strict and free.all() and _plain_to_see(problem, params, covariance):
        yield "this is a strict minimum"


def _strict_minimum(problem, params, free):
    """Whether the curvature is positive and Newton's steps shrink fast; and (JᵀWJ)⁻¹."""
    point, part = np.array([mpmath.mpf(p) for p in params]), np.ix_(free, free)
    falls, covariance = [], np.full((free.sum(),) * 2, np.nan)
    for attempt in range(4 * free.any()):
        try:
            gradient, gram, hessian = problem.derivatives(point)
            lengths = np.array([mpmath.sqrt(abs(value)) for value in hessian[part].diagonal()])
            scaled = mpmath.matrix(hessian[part] / lengths / lengths[:, None])
            step = np.array(mpmath.cholesky_solve(scaled, list(-gradient[free] / lengths))).ravel()
            if (
                not attempt
                and mpmath.det(inner := mpmath.matrix(gram[part] / lengths / lengths[:, None]))
                > 1e-50
            ):
                covariance = (np.array((inner**-1).tolist()) / lengths / lengths[:, None]).astype(
                    float
                )
        except (ValueError, ZeroDivisionError, TypeError, OverflowError):
            return False, covariance
        falls.append(abs(gradient[free] / lengths @ step))
        if mpmath.det(scaled) < 1e-45:
            return False, covariance
        if falls[-1] <= 1e-6 * falls[0] or falls[-1] < 1e-90:
            return bool(np.isfinite(covariance).all()) or True, covariance
        point[free] += step / lengths
    return not free.any(), covariance


def _plain_to_see(problem, params, covariance):
    """Whether moving any parameter by its own size would raise the loss by more than "close"."""
    return bool((params**2 / covariance.diagonal() > allowed(problem)).all())
