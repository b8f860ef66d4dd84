"""Sharing a large batch among the threads."""

from collections.abc import Callable
from typing import Any

import numpy as np

from surefit.kernels.compiler import tiered
from surefit.kernels.primitives import Array, padded
from surefit.kernels.threads import in_order
from surefit.models.surface import Batches

_CELLS_FOR_A_THREAD = 2_000_000
_ROWS_FOR_A_THREAD = 512
_MOST_SHARES = 8


def among_threads(make: Callable[[int], Batches], rows: int, cells_in_a_row: int) -> Batches:
    """`make(rows)` if the batch is small; otherwise several, each with a share of its rows."""
    wanted = min(rows * cells_in_a_row // _CELLS_FOR_A_THREAD, rows // _ROWS_FOR_A_THREAD)
    count = min(1 << max(wanted, 1).bit_length() - 1, _MOST_SHARES)
    first = make(-(-rows // count))
    if count == 1 or not first.fused:
        return first
    scratch = [first.data, *(make(-(-rows // count)).data for _ in range(count - 1))]
    kernel, outs = tiered(True, first.gradient), np.zeros((count, padded(first.size)))

    def gradient(_: Any, order: Array, start: int, stop: int, params: Array, out: Array) -> float:
        edges = [*range(start, stop, -(-(stop - start) // count)), stop]

        def share(k: int) -> float:
            return kernel(scratch[k], order, edges[k], edges[k + 1], params, outs[k, : len(out)])

        shares = np.diff(edges) / (stop - start)
        losses = list(in_order(share, range(len(shares))))
        np.einsum("k,kp->p", shares, outs[: len(shares), : len(out)], out=out)
        return float(shares.dot(losses))

    return first._replace(gradient=gradient, data=None, fused=False)
