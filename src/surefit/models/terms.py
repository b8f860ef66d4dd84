"""The parameters that users see: their names, their order, and what each is measured against."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np

from surefit.data.basis import Basis, factors_of_terms
from surefit.data.columns import level_text
from surefit.data.dataset import Features
from surefit.kernels.primitives import Array


@dataclass(slots=True)
class Terms:
    """Of one score's slots, those at `order` (None: all) are the parameters called `labels`.

    `references` has the reference level of each category; None where every level has a parameter.
    `classes` is empty unless each class has a score.
    """

    basis: Basis
    labels: Sequence[str]
    order: Array | None
    references: Sequence[int | None]
    classes: Sequence[Any] = ()
    reference_class: int = 0
    chosen: dict[str, float] | None = None
    """The settings of the model that the fit took from the data."""

    def names(self) -> list[str]:
        if not self.classes:
            return list(self.labels)
        shown = (
            level_text(name) for k, name in enumerate(self.classes) if k != self.reference_class
        )
        return [f"{name}:{label}" for name in shown for label in self.labels]

    def positions(self) -> Array:
        """Where each parameter lies among every score's slots."""
        order = np.arange(self.basis.size) if self.order is None else self.order
        scores = (
            np.delete(np.arange(len(self.classes)), self.reference_class) if self.classes else [0]
        )
        return (np.multiply(scores, self.basis.size)[:, None] + order).ravel()

    def contrasts(self, raw: Array) -> Array:
        """From raw (scores, slots, vectors), which it overwrites, to (parameters, vectors)."""
        if self.classes:
            raw = np.delete(raw - raw[self.reference_class], self.reference_class, axis=0)
        if self.references:
            for slots, reference in zip(self.basis.level_slots(), self.references):
                if reference is not None:
                    base = raw[:, slots.start + reference, None].copy()
                    raw[:, slots] -= base
                    raw[:, self.basis.constant_slots()] += base
            raw = raw[:, self.order]
        return raw.reshape(len(raw) * len(self.labels), raw.shape[2])

    def parameters(self, vectors: Array) -> Array:
        """From (scores × slots, vectors) in the basis to (parameters, vectors)."""
        each_score = vectors.reshape(len(self.classes) or 1, self.basis.size, vectors.shape[1])
        return self.contrasts(self.basis.to_raw(each_score))


def name_terms(
    features: Features,
    basis: Basis,
    classes: Sequence[Any] = (),
    references: Sequence[int | None] = (),
    reference_class: int = 0,
) -> Terms:
    """The intercept, each feature in its order, then the products."""
    terms = _name_terms(features, basis, classes, references, reference_class)
    if len(set(terms.labels)) == len(terms.labels):
        return terms
    return _name_terms(quoted(features), basis, classes, references, reference_class)


def quoted(features: Features) -> Features:
    """With backticks around each name that could be taken for a term's, such as `area^2`."""

    def shown(name: str) -> str:
        return f"`{name}`" if name == "intercept" or set(name) & set("^*=") else name

    return replace(
        features,
        names=tuple(map(shown, features.names)),
        number_names=tuple(map(shown, features.number_names)),
        categories=[column._replace(name=shown(column.name)) for column in features.categories],
    )


def _name_terms(
    features: Features,
    basis: Basis,
    classes: Sequence[Any],
    references: Sequence[int | None],
    reference_class: int,
) -> Terms:
    numbers, first = features.number_names, int(basis.intercept)
    labels = ["intercept"] * first
    order: list[int] = []
    if features.categories:
        references = list(references or [0] * len(features.categories))
        if not basis.intercept:
            references[0] = None
        terms_of = {name: [(first + k, name)] for k, name in enumerate(numbers)}
        for column, slots, reference in zip(features.categories, basis.level_slots(), references):
            terms_of[column.name] = [
                (slots.start + code, f"{column.name}={level_text(level)}")
                for code, level in enumerate(column.levels or ())
                if code != reference
            ]
        linear = [term for name in features.names for term in terms_of[name]]
        labels += [label for _, label in linear]
        order = [
            *range(first),
            *(slot for slot, _ in linear),
            *range(first + len(numbers), basis.dense),
        ]
    else:
        labels += numbers
    if basis.degree > 1:
        products = factors_of_terms(len(numbers), basis.degree, basis.intercept)
        labels += [_product_name(numbers, term) for term in products[first + len(numbers) :]]
    slots_shown = np.array(order, np.int64) if features.categories else None
    return Terms(basis, labels, slots_shown, references, classes, reference_class)


def _product_name(numbers: Sequence[str], factors: tuple[int, ...]) -> str:
    powers = [(numbers[column], len(list(run))) for column, run in groupby(factors)]
    return "*".join(name if power == 1 else f"{name}^{power}" for name, power in powers)
