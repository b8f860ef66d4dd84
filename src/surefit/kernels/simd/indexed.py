"""Scalar loops: copies of any length, and gathers and scatters, whose rows may collide."""

from typing import Any

import numpy as np
from numba.extending import overload

from surefit.kernels import primitives
from surefit.kernels.simd.pack import SHARED

# Slots are cast to unsigned, which spares the test for a negative index on every row.


@overload(primitives.copy, jit_options=SHARED, strict=False)
def _copy(out: Any, values: Any) -> Any:
    def copy(out: Any, values: Any) -> None:
        for row in range(len(values)):
            out[row] = values[row]

    return copy


@overload(primitives.add_gathered, jit_options=SHARED, strict=False)
def _add_gathered(out: Any, table: Any, slots: Any) -> Any:
    def add_gathered(out: Any, table: Any, slots: Any) -> None:
        for row in range(len(slots)):
            out[row] += table[np.uint64(slots[row])]

    return add_gathered


@overload(primitives.add_scattered, jit_options=SHARED, strict=False)
def _add_scattered(out: Any, slots: Any, values: Any) -> Any:
    def add_scattered(out: Any, slots: Any, values: Any) -> None:
        # Rows of one level wait for each other's sums, which four columns at once can hide.
        whole = len(values) // 4 * 4
        for first in range(0, whole, 4):
            for row in range(len(slots)):
                slot = np.uint64(slots[row])
                for column in range(4):
                    at = np.uint64(first + column)
                    out[slot, at] += values[at, row]
        for column in range(whole, len(values)):
            for row in range(len(slots)):
                out[np.uint64(slots[row]), column] += values[column, row]

    return add_scattered


@overload(primitives.add_crossed, jit_options=SHARED, strict=False)
def _add_crossed(out: Any, first: Any, second: Any, values: Any) -> Any:
    def add_crossed(out: Any, first: Any, second: Any, values: Any) -> None:
        for row in range(len(values)):
            out[np.uint64(first[row]), np.uint64(second[row])] += values[row]

    return add_crossed
