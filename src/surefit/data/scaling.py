"""Choosing a basis from the data, and saying how far rounding blurs each of its terms."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from surefit.data.basis import CHEBYSHEV_FROM_DEGREE, Basis
from surefit.data.blocks import WEIGHT, Block, Reader, add_squares, add_transposed, fill
from surefit.data.cleaning import NeedsCleaning
from surefit.data.dataset import Dataset, Features
from surefit.data.memory import source_of
from surefit.data.source import Pass, Source
from surefit.data.sparse import LARGEST_ENTRY, SparsePanel, sparse_panel
from surefit.kernels.compiler import compiled, tiered
from surefit.kernels.primitives import (
    EPSILON,
    Array,
    Values,
    largest,
    maximum,
    minimum,
    packs,
    portable,
    total,
)

_SINGLE_EPSILON = float(np.finfo(np.float32).eps)
_SURVEYED_CELLS = 500_000
_LOW, _HIGH, _MEAN = range(3)
_CENTRE, _SCALE, _DAMPING, _PRECISION = range(4)


class Design(NamedTuple):
    """A source in a well-conditioned basis."""

    source: Source
    blur: Array
    """How far each slot's values are uncertain, since the user's numbers were rounded."""
    provisional: bool
    """Whether the basis rests on a sample, and on numbers not yet searched for NaN."""


def centred_design(dataset: Dataset, degree: int, intercept: bool) -> Design:
    features = dataset.features
    if degree == 1 and (sparse := sparse_panel(features.panels)) is not None:
        return _sparse_design(dataset, sparse, intercept)
    count = len(features.number_names)
    levels = tuple([len(column.levels or ()) for column in features.categories])
    maps = np.zeros((4, count))
    maps[_SCALE], maps[_PRECISION] = 1.0, EPSILON
    first = 0
    for panel in features.panels:
        if panel.dtype == np.float32:
            maps[_PRECISION, first : first + len(panel)] = _SINGLE_EPSILON
        first += len(panel)
    basis = Basis(degree, intercept, maps[_CENTRE], maps[_SCALE], maps[_DAMPING], levels)
    # The basis starts as the identity, and is set in place once the raw values have been seen.
    source: Any = source_of(dataset, basis)
    blur = np.zeros(basis.size)
    if source.fused and (block := source.blank_resident()) is not None:
        finite = compiled(_centre_in_one_go)(
            source.reader, source.count, block, np.empty((3, count)), degree, intercept, maps, blur
        )
    else:
        rows = min(max(_SURVEYED_CELLS // (count + 1), 128), 1024)
        surveyed = source.sample(rows) if dataset.unchecked and degree == 1 else source
        choose = tiered(source.fused, _choose_maps)
        finite = choose(_extents(surveyed), degree, intercept, basis.recipe, maps, blur)
        source.forget_resident()
    if not finite:
        raise NeedsCleaning
    return Design(source, blur, dataset.unchecked)


def _sparse_design(dataset: Dataset, panel: SparsePanel, intercept: bool) -> Design:
    """Only columns that are nearly parallel to the intercept are centred. Those have few zeros."""
    matrix: Any = dataset.picked(panel.matrix)
    count = len(panel)
    sizes, values = np.zeros(count), np.asarray(matrix.data, np.float64)
    with np.errstate(invalid="ignore"):
        np.maximum.at(
            sizes, matrix.indices, np.abs(values) if values.min(initial=0) < 0 else values
        )
    if not np.isfinite(sizes).all():
        raise NeedsCleaning
    scale = np.ldexp(1.0, np.minimum(1 - np.frexp(sizes)[1], 1000))
    # Indicators and tf-idf are well enough scaled as they are, which spares a copy of the values.
    scale[(sizes == 0) | ((sizes > 1e-3) & (sizes <= LARGEST_ENTRY))] = 1.0
    basis = Basis(1, intercept, np.zeros(count), scale, np.zeros(count), sparse=True)
    blur = np.full(basis.size, _SINGLE_EPSILON if panel.dtype == np.float32 else 8 * EPSILON)
    blur *= np.append([0.0] * intercept, sizes * scale)
    glance = matrix[:: dataset.count // 1024 | 1]
    scaled = glance.data * scale[glance.indices]
    sums, squares = (np.bincount(glance.indices, each) for each in (scaled, scaled * scaled))
    full = np.flatnonzero(sums * sums > 0.9 * glance.shape[0] * squares)
    if intercept and len(full):
        names = tuple(dataset.features.number_names[k] for k in full)
        features = Features(names, names, [panel.on_columns(full)[:, :]], [])
        own = centred_design(replace(dataset, features=features, unchecked=False), 1, True)
        basis.centre[full], scale[full] = own.source.basis.centre, own.source.basis.scale
        scale[full] /= 2  # the centre may lie at one end of the range
        blur[1 + full] = own.blur[1:] / 2
    return Design(source_of(dataset, basis), blur, provisional=False)


def standardised_design(
    dataset: Dataset, degree: int, intercept: bool, standardize: bool
) -> Design:
    """The basis whose coefficients a penalty acts on: plain powers of the standardised columns."""
    design = centred_design(dataset, 1, intercept)
    centred = design.source.basis
    basis = Basis.raw(len(centred.centre), degree, intercept, centred.level_counts)
    if standardize:
        basis.centre, deviation = weighted_moments(design.source)
        basis.scale = 1 / deviation
    blur, linear = np.zeros(basis.size), slice(int(intercept), centred.dense)
    blur[linear] = design.blur[linear] * basis.scale / centred.scale
    for term, (column, parent, _) in enumerate(basis.recipe, centred.dense):
        blur[term] = blur[intercept + column] + blur[parent]
    return Design(source_of(dataset, basis), blur, design.provisional)


@portable
def _centre_in_one_go(
    reader: Reader,
    rows: int,
    block: Block,
    extents: Array,
    degree: int,
    intercept: bool,
    maps: Array,
    blur: Array,
) -> bool:
    """For a small table, where each call into compiled code costs more than its work."""
    first = 1 if intercept else 0
    fill(reader, 0, rows, block)
    _survey(block.terms[first : first + extents.shape[1]], extents)
    finite = _choose_maps(extents, degree, intercept, reader.recipe, maps, blur)
    fill(reader, 0, rows, block)
    return finite


def _extents(source: Source) -> Array:
    if (known := source.extents()) is not None:
        return known
    first, count = int(source.basis.intercept), len(source.basis.centre)

    def extents_of(block: Block) -> tuple[Array, int]:
        extents = np.empty((3, count))
        tiered(source.fused, _survey)(block.terms[first : first + count], extents)
        return extents, block.sides.shape[1]

    return source.reduce(extents_of, _merge_extents)[0]


@portable
def _survey(columns: Values, extents: Values) -> None:
    share = 1.0 / columns.shape[1]
    for column in range(len(columns)):
        low = high = columns[column, 0]
        mean = 0.0
        for at in packs(columns):
            values = columns[column, at]
            low, high, mean = minimum(values, low), maximum(values, high), mean + values * share
        extents[_LOW, column], extents[_HIGH, column] = -largest(-low), largest(high)
        extents[_MEAN, column] = total(mean)


def _merge_extents(first: tuple[Array, int], second: tuple[Array, int]) -> tuple[Array, int]:
    (a, rows), (b, more) = first, second
    share = more / (rows + more)
    with np.errstate(invalid="ignore"):
        mean = a[_MEAN] * (1 - share) + b[_MEAN] * share
    return np.array([np.minimum(a, b)[_LOW], np.maximum(a, b)[_HIGH], mean]), rows + more


@portable
def _choose_maps(
    extents: Array, degree: int, intercept: bool, recipe: Array, maps: Array, blur: Array
) -> bool:
    """Fill `maps` and `blur`, unless a value is not finite.

    Scales are powers of two and centres have few bits, so that most values convert exactly.
    """
    count, first = extents.shape[1], 1 if intercept else 0
    chebyshev = intercept and degree >= CHEBYSHEV_FROM_DEGREE
    for column in range(count):
        low, high, mean = extents[_LOW, column], extents[_HIGH, column], extents[_MEAN, column]
        if not abs(mean) < math.inf:
            return False
        reach = high / 4 - low / 4 if intercept else max(-low, high) / 2
        centre, scale = (low if intercept else 0.0), 1.0
        if reach > 0.0:
            scale = 2.0 ** min(-np.rint(math.log2(reach)), 1000.0)
            if intercept:
                middle = low / 2 + high / 2 if chebyshev else min(max(mean, low), high)
                centre = np.rint(middle * scale * 64) / 64 / scale
        maps[_CENTRE, column], maps[_SCALE, column] = centre, scale
        maps[_DAMPING, column] = np.rint((reach * scale) ** 2 * 64) / 64 if chebyshev else 0.0
        # Spreadsheets save 15 digits, so allow 8 units in the last place, unless that much would
        # swallow real differences between values that lie far from zero.
        size = (abs(centre) + reach) * scale
        allowed = max(maps[_PRECISION, column] / 2 * size, min(8 * EPSILON * size, 1e-6))
        blur[first + column] = allowed if reach > 0.0 else 0.0
    for k in range(len(recipe)):
        blur[first + count + k] = blur[first + recipe[k, 0]] + blur[recipe[k, 1]]
    return True


@portable
def _add_moments(_: Values, block: Block, scratch: Values, given: Values, sums: Values) -> None:
    weights, summed = block.sides[WEIGHT : WEIGHT + 1], 0.0
    for at in packs(weights):
        summed = summed + weights[0, at]
    sums[0][0] += total(summed)
    add_transposed(sums[1], block, weights)
    add_squares(sums[2], block, weights)


def weighted_moments(source: Source) -> tuple[Array, Array]:
    """The mean and standard deviation of each number column.

    Without an intercept they are zero and the root mean square. A constant column gets deviation 1.
    """
    basis = source.basis
    linear = slice(int(basis.intercept), basis.intercept + len(basis.centre))
    task = Pass(_add_moments, _add_moments, 0, ((1,), (1, basis.size), (1, basis.size)))
    weight, sums, squares = source.add_up(task, ())
    first, second = sums[0, linear], squares[0, linear]
    if not np.isfinite(second).all():
        raise NeedsCleaning
    mean, square = first / weight * basis.intercept, second / weight
    variance = square - mean**2
    rounding = np.square(EPSILON * basis.centre * basis.scale) + 8 * EPSILON * square
    deviation = np.where(variance > rounding, np.sqrt(np.abs(variance)) / basis.scale, 1.0)
    return basis.centre + mean / basis.scale, deviation
