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


def among_threads(make: Callable[[], Batches], rows: int, cells_in_a_row: int) -> Batches:
    """`make()` if the batch is small; otherwise several of them, each with a share of its rows."""
    first = make()
    wanted = min(rows * cells_in_a_row // _CELLS_FOR_A_THREAD, rows // _ROWS_FOR_A_THREAD)
    if wanted < 2 or not first.fused:
        return first
    count = min(1 << wanted.bit_length() - 1, _MOST_SHARES)
    scratch = [first.data, *(make().data for _ in range(count - 1))]
    kernel, outs = tiered(True, first.gradient), np.zeros((count, padded(first.size)))

    def gradient(_: Any, order: Array, start: int, stop: int, params: Array, out: Array) -> float:
        edges = np.linspace(start, stop, min(count, stop - start) + 1).astype(int)

        def share(k: int) -> float:
            return kernel(scratch[k], order, edges[k], edges[k + 1], params, outs[k])

        shares = np.diff(edges) / (stop - start)
        losses = list(in_order(share, range(len(shares))))
        np.einsum("k,kp->p", shares, outs[: len(shares)], out=out)
        return float(shares.dot(losses))

    return first._replace(gradient=gradient, data=None, fused=False)
