"""The compiled primitives on sparse rows. Indices are unsigned, which spares a test on each."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload, register_jitable

from surefit.kernels import sparse
from surefit.kernels.simd.pack import (
    INLINE,
    INT32,
    INT64,
    SHARED,
    call,
    element_pointer,
    load,
    splat,
    store,
)


def _side_by_side(lanes: int, scatter: bool) -> Any:
    """One row's work for `lanes` scores from k on, whose coefficients are neighbours in memory.

    `each_row` is (scores, rows), and `each_slot` is (scores, slots) in column-major order.
    """

    @intrinsic
    def visit_row(
        typing_context: Any, each_row: Any, each_slot: Any, columns: Any, values: Any, where: Any
    ) -> Any:
        def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
            def at(argument: int, *indices: Any) -> Any:
                kind = signature.args[argument]
                return element_pointer(context, builder, kind, given[argument], indices)

            k, row, first, start, stop, squared = cgutils.unpack_tuple(builder, given[4])
            cells = [at(0, builder.add(k, INT64(lane)), row) for lane in range(lanes)]
            own = ir.VectorType(ir.DoubleType(), lanes)(None)
            for lane, cell in enumerate(cells):
                own = builder.insert_element(own, builder.load(cell), INT32(lane))
            summed = cgutils.alloca_once_value(builder, own)
            with cgutils.for_range_slice(builder, start, stop, INT64(1)) as (entry, _):
                column, value = builder.load(at(2, entry)), builder.load(at(3, entry))
                pointer = at(1, k, builder.add(builder.sext(column, INT64), first))
                if scatter:
                    value = builder.select(squared, builder.fmul(value, value), value)
                factor, held = splat(builder, value, lanes), load(builder, pointer, lanes)
                if scatter:
                    store(builder, call(builder, "fmuladd", factor, own, held), pointer)
                else:
                    more = call(builder, "fmuladd", factor, held, builder.load(summed))
                    builder.store(more, summed)
            for lane, cell in enumerate([] if scatter else cells):
                builder.store(builder.extract_element(builder.load(summed), INT32(lane)), cell)

        return types.void(each_row, each_slot, columns, values, where), emit

    return visit_row


def _groups(scatter: bool) -> Any:
    """Does a row's work for as many scores as fill registers, and says how many that was."""
    eight, four = _side_by_side(8, scatter), _side_by_side(4, scatter)

    @register_jitable(**INLINE)
    def groups(
        each_row: Any, each_slot: Any, entries: Any, row: int, first: int, flag: bool
    ) -> int:
        _, columns, values, spans = entries
        start, stop, k = spans[0, row], spans[1, row], 0
        while k + 8 <= len(each_row):
            eight(each_row, each_slot, columns, values, (k, row, first, start, stop, flag))
            k += 8
        if k + 4 <= len(each_row):
            four(each_row, each_slot, columns, values, (k, row, first, start, stop, flag))
            k += 4
        return k

    return groups


@register_jitable(**INLINE)
def _no_groups(
    each_row: Any, each_slot: Any, entries: Any, row: int, first: int, flag: bool
) -> int:
    return 0


_gather_groups, _scatter_groups = _groups(scatter=False), _groups(scatter=True)


def _unless_none(entries: Any, loop: Callable[..., None], nothing: Callable[..., None]) -> Any:
    return nothing if isinstance(entries, types.NoneType) else loop


@overload(sparse.find_entries, jit_options=SHARED, strict=False)
def _find_entries(entries: Any, rows: Any, start: Any, stop: Any) -> Any:
    def find_entries(entries: Any, rows: Any, start: Any, stop: Any) -> None:
        offsets, spans = entries.offsets, entries.spans
        for place in range(spans.shape[1]):
            row = min(start + place, stop - 1)
            row = rows[row] if len(rows) else row
            spans[0, place], spans[1, place] = offsets[row], offsets[row + 1]

    return _unless_none(entries, find_entries, lambda entries, rows, start, stop: None)


@overload(sparse.add_entry_products, jit_options=SHARED, strict=False)
def _add_entry_products(out: Any, coefficients: Any, first: Any, entries: Any) -> Any:
    groups = _gather_groups if coefficients.layout == "F" else _no_groups

    def add_entry_products(out: Any, coefficients: Any, first: Any, entries: Any) -> None:
        _, columns, values, spans = entries
        for row in range(spans.shape[1]):
            start, stop = np.uint64(spans[0, row]), np.uint64(spans[1, row])
            for k in range(groups(out, coefficients, entries, row, first, False), len(out)):
                summed = 0.0
                for at in range(start, stop):
                    summed += values[at] * coefficients[k, np.uint64(columns[at] + first)]
                out[k, row] += summed

    return _unless_none(entries, add_entry_products, lambda out, coefficients, first, entries: None)


@overload(sparse.add_entry_sums, jit_options=SHARED, strict=False)
def _add_entry_sums(out: Any, first: Any, entries: Any, slopes: Any, squared: Any) -> Any:
    groups = _scatter_groups if out.layout == "F" else _no_groups

    def add_entry_sums(out: Any, first: Any, entries: Any, slopes: Any, squared: Any) -> None:
        _, columns, values, spans = entries
        for row in range(spans.shape[1]):
            start, stop = np.uint64(spans[0, row]), np.uint64(spans[1, row])
            for k in range(groups(slopes, out, entries, row, first, squared), len(slopes)):
                slope = slopes[k, row]
                for at in range(start, stop):
                    value = values[at] * values[at] if squared else values[at]
                    out[k, np.uint64(columns[at] + first)] += value * slope

    return _unless_none(entries, add_entry_sums, lambda out, first, entries, slopes, squared: None)


@overload(sparse.add_entry_gram, jit_options=SHARED, strict=False)
def _add_entry_gram(out: Any, first: Any, entries: Any, weights: Any) -> Any:
    def add_entry_gram(out: Any, first: Any, entries: Any, weights: Any) -> None:
        _, columns, values, spans = entries
        for row in range(spans.shape[1]):
            start = np.uint64(spans[0, row])
            for at in range(start, np.uint64(spans[1, row])):
                line, weighted = out[columns[at] + first], weights[row] * values[at]
                # A row's columns are in rising order, so these lie in the lower triangle.
                for other in range(start, at + np.uint64(1)):
                    line[np.uint64(columns[other] + first)] += weighted * values[other]

    return _unless_none(entries, add_entry_gram, lambda out, first, entries, weights: None)
