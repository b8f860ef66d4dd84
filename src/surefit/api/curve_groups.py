"""Fitting many small curves from one start, in a few calls of one kernel."""

from collections.abc import Callable
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np

from surefit.api.curve import formula_of, outcome, plain_minimum
from surefit.api.curve_start import read_start, with_defaults
from surefit.api.fitting import as_fit
from surefit.api.group_fits import GroupFits, Together
from surefit.api.result import Fit
from surefit.data.blocks import TARGET, WEIGHT, Block
from surefit.data.dataset import Dataset
from surefit.data.grouping import Grouping, part_of
from surefit.kernels.primitives import Array, padded
from surefit.kernels.threads import in_order
from surefit.models.curve_problem import CurveProblem, should_compile
from surefit.models.formulas.formula import VALUE
from surefit.solvers.curve_descent import MOST_PASSES, Ends, descend_in
from surefit.solvers.marquardt import FULL_PRECISION
from surefit.verdicts.curve_words import ONE_START

ALL_SEARCHED_UP_TO = 200
_FRUITLESS_SEARCHES = 3
_WIDEST = 4096
_ROWS_AT_ONCE = 1 << 14
_ROWS_IN_A_FIT = 2_000
"""What the Python of one descent costs, as the rows that NumPy would get through meanwhile."""
_SPOT_CHECKED = (
    "Only the given start was tried here: among so many groups, the search is kept for those that "
    "fit worst."
)


def fit_together(
    fits: GroupFits, dataset: Dataset, start: Any, fit_one: Callable[[int], Fit | str]
) -> None:
    """Settle the groups whose descent ends at a plain minimum, and leave the rest waiting."""
    model, grouping, formula = fits.model, fits.grouping, formula_of(fits.model, dataset)
    count, searches = len(grouping.keys), model.search and not formula.convex
    fused = should_compile(formula, dataset.length + count * _ROWS_IN_A_FIT, model.search)
    problem = CurveProblem.of(model, formula, dataset, fused)
    first = read_start(model, problem, start)
    if searches and (count <= ALL_SEARCHED_UP_TO or np.isnan(first[~formula.linear]).any()):
        return
    if formula.tape is None or model.loss == "huber":
        return
    first = with_defaults(problem, first)
    ends, misfits = _descents(problem, grouping, _complete(dataset, grouping), first, searches)
    done = (ends.plain > 0) & ends.roots.diagonal(0, 1, 2).all(axis=1)  # and on no bound
    done &= np.logical_not(formula.is_relabelled(first, ends.params.T))
    if not done.any():
        return
    effort = _SPOT_CHECKED if searches else "" if formula.convex else ONE_START

    def fit_of(group: int) -> Fit:
        part = replace(part_of(dataset, grouping.rows(group)), unchecked=False)
        return as_fit(
            model, outcome(model, part, problem, *plain_minimum(problem, ends, group), effort)
        )

    columns = _columns(dataset, grouping, ends, fit_of(int(done.argmax())))
    fits.together = Together(done, fit_of, columns)
    if searches:
        _search_the_worst(fits, done, misfits, columns["loss"], fit_one)


def _complete(dataset: Dataset, grouping: Grouping) -> Array:
    """For each group, whether it has no row to leave out or to refuse."""
    usable = np.isfinite(dataset.target.values)
    for panel in dataset.features.panels:
        usable &= np.isfinite(panel).all(axis=0)
    for side in filter(None, (dataset.weights, dataset.sigma)):
        usable &= (side.values > 0) & (side.values < np.inf)
    return np.logical_and.reduceat(usable[grouping.order], grouping.edges[:-1])


