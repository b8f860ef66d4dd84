"""One block's part of the loss of a linear-predictor model, and of its derivatives."""

from typing import Any

from surefit.data.blocks import (
    BEND,
    OFFSET,
    TARGET,
    WEIGHT,
    Block,
    add_gram,
    add_transposed,
    apply_design,
)
from surefit.kernels.primitives import (
    Values,
    add_gathered,
    add_scattered,
    exact_product,
    exact_sum,
    lines,
    packs,
    portable,
    total,
    where,
)
from surefit.kernels.sparse import add_entry_products, add_entry_sums
from surefit.models.losses import Loss, huber, softmax

LOSS, SQUARES = range(2)
_CERTAIN = 1e30


@portable
def apply_loss(loss: Loss, sides: Values, scores: Values, bends: Values) -> Values:
    """The weighted sum of the rows' losses. Several scores for each row mean the softmax loss.

    `scores` become the weighted slopes. `bends` become the weighted curvature of a single score,
    or the probabilities of the classes. Rows that carry a `BEND` have Huber's loss.
    """
    summed = 0.0
    if len(sides) > BEND:
        for at in packs(scores):
            weight, score = sides[WEIGHT, at], scores[0, at] + sides[OFFSET, at]
            bent, pull, within = huber(score, sides[TARGET, at], sides[BEND, at])
            summed = summed + weight * bent
            scores[0, at], bends[0, at] = weight * pull, weight * within
    elif len(scores) == 1:
        for at in packs(scores):
            weight = sides[WEIGHT, at]
            value, slope, curvature = loss(scores[0, at] + sides[OFFSET, at], sides[TARGET, at])
            summed = summed + weight * value
            scores[0, at], bends[0, at] = weight * slope, weight * curvature
    else:
        for at in packs(scores):
            weight = sides[WEIGHT, at]
            summed = summed + weight * softmax(scores, at, sides[TARGET, at], bends)
            for k in lines(scores):
                scores[k, at] = weight * scores[k, at]
    return total(summed)


@portable
def to_margins(scores: Values, labels: Values) -> None:
    """Replace each class's score by the lead that the row's own class has over it."""
    for at in packs(scores):
        label = labels[at]
        if len(scores) == 1:
            scores[0, at] = where(label > 0.0, scores[0, at], -scores[0, at])
        else:
            own = 0.0
            for k in range(len(scores)):
                own = where(label == k, scores[k, at], own)
            for k in range(len(scores)):
                scores[k, at] = own - scores[k, at]


@portable
def evaluate_rows(
    loss: Loss, block: Block, coefficients: Values, away: Values, scores: Values, bends: Values
) -> Values:
    """`apply_loss` at the coefficients, taken to the limit along `away` if that has any rows.

    In the limit, a row rules out every class over which `away` gives it a margin above 1. A count
    above zero has no such limit: its loss grows either way.
    """
    apply_design(block, coefficients, scores)
    if len(away):
        labels, single = block.sides[TARGET], 1.0 if len(scores) == 1 else 0.0
        apply_design(block, away, bends)
        to_margins(bends, labels)
        for k in range(len(scores)):
            for at in packs(scores):
                limit = where(labels[at] * single > 0.0, _CERTAIN, -_CERTAIN)
                left = loss(limit, labels[at] * single)[0]
                scores[k, at] = where((bends[k, at] > 1.0) & (left < 1.0), limit, scores[k, at])
    return apply_loss(loss, block.sides, scores, bends)


@portable
def add_derivatives(
    loss: Loss, block: Block, scratch: Values, given: tuple[Any, ...], sums: tuple[Values, ...]
) -> None:
    """Add the loss, the gradient and, if there is room for any, the Gram matrices of the Hessian.

    The softmax Hessian is made of one Gram matrix for each pair of classes, weighted by pₖ pₗ.
    """
    coefficients, away = given
    totals, gradient, grams = sums
    count, terms = len(coefficients), block.terms
    scores, bends = scratch[:count], scratch[count : 2 * count]
    totals[LOSS] += evaluate_rows(loss, block, coefficients, away, scores, bends)
    add_transposed(gradient, block, scores)
    if len(grams) == 0:
        return
    weights, first, second = scores[0], 1, 0
    for pair in range(len(grams)):
        for at in packs(weights):
            if count == 1:
                weights[at] = bends[0, at]
            else:
                weights[at] = block.sides[WEIGHT, at] * bends[first, at] * bends[second, at]
        add_gram(grams[pair], block, weights, scratch[2 * count :])
        first, second = (first, second + 1) if second + 1 < first else (first + 1, 0)
    for term in lines(terms):
        squares = 0.0
        for at in packs(terms):
            squares = squares + terms[term, at] * terms[term, at]
        totals[SQUARES] += total(squares)


@portable
def add_exact_residuals(
    loss: Loss, block: Block, scratch: Values, given: tuple[Any, ...], sums: tuple[Values, ...]
) -> None:
    """Add the least-squares loss and gradient, computed in twice the working precision.

    A gradient entry is the sum of two rows. The first holds each product rounded to a multiple of
    the last place of `grid`, so that it adds up exactly in any order; the second, what was left.
    """
    coefficients, grid = given
    totals, gradient = sums
    terms, slots, sides, entries = block
    high, low, level = scratch[0], scratch[1], scratch[2]
    for at in packs(high):
        high[at], low[at] = exact_sum(sides[OFFSET, at], -sides[TARGET, at])
    for category in range(len(slots) + 1):
        for at in packs(high):
            level[at] = 0.0
        if category < len(slots):
            add_gathered(level, coefficients, slots[category])
        else:
            add_entry_products(scratch[2:], coefficients[None], len(terms), entries)
        for at in packs(high):
            high[at], lost = exact_sum(high[at], level[at])
            low[at] = low[at] + lost
    for term in range(len(terms)):
        coefficient = coefficients[term]
        for at in packs(high):
            product, error = exact_product(terms[term, at], coefficient)
            high[at], lost = exact_sum(high[at], product)
            low[at] = low[at] + (lost + error)
    summed = 0.0
    for at in packs(high):
        residual, rest = exact_sum(high[at], low[at])
        summed = summed + sides[WEIGHT, at] * loss(residual, 0.0)[0]
        high[at], error = exact_product(sides[WEIGHT, at], residual)
        low[at] = error + sides[WEIGHT, at] * rest
    totals[LOSS] += total(summed)
    for term in range(len(terms)):
        coarse, fine, carrier = 0.0, 0.0, grid[term]
        for at in packs(high):
            product, error = exact_product(terms[term, at], high[at])
            rounded = (product + carrier) - carrier
            coarse = coarse + rounded
            fine = fine + ((product - rounded) + error + terms[term, at] * low[at])
        gradient[0, term] += total(coarse)
        gradient[1, term] += total(fine)
    add_entry_sums(gradient[1:], len(terms), entries, scratch[:1], False)
    for category in range(len(slots)):
        add_scattered(gradient[1:].T, slots[category], scratch[:1])
