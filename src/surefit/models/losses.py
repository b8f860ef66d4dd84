"""The loss of one row, as a function of the model's score for it. Nothing here knows of X.

Each returns the loss with its first and second derivatives in the score. These very functions
run on NumPy arrays, on torch tensors and, compiled, on SIMD registers.
"""

from collections.abc import Callable
from typing import TypeAlias

from surefit.kernels.primitives import (
    Values,
    exp,
    line_number,
    lines,
    log,
    log1p,
    maximum,
    minimum,
    portable,
    sum_of_lines,
    top_of_lines,
    where,
)

Loss: TypeAlias = Callable[[Values, Values], tuple[Values, Values, Values]]


@portable
def squared(score: Values, target: Values) -> tuple[Values, Values, Values]:
    """½ (score - target)²."""
    residual = score - target
    return 0.5 * residual * residual, residual, 1.0


@portable
def huber(score: Values, target: Values, bend: Values) -> tuple[Values, Values, Values]:
    """½ r² while the residual r is within `bend`, then the line bend (|r| - ½ bend)."""
    residual = score - target
    slope = minimum(maximum(residual, -bend), bend)
    return slope * (residual - 0.5 * slope), slope, where(abs(residual) > bend, 0.0, 1.0)


@portable
def logistic(score: Values, label: Values) -> tuple[Values, Values, Values]:
    """ln(1 + exp(-y score)), where y is -1 for the label 0 and +1 for the label 1."""
    sign = 2.0 * label - 1.0
    margin = sign * score
    odds = exp(-abs(margin))  # of the less likely class, so it cannot overflow
    likelier = 1.0 / (1.0 + odds)
    rarer = odds * likelier
    wrong = where(margin > 0.0, rarer, likelier)
    return log1p(odds) + maximum(-margin, 0.0), -sign * wrong, rarer * likelier


@portable
def poisson(score: Values, count: Values) -> tuple[Values, Values, Values]:
    """μ - y - y ln(μ / y), for the mean μ = exp(score) and the count y.

    It is the negative log likelihood less its value at μ = y, which keeps large counts' digits.
    """
    mean = exp(score)
    excess = mean - count
    return excess - count * (score - log(where(count > 0.0, count, 1.0))), excess, mean


@portable
def softmax(scores: Values, at: Values, label: Values, chances: Values) -> Values:
    """ln Σₖ exp(scoreₖ) - score of the label, for the rows `at`.

    The probabilities p are left in `chances`, and the slopes pₖ - [k is the label] in `scores`.
    """
    top = scores[0, at]
    for k in lines(scores):
        top = maximum(top, top_of_lines(scores[k, at]))
    lead, own, others = 0.0, 0.0, 0.0
    for k in lines(scores):
        shifted, is_own = scores[k, at] - top, label == line_number(k, top)
        odds = exp(shifted)
        chances[k, at] = odds
        lead = lead + sum_of_lines(where(is_own, shifted, 0.0))
        own = own + sum_of_lines(where(is_own, odds, 0.0))
        others = others + sum_of_lines(where(is_own, 0.0, odds))
    # The other classes are summed apart, since 1 - p loses every digit as p nears 1.
    share = 1.0 / (own + others)
    for k in lines(scores):
        chances[k, at] = chances[k, at] * share
        scores[k, at] = where(label == line_number(k, top), -others * share, chances[k, at])
    return log1p(others + (own - 1.0)) - lead
