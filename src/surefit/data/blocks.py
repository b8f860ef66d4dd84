"""A block of rows: how it is filled, and the three operations that a design matrix needs.

A block is small enough to stay in the cache. Polynomial terms exist for one block at a time, and a
category is one slot number for each row, never a set of indicator columns. Sparse columns are
their non-zero entries.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from surefit.kernels.columns import read_columns
from surefit.kernels.primitives import (
    Array,
    Values,
    add_crossed,
    add_dots,
    add_gathered,
    add_lower_dots,
    add_scattered,
    combine,
    copy,
    lines,
    packs,
    portable,
    total,
)
from surefit.kernels.sparse import (
    add_entry_gram,
    add_entry_products,
    add_entry_sums,
    as_matrix,
    find_entries,
)

TARGET, WEIGHT, OFFSET, BEND = range(4)


class Block(NamedTuple):
    """Rows lie along the last axis. Spare places repeat the last row, with weight zero."""

    terms: Values
    slots: Values
    sides: Values
    """The rows `TARGET`, `WEIGHT` and `OFFSET`; and for Huber's loss, `BEND`."""
    entries: Any = None
    """The `Entries` of sparse columns, whose slots follow the terms. The only term is then 1."""


class Reader(NamedTuple):
    """What `fill` needs. The first three are in the form that `read_columns` takes."""

    numbers: Any
    categories: Any
    sides: Any
    rows: Array
    centre: Array
    scale: Array
    damping: Array
    recipe: Array
    slot_maps: Array
    """For each category, minus its first slot; and ones."""
    side_maps: Array
    """For each side, zero; and ones."""


@portable
def fill(reader: Reader, start: int, stop: int, block: Block) -> None:
    """Put the rows from `start` to `stop` in the block."""
    terms, slots, sides, entries = block
    rows, recipe, count = reader.rows, reader.recipe, stop - start
    products = len(terms) - len(recipe)
    linear = products - len(reader.centre)
    for at in packs(sides):
        sides[WEIGHT, at] = 1.0
        if linear:
            terms[0, at] = 1.0
    numbers, given = terms[linear:products], len(reader.sides)
    read_columns(numbers, reader.numbers, rows, start, stop, reader.centre, reader.scale)
    unchanged = reader.side_maps
    read_columns(sides[:given], reader.sides, rows, start, stop, unchanged[0], unchanged[1])
    read_columns(
        slots, reader.categories, rows, start, stop, reader.slot_maps[0], reader.slot_maps[1]
    )
    sides[WEIGHT, count:] = 0.0
    find_entries(entries, rows, start, stop)
    for k in range(len(recipe)):
        column, parent, grandparent = recipe[k, 0], recipe[k, 1], recipe[k, 2]
        damping = reader.damping[column] if grandparent >= 0 else 0.0
        earlier = max(grandparent, 0)
        for at in packs(terms):
            product = numbers[column, at] * terms[parent, at]
            terms[products + k, at] = product - damping * terms[earlier, at]


@portable
def visit_blocks(
    visit: Callable[..., None],
    loss: Callable[..., Any],
    reader: Reader,
    start: int,
    stop: int,
    block: Block,
    scratch: Values,
    given: tuple[Any, ...],
    sums: tuple[Values, ...],
) -> None:
    """The fused loop: fill a block, add its part to the sums, and go on to the next."""
    width = block.sides.shape[1]
    for first in range(start, stop, width):
        fill(reader, first, min(first + width, stop), block)
        visit(loss, block, scratch, given, sums)


@portable
def score_blocks(
    reader: Reader,
    start: int,
    stop: int,
    block: Block,
    scratch: Array,
    coefficients: Array,
    out: Array,
) -> None:
    """out[k] = X coefficients[k], for the rows from `start` to `stop`."""
    width = block.sides.shape[1]
    for first in range(start, stop, width):
        last = min(first + width, stop)
        fill(reader, first, last, block)
        apply_design(block, coefficients, scratch)
        for k in range(len(out)):
            copy(out[k, first:last], scratch[k, : last - first])


@portable
def apply_design(block: Block, coefficients: Values, scores: Values) -> None:
    """scores[k] = X coefficients[k]."""
    combine(scores, coefficients, block.terms)
    add_entry_products(scores, coefficients, len(block.terms), block.entries)
    for category in range(len(block.slots)):
        for k in range(len(scores)):
            add_gathered(scores[k], coefficients[k], block.slots[category])


@portable
def add_transposed(out: Values, block: Block, slopes: Values) -> None:
    """out[k] += Xᵀ slopes[k]."""
    add_dots(out, slopes, block.terms)
    add_entry_sums(out, len(block.terms), block.entries, slopes, False)
    for category in range(len(block.slots)):
        add_scattered(out.T, block.slots[category], slopes)


@portable
def add_squares(out: Values, block: Block, weights: Values) -> None:
    """out[k] += the diagonal of Xᵀ diag(weights[k]) X."""
    terms = block.terms
    for term in range(len(terms)):
        for k in range(len(weights)):
            summed = 0.0
            for at in packs(weights):
                summed = summed + weights[k, at] * terms[term, at] * terms[term, at]
            out[k, term] += total(summed)
    add_entry_sums(out, len(terms), block.entries, weights, True)
    for category in range(len(block.slots)):
        add_scattered(out.T, block.slots[category], weights)


@portable
def add_gram(out: Values, block: Block, weights: Values, scratch: Values) -> None:
    """Add the lower triangle of Xᵀ diag(weights) X. `scratch` has the shape of the terms."""
    terms, slots = block.terms, block.slots
    for term in lines(terms):
        for at in packs(weights):
            scratch[term, at] = weights[at] * terms[term, at]
    add_lower_dots(out, scratch, terms)
    add_entry_sums(out.T, len(terms), block.entries, scratch[: len(terms)], False)
    add_entry_gram(out, len(terms), block.entries, weights)
    for category in range(len(slots)):
        add_scattered(out, slots[category], scratch)
        for other in range(category + 1):
            add_crossed(out, slots[category], slots[other], weights)


def dense_rows(block: Block, size: int) -> Array:
    """The block's design with its indicator columns written out, as (rows, size)."""
    design = np.zeros((block.sides.shape[1], size))
    design[:, : len(block.terms)] = block.terms.T
    if block.entries is not None:
        design[:, len(block.terms) :] = as_matrix(block.entries, size - len(block.terms)).toarray()
    np.put_along_axis(design, block.slots.T, 1.0, axis=1)
    return design
