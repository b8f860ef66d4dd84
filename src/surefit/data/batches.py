"""Blocks of shuffled rows, for optimisers that take one batch at a time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from surefit.data.blocks import BEND, Block, Reader, fill
from surefit.data.dataset import Dataset
from surefit.data.memory import MemorySource
from surefit.data.source import needs_memory
from surefit.kernels.matrices import pick
from surefit.kernels.primitives import Array, aligned_zeros, padded, portable


class Feed(NamedTuple):
    reader: Reader
    block: Block
    picked: Array
    held: Array
    """The first of the unshuffled rows that the block holds and the last, or -1."""

    @classmethod
    def of(cls, source: Any, width: int, dtype: DTypeLike = np.float64) -> "Feed":
        if not isinstance(source, MemorySource):
            raise needs_memory("An optimiser that takes batches")
        width = padded(width, np.dtype(dtype).itemsize)
        sides = max(len(source.sides), BEND)
        values = aligned_zeros((source.dense + sides, width), dtype)
        slots = np.zeros((len(source.features.categories), width), np.int32)
        block = Block(values[sides:], slots, values[:sides], source.new_entries(width))
        return cls(source.reader, block, np.zeros(width, np.int64), np.full(2, -1))


def working_type(dataset: Dataset) -> type[np.floating[Any]]:
    """Rows that come in single precision are worked in it, which is twice as fast."""
    panels = dataset.features.panels
    single = panels and all(panel.dtype == np.float32 for panel in panels)
    return np.float32 if single and dataset.sigma is None else np.float64


@portable
def load(feed: Feed, order: Array, start: int, stop: int) -> None:
    """Put the rows `order[start:stop]` in the block; the rows as they are, if `order` is empty."""
    if len(order) or feed.held[0] != start or feed.held[1] != stop:
        feed.held[0], feed.held[1] = -1 if len(order) else start, stop
        numbers, categories, sides, rows, centre, scale, damping, recipe, slots, maps = feed.reader
        if len(order) and len(rows):
            pick(feed.picked, rows, order[start:stop])
            rows, start, stop = feed.picked, 0, stop - start
        elif len(order):
            rows = order
        reader = Reader(
            numbers, categories, sides, rows, centre, scale, damping, recipe, slots, maps
        )
        fill(reader, start, stop, feed.block)
