"""A Numba type for one SIMD register, and the indexing that loads and stores it.

Numba's own vectoriser gives up silently on a call or a branch, and widens float32 at the first
Python constant. With an explicit register type neither can happen.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.core.imputils import RefType, iternext_impl
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, lower_cast, models, overload, register_model

from surefit.kernels import primitives
from surefit.kernels.simd.linking import InnerCompiler

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
WIDE = "+avx512f" in _FEATURES
REGISTER_BITS = 512 if WIDE else 256
INT32, INT64 = ir.IntType(32), ir.IntType(64)


class Pack(types.Type):
    """One value for each of `lanes` neighbouring rows: floats, or booleans that compare them."""

    def __init__(self, dtype: Any, lanes: int | None = None) -> None:
        self.dtype = dtype
        self.lanes = lanes or REGISTER_BITS // dtype.bitwidth
        super().__init__(f"Pack({dtype} x {self.lanes})")

    def can_convert_from(self, context: Any, other: Any) -> Any:
        # Lets a running sum start as a plain 0.0.
        return Conversion.safe if isinstance(other, (types.Float, types.Integer)) else None


class PackIndex(types.Type):
    """The first row of a pack."""

    def __init__(self) -> None:
        super().__init__("PackIndex")


class PackRange(types.SimpleIterableType):
    def __init__(self) -> None:
        super().__init__("PackRange", _PackIterator())


class _PackIterator(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("PackIterator", PackIndex())


@register_model(Pack)
class _PackModel(models.PrimitiveModel):
    def __init__(self, manager: Any, pack: Pack) -> None:
        is_mask = pack.dtype == types.boolean
        lane = ir.IntType(1) if is_mask else manager.lookup(pack.dtype).get_value_type()
        super().__init__(manager, pack, ir.VectorType(lane, pack.lanes))


@register_model(PackIndex)
class _IndexModel(models.PrimitiveModel):
    def __init__(self, manager: Any, index: PackIndex) -> None:
        super().__init__(manager, index, INT64)


@register_model(PackRange)
@register_model(_PackIterator)
class _RangeModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        members = [("next", types.EphemeralPointer(types.int64))]
        super().__init__(manager, kind, [*members, ("stop", types.int64), ("step", types.int64)])


def builtin(function: Any, typer: Callable[..., Any], *kinds: Any) -> Callable[[Any], Any]:
    """Decorate the LLVM emitter of `function`. `typer` gives its result type, or None to pass.

    This compiles far sooner than `numba.extending.overload`, which builds a function for each use.
    """

    class Template(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            result = typer(*arguments) if len(arguments) == len(kinds) else None
            return None if result is None else result(*arguments)

    infer_global(function)(Template)
    return lower_builtin(function, *kinds)


def splat(builder: Any, value: Any, lanes: int) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, lanes), ir.Undefined)
    return shuffle(builder, builder.insert_element(empty, value, INT32(0)), empty, [0] * lanes)


def shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(INT32, len(order))(order))


def call(builder: Any, name: str, *operands: Any, result: Any = None) -> Any:
    """Call the LLVM intrinsic `name` on registers."""
    kind = operands[-1].type
    signature = ir.FunctionType(result or kind, [operand.type for operand in operands])
    full_name = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(builder.module, signature, full_name)
    return builder.call(function, operands, fastmath=("reassoc",) if result else ())


def lane_sum(builder: Any, register: Any) -> Any:
    lane = register.type.element
    return call(builder, "vector.reduce.fadd", lane(-0.0), register, result=lane)


def load(builder: Any, pointer: Any, lanes: int) -> Any:
    register = ir.VectorType(pointer.type.pointee, lanes)
    return builder.load(builder.bitcast(pointer, register.as_pointer()), align=1)


def store(builder: Any, register: Any, pointer: Any) -> None:
    builder.store(register, builder.bitcast(pointer, register.type.as_pointer()), align=1)


def element_pointer(context: Any, builder: Any, kind: Any, array: Any, indices: Any) -> Any:
    view = context.make_array(kind)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, kind, view, indices)


@lower_cast(types.Number, Pack)
def _fill(context: Any, builder: Any, source: Any, pack: Pack, value: Any) -> Any:
    return splat(builder, context.cast(builder, value, source, pack.dtype), pack.lanes)


lower_cast(types.IntegerLiteral, Pack)(_fill)


@builtin(primitives.packs, lambda rows: PackRange(), types.Array)
def _packs(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    shape = context.make_array(kind)(context, builder, values[0]).shape
    span = context.make_helper(builder, PackRange())
    span.next = cgutils.alloca_once_value(builder, INT64(0))
    span.stop = builder.extract_value(shape, kind.ndim - 1)
    span.step = INT64(Pack(kind.dtype).lanes)
    return span._getvalue()


lower_builtin("getiter", PackRange)(lambda context, builder, signature, values: values[0])


@lower_builtin("iternext", _PackIterator)
@iternext_impl(RefType.UNTRACKED)
def _next_pack(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    span = context.make_helper(builder, signature.args[0], values[0])
    first = builder.load(span.next)
    result.set_valid(builder.icmp_signed("<", first, span.stop))
    result.yield_(first)
    builder.store(builder.add(first, span.step), span.next)


def _pack_in(array: Any, index: Any, *_: Any) -> Pack | None:
    last = index[-1] if isinstance(index, types.BaseTuple) and len(index) else index
    is_pack = isinstance(array, types.Array) and isinstance(last, PackIndex)
    return Pack(array.dtype) if is_pack else None


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array, index = signature.args[:2]
    if isinstance(index, PackIndex):
        return element_pointer(context, builder, array, values[0], [values[1]])
    *leading, row = cgutils.unpack_tuple(builder, values[1])
    leading = [context.cast(builder, at, kind, types.intp) for at, kind in zip(leading, index)]
    return element_pointer(context, builder, array, values[0], [*leading, row])


@intrinsic
def _load(typing_context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _address(context, builder, signature, values)
        return load(builder, pointer, signature.return_type.lanes)

    return Pack(array.dtype)(array, index), emit


@intrinsic
def _store(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        register = context.cast(builder, values[2], value, Pack(array.dtype))
        store(builder, register, _address(context, builder, signature, values))

    return types.void(array, index, value), emit


KERNEL = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
SHARED = {**KERNEL, "pipeline_class": InnerCompiler}
INLINE = {**SHARED, "forceinline": True}


@overload(operator.getitem, jit_options=INLINE, strict=False)
def _get(array: Any, index: Any) -> Any:
    return (lambda array, index: _load(array, index)) if _pack_in(array, index) else None


@overload(operator.setitem, jit_options=INLINE, strict=False)
def _set(array: Any, index: Any, value: Any) -> Any:
    if _pack_in(array, index):
        return lambda array, index, value: _store(array, index, value)
    return None
