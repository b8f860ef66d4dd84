"""What judging an end point yields, for any model."""

from typing import NamedTuple

from surefit.kernels.primitives import Array
from surefit.verdicts.verdict import Verdict


class Finding(NamedTuple):
    verdict: Verdict
    explanation: str
    undetermined: Array | None = None
    """Marks the parameters that the data leave open; `diverging`, those that grow without limit."""
    diverging: Array | None = None
