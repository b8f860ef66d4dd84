"""Everything that a fit found. It holds no training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from surefit.data.tables import Table
from surefit.kernels.primitives import Array
from surefit.solvers.history import History
from surefit.verdicts.verdict import Verdict


class Model(Protocol):
    @property
    def kind(self) -> str: ...
    @property
    def title(self) -> str: ...


class Predictor(Protocol):
    def scores(self, table: Table) -> Array:
        """(scores, rows): the prediction, or the classes' logits. NaN where an input is missing."""


@dataclass(frozen=True)
class Statistics:
    """How well the model fits its own rows. None where a figure has no meaning."""

    r_squared: float | None = None
    adjusted_r_squared: float | None = None
    log_likelihood: float | None = None
    aic: float | None = None
    bic: float | None = None
    accuracy: float | None = None
    auc: float | None = None
    overdispersion: float | None = None
    """Of counts: how many times the variance that Poisson's law allows they have."""
    failure: str | None = None
    """Why there are no figures."""


@dataclass(frozen=True, eq=False)
class Sandwich:
    kind: str
    mix: Array
    """`covariance_root` times this is the root of the robust covariance."""


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    model: Model
    target: str
    names: list[str]
    params: Array
    stderr: Array
    """NaN where a parameter has none."""
    loss: float
    """The mean over the rows of ½r² or of the negative log likelihood, plus the penalty."""
    verdict: Verdict
    explanation: str
    undetermined: list[str]
    diverging: list[str]
    """Those of the undetermined parameters that grow without limit."""
    rows: int
    rows_dropped: int
    missing: dict[str, int]
    """How many rows lacked a value in each column."""
    predictor: Predictor
    history: History | None = None
    """The path of the optimiser, if one was named."""
    classes: list[Any] | None = None
    rss: float | None = None
    rank: int | None = None
    residual_dof: float | None = None
    covariance_root: Array | None = None
    """Times its transpose and `dispersion`, the covariance of the determined parameters."""
    basis_root: Array | None = None
    """`covariance_root` in the predictor's own well-conditioned basis: (scores × slots, rank)."""
    flat_directions: Array | None = None
    """Columns along which the parameters can move without changing any training row's score."""
    spectrum: Array | None = None
    """The design's singular values, where they cannot be found from the two fields above."""
    dispersion: float = 1.0
    """The residual variance, where it was estimated from the data."""
    details: Any = None
    """A dataclass of what only this kind of model has."""
    notes: Sequence[str] = ()
    """What was assumed or chosen on the user's behalf."""
    sandwich: Sandwich | None = None
    """Set where `stderr` is robust to unequal variances."""
    weighting: str | None = None
    """What weighted the rows: "", "weights", "sigma" or "weights and sigma"."""
    statistics: Statistics | None = None
    flat_probes: Array | None = None
    """Directions that move a prediction further than the root does only if it is undetermined."""
