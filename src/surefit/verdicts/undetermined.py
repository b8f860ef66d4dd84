"""Which parameters the data leave open, and which references leave the fewest so."""

from dataclasses import replace

import numpy as np

from surefit.data.dataset import Features
from surefit.kernels.lengths import row_lengths
from surefit.kernels.primitives import Array
from surefit.models.terms import Terms, name_terms
from surefit.solvers.solution import Flat

_MOST_TRIED = 12


def moving(terms: Terms, flat: Flat | None) -> Array:
    """For each parameter, whether some flat direction changes it by more than rounding could."""
    if flat is None:
        return np.zeros(len(terms.labels) * (len(terms.classes[1:]) or 1), bool)
    noise = row_lengths(terms.parameters(flat.root))[:, None] * flat.blur
    return (np.abs(terms.parameters(flat.directions)) > 4 * noise).any(axis=1)


def steady_references(features: Features, terms: Terms, flat: Flat) -> Terms:
    """Terms whose reference class and levels are not themselves separated.

    Every contrast with a separated reference is infinite, which would hide the finite ones.
    """
    mix = np.random.default_rng(0).normal(size=(flat.directions.shape[1], 2))
    # Two random mixtures stand for all the directions, and a few for the whole root.
    sketch = np.random.default_rng(1).normal(size=(flat.root.shape[1], 8)) / 2
    flat = Flat(flat.directions @ mix, flat.blur @ np.abs(mix), flat.root @ sketch)

    def open_count(candidate: Terms) -> int:
        return int(moving(candidate, flat).sum())

    if terms.classes:
        tried = range(min(len(terms.classes), 4 * _MOST_TRIED))
        terms = min((replace(terms, reference_class=k) for k in tried), key=open_count)
    for category, count in enumerate(terms.basis.level_counts):
        if terms.references[category] is None:
            continue
        candidates = []
        levels = list(range(min(count, _MOST_TRIED) if count < 500 else 1))
        if count > _MOST_TRIED:
            levels.append(_commonest(flat.directions[:, 0], terms, category))
        for level in levels:
            references = [*terms.references[:category], level, *terms.references[category + 1 :]]
            candidates.append(
                name_terms(features, terms.basis, terms.classes, references, terms.reference_class)
            )
        terms = min(candidates, key=open_count)
    return terms


def _commonest(direction: Array, terms: Terms, category: int) -> int:
    """The first level that moves as most do. Those that are not separated all move alike."""
    each_score = direction.reshape(-1, terms.basis.size)[:, terms.basis.level_slots()[category]]
    moves = each_score[0] - each_score[1:].sum(axis=0) / max(len(each_score) - 1, 1)
    ordered = np.sort(moves)
    value = ordered[np.diff(ordered).argmin()]
    return int((np.abs(moves - value) <= 1e-7 * np.ptp(ordered)).argmax())
