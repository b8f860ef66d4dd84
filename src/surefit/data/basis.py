"""The well-conditioned coordinates in which a linear-predictor model is fitted and evaluated.

Each number x becomes u = (x - centre) × scale, and polynomial terms are built from the u. A
coefficient vector holds the dense terms (the intercept, each u, then their products), followed by
one slot for every level of every category.
"""

import math
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations_with_replacement, pairwise

import numpy as np

from surefit.kernels.primitives import Array, exact_product

CHEBYSHEV_FROM_DEGREE = 7
"""From here on, plain powers are so nearly parallel that Chebyshev's recurrence is used."""

_NO_PRODUCTS = np.empty((0, 3), np.int64)


def count_terms(numbers: int, degree: int, intercept: bool) -> int:
    return math.comb(numbers + degree, degree) - (not intercept)


@lru_cache(maxsize=8)
def factors_of_terms(numbers: int, degree: int, intercept: bool) -> list[tuple[int, ...]]:
    """For each dense term in order, the number columns that it multiplies."""
    sizes = range(not intercept, degree + 1 if numbers else 1)
    return [term for size in sizes for term in combinations_with_replacement(range(numbers), size)]


@lru_cache(maxsize=8)
def product_recipe(numbers: int, degree: int, intercept: bool) -> Array:
    """Rows (j, a, b), one for each product: it is u[j] × term[a] - damping[j] × term[b].

    b is -1 where there is no such term.
    """
    if degree < 2:
        return _NO_PRODUCTS
    terms = factors_of_terms(numbers, degree, intercept)
    position = {term: k for k, term in enumerate(terms)}
    recipe = [
        (term[-1], position[term[:-1]], position.get(term[:-2], -1) if term[-1] == term[-2] else -1)
        for term in terms
        if len(term) > 1
    ]
    return np.array(recipe, np.int64).reshape(-1, 3)


@dataclass(slots=True)
class Basis:
    degree: int
    intercept: bool
    centre: Array
    scale: Array
    damping: Array
    level_counts: tuple[int, ...] = ()
    sparse: bool = False
    """Whether blocks hold sparse columns as their entries. Few may be centred, and degree is 1."""
    dense: int = field(init=False)
    size: int = field(init=False)

    def __post_init__(self) -> None:
        self.dense = count_terms(len(self.centre), self.degree, self.intercept)
        self.size = self.dense + sum(self.level_counts)

    @classmethod
    def raw(
        cls, numbers: int, degree: int = 1, intercept: bool = False, levels: tuple[int, ...] = ()
    ) -> "Basis":
        """The user's own columns and their plain powers."""
        return cls(
            degree, intercept, np.zeros(numbers), np.ones(numbers), np.zeros(numbers), levels
        )

    @property
    def recipe(self) -> Array:
        return product_recipe(len(self.centre), self.degree, self.intercept)

    def level_slots(self) -> list[slice]:
        """Where each category's levels lie."""
        ends = np.cumsum([self.dense, *self.level_counts]).tolist()
        return [slice(start, stop) for start, stop in zip(ends, ends[1:])]  # noqa: RUF007

    def constant_slots(self) -> slice | None:
        """The terms that add up to 1 in every row: the intercept, or else the first category."""
        if self.intercept:
            return slice(0, 1)
        return self.level_slots()[0] if self.level_counts else None

    def expansion(self, origin: Array | float = 0.0, unit: Array | float = 1.0) -> Array:
        """The matrix from dense coefficients to those of the powers of (x - origin) / unit."""
        count, first = len(self.centre), int(self.intercept)
        slope = unit * self.scale
        shift = (origin - self.centre) * self.scale
        terms = factors_of_terms(count, self.degree, self.intercept)
        position = {term: k for k, term in enumerate(terms)}
        expanded = np.eye(len(terms))
        linear = np.arange(first, first + count)
        expanded[linear, linear] = slope
        if self.intercept:
            expanded[linear, 0] = shift
        for row, (j, a, b) in enumerate(self.recipe.tolist(), first + count):
            present = expanded[a].nonzero()[0]
            raised = [position[tuple(sorted((*terms[k], j)))] for k in present.tolist()]
            expanded[row] = shift[j] * expanded[a]
            if b >= 0 and self.damping[j]:
                expanded[row] -= self.damping[j] * expanded[b]
            expanded[row, raised] += slope[j] * expanded[a, present]
        return expanded.T

    def to_raw(self, coefficients: Array) -> Array:
        """Convert (scores, slots, vectors) to the user's own columns and their plain powers."""
        raw = coefficients.copy()
        if self.degree > 1:
            raw[:, : self.dense] = self.expansion() @ coefficients[:, : self.dense]
            return raw
        numbers, scale = (
            slice(self.intercept, self.intercept + len(self.scale)),
            self.scale[:, None],
        )
        for k in range(len(raw)):
            slopes = raw[k, numbers]
            slopes *= scale
            if self.intercept:
                intercepts = raw[k, 0]
                intercepts -= self.centre.dot(slopes)
        return raw

    def to_raw_exactly(self, coefficients: Array, correction: Array) -> Array:
        """`to_raw` of the sum of two vectors, rounded once: raw terms can all but cancel."""
        raw = coefficients + correction
        expansion = self.expansion()
        slots, used = expansion.nonzero()
        factors, exponents = np.frexp(expansion[slots, used])
        parts = [*exact_product(factors, coefficients[used]), factors * correction[used]]
        addends = np.ldexp(parts, exponents).T.ravel()
        edges = (len(parts) * slots.searchsorted(np.arange(len(expansion) + 1))).tolist()
        for slot, (start, stop) in enumerate(pairwise(edges)):
            raw[slot] = math.fsum(addends[start:stop].tolist())
        return raw
