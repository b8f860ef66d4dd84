"""Finding the rows that a fit can use: complete, finite and of some weight."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from surefit.data.columns import MISSING, Column, keeping_levels
from surefit.data.dataset import Dataset
from surefit.errors import InputError, listing, missing_value, row_name
from surefit.kernels.columns import ALL_ROWS
from surefit.kernels.primitives import Array
from surefit.kernels.threads import in_order

_CELLS_AT_ONCE = 1 << 19


class NeedsCleaning(Exception):
    """The numbers were taken on trust, and a sum over them shows that they must be checked."""


def clean_labels(dataset: Dataset, missing: str) -> Dataset:
    """Clean only as far as is needed for a pass to be safe; the numbers may stay unchecked."""
    features, target = dataset.features, dataset.target
    plain = dataset.weights is None and dataset.sigma is None and not features.categories
    if dataset.in_parts:
        return dataset
    if plain and (target.levels is None or _is_complete_pair(target)):
        return dataset
    return clean(dataset, missing, numbers=False)


def _is_complete_pair(target: Column) -> bool:
    """Whether the codes are the two that `as_category` gives to two finite numbers."""
    codes, levels = target.values, target.levels or ()
    if len(levels) != 2 or levels[0] == -math.inf or levels[1] == math.inf:
        return False
    return bool(codes[codes.argmin()] == 0 and codes[codes.argmax()] == 1)


def clean(dataset: Dataset, missing: str, numbers: bool = True) -> Dataset:
    """The dataset without its unusable rows, and without the levels that only they had.

    With `numbers` false, the number columns are searched only if some other row must go.
    """
    if dataset.in_parts:
        return replace(dataset, unchecked=False)
    usable = leaving_out(dataset, missing, numbers)
    if not usable.count:
        raise no_rows_left(Counter(usable.missing))
    return with_used_levels(usable, count_levels(usable))


def leaving_out(dataset: Dataset, missing: str, numbers: bool = True) -> Dataset:
    """The first half of `clean`. It may leave no row, and `rows` then means nothing."""
    features, target = dataset.features, dataset.target
    present = np.ones(dataset.length, bool)
    if dataset.weights is not None:
        present = dataset.weights.values != 0
    absences: Counter[str] = Counter()
    complete = np.ones(dataset.length, bool)

    def leave_out(name: str, rows: Array) -> None:
        rows = rows[present[rows]]
        if len(rows) and missing == "error":
            raise missing_value(name, int(rows[0]))
        absences[name] += len(rows)
        complete[rows] = False

    for column in _labelled(dataset):
        leave_out(column.name, np.flatnonzero(column.values == MISSING))
    sides = [dataset.weights, dataset.sigma, dataset.offset]
    names, panels = [], []
    if numbers or not (present.all() and complete.all()):
        names, panels, numbers = list(features.number_names), list(features.panels), True
        sides.append(target if target.levels is None else None)
    for side in filter(None, sides):
        names.append(side.name)
        panels.append(side.values[None])
    for name, rows in missing_numbers(names, panels, present):
        leave_out(name, rows)
    _check_target_levels(target, present)
    usable = present & complete
    count = int(np.count_nonzero(usable))
    _check_sigma(dataset.sigma, usable)
    return replace(
        dataset,
        count=count,
        rows=ALL_ROWS if count == dataset.length else np.flatnonzero(usable),
        missing=dict(+absences),
        rows_dropped=int(np.count_nonzero(present)) - count,
        unchecked=not numbers,
    )


def no_rows_left(absences: Counter[str]) -> InputError:
    blame = listing(name for name, _ in absences.most_common())
    return InputError(
        f"No rows are left: every one has a missing value, in {blame}."
        if blame
        else "No rows are left: every weight is zero."
    )


def _labelled(dataset: Dataset) -> list[Column]:
    target = dataset.target
    return [*dataset.features.categories, *([target] if target.levels is not None else [])]


def count_levels(dataset: Dataset) -> list[Array]:
    """The used rows of each level of each category, and then of each class."""
    return [
        np.bincount(dataset.picked(values), minlength=len(levels or ()))
        for _, values, levels in _labelled(dataset)
    ]


def with_used_levels(dataset: Dataset, counts: Sequence[Array]) -> Dataset:
    """It changes the dataset, which must be the caller's own copy."""
    kept = [keeping_levels(column, rows > 0) for column, rows in zip(_labelled(dataset), counts)]
    if dataset.target.levels is not None:
        dataset.target = kept.pop()
    dataset.features = replace(dataset.features, categories=kept)
    return dataset


def missing_numbers(
    names: Sequence[str], panels: Sequence[Any], present: Array
) -> Iterator[tuple[str, Array]]:
    """Each column's rows that hold NaN, in pieces. Infinity in a `present` row is an error."""
    pieces, first = [], 0
    for panel in panels:
        step = max(1, _CELLS_AT_ONCE // max(1, len(panel)))
        if not isinstance(panel, np.ndarray):
            for column, rows, values in panel.faults():
                yield _missing(names[first + column], rows, values, present)
        elif panel.dtype.kind == "f":
            starts = range(0, panel.shape[1], step)
            pieces += [(first, start, panel[:, start : start + step]) for start in starts]
        first += len(panel)

    def faults(piece: tuple[int, int, Array]) -> list[tuple[str, Array]]:
        first, start, values = piece
        finite = np.isfinite(values)
        if finite.all():
            return []
        found = []
        for column in np.flatnonzero(~finite.all(axis=1)).tolist():
            rows = np.flatnonzero(~finite[column])
            found.append(
                _missing(names[first + column], start + rows, values[column, rows], present)
            )
        return found

    for found in (in_order if len(present) * first > _CELLS_AT_ONCE else map)(faults, pieces):
        yield from found


def _missing(name: str, rows: Array, values: Array, present: Array) -> tuple[str, Array]:
    if len(infinite := rows[np.isinf(values) & present[rows]]):
        raise _infinite(name, int(infinite[0]))
    return name, rows


def _infinite(name: str, row: int) -> InputError:
    return InputError(f"Column {name!r} is infinite in {row_name(row)}.")


def _check_target_levels(target: Column, present: Array) -> None:
    for code, level in enumerate(target.levels or ()):
        if level in (np.inf, -np.inf) and (rows := (target.values == code) & present).any():
            raise _infinite(target.name, int(rows.argmax()))


def _check_sigma(sigma: Column | None, usable: Array) -> None:
    if sigma is not None and (wrong := (sigma.values <= 0) & usable).any():
        row = int(wrong.argmax())
        raise InputError(
            f"The standard deviation in {sigma.name!r} is {sigma.values[row]:g} in "
            f"{row_name(row)}. It must be positive: zero would claim a perfect measurement."
        )
