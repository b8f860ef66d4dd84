"""How well a model fits its own rows: R², the likelihood and its criteria, accuracy and AUC."""

import math
from typing import Any

import numpy as np

from surefit.data.blocks import OFFSET, TARGET, WEIGHT, add_transposed
from surefit.data.memory import add_each
from surefit.kernels.primitives import Array
from surefit.models.specs import is_huber
from surefit.results.classes import likeliest
from surefit.results.fitted_rows import FittedRows, RowsChanged, Visit
from surefit.results.inference import why_no_inference
from surefit.results.ranking import (
    Ranking,
    add_pooled,
    area_under_curve,
    merge_rankings,
    pool_edges,
    pooled_between,
    ranking_of,
)
from surefit.results.record import Statistics

_GLANCE = 1024
_POOLS = 4096


def measure(rows: FittedRows) -> Statistics:
    """One pass over the rows."""
    record = rows.record
    if not math.isfinite(record.loss):
        return Statistics()
    if record.classes is not None:
        figures_of = _of_classes
    else:
        figures_of = _of_counts if record.model.kind == "poisson" else _of_numbers
    try:
        figures = figures_of(rows)
    except RowsChanged as error:
        return Statistics(failure=str(error))
    likelihood = figures.get("log_likelihood")
    uncounted = rows.linear and record.rank is None and record.undetermined != record.diverging
    if likelihood is not None and not why_no_inference(record) and not uncounted:
        count = len(record.names) if record.rank is None else record.rank
        figures["aic"] = 2 * count - 2 * likelihood
        figures["bic"] = math.log(record.rows) * count - 2 * likelihood
    plain: dict[str, Any] = {name: float(value) for name, value in figures.items()}
    return Statistics(**plain)


def _of_classes(rows: FittedRows) -> dict[str, float]:
    is_pair = len(rows.record.classes or ()) == 2
    edges, merge_both = None, merge_rankings
    if is_pair and rows.dataset.in_parts:
        # Each part then sends a short table of weights, and not a score for every row.
        edges, merge_both = pool_edges(_odds(rows.sampled_scores(_POOLS))), add_pooled

    def sums_of(visit: Visit) -> tuple[float, Ranking]:
        labels, weights = visit.block.sides[TARGET], visit.block.sides[WEIGHT]
        scores = visit.scores
        ranking = ranking_of(_odds(scores), labels, weights) if is_pair else []
        ranking = ranking if edges is None else pooled_between(edges, ranking)
        return float(weights @ (likeliest(scores) != labels)), ranking

    def merge(first: tuple[float, Ranking], second: tuple[float, Ranking]) -> Any:
        return first[0] + second[0], merge_both(first[1], second[1])

    loss, (wrong, ranking) = rows.reduce(sums_of, merge)
    figures = {"log_likelihood": -loss, "accuracy": 1 - wrong / rows.dataset.total_weight()}
    return figures | {"auc": area_under_curve(ranking)} if is_pair else figures


def _odds(scores: Array) -> Array:
    return scores[0] if len(scores) == 1 else scores[1] - scores[0]


def _of_counts(rows: FittedRows) -> dict[str, float]:
    from scipy.special import gammaln

    def sums_of(visit: Visit) -> list[Array]:
        counts, weights = visit.block.sides[TARGET], visit.block.sides[WEIGHT]
        means = np.exp(visit.scores[0])
        likelihoods = counts * visit.scores[0] - means - gammaln(counts + 1)
        pearson = np.square(counts - means) / np.maximum(means, 1e-300)
        return [np.array([weights @ likelihoods, weights @ pearson])]

    likelihood, pearson = rows.reduce(sums_of, add_each)[1][0]
    record = rows.record
    figures, freedom = {"log_likelihood": likelihood}, record.rows - (record.rank or record.rows)
    if freedom > 0:
        figures["overdispersion"] = pearson / freedom * record.rows / rows.dataset.total_weight()
    return figures


def _of_numbers(rows: FittedRows) -> dict[str, float]:
    record, count = rows.record, rows.record.rows
    glance = rows.source.sample(_GLANCE).reduce(lambda block: block.sides, lambda first, _: first)
    # Squares about a typical value keep their digits, however far the target lies from zero.
    typical = np.median(glance[TARGET] - glance[OFFSET])
    linear = rows.linear
    slots = linear.basis.size if linear and linear.basis.constant_slots() is None else 0

    def sums_of(visit: Visit) -> list[Array]:
        target, weights, offset = visit.block.sides
        about = target - offset - typical
        logs = np.log(weights[weights > 0]).sum() if record.weighting else 0.0
        column_sums = np.zeros((1, slots))
        if slots:
            add_transposed(column_sums, visit.block, weights[None])
        return [np.array([weights.sum(), weights @ about, weights @ about**2, logs]), column_sums]

    loss, ((weight, first, second, logs), column_sums) = rows.reduce(sums_of, add_each)
    rss, total = 2 * loss, second - first * first / weight
    if record.rss is not None and not is_huber(record.model) and record.rss < 1e-12 * total:
        rss = record.rss  # the solver's has more digits than residuals this small leave
    centred = not slots
    if slots and record.basis_root is not None:
        # The columns may make up a constant among themselves.
        explained = np.square(column_sums[0] @ record.basis_root).sum()
        centred = math.isclose(explained, weight, rel_tol=1e-10)
    if not centred:
        total += weight * (typical + first / weight) ** 2
    figures = {}
    if total > 0:
        figures["r_squared"] = 1 - rss / total
        if record.residual_dof is not None and record.residual_dof > 1e-9:
            figures["adjusted_r_squared"] = (
                1 - rss / total * (count - centred) / record.residual_dof
            )
    known = rows.dataset.sigma is not None
    if not is_huber(record.model) and (known or (rss > 0 and record.residual_dof != 0)):
        misfit = rss if known else count * (math.log(rss / count) + 1)
        figures["log_likelihood"] = (logs - misfit - count * math.log(2 * math.pi)) / 2
    return figures
