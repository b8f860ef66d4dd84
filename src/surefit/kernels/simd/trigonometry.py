"""`sin` and `cos` on float64 packs, and the functions that are left to the C library."""

import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from surefit.kernels import primitives, special
from surefit.kernels.simd.operations import as_bits, constant, define
from surefit.kernels.simd.pack import INT32, call

_HALF_PI = (1.5707963267948966, 6.123233995736766e-17, -1.4973849048591698e-33)
_SINE = [(-1) ** k / math.factorial(2 * k + 1) for k in range(1, 8)]
_COSINE = [(-1) ** k / math.factorial(2 * k) for k in range(1, 9)]
_CARRIER = 1.5 * 2.0**52  # adding it rounds, and leaves the whole number in the lowest bits
_LARGEST_ANGLE = 2.0**40


def _lane_by_lane(name: str) -> Callable[[Any, Any], Any]:
    def emit(builder: Any, x: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()])
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        function.attributes.add("readnone")
        function.attributes.add("nounwind")
        for lane in map(INT32, range(x.type.count)):
            value = builder.call(function, [builder.extract_element(x, lane)])
            x = builder.insert_element(x, value, lane)
        return x

    return emit


def _wave(name: str, quarter_turns: int) -> Callable[[Any, Any], Any]:
    """sin(x + quarter_turns π/2). The sine and cosine of one angle share nearly all their work."""

    def emit(builder: Any, x: Any) -> Any:
        def number(value: float) -> Any:
            return constant(builder, x, value)

        def series(coefficients: list[float]) -> Any:
            summed = number(coefficients[-1])
            for coefficient in coefficients[-2::-1]:
                summed = call(builder, "fmuladd", summed, square, number(coefficient))
            return builder.fmul(summed, square)

        def has_bit(bit: int) -> Any:
            masked = builder.and_(quadrant, constant(builder, quadrant, bit))
            return builder.icmp_unsigned("!=", masked, constant(builder, quadrant, 0))

        carried = call(builder, "fmuladd", x, number(2 / math.pi), number(_CARRIER))
        turns, rest = builder.fsub(carried, number(_CARRIER)), x
        for part in _HALF_PI:
            rest = call(builder, "fma", turns, number(-part), rest)
        square = builder.fmul(rest, rest)
        sine = call(builder, "fmuladd", rest, series(_SINE), rest)
        cosine = builder.fadd(series(_COSINE), number(1.0))
        bits = as_bits(builder, carried)
        quadrant = builder.add(bits, constant(builder, bits, quarter_turns))
        size = builder.select(has_bit(1), cosine, sine)
        result = cgutils.alloca_once(builder, x.type)
        builder.store(builder.select(has_bit(2), builder.fneg(size), size), result)
        huge = builder.fcmp_ordered(">", call(builder, "fabs", x), number(_LARGEST_ANGLE))
        lanes = builder.bitcast(huge, ir.IntType(x.type.count))
        with builder.if_then(cgutils.is_not_null(builder, lanes), likely=False):
            builder.store(_lane_by_lane(name)(builder, x), result)
        return builder.load(result)

    return emit


define(primitives.sin, 1, _wave("sin", 0))
define(primitives.cos, 1, _wave("cos", 1))
for _name, _function in special.BY_C_NAME.items():
    define(_function, 1, _lane_by_lane(_name))
