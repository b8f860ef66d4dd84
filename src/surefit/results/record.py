"""Everything that a fit found. It holds no training rows."""

import math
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

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values that `json.dumps` writes as strict JSON."""
        return {
            "model": self.model.kind,
            "target": self.target,
            "verdict": self.verdict.value,
            "explanation": self.explanation,
            "loss": _finite(self.loss),
            "rss": _finite(self.rss),
            "params": dict(zip(self.names, map(_finite, self.params))),
            "stderr": dict(zip(self.names, map(_finite, self.stderr))),
            "undetermined": list(self.undetermined),
            "diverging": list(self.diverging),
            "rank": self.rank,
            "rows": self.rows,
            "rows_dropped": self.rows_dropped,
            "missing": dict(self.missing),
            "classes": self.classes and [_plain(label) for label in self.classes],
            "notes": list(self.notes),
        }


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def _plain(label: Any) -> Any:
    return label if isinstance(label, (str, int, float)) else str(label)