def _descents(
    problem: CurveProblem, grouping: Grouping, complete: Array, start: Array, measured: bool
) -> tuple[Ends, Array]:
    """Each group's end, and its `_misfits` if `measured`. Groups of like size share a block."""
    count, size, sizes = len(complete), len(start), np.diff(grouping.edges)
    widths = np.where(complete & (sizes <= _WIDEST), padded(sizes), 0)  # type: ignore[arg-type]
    shares = []
    for width in np.unique(widths[widths > 0]).tolist():
        groups, step = np.flatnonzero(widths == width), max(_ROWS_AT_ONCE // width, 1)
        shares += [(groups[k : k + step], width) for k in range(0, len(groups), step)]
    ends = Ends(
        np.zeros((count, size)), np.zeros(count), np.zeros(count), np.zeros((count, size, size))
    )
    misfits = np.zeros((3, count))

    def descend(share: tuple[Array, int]) -> None:
        groups, width = share
        places = np.minimum(np.arange(width), sizes[groups, None] - 1)
        rows = grouping.order[(grouping.edges[groups, None] + places).ravel()]
        source: Any = problem.source.on_rows(rows)
        block = source.block(0, len(rows))
        block.sides[WEIGHT, (places < np.arange(width)).ravel()] = 0.0
        starts = np.tile(start, (len(groups), 1))
        found = descend_in(problem, block, width, starts, FULL_PRECISION, MOST_PASSES // 10)
        for whole, part in zip(ends, found):
            whole[groups] = part
        if measured:
            misfits[:, groups] = _misfits(problem, block, found.params)

    list((in_order if problem.source.fused else map)(descend, shares))
    return ends, misfits


def _misfits(problem: CurveProblem, block: Block, params: Array) -> Array:
    """Three signs of a wrong valley: large residuals, little explained, and a pattern left."""
    x, sides = (each.reshape(len(each), len(params), -1) for each in (block.terms, block.sides))
    target, weights = sides[TARGET], sides[WEIGHT]
    with np.errstate(all="ignore"):
        values = problem.formula.results(x, problem.points(params).T[:, :, None], VALUE)[0]
        residuals = np.take_along_axis((target - values) * np.sqrt(weights), x[0].argsort(), 1)
        centred = target - (np.vecdot(weights, target) / weights.sum(axis=1))[:, None]
        squares, rows = np.vecdot(residuals, residuals), np.count_nonzero(weights, axis=1)
        unexplained = squares / np.vecdot(weights * centred, centred)
        pattern = np.vecdot(residuals[:, 1:], residuals[:, :-1]) / squares * np.sqrt(rows)
    return np.nan_to_num([squares / rows, unexplained, pattern])


def _search_the_worst(
    fits: GroupFits, done: Array, misfits: Array, losses: Array, fit_one: Callable[[int], Fit | str]
) -> None:
    """Search groups, the worst by each sign in turn, until that has stopped paying."""
    queues = [iter(np.argsort(-each).tolist()) for each in misfits]
    fruitless = gains = 0
    for queue in cycle(queues):
        group = next((group for group in queue if done[group]), None)
        if group is None or fruitless >= _FRUITLESS_SEARCHES * (1 + gains):
            return
        fits.add(group, found := fit_one(group))
        done[group] = False
        # A gain of a few rows' worth is what some other valley always offers, by fitting noise.
        gained = isinstance(found, Fit) and found.loss * (1 + 10 / found.rows) < losses[group]
        gains, fruitless = gains + gained, 0 if gained else fruitless + 1


def _columns(dataset: Dataset, grouping: Grouping, ends: Ends, example: Fit) -> dict[str, Any]:
    rows = weights = np.diff(grouping.edges)
    if dataset.weights is not None:
        weights = np.add.reduceat(
            dataset.weights.values[grouping.order], grouping.edges[:-1], dtype=float
        )
    with np.errstate(all="ignore"):
        freedom = rows - len(example.names)
        variances = np.where(freedom > 0, 2 * ends.losses / freedom, np.nan)
        deviations = 1.0 if dataset.sigma else np.sqrt(variances)[:, None]
        return {
            "names": example.names,
            "verdict": example.verdict.value,
            "explanation": example.explanation,
            "params": ends.params,
            "stderr": np.sqrt(np.vecdot(ends.roots, ends.roots)) * deviations,
            "rows": rows,
            "loss": ends.losses / weights,
            "rss": 2 * ends.losses,
        }
