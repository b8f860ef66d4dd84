"""What a Poisson model needs to know of its counts before it is fitted."""

import math

import numpy as np

from surefit.data.blocks import OFFSET, TARGET, WEIGHT, Block
from surefit.data.cleaning import NeedsCleaning
from surefit.data.dataset import Dataset
from surefit.data.memory import MemorySource, add_each
from surefit.data.source import Source
from surefit.errors import InputError, row_name
from surefit.kernels.primitives import Array
from surefit.models.linear_problem import LinearProblem

_WIDEST_OFFSETS = 50.0


def check_counts(dataset: Dataset) -> None:
    target, negative = dataset.target, dataset.target.values < 0
    if dataset.weights is not None:
        negative &= dataset.weights.values != 0
    if negative.any():
        row = int(negative.argmax())
        raise InputError(
            f"The count in {target.name!r} is negative ({target.values[row]:g}) in {row_name(row)}."
        )


def log_mean_rate(problem: LinearProblem, dataset: Dataset) -> float:
    """The best constant score. Refuses offsets that cannot be logarithms."""
    exposure = math.log(problem.weight)
    if dataset.offset is not None:

        def summary(block: Block) -> Array:
            offsets = block.sides[OFFSET]
            top = offsets.max()
            return np.array(
                [offsets.min(), top, top + np.log(np.exp(offsets - top) @ block.sides[WEIGHT])]
            )

        def merge(a: Array, b: Array) -> Array:
            with np.errstate(invalid="ignore"):
                return np.array([np.minimum(a, b)[0], np.maximum(a, b)[1], np.logaddexp(a, b)[2]])

        low, high, exposure = _sides_of(problem.source).reduce(summary, merge).tolist()
        if not math.isfinite(low + high):
            raise NeedsCleaning
        absorbed = problem.source.basis.constant_slots() is not None
        if (high - low if absorbed else max(high, 0) - min(low, 0)) > _WIDEST_OFFSETS:
            raise InputError(
                f"The offset {dataset.offset.name!r} runs from {low:g} to {high:g}. It is added to "
                "the log of the mean count, so give the log of the exposure, not the exposure."
            )
    return math.log(problem.events or problem.weight) - exposure


def count_totals(source: Source) -> list[float]:
    """The weighted sums of the counts y, and of the least loss of each: ln y! + y - y ln y."""
    from scipy.special import gammaln, xlogy

    def totals(block: Block) -> list[Array]:
        counts, weights = block.sides[TARGET], block.sides[WEIGHT]
        if counts.min() >= 0 and counts.max() < len(counts):
            whole = counts.astype(np.intp)
            if (whole == counts).all():
                weights = np.bincount(whole, weights)
                counts = np.arange(len(weights), dtype=float)
        stirling = np.log(2 * np.pi * counts) / 2 + 1 / (12 * counts)
        least = np.where(
            counts > 1e3, stirling, gammaln(counts + 1) + counts - xlogy(counts, counts)
        )
        return [np.array([counts @ weights, least @ weights])]

    return _sides_of(source).reduce(totals, add_each)[0].tolist()


def _sides_of(source: Source) -> Source:
    """A source that is quicker to read, for a pass that looks at no feature."""
    if isinstance(source, MemorySource) and source.resident() is None:
        return source.on_columns(np.empty(0, np.intp))
    return source
