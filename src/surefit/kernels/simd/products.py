"""Matrix products on blocks, in tiles that stay in registers.

BLAS is no use here: on a block that fits the cache, its packing and locking cost as much as the
arithmetic, and it cannot skip half of a weighted symmetric product.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from surefit.kernels import primitives
from surefit.kernels.simd.pack import (
    INT64,
    SHARED,
    WIDE,
    Pack,
    call,
    element_pointer,
    lane_sum,
    load,
    splat,
    store,
)

# Tile sizes fill the 32 registers of AVX-512, or the 16 of AVX2.
_HEIGHT, _WIDTH = (4, 4) if WIDE else (3, 3)
_SINGLE_WIDTH = 4
_PANEL_BYTES = 256 * 1024  # what stays in the second-level cache while the other side streams by


class _Matrix:
    """A two-dimensional array, as seen by an emitter."""

    def __init__(self, context: Any, builder: Any, kind: Any, array: Any) -> None:
        shape = context.make_array(kind)(context, builder, array).shape
        self.height, self.width = cgutils.unpack_tuple(builder, shape)
        self.element = context.get_data_type(kind.dtype)
        self.at: Callable[[Any, Any], Any] = lambda row, column: element_pointer(
            context, builder, kind, array, [row, column]
        )


def _run(builder: Any, first: Any, count: int, stop: Any, step: int = 1) -> list[Any]:
    """`count` indices from `first`. Those past the edge repeat the last, so edges need no code."""
    last = builder.sub(stop, INT64(step))
    indices = [builder.add(first, INT64(k * step)) for k in range(count)]
    return [builder.select(builder.icmp_signed("<", at, last), at, last) for at in indices]


def _outer_sums(
    builder: Any, stop: Any, step: int, factors: Callable[[Any], Any], like: _Matrix, *sizes: int
) -> list[list[Any]]:
    """Sum the outer product of the two lists of registers that `factors` gives at each index."""
    height, width, lanes = sizes
    zero = ir.VectorType(like.element, lanes)(None)
    cells = [
        [cgutils.alloca_once_value(builder, zero) for _ in range(width)] for _ in range(height)
    ]
    with cgutils.for_range_slice(builder, INT64(0), stop, INT64(step)) as (index, _):
        left, right = factors(index)
        for a, row in zip(left, cells):
            for b, cell in zip(right, row):
                builder.store(call(builder, "fmuladd", a, b, builder.load(cell)), cell)
    return [[builder.load(cell) for cell in row] for row in cells]


def tile(emit: Callable[..., None], height: int, width: int) -> Any:
    @intrinsic
    def tile(typing_context: Any, out: Any, left: Any, right: Any, i: Any, j: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
            matrices = [
                _Matrix(context, builder, *pair) for pair in zip(signature.args, values[:3])
            ]
            emit(builder, *matrices, *values[3:], height, width, Pack(right.dtype).lanes)

        return types.void(out, left, right, types.intp, types.intp), lower

    return tile


def _dots(
    builder: Any, out: _Matrix, left: _Matrix, right: _Matrix, i: Any, j: Any, *sizes: int
) -> None:
    height, width, lanes = sizes
    rows, columns = _run(builder, i, height, left.height), _run(builder, j, width, right.height)

    def factors(at: Any) -> Any:
        sides = (left, rows), (right, columns)
        return [[load(builder, side.at(k, at), lanes) for k in run] for side, run in sides]

    sums = _outer_sums(builder, left.width, lanes, factors, right, *sizes)
    # Every cell is read before any is written, so a repeated edge cell is added to only once.
    cells = [out.at(row, column) for row in rows for column in columns]
    before = [builder.load(cell) for cell in cells]
    for cell, old, register in zip(cells, before, (each for row in sums for each in row)):
        builder.store(builder.fadd(old, builder.fpext(lane_sum(builder, register), old.type)), cell)


def combination(
    builder: Any,
    out: _Matrix,
    coefficients: _Matrix,
    terms: _Matrix,
    i: Any,
    j: Any,
    *sizes: int,
    add: bool = False,
) -> None:
    height, width, lanes = sizes
    rows, starts = _run(builder, i, height, out.height), _run(builder, j, width, out.width, lanes)

    def factors(term: Any) -> Any:
        weights = [splat(builder, builder.load(coefficients.at(row, term)), lanes) for row in rows]
        return weights, [load(builder, terms.at(term, start), lanes) for start in starts]

    sums = _outer_sums(builder, terms.height, 1, factors, terms, *sizes)
    registers = [register for row in sums for register in row]
    cells = [out.at(row, start) for row in rows for start in starts]
    if add:
        registers = [builder.fadd(load(builder, c, lanes), r) for c, r in zip(cells, registers)]
    for cell, register in zip(cells, registers):
        store(builder, register, cell)


_dot_tile, _dot_strip = tile(_dots, _HEIGHT, _WIDTH), tile(_dots, 1, _SINGLE_WIDTH)
_combination_tile = tile(combination, _HEIGHT, _WIDTH)
_combination_strip = tile(combination, 1, _SINGLE_WIDTH)


@overload(primitives.combine, jit_options=SHARED, strict=False)
def _combine(out: Any, coefficients: Any, terms: Any) -> Any:
    lanes = Pack(terms.dtype).lanes

    def combine(out: Any, coefficients: Any, terms: Any) -> None:
        if len(out) == 1:
            for j in range(0, out.shape[1], _SINGLE_WIDTH * lanes):
                _combination_strip(out, coefficients, terms, 0, j)
            return
        for j in range(0, out.shape[1], _WIDTH * lanes):
            for i in range(0, len(out), _HEIGHT):
                _combination_tile(out, coefficients, terms, i, j)

    return combine


@primitives.portable
def _add_tiles(out: Any, left: Any, right: Any, lower_only: bool) -> None:
    panel = _WIDTH * max(1, _PANEL_BYTES // (_WIDTH * right.shape[1] * right.itemsize))
    for first in range(0, len(right), panel):
        for i in range(0, len(left), _HEIGHT):
            stop = min(first + panel, len(right), i + _HEIGHT if lower_only else len(right))
            for j in range(first, stop, _WIDTH):
                _dot_tile(out, left, right, i, j)


@overload(primitives.add_dots, jit_options=SHARED, strict=False)
def _add_dots(out: Any, left: Any, right: Any) -> Any:
    def add_dots(out: Any, left: Any, right: Any) -> None:
        if len(left) == 1:
            for j in range(0, len(right), _SINGLE_WIDTH):
                _dot_strip(out, left, right, 0, j)
        else:
            _add_tiles(out, left, right, False)

    return add_dots


@overload(primitives.add_lower_dots, jit_options=SHARED, strict=False)
def _add_lower_dots(out: Any, left: Any, right: Any) -> Any:
    return lambda out, left, right: _add_tiles(out, left, right, True)
