"""The compiled twins of `surefit.kernels.matrices`."""

from functools import partial
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload
from numba.np.arrayobj import populate_array

from surefit.kernels import matrices
from surefit.kernels.primitives import packs
from surefit.kernels.simd.pack import INT64, SHARED, WIDE, Pack, builtin
from surefit.kernels.simd.products import combination, tile

# The tallest tile that the registers hold, for each width in packs.
_HEIGHTS = {4: 6, 3: 8, 2: 8, 1: 8} if WIDE else {4: 2, 3: 4, 2: 6, 1: 8}


@overload(matrices.multiply, jit_options=SHARED, strict=False, prefer_literal=True)
def _multiply(out: Any, left: Any, right: Any, add: Any) -> Any:
    if not isinstance(add, types.BooleanLiteral):
        return None
    lanes, emit = Pack(right.dtype).lanes, partial(combination, add=add.literal_value)
    four, three, two, one = (tile(emit, height, width) for width, height in _HEIGHTS.items())
    heights = tuple(reversed(_HEIGHTS.values()))

    def multiply(out: Any, left: Any, right: Any, add: Any) -> None:
        for j in range(0, out.shape[1], 4 * lanes):
            width = min((out.shape[1] - j) // lanes, 4)
            for i in range(0, len(out), heights[width - 1]):
                if width == 4:
                    four(out, left, right, i, j)
                elif width == 3:
                    three(out, left, right, i, j)
                elif width == 2:
                    two(out, left, right, i, j)
                else:
                    one(out, left, right, i, j)

    return multiply


@overload(matrices.add_picked_rows, jit_options=SHARED, strict=False)
def _add_picked_rows(out: Any, table: Any, picks: Any) -> Any:
    def add_picked_rows(out: Any, table: Any, picks: Any) -> None:
        for row in range(len(out)):
            for at in packs(out):
                out[row, at] = out[row, at] + table[picks[row], at]

    return add_picked_rows


@overload(matrices.add_to_picked_rows, jit_options=SHARED, strict=False)
def _add_to_picked_rows(table: Any, picks: Any, values: Any) -> Any:
    def add_to_picked_rows(table: Any, picks: Any, values: Any) -> None:
        for row in range(len(values)):
            for at in packs(values):
                table[picks[row], at] = table[picks[row], at] + values[row, at]

    return add_to_picked_rows


@overload(matrices.transpose, jit_options=SHARED, strict=False)
def _transpose(out: Any, values: Any) -> Any:
    def transpose(out: Any, values: Any) -> None:
        # Long rows can all fall on one set of the cache, which holds eight of them.
        whole = len(values) // 8 * 8
        for first in range(0, whole, 8):
            for i in range(values.shape[1]):
                for j in range(8):
                    out[i, np.uint64(first + j)] = values[np.uint64(first + j), i]
        for j in range(whole, len(values)):
            for i in range(values.shape[1]):
                out[i, j] = values[j, i]

    return transpose


def _as_matrix(values: Any, *_: Any) -> Any:
    return values.copy(ndim=2, layout="C") if isinstance(values, types.Array) else None


@builtin(matrices.shaped, _as_matrix, types.Array, types.Integer, types.Integer)
def _shaped(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    kind = signature.args[0]
    vector = context.make_array(kind)(context, builder, given[0])
    view = context.make_array(signature.return_type)(context, builder)
    item = INT64(kind.dtype.bitwidth // 8)
    strides = [builder.mul(given[2], item), item]
    populate_array(view, vector.data, list(given[1:]), strides, item, None)
    return view._getvalue()


@overload(matrices.pick, jit_options=SHARED, strict=False)
def _pick(out: Any, values: Any, picks: Any) -> Any:
    def pick(out: Any, values: Any, picks: Any) -> None:
        for k in range(len(picks)):
            out[k] = values[picks[k]]

    return pick
