"""The compiled `play`: for each step of a tape, one jump to a loop over the packs."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from surefit.kernels import tape
from surefit.kernels.simd.pack import INT64, SHARED, Pack, element_pointer, load, splat, store

_PACK = Pack(types.float64)
_SCALAR, _NUMBER, _STAGE = (tape.CODES[name] for name in ("scalar", "number", "stage"))


@intrinsic
def _take_step(typing_context: Any, table: Any, step: Any, x: Any, p: Any, out: Any) -> Any:
    calls = {}
    for name, function in tape.OPERATIONS.items():
        kind = typing_context.resolve_value_type(function)
        operands = (_PACK,) * (1 + (name in tape.BINARY))
        calls[tape.CODES[name]] = kind, kind.get_call_type(typing_context, operands, {})

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def address(argument: int, *indices: Any) -> Any:
            array = signature.args[argument], values[argument]
            return element_pointer(context, builder, *array, list(indices))

        def row(number: Any) -> Any:
            of_x, of_out = address(2, builder.not_(number), INT64(0)), address(4, number, INT64(0))
            return builder.select(builder.icmp_signed("<", number, INT64(0)), of_x, of_out)

        def begin_case(code: int) -> None:
            switch.add_case(INT64(code), case := builder.append_basic_block())
            builder.position_at_end(case)

        fields = [builder.load(address(0, values[1], INT64(k))) for k in range(7)]
        code, target, first, second, target_mask, *masks = fields
        into, sources = address(4, target, INT64(0)), [row(first), row(second)]
        width = builder.extract_value(context.make_array(out)(context, builder, values[4]).shape, 1)
        stop = builder.select(cgutils.is_not_null(builder, target_mask), width, INT64(1))
        done = builder.append_basic_block()
        switch = builder.switch(code, done)
        for number, (kind, call_type) in calls.items():
            begin_case(number)
            with cgutils.for_range_slice(builder, INT64(0), stop, INT64(_PACK.lanes)) as (at, _):
                operands = [
                    load(builder, builder.gep(source, [builder.and_(at, mask)]), _PACK.lanes)
                    for source, mask, _ in zip(sources, masks, call_type.args)
                ]
                result = context.get_function(kind, call_type)(builder, operands)
                store(builder, result, builder.gep(into, [at]))
            builder.branch(done)
        for number in (_SCALAR, _NUMBER):
            begin_case(number)
            if number == _SCALAR:
                value = builder.load(address(3, first))
            else:
                value = builder.bitcast(first, ir.DoubleType())
            store(builder, splat(builder, value, _PACK.lanes), into)
            builder.branch(done)
        builder.position_at_end(done)

    return types.void(table, types.intp, x, p, out), emit


@overload(tape.play, jit_options=SHARED, strict=False)
def _play(table: Any, x: Any, p: Any, out: Any, stage: Any) -> Any:
    def play(table: Any, x: Any, p: Any, out: Any, stage: Any) -> None:
        for step in range(len(table)):
            if table[step, 0] == _STAGE and stage < table[step, 2]:
                break
            _take_step(table, step, x, p, out)

    return play
