"""Rows on a graphics card, as a source of sums.

Only the number columns move there for good. The target, the weights and the categories are one
column each, so they are checked on the host like any others, and the card gets a copy.
"""

import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np

from surefit.data.basis import Basis
from surefit.data.blocks import BEND, Block, Reader, fill
from surefit.data.columns import as_array, library_of
from surefit.data.dataset import Dataset, Features
from surefit.data.memory import MemorySource
from surefit.data.source import Pass
from surefit.data.sparse import sparse_panel
from surefit.data.tables import Table, default_names
from surefit.errors import InputError, counted, setting
from surefit.extras import require
from surefit.kernels.primitives import Array, Values

# Starting a kernel costs as much as a million numbers, so blocks are large: 256 MB with scratch.
BLOCK_CELLS = 1 << 25


def chosen_device(asked: Any, data: Any) -> Any:
    """The torch device to fit on, or None for the processor. By default, where the data lie."""
    if asked is None:
        return data.device if is_on_card(data) else None
    kind, _, number = str(asked).partition(":")
    if kind not in ("cpu", "cuda") or not (number or "0").isdecimal():
        raise InputError(f"{setting('device')} must be cpu, cuda or cuda:N, not {str(asked)!r}.")
    if kind == "cpu":
        return None
    advice = f"Leave out {setting('device', str(asked))} to use the processor."
    try:
        torch = require("torch", "torch", "A GPU")
    except ModuleNotFoundError as error:
        raise InputError(f"{error}. {advice}") from None
    if not torch.cuda.is_available():
        cause = "torch finds no card" if torch.version.cuda else "this torch was built without CUDA"
        raise InputError(f"There is no GPU to use: {cause}. {advice}")
    if int(number or 0) >= (cards := torch.cuda.device_count()):
        raise InputError(f"There is no {asked}: torch finds {counted(cards, 'GPU')}, from cuda:0.")
    return data.device if is_on_card(data) and not number else torch.device(str(asked))


def is_on_card(data: Any) -> bool:
    return library_of(data) == "torch" and data.device.type == "cuda"


def left_in_place(data: Any) -> Any:
    """A matrix on a card as a table, without the copy to the host that `open_table` makes."""
    if not is_on_card(data) or data.ndim not in (1, 2) or data.is_complex():
        return data
    matrix = data.detach() if data.ndim == 2 else data.detach()[:, None]
    names = default_names(matrix.shape[1])
    return Table(names, len(matrix), matrix.T.__getitem__, matrix, named=False)


def on_device(dataset: Dataset, device: Any) -> Dataset:
    features = dataset.features
    if sparse_panel(features.panels) is not None:
        raise InputError(f"A sparse matrix cannot go to a GPU. Leave out {setting('device')}.")
    card, runs = Card(device), groupby(features.panels, lambda panel: panel.dtype)
    try:
        panels = [DevicePanel(card.stacked(list(run))) for _, run in runs]
    except card.torch.OutOfMemoryError:
        raise InputError(
            f"The data do not fit in the GPU's free memory. Leave out {setting('device')}."
        ) from None
    return replace(dataset, features=replace(features, panels=panels), home=card)


class DevicePanel:
    """Stands in for a (columns, rows) array. `panel[:, rows]` brings only those to the host."""

    def __init__(self, tensor: Values) -> None:
        self.tensor, self.shape = tensor, tuple(tensor.shape)
        is_coarse = tensor.is_floating_point() and tensor.element_size() < 8
        self.dtype = np.dtype(np.float32 if is_coarse else np.float64)

    def __len__(self) -> int:
        return int(self.shape[0])

    def __getitem__(self, key: tuple[slice, Any]) -> Array:
        rows = key[1] if isinstance(key[1], slice) else Card(self.tensor.device).holding(key[1])
        return as_array(self.tensor[:, rows], "the data")

    def on_columns(self, positions: Array) -> "DevicePanel":
        return DevicePanel(self.tensor[Card(self.tensor.device).holding(positions)])

    def faults(self) -> Iterator[tuple[int, Array, Array]]:
        """Each column that holds NaN or infinity, with those rows and values."""
        suspects = ~np.isfinite(as_array(self.tensor.sum(dim=1), "the data"))
        for column in np.flatnonzero(suspects).tolist():
            values = as_array(self.tensor[column], "the data")
            rows = np.flatnonzero(~np.isfinite(values))
            yield column, rows, values[rows]


