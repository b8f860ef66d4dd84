"""Judging what is said of the point where a named optimiser ends."""

from dataclasses import replace

import numpy as np

import surefit as sf
from benchmarks.trust import curves
from benchmarks.trust.formulas import random_params, random_problem
from benchmarks.trust.losses import Loss, constant_loss, for_each_score, tolerance
from benchmarks.trust.tables import MODELS, random_table
from benchmarks.trust.tally import CLOSE, Trial, differs
from benchmarks.trust.unpenalised import answer


def random_optimizer(rng):
    """Too few steps or enough, at a rate that may be far too small or too large."""
    steps = int(rng.choice([3, 30, 300]))
    if rng.random() < 0.5:
        return rng.choice([sf.Newton, sf.Newton, sf.LBFGS, sf.LBFGS, sf.LineSearch])(steps=steps)
    rule = rng.choice([sf.GradientDescent, sf.SGD, sf.Momentum, sf.Nesterov, sf.Adam])
    batch = {"batch_size": 8} if rng.random() < 0.3 else {}
    return rule(rate=10 ** rng.uniform(-3, 0.5), steps=steps, **batch)


def on_table(seed):
    rng = np.random.default_rng([seed, 8])
    table = random_table(seed, list(MODELS)[seed % 4], disguise=False)
    table = replace(table, units=table.units * 10 ** rng.uniform(-1.5, 0.5, len(table.units)))
    right, optimizer = answer(table), random_optimizer(rng)
    loss = Loss(table, for_each_score(table, table.design(table.stored)))

    def faults(fit):
        allowed, reached = tolerance(table, right.loss), loss.value(fit.params)
        if fit.names != right.names:
            yield f"the names are {right.names}"
        if np.isfinite(reached):
            yield from differs("the loss", fit.loss, reached, 1e-9 * reached + allowed)
        gap = reached - right.loss
        if right.verdict == "no_finite_minimum" or gap < CLOSE * constant_loss(table) / 2:
            verdict = right.verdict
        else:
            verdict = fit.verdict if gap < 2 * allowed else "not_converged"
        if fit.verdict not in (verdict, "unverified"):
            yield f"the verdict is {verdict}"

    return Trial(lambda: table.fit(optimizer), faults)


def on_curve(seed):
    rng, problem = np.random.default_rng([seed, 9]), random_problem(seed, odd_units=False)
    problem = replace(problem, bounds=np.tile([[-np.inf], [np.inf]], len(problem.truth)))
    start = problem.truth * np.exp(rng.normal(size=len(problem.truth)) * rng.choice([0.1, 1]))
    start, optimizer = dict(zip(problem.shape.names, start)), random_optimizer(rng)

    def faults(fit):
        yield from curves.false_claims(problem, fit)
        params = problem.in_order(fit, fit.params)
        if fit.verdict in ("not_converged", "saddle") and fit.history.ending != "diverged":
            nudges = 1 + rng.normal(size=(4, len(params))) * [[0], [1e-3], [0.1], [1]]
            starts = [*(params * nudges), *(random_params(rng, problem.shape) for _ in range(9))]
            ends = (problem.rss(problem.descend(each, 300)) for each in starts)
            if not any(end < problem.rss(params) - CLOSE * problem.scale / 2 for end in ends):
                yield "SciPy finds nothing lower"

    return Trial(lambda: problem.fit(start=start, optimizer=optimizer), faults)
