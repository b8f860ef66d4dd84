"""The compiled `read_columns`: from raw addresses to a block."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from surefit.kernels import columns
from surefit.kernels.primitives import portable
from surefit.kernels.simd.pack import (
    INT32,
    INT64,
    SHARED,
    Pack,
    element_pointer,
    load,
    shuffle,
    splat,
    store,
)

_LANES = Pack(types.float64).lanes
_KINDS = [types.uint8 if kind == np.bool_ else from_dtype(kind) for kind in columns.READABLE]
_SIZES = tuple(kind.itemsize for kind in columns.READABLE)
_ROWS_AHEAD = 16


def _read(context: Any, builder: Any, address: Any, kind: Any, lanes: int) -> Any:
    """`lanes` neighbouring values as float64, their type being known only when the code runs."""
    wide = ir.VectorType(ir.DoubleType(), lanes)
    result = cgutils.alloca_once(builder, wide)
    done = builder.append_basic_block()
    switch = builder.switch(kind, done)
    for code, source in enumerate(_KINDS):
        case = builder.append_basic_block()
        switch.add_case(INT64(code), case)
        builder.position_at_end(case)
        pointer = builder.inttoptr(address, context.get_data_type(source).as_pointer())
        is_float = isinstance(source, types.Float)
        convert = builder.fpext if is_float else builder.sitofp if source.signed else builder.uitofp
        builder.store(convert(load(builder, pointer, lanes), wide), result)
        builder.branch(done)
    builder.position_at_end(done)
    return builder.load(result)


@intrinsic
def _read_one(typing_context: Any, address: Any, kind: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(_read(context, builder, values[0], values[1], 1), INT32(0))

    return types.float64(types.int64, types.int64), emit


@intrinsic
def _read_pack(typing_context: Any, address: Any, kind: Any, ahead: Any) -> Any:
    """Also asks for the memory `ahead`: many columns are more streams than a processor follows."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        _prefetch(builder, builder.add(values[0], values[2]))
        return _read(context, builder, values[0], values[1], _LANES)

    return Pack(types.float64)(types.int64, types.int64, types.int64), emit


@intrinsic
def _write(typing_context: Any, out: Any, column: Any, row: Any, pack: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        _store(context, builder, out, values[0], values[1:3], values[3])

    return types.void(out, types.intp, types.intp, pack), emit


def _store(context: Any, builder: Any, kind: Any, out: Any, indices: Any, register: Any) -> None:
    pointer = element_pointer(context, builder, kind, out, indices)
    convert = builder.fptrunc if isinstance(kind.dtype, types.Float) else builder.fptosi
    store(builder, convert(register, ir.VectorType(pointer.type.pointee, _LANES)), pointer)


def _transposed(builder: Any, registers: list[Any]) -> list[Any]:
    """Each round swaps one bit between the number of the register and the number of the lane."""
    registers = list(registers)
    for bit in (1 << power for power in range(_LANES.bit_length() - 1)):
        low = [lane - bit + _LANES if lane & bit else lane for lane in range(_LANES)]
        high = [lane + bit for lane in low]
        for k in (k for k in range(_LANES) if not k & bit):
            pair = registers[k], registers[k + bit]
            registers[k], registers[k + bit] = (shuffle(builder, *pair, at) for at in (low, high))
    return registers


@intrinsic
def _copy_square(
    typing_context: Any, out: Any, column: Any, row: Any, source: Any, rows: Any, maps: Any
) -> Any:
    """Transpose a square of a row-major matrix.

    `source` is (address, stride, type, first row, how many of the columns to keep).
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address, stride, kind, first, kept = cgutils.unpack_tuple(builder, values[3])
        picked = context.make_array(rows)(context, builder, values[4])
        ahead = builder.mul(stride, INT64(_ROWS_AHEAD))
        registers = []
        for k in range(_LANES):
            number = cgutils.alloca_once_value(builder, builder.add(first, INT64(k)))
            with builder.if_then(cgutils.is_not_null(builder, picked.nitems)):
                builder.store(
                    builder.load(builder.gep(picked.data, [builder.load(number)])), number
                )
            start = builder.add(address, builder.mul(builder.load(number), stride))
            _prefetch(builder, builder.add(start, ahead))
            registers.append(_read(context, builder, start, kind, _LANES))
        for k, register in enumerate(_transposed(builder, registers)):
            with builder.if_then(builder.icmp_signed("<", INT64(k), kept), likely=True):
                at = builder.add(values[1], INT64(k))
                centre, scale = (
                    splat(
                        builder,
                        builder.load(element_pointer(context, builder, *pair, [at])),
                        _LANES,
                    )
                    for pair in zip(maps, cgutils.unpack_tuple(builder, values[5]))
                )
                standard = builder.fmul(builder.fsub(register, centre), scale)
                _store(context, builder, out, values[0], [at, values[2]], standard)

    return types.void(out, types.intp, types.intp, source, rows, maps), emit


def _prefetch(builder: Any, address: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, INT32, INT32, INT32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    pointer = builder.inttoptr(address, cgutils.voidptr_t)
    builder.call(function, [pointer, INT32(0), INT32(3), INT32(1)])


@portable
def _side_by_side(table: Any, first: int) -> int:
    """How many columns from `first` on are neighbours in a row-major matrix."""
    count, kind = 1, table[first, 2]
    while (
        first + count < len(table)
        and table[first + count, 0] == table[first, 0] + count * _SIZES[kind]
        and table[first + count, 1] == table[first, 1]
        and table[first + count, 2] == kind
    ):
        count += 1
    return count


@overload(columns.read_columns, jit_options=SHARED, strict=False)
def _read_columns(
    out: Any, table: Any, rows: Any, start: Any, stop: Any, centre: Any, scale: Any
) -> Any:
    def read_columns(
        out: Any, table: Any, rows: Any, start: Any, stop: Any, centre: Any, scale: Any
    ) -> None:
        whole = (stop - start) // _LANES * _LANES
        first = 0
        while first < len(table):
            count, stride, kind = _side_by_side(table, first), table[first, 1], table[first, 2]
            done = whole
            if count >= _LANES or (count > 1 and len(rows) == 0 and stride >= count * _SIZES[kind]):
                # A narrower square reads on into the next rows, so it stops short of the last.
                kept = min(count, _LANES)
                done = max(stop - start - (_LANES - 1) // kept, 0) // _LANES * _LANES
                for row in range(0, done, _LANES):
                    for step in range(0, count, _LANES):
                        column = first + min(step, count - kept)
                        source = (table[column, 0], stride, kind, start + row, kept)
                        _copy_square(out, column, row, source, rows, (centre, scale))
            elif len(rows) == 0 and stride == _SIZES[kind]:
                count, address = 1, table[first, 0] + start * stride
                origin, factor = centre[first], scale[first]
                for row in range(0, whole, _LANES):
                    pack = _read_pack(address + row * stride, kind, out.shape[1] * stride)
                    _write(out, first, row, (pack - origin) * factor)
            else:
                done = 0
            for column in range(first, first + count):
                address, origin, factor = table[column, 0], centre[column], scale[column]
                for row in range(done, stop - start):
                    number = rows[start + row] if len(rows) else start + row
                    out[column, row] = (
                        _read_one(address + number * stride, kind) - origin
                    ) * factor
                for row in range(stop - start, out.shape[1]):
                    out[column, row] = out[column, row - 1]
            first += count

    return read_columns
