"""`exp`, `log` and powers on packs: range reduction, then a series, with no branch or call."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from surefit.kernels import primitives
from surefit.kernels.primitives import Values, where
from surefit.kernels.simd.operations import as_bits, common_pack, constant, define
from surefit.kernels.simd.pack import INLINE, Pack, builtin, call

_LN2 = math.log(2)
_LN2_TAIL = 2.3190468138462996e-17


def polynomial(x: Values, coefficients: tuple[float, ...]) -> Values:
    """Σ coefficients[k] xᵏ. This and the three after it exist in compiled code alone."""


def nearest_integer(x: Values) -> Values:
    """Round half to even."""


def times_power_of_two(x: Values, power: Values) -> Values:
    """x 2ᵖᵒʷᵉʳ for a whole `power` within the range of normal exponents."""


def binary_exponent(x: Values) -> Values:
    """⌊log₂ x⌋ for a positive normal x."""


@builtin(polynomial, lambda x, coefficients: common_pack(x), Pack, types.UniTuple)
def _polynomial(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    # Estrin's scheme: its chain of dependent steps is logarithmic in the degree, Horner's linear.
    pack, kind = signature.args
    terms = [
        context.cast(builder, builder.extract_value(values[1], k), kind.dtype, pack)
        for k in range(kind.count)
    ]
    power = values[0]
    while len(terms) > 1:
        pairs = [call(builder, "fmuladd", b, power, a) for a, b in zip(terms[::2], terms[1::2])]
        terms = pairs + terms[2 * len(pairs) :]
        power = builder.fmul(power, power)
    return terms[0]


def _layout(builder: Any, x: Any) -> tuple[int, int]:
    """The number of fraction bits, and the bias of the exponent."""
    return (52, 1023) if as_bits(builder, x).type.element.width == 64 else (23, 127)


def _times_power_of_two(builder: Any, x: Any, power: Any) -> Any:
    fraction, bias = _layout(builder, x)
    # Adding 2^fraction leaves a whole number in the lowest bits.
    bits = as_bits(builder, builder.fadd(power, constant(builder, x, 2.0**fraction + bias)))
    factor = builder.shl(bits, constant(builder, bits, fraction))
    return builder.fmul(x, builder.bitcast(factor, x.type))


def _binary_exponent(builder: Any, x: Any) -> Any:
    fraction, bias = _layout(builder, x)
    bits, carrier = as_bits(builder, x), constant(builder, x, 2.0**fraction)
    field = builder.lshr(bits, constant(builder, bits, fraction))
    carried = builder.bitcast(builder.or_(field, as_bits(builder, carrier)), x.type)
    return builder.fsub(carried, constant(builder, x, 2.0**fraction + bias))


define(nearest_integer, 1, lambda builder, x: call(builder, "rint", x))
define(times_power_of_two, 2, _times_power_of_two)
define(binary_exponent, 1, _binary_exponent)


def _ln2_in_two(single: bool) -> tuple[float, float]:
    """ln 2 as a head so short that its product with any exponent is exact, and the rest."""
    head = round(_LN2 * 2 ** (12 if single else 32)) / 2 ** (12 if single else 32)
    return head, _LN2 - head + _LN2_TAIL


@overload(primitives.exp, jit_options=INLINE, strict=False)
def _exp(x: Any) -> Any:
    if not isinstance(x, Pack):
        return None
    single = x.dtype == types.float32
    limits = np.finfo(np.float32 if single else np.float64)
    # Results within a factor of three of the subnormals, which are slow, are flushed to zero.
    lowest, highest = math.log(limits.tiny) + 1, math.log(limits.max)
    head, tail = _ln2_in_two(single)
    series = tuple(2 / math.factorial(k) for k in range(1, 8 if single else 14))

    def exp(x: Values) -> Values:
        power = nearest_integer(x * (1 / _LN2))
        rest = x - power * head - power * tail
        # Twice the series and half the power: the largest results need 2^1024 otherwise.
        value = times_power_of_two(2.0 + rest * polynomial(rest, series), power - 1.0)
        return where(x < lowest, 0.0, where(x > highest, math.inf, value))

    return exp


@overload(primitives.expm1, jit_options=INLINE, strict=False)
def _expm1(x: Any) -> Any:
    series = tuple(1 / math.factorial(k) for k in range(1, 16))
    return lambda x: where(abs(x) < 0.5, x * polynomial(x, series), primitives.exp(x) - 1.0)


@overload(primitives.tanh, jit_options=INLINE, strict=False)
def _tanh(x: Any) -> Any:
    def tanh(x: Values) -> Values:
        fall = primitives.expm1(-2.0 * abs(x))
        return where(x < 0.0, fall, -fall) / (2.0 + fall)

    return tanh


def _log_near(single: bool) -> tuple[float, float, tuple[float, ...]]:
    return *_ln2_in_two(single), tuple(2 / (2 * k + 1) for k in range(1, 5 if single else 11))


@overload(primitives.log, jit_options=INLINE, strict=False)
def _log(x: Any) -> Any:
    if not isinstance(x, Pack):
        return None
    single = x.dtype == types.float32
    head, tail, series = _log_near(single)
    root_two = math.sqrt(2)

    def log(x: Values) -> Values:
        # Both ends of the range are first moved inwards, so that 2^-power is a normal number.
        shift = where(x < 2.0**-60, 60.0, where(x > 2.0**60, -60.0, 0.0))
        inward = times_power_of_two(x, shift)
        power = binary_exponent(inward * root_two)
        near_one = times_power_of_two(inward, -power)
        ratio = (near_one - 1.0) / (near_one + 1.0)  # log m = 2 artanh((m - 1) / (m + 1))
        square = ratio * ratio
        power -= shift
        small = power * tail + ratio * square * polynomial(square, series)
        value = power * head + (2.0 * ratio + small)
        edge = where(x == 0.0, -math.inf, where(x > 0.0, math.inf, math.nan))
        return where((x > 0.0) & (x < math.inf), value, edge)

    return log


@overload(primitives.log1p, jit_options=INLINE, strict=False)
def _log1p(x: Any) -> Any:
    def log1p(x: Values) -> Values:
        rounded = 1.0 + x
        # What the sum lost matters only near 1, where dividing it by the sum changes little.
        lost = where(abs(x) < 0.5, (x - (rounded - 1.0)) * (1.0 - x), 0.0)
        return primitives.log(rounded) + lost

    return log1p


@overload(primitives.power, jit_options=INLINE, strict=False)
def _power(base: Any, exponent: Any) -> Any:
    def power(base: Values, exponent: Values) -> Values:
        size = primitives.exp(exponent * primitives.log(abs(base)))
        signed = where(2.0 * nearest_integer(0.5 * exponent) == exponent, size, -size)
        if_negative = where(nearest_integer(exponent) == exponent, signed, math.nan)
        return where((exponent == 0.0) | (base == 1.0), 1.0, where(base < 0.0, if_negative, size))

    return power
