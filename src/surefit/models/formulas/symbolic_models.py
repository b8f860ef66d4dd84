"""Each model's scores and loss in symbols, as a textbook writes them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sympy
from sympy import Symbol

from surefit.data.basis import factors_of_terms
from surefit.models.formulas.functions import absolute, larger, relu, sigmoid, smaller, step


class Names:
    """Hands out symbols that none of the user's has."""

    def __init__(self, taken: Sequence[str]) -> None:
        self.taken = set(taken)

    def new(self, name: str) -> Any:
        while name in self.taken:
            name += "_"
        self.taken.add(name)
        return Symbol(name)


class RowLoss(NamedTuple):
    """One row's loss, and its first and second derivatives in the scores."""

    value: Any
    slopes: list[Any]
    bends: list[list[Any]]
    definitions: dict[Any, Any]
    remark: str = ""


def row_loss(kind: str, scores: list[Any], names: Names) -> RowLoss:
    """In a "free softmax", every class has a score, and none is the reference."""
    if kind.endswith("softmax"):
        return _softmax(scores, kind == "softmax", names)
    (score,), y = scores, names.new("y")
    if kind == "logistic":
        p = names.new("p")
        value = -y * sympy.log(p) - (1 - y) * sympy.log(1 - p)
        remark = f"{y} is 1 for the second class, and 0 for the first."
        return RowLoss(value, [p - y], [[p * (1 - p)]], {p: sigmoid(score)}, remark)
    if kind == "poisson":
        mu = names.new("mu")
        remark = f"The term log({y}!) is left out, since no parameter changes it."
        return RowLoss(mu - y * score, [mu - y], [[mu]], {mu: sympy.exp(score)}, remark)
    r = names.new("r")
    if kind == "huber":
        bend, pull = names.new("bend"), names.new("c")
        definitions = {r: score - y, pull: smaller(larger(r, -bend), bend)}
        return RowLoss(pull * (r - pull / 2), [pull], [[step(bend - absolute(r))]], definitions)
    return RowLoss(r**2 / 2, [r], [[sympy.S.One]], {r: score - y})


def _softmax(scores: list[Any], reference: bool, names: Names) -> RowLoss:
    ys, ps = ([names.new(f"{stem}{k + 1}") for k in range(len(scores))] for stem in "yp")
    total = names.new("Z")
    definitions = {total: int(reference) + sum(map(sympy.exp, scores))}
    definitions |= {p: sympy.exp(score) / total for p, score in zip(ps, scores)}
    value = sympy.log(total) - sum(y * score for y, score in zip(ys, scores))
    bends = [[p * (int(p == q) - q) for q in ps] for p in ps]
    remark = f"{ys[0]} is 1 for a row of class 1, and so on."
    remark += " Class 0 is the reference, with score 0." * reference
    return RowLoss(value, [p - y for p, y in zip(ps, ys)], bends, definitions, remark)


def linear_scores(
    inputs: list[Any], degree: int, intercept: bool, count: int, names: Names
) -> tuple[list[Any], list[Any]]:
    """The scores, and the parameters in the order of `Fit.names`."""
    factors = factors_of_terms(len(inputs), degree, intercept)
    terms = [sympy.Mul(*(inputs[j] for j in term)) for term in factors]
    rows = [
        [names.new(f"phi{_prefix(k, count)}{j + (not intercept)}") for j in range(len(terms))]
        for k in range(count)
    ]
    scores = [sympy.Add(*(phi * term for phi, term in zip(row, terms))) for row in rows]
    return scores, [phi for row in rows for phi in row]


def network_scores(
    inputs: list[Any], units: int, count: int, names: Names
) -> tuple[list[Any], list[Any]]:
    joint = "_" * (max(units, len(inputs)) > 9)
    thetas = [
        [names.new(f"theta{k + 1}{joint}{j}") for j in range(len(inputs) + 1)] for k in range(units)
    ]
    hidden = [relu(row[0] + sum(t * x for t, x in zip(row[1:], inputs))) for row in thetas]
    scores, phis = linear_scores(hidden, 1, True, count, names)
    return scores, phis + [theta for row in thetas for theta in row]


def _prefix(score: int, count: int) -> str:
    return f"{score + 1}_" if count > 1 else ""
