"""Whether a loss is convex: a proof from its structure, a chord that disproves it, or neither."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.models.plane import affordable_points, losses_at
from surefit.models.specs import LinearModel, is_huber
from surefit.models.surface import Surface
from surefit.verdicts.curvature import extreme_eigenpairs

_MOST_CHORDS, _MOST_CELLS = 4000, 2_000_000
_CLEARLY = 1e-7
"""A loss above its chord by this share of the losses involved is not rounding."""

_ROW_LOSSES = {
    "linear": "½r² is convex in the score",
    "huber": "Huber's loss is convex in the score",
    "logistic": "ln(1 + exp(-y s)) is convex in the score s",
    "softmax": "ln Σ exp(sₖ) is convex in the scores",
    "poisson": "exp(s) - y s is convex in the score s",
}


class Chord(NamedTuple):
    """The loss halfway between two points, and the height of the straight line there."""

    start: Array
    end: Array
    loss: float
    height: float


@dataclass(frozen=True, eq=False, repr=False)
class Convexity:
    convex: bool | None
    """True if proved, False if `chord` disproves it, and None if neither was found."""
    explanation: str
    chord: Chord | None = None

    def __repr__(self) -> str:
        return self.explanation

    def __bool__(self) -> bool:
        """True only if it is proved."""
        return self.convex is True


def proof(surface: Any) -> Convexity | None:
    model: Any = getattr(surface, "model", None)
    formula: Any = getattr(surface, "formula", None)
    is_linear = isinstance(model, LinearModel) and not getattr(model, "firth", False)
    if model is not None and (is_linear or (formula is not None and formula.convex)):
        robust = is_huber(model)
        reason = _ROW_LOSSES["huber" if robust else model.kind if is_linear else "linear"]
        penalty = " So is the penalty." if is_linear and (model.l1 or model.l2) else ""
        return Convexity(
            True,
            f"Convex: {reason}, and scores are linear in the parameters, so each row's loss is "
            f"convex, and so is their mean.{penalty}",
        )
    if model is None:
        from surefit.verdicts.composition import why_convex

        if reasons := why_convex(formula.expression):
            return Convexity(True, f"Convex wherever it is defined: {'; '.join(reasons)}.")
    return None


def search_chords(surface: Surface, window: Array, scale: float | None) -> Convexity:
    """`window` has a row (low, high) for each parameter."""
    rng, (low, high) = np.random.default_rng(0), window.T
    count = min(affordable_points(surface) // 3, _MOST_CELLS // len(low), _MOST_CHORDS) + 4
    starts, ends = rng.uniform(low, high, (2, count, len(low)))
    shares = 2.0 ** -rng.integers(6, size=(count, 1))
    chord, tried = _worst(surface, starts, starts + shares * (ends - starts), scale), count
    # In many dimensions a random chord misses the few directions that curve down.
    for middle in starts[: 3 if len(low) > 50 else 30]:
        if chord is not None:
            break
        try:
            (bend,), (axis,) = extreme_eigenpairs(surface, middle, 1, 1e-2, smallest=True)
        except InputError:  # the loss is not defined there
            continue
        if bend < 0:
            room = np.minimum(middle - low, high - middle) / np.maximum(np.abs(axis), 1e-300)
            moves = room.min() * 3.0 ** -np.arange(8)[:, None] * axis
            chord, tried = _worst(surface, middle - moves, middle + moves, scale), tried + 8
    if chord is None:
        return Convexity(
            None,
            f"Not known: the loss lies below all {tried:,} chords that were tried, but no proof "
            "follows from its structure.",
        )
    return Convexity(
        False,
        f"Not convex: halfway {_between(chord)} the loss is {chord.loss:.8g}, which is above the "
        f"chord's {chord.height:.8g}.",
        chord,
    )


def _worst(surface: Surface, starts: Array, ends: Array, scale: float | None) -> Chord | None:
    first, last, middle = (losses_at(surface, p) for p in (starts, ends, (starts + ends) / 2))
    with np.errstate(all="ignore"):
        sizes, heights = np.abs(first) + np.abs(last) + np.abs(middle), (first + last) / 2
        finite = sizes[np.isfinite(sizes)]
        # A loss near zero may be a difference of much larger numbers.
        floor = scale or (np.median(finite) if len(finite) else 0.0)
        excess = np.nan_to_num((middle - heights) / (sizes + floor), nan=0.0)
    k = int(excess.argmax())
    if not excess[k] > _CLEARLY:
        return None
    return Chord(starts[k].copy(), ends[k].copy(), float(middle[k]), float(heights[k]))


def _between(chord: Chord) -> str:
    if len(chord.start) > 4:
        return "along the chord"
    start, end = (", ".join(f"{value:.6g}" for value in point) for point in chord[:2])
    return f"from ({start}) to ({end})"
