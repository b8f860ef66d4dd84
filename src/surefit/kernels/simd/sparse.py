"""The compiled primitives on sparse rows. Indices are unsigned, which spares a test on each."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from surefit.kernels import sparse
from surefit.kernels.simd.pack import SHARED

# Four scores share each visit to an entry. Their coefficients should be neighbours in memory.
_TOGETHER = 4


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
    def add_entry_products(out: Any, coefficients: Any, first: Any, entries: Any) -> None:
        _, columns, values, spans = entries
        whole = len(out) // _TOGETHER * _TOGETHER
        for row in range(spans.shape[1]):
            start, stop = np.uint64(spans[0, row]), np.uint64(spans[1, row])
            for k in range(0, whole, _TOGETHER):
                group = coefficients[k : k + _TOGETHER]
                a = b = c = d = 0.0
                for at in range(start, stop):
                    value, slot = values[at], np.uint64(columns[at] + first)
                    a, b = a + value * group[0, slot], b + value * group[1, slot]
                    c, d = c + value * group[2, slot], d + value * group[3, slot]
                for j, summed in enumerate((a, b, c, d)):
                    out[k + j, row] += summed
            for k in range(whole, len(out)):
                summed = 0.0
                for at in range(start, stop):
                    summed += values[at] * coefficients[k, np.uint64(columns[at] + first)]
                out[k, row] += summed

    return _unless_none(entries, add_entry_products, lambda out, coefficients, first, entries: None)


@overload(sparse.add_entry_sums, jit_options=SHARED, strict=False)
def _add_entry_sums(out: Any, first: Any, entries: Any, slopes: Any, squared: Any) -> Any:
    def add_entry_sums(out: Any, first: Any, entries: Any, slopes: Any, squared: Any) -> None:
        _, columns, values, spans = entries
        whole = len(slopes) // _TOGETHER * _TOGETHER
        for row in range(spans.shape[1]):
            start, stop = np.uint64(spans[0, row]), np.uint64(spans[1, row])
            for k in range(0, whole, _TOGETHER):
                group, own = out[k : k + _TOGETHER], slopes[k : k + _TOGETHER]
                a, b, c, d = own[0, row], own[1, row], own[2, row], own[3, row]
                for at in range(start, stop):
                    value = values[at] * values[at] if squared else values[at]
                    slot = np.uint64(columns[at] + first)
                    group[0, slot] += value * a
                    group[1, slot] += value * b
                    group[2, slot] += value * c
                    group[3, slot] += value * d
            for k in range(whole, len(slopes)):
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
