"""The path that an optimiser took."""

from dataclasses import dataclass

from surefit.kernels.primitives import Array


@dataclass(frozen=True, eq=False)
class History:
    """One entry for each recorded step, from the start (step 0) to the end point.

    A long run keeps evenly spaced steps, so its memory is bounded.
    """

    step: Array
    epoch: Array
    """How many passes over the rows had been made."""
    loss: Array
    """Over all the rows, even where the steps used batches."""
    params: Array
    """(entries, parameters)."""
    gradient_norm: Array

    def __len__(self) -> int:
        return len(self.step)
