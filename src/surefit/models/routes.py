"""Which way to solve a linear-predictor problem of a given size, and which sizes are refused."""

from typing import NamedTuple

from surefit.data.basis import count_terms
from surefit.data.dataset import Dataset
from surefit.data.sparse import sparse_panel
from surefit.errors import InputError, listing
from surefit.models.posing import count_scores
from surefit.models.specs import LinearModel, is_huber

MOST_WITH_A_HESSIAN = 12_000
MOST_PARAMETERS = 20_000_000
MOST_CLASSES = 5_000
MOST_POLYNOMIAL_TERMS = 6_000
MOST_WIDE_CELLS = 200_000_000
_WIDE_FROM = 150


class Route(NamedTuple):
    wide: bool
    """Whether to work in the space of the rows, since the terms far outnumber them."""
    size: int
    """Of the Hessian, in that space if so."""
    best_up_to: int
    """The size beyond which it is better to do without a Hessian."""


def choose_route(model: LinearModel, dataset: Dataset, needs_hessian: bool = False) -> Route:
    features, scores = dataset.features, count_scores(model, dataset.target)
    if scores > max(10, dataset.count / 2) and any(
        isinstance(level, float) and not level.is_integer() for level in dataset.target.levels or ()
    ):
        raise InputError(
            f"The target {dataset.target.name!r} holds measurements, not classes: it has "
            f"{scores:,} different numbers. Use Linear for numbers."
        )
    numbers = len(features.number_names)
    slots = dense = count_terms(numbers, model.degree, model.intercept)
    if model.degree > 1 and dense > MOST_POLYNOMIAL_TERMS:
        count = f"{dense:,}" if dense < 10**15 else "over 10^15"
        raise InputError(
            f"Degree {model.degree} in {numbers:,} number columns makes {count} terms, which would "
            f"not fit in memory; the limit is {MOST_POLYNOMIAL_TERMS:,}. Lower the degree."
        )
    for column in features.categories:
        slots += len(column.levels or ())
    if not slots:
        raise InputError("There is nothing to fit: no features and no intercept.")
    if scores * slots <= _WIDE_FROM:
        return Route(False, scores * slots, MOST_WITH_A_HESSIAN)
    sparse = model.degree == 1 and sparse_panel(features.panels) is not None
    wide = (
        not (model.l1 or sparse or dataset.in_parts)
        and slots > max(dataset.count + 1, _WIDE_FROM)
        and slots * dataset.count <= MOST_WIDE_CELLS
    )
    size = scores * (dataset.count + 1 if wide else slots)
    if needs_hessian or getattr(model, "firth", False) or is_huber(model):
        if size > MOST_WITH_A_HESSIAN:
            raise _too_large(dataset, scores, slots, f"{MOST_WITH_A_HESSIAN:,} for this method")
        return Route(wide, size, MOST_WITH_A_HESSIAN)
    if scores * slots > MOST_PARAMETERS or scores > MOST_CLASSES:
        raise _too_large(
            dataset, scores, slots, f"{MOST_PARAMETERS:,}, in {MOST_CLASSES:,} classes"
        )
    if scores == 1 and not sparse and 2 * dense > slots:
        return Route(wide, size, MOST_WITH_A_HESSIAN)  # each pass costs a large share of a Hessian
    # Without a penalty, a Hessian also gives every standard error, which is worth some time.
    return Route(wide, size, (500 if sparse else 1_000) if model.l1 or model.l2 else 2_000)


def _too_large(dataset: Dataset, scores: int, slots: int, limit: str) -> InputError:
    categories = sorted(dataset.features.categories, key=lambda c: -len(c.levels or ()))
    causes = [f"{c.name!r} has {len(c.levels or ()):,} levels" for c in categories[:3]]
    causes += [f"the target has {scores:,} classes"] * (scores > 1)
    return InputError(
        f"The model has {scores * slots:,} parameters, and the limit is {limit}"
        + (f": {listing(causes)}." if causes else ".")
    )
