"""Judging fits with l2, l1, Firth's correction or Huber's loss."""

from dataclasses import replace

import numpy as np
from scipy.linalg import orth
from scipy.optimize import linprog, minimize
from scipy.special import expit

from benchmarks.trust.losses import Loss, for_each_score, predicted_scores, tolerance
from benchmarks.trust.tables import MODELS, random_table
from benchmarks.trust.tally import Trial, differs
from benchmarks.trust.unpenalised import UNPROVED
from tests import exact


def penalised(seed, lasso=False, **shape):
    rng, kind = np.random.default_rng([seed, 4]), list(MODELS)[seed % 4]
    table = random_table(seed, kind, int(rng.choice([1, 1, 1, 2])), **shape)
    unit = _score_unit(table)
    l1 = 10 ** rng.uniform(-3.5, -0.5) * unit if lasso else 0.0
    l2 = 10 ** rng.uniform(-7, 1) if not lasso or rng.random() < 0.25 else 0.0
    fills_the_folds = np.bincount(table.y).min() > 4 if table.classes else len(table.y) > 9
    auto = not lasso and seed % 5 == 0 and fills_the_folds
    design = for_each_score(table, table.design(_standardised(table), True), kind == "softmax")
    sizes = np.ones(design.shape[2])
    sizes[:: len(table.terms(table.plain, True))] = not table.intercept
    shift = table.y.mean() if kind == "linear" and table.intercept else 0
    centred = replace(table, y=table.y - shift)

    def faults(fit):
        if fit.verdict in UNPROVED:
            return
        loss = Loss(centred, design, l2=(fit.details.l2 if auto else l2) * sizes)
        c = loss.with_l1(l1 * sizes, unit) if lasso else loss.newton()
        least = loss.value(c) + l1 * sizes @ np.abs(c)
        allowed = tolerance(table, least)
        predicted = Loss(table, design).of_scores(predicted_scores(table, fit))[0]
        yield from differs(
            "the predictions' loss", predicted + fit.details.penalty, fit.loss, allowed
        )
        # L-BFGS-B may stop a little short.
        yield from differs(
            "the loss", fit.loss, least, allowed * (1 + 1e3 * lasso * (fit.loss < least))
        )
        if l2:
            verdicts = ["global_minimum"]
        else:
            verdicts = _by_width(_lasso_width(table, design, sizes, c / unit), table)
        if fit.verdict not in verdicts:
            yield f"the verdict is {verdicts[0]}"

    return Trial(lambda: table.fit(l1=l1, l2="auto" if auto else l2), faults)


def _score_unit(table):
    if table.kind != "linear":
        return 1.0
    return float(np.std(table.y) if table.intercept else np.abs(table.y).max()) or 1.0


def _standardised(table):
    x = table.stored.astype(np.longdouble)
    if table.intercept:
        x = x - x[0]
        x -= np.average(x, axis=0, weights=table.mass)
    deviations = np.sqrt(np.average(x * x, axis=0, weights=table.mass))
    return (x / np.where(deviations > 0, deviations, 1)).astype(float)


def _lasso_width(table, design, sizes, c):
    """How far the parameters can move with the same margins and no larger norm."""
    margins = (design[:, 1:] - design[:, :1] if table.classes else design).reshape(-1, len(c))
    axes = orth(margins.T, rcond=1e-10).T
    # Any row that could exist is a probe, so a mere rewriting of the model does not count.
    rng = np.random.default_rng(0)
    mixed = {name: rng.choice(np.unique(codes), 99) for name, codes in table.categories.items()}
    for name, codes in table.categories.items():
        mixed[name][:4] = np.resize(np.unique(codes), 4)
    rows = replace(table, categories=mixed).design(rng.normal(size=(99, len(table.units))), True)
    probes = for_each_score(table, rows, table.kind == "softmax")
    probes = probes - probes[:, :1] * bool(table.classes)
    probe = np.tensordot(rng.normal(size=probes.shape[:2]), probes) / 10
    norm, same = np.tile(sizes, 2), (np.c_[axes, -axes], axes @ c)
    least = linprog(norm, None, None, *same).fun
    return _width(np.r_[probe, -probe], [norm], [least + 1e-12], *same)


