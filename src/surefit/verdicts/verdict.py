"""The verdicts, in order of precedence."""

from enum import StrEnum

CLOSE = 1e-8
"""A loss is close to its least value within this share of the constant model's loss."""


class Verdict(StrEnum):
    NO_FINITE_MINIMUM = "no_finite_minimum"
    """The loss falls for ever along some direction."""
    STOPPED_EARLY = "stopped_early"
    """Training was ended on purpose by the loss on held-out rows."""
    NOT_CONVERGED = "not_converged"
    """The loss can still fall, or the run diverged."""
    SADDLE = "saddle"
    """A stationary point that is no minimum."""
    NOT_UNIQUE = "not_unique"
    """A minimum with flat directions."""
    GLOBAL_MINIMUM = "global_minimum"
    """The loss is convex, and a bound shows it to be close to its least value."""
    LOCAL_MINIMUM = "local_minimum"
    """No direction within the bounds leads down, and the curvature is positive."""
    UNVERIFIED = "unverified"
    """None of the others could be shown."""

    def __repr__(self) -> str:
        return repr(self.value)
