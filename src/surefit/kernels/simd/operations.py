"""Arithmetic, comparison and selection on packs. A plain number stands for a pack full of it."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, overload

from surefit.kernels import primitives
from surefit.kernels.simd.pack import INLINE, Pack, builtin, call, lane_sum, splat

# The only liberty taken with IEEE arithmetic: a product and a sum may fuse into one rounding.
_FUSE = ("contract",)


def common_pack(*kinds: Any) -> Pack | None:
    found = {kind for kind in kinds if isinstance(kind, Pack)}
    plain = all(isinstance(kind, (Pack, types.Float, types.Integer)) for kind in kinds)
    return found.pop() if plain and len(found) == 1 else None


def _mask(*kinds: Any) -> Pack | None:
    pack = common_pack(*kinds)
    return pack and Pack(types.boolean, pack.lanes)


def define(function: Any, arity: int, emit: Callable[..., Any], typer: Any = common_pack) -> None:
    """Compile `function` on packs to `emit(builder, *registers)`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pack = common_pack(*signature.args)
        registers = [context.cast(builder, *pair, pack) for pair in zip(values, signature.args)]
        result = emit(builder, *registers)
        if isinstance(result, tuple):
            return context.make_tuple(builder, signature.return_type, result)
        return result

    builtin(function, typer, Pack, *[types.Any] * (arity - 1))(lower)
    if arity == 2:
        lower_builtin(function, types.Number, Pack)(lower)


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, *operands: getattr(builder, instruction)(*operands, flags=_FUSE)


def _comparison(symbol: str) -> Callable[..., Any]:
    kind = "fcmp_unordered" if symbol == "!=" else "fcmp_ordered"
    return lambda builder, *operands: getattr(builder, kind)(symbol, *operands)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    define(getattr(operator, _name), 2, _arithmetic(_instruction))
    define(getattr(operator, "i" + _name), 2, _arithmetic(_instruction))
for _name, _symbol in {
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "eq": "==",
    "ne": "!=",
}.items():
    define(getattr(operator, _name), 2, _comparison(_symbol), _mask)


def _exact_product(builder: Any, first: Any, second: Any) -> tuple[Any, Any]:
    product = builder.fmul(first, second)
    return product, call(builder, "fma", first, second, builder.fneg(product))


def _pair(*kinds: Any) -> Any:
    pack = common_pack(*kinds)
    return pack and types.UniTuple(pack, 2)


def _lane(kind: Any) -> Any:
    return kind.dtype if isinstance(kind, Pack) else None


def _lane_maximum(builder: Any, register: Any) -> Any:
    return call(builder, "vector.reduce.fmax", register, result=register.type.element)


def _unless(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), b, a)


define(operator.neg, 1, lambda builder, register: builder.fneg(register))
define(operator.and_, 2, lambda builder, first, second: builder.and_(first, second))
define(operator.or_, 2, lambda builder, first, second: builder.or_(first, second))
define(abs, 1, lambda builder, register: call(builder, "fabs", register))
define(primitives.sqrt, 1, lambda builder, register: call(builder, "sqrt", register))
define(primitives.maximum, 2, _unless("<"))
define(primitives.minimum, 2, _unless(">"))
define(primitives.exact_product, 2, _exact_product, _pair)
define(primitives.total, 1, lane_sum, _lane)
define(primitives.largest, 1, _lane_maximum, _lane)


def _selected(mask: Any, *choices: Any) -> Pack | None:
    if not isinstance(mask, Pack):
        return None
    return Pack(types.float64 if mask.lanes == Pack(types.float64).lanes else types.float32)


@builtin(primitives.where, _selected, Pack, types.Any, types.Any)
def _where(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    choices = zip(values[1:], signature.args[1:])
    registers = [context.cast(builder, *choice, signature.return_type) for choice in choices]
    return builder.select(values[0], *registers)


@builtin(primitives.spread, lambda number: Pack(types.float64), types.Number)
def _spread(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.cast(builder, values[0], signature.args[0], signature.return_type)


@overload(primitives.lines, jit_options=INLINE, strict=False)
def _lines(matrix: Any) -> Any:
    return lambda matrix: range(len(matrix))


@overload(primitives.line_number, jit_options=INLINE, strict=False)
def _line_number(line: Any, like: Any) -> Any:
    return lambda line, like: line


define(primitives.sum_of_lines, 1, lambda builder, register: register)
define(primitives.top_of_lines, 1, lambda builder, register: register)


def constant(builder: Any, like: Any, value: float) -> Any:
    return splat(builder, like.type.element(value), like.type.count)


def as_bits(builder: Any, register: Any) -> Any:
    width = 64 if isinstance(register.type.element, ir.DoubleType) else 32
    return builder.bitcast(register, ir.VectorType(ir.IntType(width), register.type.count))
