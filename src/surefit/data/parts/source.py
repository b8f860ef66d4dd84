"""Rows that lie in parts, as a source of sums. Each part is summed as a table in memory is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from surefit.data.basis import Basis
from surefit.data.blocks import Block
from surefit.data.dataset import Dataset, features_of
from surefit.data.memory import MemorySource, add_each
from surefit.data.parts.runs import Parts
from surefit.data.source import Pass, Result, Source
from surefit.kernels.primitives import Array
from surefit.kernels.tiers import worth_compiling


@dataclass
class PartedRows:
    """The `home` of a dataset. Its parts are clean datasets."""

    parts: Parts
    sample: Dataset
    weight: float
    passes: int = 0

    def source(self, dataset: Dataset, basis: Basis, fused: bool | None) -> "PartedSource":
        return PartedSource(self, dataset, basis, fused)

    def __getstate__(self) -> dict[str, Any]:
        """A function that is sent to the parts may refer to its source. The rows stay behind."""
        return {"weight": self.weight}


class PartedSource(Source):
    def __init__(self, home: PartedRows, dataset: Dataset, basis: Basis, fused: bool | None):
        self.count, self.basis, self.dense = dataset.count, basis, basis.dense
        self.scattered = len(dataset.features.categories)
        self.scattered_reach = float(self.scattered)
        self.fused = worth_compiling(self.count * (self.dense + 8)) if fused is None else fused
        self.fetch_cost = home.parts.fetch_cost(self.count * (len(dataset.features.names) + 1))
        self._home = home
        self._of_part = partial(_source, basis, self.fused, bool(dataset.features.names))

    def add_up(self, task: Pass, given: tuple[Any, ...]) -> Sequence[Array]:
        return self._over_parts("add_up", (task, given), add_each)

    def reduce(
        self,
        function: Callable[[Block], Result],
        merge: Callable[[Result, Result], Result],
        scratch_rows: int = 0,
    ) -> Result:
        return self._over_parts("reduce", (function, merge, scratch_rows), merge)

    def sample(self, count: int) -> Source:
        """From the sample that was drawn as the rows were checked, so it costs no pass."""
        return self._of_part(self._home.sample).sample(count)

    def _over_parts(self, method: str, arguments: tuple[Any, ...], merge: Any) -> Any:
        home = self._home
        home.passes += 1
        work = partial(_call, self._of_part, method, arguments)
        return home.parts.reduce(work, merge, f"Pass {home.passes}")


def _source(basis: Basis, fused: bool, has_features: bool, part: Dataset) -> MemorySource:
    """The constant model is fitted to the same parts, without their features."""
    part = part if has_features else replace(part, features=features_of([]))
    return MemorySource.of(part, basis, fused)


def _call(of_part: Callable[[Dataset], Source], method: str, arguments: Any, part: Dataset) -> Any:
    return getattr(of_part(part), method)(*arguments)