def _width(probe, *limits, **bounds):
    ends = [linprog(sign * probe, *limits, **bounds) for sign in (1, -1)]
    if any(end.status == 3 for end in ends):
        return np.inf
    return -sum(end.fun for end in ends) if all(end.success for end in ends) else 0.0


def _by_width(width, table):
    """Where the programme's own tolerance would decide, either verdict is accepted."""
    if table.nearly_collinear or table.dtype == np.float32 or 1e-7 < width < 1e-3:
        return ["global_minimum", "not_unique"]
    return ["not_unique" if width > 1e-7 else "global_minimum"]


def huber(seed):
    rng, table = np.random.default_rng([seed, 5]), random_table(seed, "linear")
    unit = _score_unit(table)
    wild = (rng.random(len(table.y)) < 0.15) * rng.normal(size=len(table.y)) * rng.choice([5, 1e3])
    table = replace(
        table, y=table.y + wild * unit, intercept=table.intercept or not table.plain.any()
    )
    bend = None if rng.random() < 0.6 else unit * 10 ** rng.uniform(-2, 0.5)
    plain = table.design(table.plain)
    axes = orth(plain.astype(float))

    def faults(fit):
        if fit.verdict in UNPROVED:
            return
        bend, scores = fit.details.bend, predicted_scores(table, fit)
        loss = Loss(table, axes[:, None], bend=bend)
        predicted = loss.of_scores(scores)[0]
        allowed = (
            tolerance(table, predicted) * min(1, 100 * bend / unit)
            + 1e-13 * bend * abs(table.y).max()
        )
        yield from differs("the predictions' loss", predicted, fit.loss, allowed)
        residuals = scores[:, 0] - table.y
        moved = Loss(
            replace(table, y=-residuals / unit, offset=None), loss.design, bend=bend / unit
        )
        lower = minimize(moved.with_gradient, np.zeros(axes.shape[1]), jac=True, tol=1e-14)
        yield from differs("the loss", fit.loss, lower.fun * unit**2, allowed)
        if exact.open_columns(plain).any():
            verdicts = ["not_unique"]
        else:
            verdicts = _by_width(_huber_width(axes, residuals / bend), table)
        if fit.verdict not in verdicts and bend > 1e-7 * unit:
            yield f"the verdict is {verdicts[0]}"

    return Trial(lambda: table.fit(loss="huber", bend=bend), faults)


def _huber_width(axes, residuals):
    """Other minima keep the residuals within the bend, and keep the rest beyond it."""
    beyond = np.abs(residuals) > 1 - 1e-5
    inwards = -np.sign(residuals[beyond, None]) * axes[beyond]
    room = np.maximum(np.abs(residuals[beyond]) - 1, 0)
    probe = np.random.default_rng(0).normal(size=axes.shape[1])
    return _width(probe, inwards, room, axes[~beyond], 0 * residuals[~beyond], bounds=(None, None))


def firth(seed):
    table = random_table(seed, "logistic")
    table = replace(table, intercept=table.intercept or not table.plain.any())
    plain = table.design(table.plain)
    axes, offset = orth(plain.astype(float)), 0 if table.offset is None else table.offset
    verdict = "not_unique" if exact.open_columns(plain).any() else "local_minimum"

    def loss(c):
        scores = axes @ c + offset
        curvatures = table.mass * expit(scores) * expit(-scores)
        root = np.linalg.qr(axes * np.sqrt(curvatures)[:, None], mode="r")
        summed = table.mass @ np.logaddexp(0, scores * (1 - 2 * table.y))
        return (summed - np.log(np.abs(root.diagonal())).sum()) / table.mass.sum()

    def faults(fit):
        if fit.verdict in UNPROVED:
            return
        if fit.verdict != verdict:
            yield f"the verdict is {verdict}"
        c = axes.T @ (predicted_scores(table, fit)[:, 1] - offset)
        nearby = minimize(loss, c + 1e-4 * np.random.default_rng(0).normal(size=len(c)), tol=1e-9)
        allowed = tolerance(table, np.log(2)) + 1e-14 * abs(nearby.fun)
        yield from differs("the loss", loss(c), min(nearby.fun, loss(c)), allowed)

    return Trial(lambda: table.fit(firth=True), faults)