@dataclass(frozen=True)
class Card:
    """The `home` of a dataset."""

    device: Any

    @property
    def torch(self) -> Any:
        return sys.modules["torch"]

    def source(self, dataset: Dataset, basis: Basis, fused: bool | None) -> "DeviceSource":
        return DeviceSource(
            self, dataset.features, dataset.sides(), dataset.rows, dataset.count, basis
        )

    def holding(self, values: Any) -> Values:
        """An array or a tensor, on this device."""
        if isinstance(values, np.ndarray):
            # torch takes no read-only memory, no backward strides and few unsigned types.
            kind: Any = np.int64 if values.dtype.kind == "u" else None
            needs: Any = "FW" if values.flags.f_contiguous else "CW"
            values = self.torch.from_numpy(np.require(values, kind, needs))
        return values.to(self.device)

    def stacked(self, panels: Sequence[Any]) -> Values:
        """One panel; or single columns of one type as one tensor, which one kernel then reads."""
        first = self.holding(panels[0])
        if len(panels) == 1:
            return first
        whole = first.new_empty((len(panels), first.shape[1]))
        for k, panel in enumerate(panels):
            whole[k : k + 1] = self.holding(panel) if k else first
        return whole

    def empty(self, *shape: int) -> Values:
        return self.torch.empty(shape, dtype=self.torch.float64, device=self.device)


class DeviceSource(MemorySource):
    """`add_up` runs on the card in float64, and waits for it once.

    `reduce` takes NumPy functions, so it brings a block at a time to the host, as it is inherited.
    """

    def __init__(
        self,
        card: Card,
        features: Features,
        sides: Sequence[Array],
        rows: Array,
        count: int,
        basis: Basis,
        copies: tuple[list[Values], list[Values]] | None = None,
    ) -> None:
        """`copies` are those of the categories and the sides, if the card has them already."""
        super().__init__(features, sides, rows, count, basis, fused=False)
        self.card, self._picked = card, card.holding(rows)
        self._copies = copies or (
            [card.holding(column.values)[None] for column in features.categories],
            [card.holding(side)[None] for side in sides],
        )
        self._filled: Block | None = None

    def _like(self, sides: Sequence[Array], rows: Array, count: int) -> "DeviceSource":
        copies = self._copies if sides is self.sides else None
        return DeviceSource(self.card, self.features, sides, rows, count, self.basis, copies)

    def on_columns(self, chosen: Array) -> "DeviceSource":
        narrow = super().on_columns(chosen)
        rows = self.sides, self.rows, self.count
        return DeviceSource(self.card, narrow.features, *rows, narrow.basis, self._copies)

    def forget_resident(self) -> None:
        self._resident = self._filled = None

    def add_up(self, task: Pass, given: tuple[Any, ...]) -> Sequence[Array]:
        card, sizes = self.card, [math.prod(shape) for shape in task.shapes]
        given = tuple(card.holding(v) if isinstance(v, np.ndarray) else v for v in given)
        together = card.empty(sum(sizes)).zero_()
        sums = tuple(part.view(shape) for part, shape in zip(together.split(sizes), task.shapes))
        for block in self._blocks(task.scratch_rows):
            scratch = card.empty(task.scratch_rows, block.sides.shape[1])
            task.visit(task.loss, block, scratch, given, sums)
        found = np.split(as_array(together, "the sums"), np.cumsum(sizes)[:-1])
        return [part.reshape(shape) for part, shape in zip(found, task.shapes)]

    def extents(self) -> Array:
        first, stack = int(self.basis.intercept), self.card.torch.stack
        found = []
        for block in self._blocks(0):
            numbers = block.terms[first : first + len(self.basis.centre)]
            found.append(stack([numbers.amin(1), numbers.amax(1), (numbers / self.count).sum(1)]))
        lows, highs, means = as_array(stack(found), "the extents").swapaxes(0, 1)
        with np.errstate(invalid="ignore"):
            return np.array([lows.min(axis=0), highs.max(axis=0), means.sum(axis=0)])

    def _blocks(self, scratch_rows: int) -> Iterator[Block]:
        """A table that makes one block is filled only once."""
        spans = self._spans(max(BLOCK_CELLS // (self._row_cells + scratch_rows), 1))
        if self._filled is not None and len(spans) == 1:
            yield self._filled
            return
        card, reader, sides = self.card, self._card_reader(), max(len(self.sides), BEND)
        for start, stop in spans:
            values = card.empty(self.dense + sides, stop - start)
            values[:sides] = 0.0
            slots = card.empty(len(self.features.categories), stop - start).view(card.torch.int64)
            block = Block(values[sides:], slots, values[:sides])
            fill(reader, start, stop, block)
            self._filled = block if len(spans) == 1 else None
            yield block

    def _card_reader(self) -> Reader:
        host, holding = self.reader, self.card.holding
        maps = {
            name: holding(getattr(host, name))
            for name in ("centre", "scale", "damping", "slot_maps", "side_maps")
        }
        numbers = [holding(getattr(panel, "tensor", panel)) for panel in self.features.panels]
        categories, sides = self._copies
        return host._replace(
            numbers=numbers, categories=categories, sides=sides, rows=self._picked, **maps
        )
