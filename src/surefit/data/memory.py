"""Rows that lie in memory, as a source of sums."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from surefit.data.basis import Basis
from surefit.data.blocks import BEND, Block, Reader, fill, score_blocks, visit_blocks
from surefit.data.dataset import Dataset, Features
from surefit.data.source import Pass, Result, Source
from surefit.data.sparse import LARGEST_ENTRY, sparse_panel
from surefit.kernels.columns import describe
from surefit.kernels.compiler import compiled, tiered
from surefit.kernels.primitives import Array, aligned_zeros, padded
from surefit.kernels.sparse import Entries
from surefit.kernels.threads import in_order, serial_blas
from surefit.kernels.tiers import worth_compiling

Sums = TypeVar("Sums", bound=Sequence[Array])

_RESIDENT_CELLS = 120_000
_CACHED_CELLS = 16_000
_SPILL_CELLS = 120_000
_NUMPY_CELLS = 250_000
_CELLS_FOR_A_THREAD = 500_000
_COPIED_CELLS = 4_000_000
_MOST_CHUNKS = 16
_UNCHANGED = [np.array([np.zeros(count), np.ones(count)]) for count in range(5)]


class MemorySource(Source):
    def __init__(
        self,
        features: Features,
        sides: Sequence[Array],
        rows: Array,
        count: int,
        basis: Basis,
        fused: bool | None = None,
        compressed: tuple[Array, Array, Array] | None = None,
    ) -> None:
        """`sides` are the target, then weights, offset and bends as far as they are needed.

        `compressed` spares a source with sparse columns from putting them in the basis again.
        """
        self.features, self.sides, self.rows, self.count = features, sides, rows, count
        self.basis, self.dense, self.has_bends = basis, basis.dense, len(sides) > BEND
        self.scattered = len(features.categories)
        self.scattered_reach = float(self.scattered)
        panels, numbered = features.panels, slice(None)
        if (sparse := sparse_panel(panels)) is not None and basis.sparse:
            compressed = compressed or sparse.in_basis(basis)
            lengths = np.diff(compressed[0])
            self.scattered = math.ceil(lengths.mean())
            self.scattered_reach = LARGEST_ENTRY * float(lengths.max())
            panels, numbered, self.dense = [], slice(0), int(basis.intercept)
        elif sparse is not None:
            fused = False  # only NumPy can write out its rows
        self.compressed = compressed
        self._row_cells = self.dense + 4 * self.scattered + 8
        self.fused = worth_compiling(count * self._row_cells) if fused is None else fused
        columns: Any = (
            panels,
            [column.values[None] for column in features.categories],
            [side[None] for side in sides],
        )
        slot_maps = _UNCHANGED[0]
        if basis.level_counts:
            firsts = [-float(slots.start) for slots in basis.level_slots()]
            slot_maps = np.array([firsts, np.ones(len(firsts))])
        numbers, categories, given = map(describe, columns) if self.fused else columns
        self.reader = Reader(
            numbers,
            categories,
            given,
            rows,
            basis.centre[numbered],
            basis.scale[numbered],
            basis.damping,
            basis.recipe,
            slot_maps,
            _UNCHANGED[len(sides)],
        )
        self._resident: Block | None = None

    @classmethod
    def of(cls, dataset: Dataset, basis: Basis, fused: bool | None = None) -> "MemorySource":
        return cls(dataset.features, dataset.sides(), dataset.rows, dataset.count, basis, fused)

    def sample(self, count: int) -> "MemorySource":
        stretch = self.count // count
        return self if stretch < 2 else self.on_rows(one_from_each(stretch, self.count))

    def on_rows(self, rows: Array) -> "MemorySource":
        rows = self.rows[rows] if len(self.rows) else rows
        return self._like(self.sides, rows, len(rows))

    def on_columns(self, chosen: Array) -> "MemorySource":
        panels: list[Any] = []
        first = 0
        copied = len(chosen) * len(self.sides[0]) <= max(
            _COPIED_CELLS, self.count * self.dense // 8
        )
        for panel in self.features.panels:
            own = chosen[slice(*chosen.searchsorted([first, first + len(panel)]))] - first
            first += len(panel)
            if len(own) and not isinstance(panel, np.ndarray):
                panels += [panel.on_columns(own)]
            elif len(own):
                panels += [_taken(panel, own)] if copied else [panel[k : k + 1] for k in own]
        features, basis = replace(self.features, panels=panels), self.basis
        maps = {name: getattr(basis, name)[chosen] for name in ("centre", "scale", "damping")}
        basis = replace(basis, **maps)
        return MemorySource(features, self.sides, self.rows, self.count, basis, self.fused)

    def with_bends(self, bends: Array | float) -> "MemorySource":
        rest = [np.broadcast_to(side, len(self.sides[0])) for side in (1.0, 0.0, bends)]
        sides = [*self.sides[:BEND], *rest[min(len(self.sides), BEND) - 1 :]]
        return self._like(sides, self.rows, self.count)

    def without_bends(self) -> "MemorySource":
        return self._like(self.sides[:BEND], self.rows, self.count)

    def _like(self, sides: Sequence[Array], rows: Array, count: int) -> "MemorySource":
        features, basis = self.features, self.basis
        return MemorySource(features, sides, rows, count, basis, self.fused, self.compressed)

    def new_block(self, width: int) -> Block:
        zeros = np.zeros if width * self.dense < 4096 else aligned_zeros
        sides = max(len(self.sides), BEND)
        values = zeros((self.dense + sides, width))
        slots = np.zeros(
            (len(self.features.categories), width), np.int32 if self.fused else np.intp
        )
        return Block(values[sides:], slots, values[:sides], self.new_entries(width))

    def new_entries(self, width: int) -> Entries | None:
        return self.compressed and Entries(*self.compressed, np.zeros((2, width), np.int64))

    def block(self, start: int, stop: int, width: int = 0) -> Block:
        block = self.new_block(width or padded(stop - start))
        if self.fused:
            compiled(fill)(self.reader, start, stop, block)
        else:
            with np.errstate(all="ignore"):
                fill(self.reader, start, stop, block)
        return block

    def resident(self) -> Block | None:
        if self._resident is None and self.count * self._row_cells <= _RESIDENT_CELLS:
            self._resident = self.block(0, self.count)
        return self._resident

    def add_up(self, task: Pass, given: tuple[Any, ...]) -> Sequence[Array]:
        visit, loss, scratch_rows, shapes = task
        cached = self.fused and self.count * scratch_rows <= _RESIDENT_CELLS
        if cached and (block := self._resident or self.resident()) is not None:
            sums = tuple(map(np.zeros, shapes))
            scratch = np.empty((scratch_rows, block.sides.shape[1]))
            compiled(visit, loss)(block, scratch, given, sums)
            return sums

        if not self.fused:

            def sums_of(block: Block) -> Sequence[Array]:
                sums = tuple(map(np.zeros, shapes))
                visit(loss, block, np.empty((scratch_rows, block.sides.shape[1])), given, sums)
                return sums

            return self.reduce(sums_of, add_each, scratch_rows)

        kernel = compiled(visit_blocks, visit, loss)
        width = self._fused_width(scratch_rows)

        zeros: Any = np.zeros
        if self.compressed:
            given, zeros = tuple(map(self.arranged, given)), _zeros_by_slot

        def sums_over(span: tuple[int, int]) -> Sequence[Array]:
            sums, scratch = tuple(map(zeros, shapes)), aligned_zeros((scratch_rows, width))
            kernel(self.reader, *span, self.new_block(width), scratch, given, sums)
            return sums

        held = sum(map(math.prod, shapes))
        return reduce(add_each, in_order(sums_over, self._chunks(width, held)))

    def arranged(self, coefficients: Array) -> Array:
        """As passes read them fastest: an entry then finds all its scores' in one cache line."""
        by_slot = self.compressed and self.fused and coefficients.ndim == 2
        return np.asfortranarray(coefficients) if by_slot else coefficients

    def reduce(
        self,
        function: Callable[[Block], Result],
        merge: Callable[[Result, Result], Result],
        scratch_rows: int = 0,
    ) -> Result:

        def apply(span: tuple[int, int] | None) -> Result:
            with np.errstate(all="ignore"):
                return function(self.block(*span) if span else self.resident())  # type: ignore[arg-type]

        if self.resident() is not None:
            return apply(None)
        spans = self._spans(self._numpy_width(scratch_rows))
        if len(spans) == 1:
            return apply(spans[0])
        with serial_blas():
            return reduce(merge, in_order(apply, spans))

    def forget_resident(self) -> None:
        self._resident = None

    def blank_resident(self) -> Block | None:
        if self.count * self._row_cells <= _RESIDENT_CELLS:
            self._resident = self.new_block(padded(self.count))
        return self._resident

    def scores(self, coefficients: Array) -> Array:
        """X coefficients[k] for each k, as (scores, rows)."""
        out, size = np.empty((len(coefficients), self.count)), len(coefficients)
        width = self._fused_width(size) if self.fused else self._numpy_width(size)
        coefficients = self.arranged(coefficients)

        def score(span: tuple[int, int]) -> None:
            block = self.new_block(min(width, padded(self.count)))
            scratch = np.empty((size, block.sides.shape[1]))
            with np.errstate(all="ignore"):
                tiered(self.fused, score_blocks)(
                    self.reader, *span, block, scratch, coefficients, out
                )

        list(in_order(score, self._chunks(width, 1) if self.fused else [(0, self.count)]))
        return out

    def _fused_width(self, scratch_rows: int) -> int:
        # An odd number of cache lines keeps the rows of a block from sharing cache sets.
        wanted = _CACHED_CELLS // (self.dense + scratch_rows // 2 + 1)
        # A Gram matrix is rewritten for each block, so it wants long ones even if they spill.
        least = 264 if scratch_rows >= self.dense else min(max(_SPILL_CELLS // self.dense, 24), 264)
        return 8 * (min(max(wanted, least), 1032) // 8 | 1)

    def _numpy_width(self, scratch_rows: int) -> int:
        return padded(max(_NUMPY_CELLS // (self._row_cells + scratch_rows), 256))

    def _spans(self, step: int) -> list[tuple[int, int]]:
        return [(start, min(start + step, self.count)) for start in range(0, self.count, step)]

    def _chunks(self, width: int, held: int) -> list[tuple[int, int]]:
        """Shares of the rows for the threads: few if they are short, or if their sums are large."""
        cells = self.count * self._row_cells
        wanted = min(
            (cells + self.count * held // 16) // _CELLS_FOR_A_THREAD,
            max(2, cells // ((16 if self.compressed else 64) * held)),
            _MOST_CHUNKS,
        )
        chunks = 1 << max(wanted, 1).bit_length() - 1
        return self._spans(width * -(-self.count // (width * chunks)))


def source_of(dataset: Dataset, basis: Basis, fused: bool | None = None) -> Source:
    """The dataset's rows in a basis, wherever they lie."""
    if dataset.home is None:
        return MemorySource(
            dataset.features, dataset.sides(), dataset.rows, dataset.count, basis, fused
        )
    return dataset.home.source(dataset, basis, fused)


def one_from_each(stretch: int, rows: int) -> Array:
    """A random row from each stretch of this length: a fair sample even of a sorted table."""
    starts = np.arange(0, rows - stretch + 1, stretch)
    return starts + np.random.default_rng(0).integers(stretch, size=len(starts))


def _taken(panel: Array, columns: Array) -> Array:
    """A copy, gathered in the order in which the values lie."""
    return panel.T.take(columns, axis=1).T if panel.T.flags.c_contiguous else panel[columns]


def _zeros_by_slot(shape: tuple[int, ...]) -> Array:
    return np.zeros(shape, order="F" if len(shape) == 2 else "C")


def add_each(first: Sums, second: Sums) -> Sums:
    with np.errstate(all="ignore"):
        for into, addend in zip(first, second):
            into += addend
    return first
