"""Where the data suggest putting a peak, an edge or a frequency."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from surefit.data.blocks import TARGET, WEIGHT
from surefit.kernels.primitives import Array

_OVERSAMPLING = 4
_MOST_BINS = 1 << 16


class Site(NamedTuple):
    """For each candidate, an anchor at which a feature lies, and a probe at which it is sized."""

    x: Array
    """(inputs, 2, candidates): the anchor, then the probe."""
    y: Array
    """The target at the anchor."""


class Guide:
    def __init__(self, x: Array, sides: Array, residuals: Array, rng: np.random.Generator) -> None:
        self.x, self.sides, self.rng = x, sides, rng
        misfit = np.nan_to_num(residuals * np.sqrt(sides[WEIGHT]), posinf=0.0, neginf=0.0)
        self.misfit = misfit / (np.abs(misfit).max() or 1.0)
        squares = np.square(self.misfit)
        self.chances = 0.5 / len(squares) + 0.5 * (squares + 1e-300) / (squares + 1e-300).sum()
        self._spectra: dict[int, tuple[Array, float]] = {}

    @cached_property
    def _distinct(self) -> list[tuple[Array, Array]]:
        return [np.unique(column, return_inverse=True) for column in self.x]

    def site(self, count: int, beyond: float = 0.2) -> Site:
        """Anchors favour ill-fitted rows, and the share `beyond` lie outside the data.

        A probe is from one to all of the distinct values away, evenly on a log scale.
        """
        rows = self._drawn(np.cumsum(self.chances), count)
        x = np.empty((len(self.x), 2, count))
        for (values, places), (anchor, probe) in zip(self._distinct, x):
            (far, way, outside, reach), place = self.rng.random((4, count)), places[rows]
            steps = np.where(way < 0.5, 1, -1) * (len(values) ** far).astype(int)
            steps = np.where((place + steps < 0) | (place + steps >= len(values)), -steps, steps)
            probe[:] = values[np.clip(place + steps, 0, len(values) - 1)]
            gap = (values[-1] - values[0]) * 10 ** (3 * reach - 2.3)
            edge = np.where(outside < 0.6 * beyond, values[0] - gap, values[-1] + gap)
            anchor[:] = np.where(outside < beyond, edge, values[place])
        return Site(x, self.sides[TARGET, rows])

    def frequencies(self, column: int, count: int) -> Array:
        """Radians per unit of an input: mostly the periodogram's peaks, and never an alias."""
        if column not in self._spectra:
            self._spectra[column] = self._spectrum(column)
        summed, step = self._spectra[column]
        kind, within, harmonic = self.rng.random((3, count))
        peaks = self._drawn(summed, count) + within - 0.5
        # A product of waves shows as their sum and difference, and sin(x)² as twice the angle.
        mixed = np.abs(peaks + np.where(harmonic < 0.3, -1, 1) * np.roll(peaks, 1)) / 2
        peaks = np.where((harmonic > 0.15) & (harmonic < 0.45), mixed, peaks)
        peaks *= np.where(harmonic < 0.1, 0.5, np.where(harmonic > 0.95, 2.0, 1.0))
        chosen = np.where(kind < 0.7, peaks, 0.5 * (2 * len(summed)) ** within)
        return step * np.minimum(chosen, len(summed) - 1)

    def _spectrum(self, column: int) -> tuple[Array, float]:
        """The running sum of a sharpened periodogram, and its spacing."""
        values = self._distinct[column][0]
        if len(values) < 2:
            return np.arange(1.0, 3.0), 1.0
        span, gaps = values[-1] - values[0], np.sort(np.diff(values))
        # Uneven spacing resolves frequencies beyond the limit that the mean spacing would set.
        close = gaps[max(len(gaps) // 40, min(len(gaps) // 8, 10))]
        bins = round(min(span / close, 8 * len(values), _MOST_BINS))
        places = np.rint((self.x[column] - values[0]) * (bins / span)).astype(int)
        roots = np.sqrt(self.sides[WEIGHT])
        centred = self.misfit - roots * (self.misfit @ roots / (roots @ roots))
        length = 1 << math.ceil(math.log2(_OVERSAMPLING * (bins + 1)))
        heights = np.abs(np.fft.rfft(np.bincount(places, centred * roots), length))
        heights /= heights.max() or 1.0
        return np.cumsum(np.square(np.square(heights)) + 1e-12), math.tau * bins / (span * length)

    def _drawn(self, summed: Array, count: int) -> Array:
        return summed[:-1].searchsorted(self.rng.random(count) * summed[-1])

    def sample(self, count: int) -> tuple[Array, Array]:
        """About `count` rows, so chosen and weighted that a narrow feature is not missed."""
        chances = np.minimum(count * self.chances, 1.0)
        chosen = self.rng.random(len(chances)) < chances
        sides = self.sides[:, chosen]
        sides[WEIGHT] /= chances[chosen]
        return self.x[:, chosen], sides

    def shows_pattern(self) -> bool:
        """Whether neighbouring residuals are related, beyond what chance would give."""
        ranks = self.misfit.argsort().argsort() - (len(self.misfit) - 1) / 2
        ordered = ranks[self.x.argsort(axis=1)]
        related = np.abs([np.vecdot(ordered[:, lag:], ordered[:, :-lag]) for lag in (1, 2)]).max()
        return bool(related * math.sqrt(len(ranks)) > 2.6 * (ranks @ ranks))
