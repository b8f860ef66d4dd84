"""Parquet and Arrow files as a store. Each pass reads them again, and only the columns it needs."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial

import polars as pl

from surefit.data.parts import sizes
from surefit.data.parts.files import File, files_note, folder_columns, naming, require_same_columns
from surefit.data.parts.runs import Parts, places_of
from surefit.data.parts.store import Store, require_room
from surefit.data.parts.table import PartedTable
from surefit.data.reading.contents import ARROW, SAVED_INDEX, refuse_options
from surefit.data.reading.options import ReadOptions
from surefit.data.tables import Table, open_table
from surefit.errors import InputError

_TEXT = "text"


class TypedFiles(Store):
    def __init__(self, files: Sequence[File], options: ReadOptions) -> None:
        self._files, self._folders = files, folder_columns(files)
        self._scans, schemas, lengths = [], [], []
        for number, file in enumerate(files):
            with naming(file.path):
                refuse_options(options)
                self._scans.append(scan := self._scan(number))
                schemas.append(scan.collect_schema())
                lengths.append(scan.select(pl.len()).collect().item())
        require_same_columns(files, [schema.names() for schema in schemas])
        self._names = names = tuple(schemas[0].names())
        filled = [k for k, length in enumerate(lengths) if length] or [0]
        kinds = [_common_kind(name, [(files[k], schemas[k]) for k in filled]) for name in names]
        self.text = [k for k, kind in enumerate(kinds) if kind == _TEXT]
        self.size = max(8 * len(names) * sum(lengths), sum(file.stamp[0] for file in files))
        # Long text makes a row larger than its count of cells shows.
        width = self.size // 8 // max(sum(lengths), 1)
        self.places, self._spans = [], []
        for number, (file, length) in enumerate(zip(files, lengths)):
            own = places_of(length, width, file.title if files[1:] else "")
            self.places += own
            self._spans += [(number, place.first, place.rows) for place in own]

    def table(self) -> PartedTable:
        # No row is read until it is known that the file is to be streamed.
        number, _, rows = self._spans[0] if self._spans else (0, 0, 0)
        self.head = open_table(self._read(self._names, (number, 0, min(rows, sizes.HEAD_ROWS))))
        self.head.notes = files_note(self._files)
        return super().table()

    def _scan(self, number: int) -> pl.LazyFrame:
        file = self._files[number]
        scanner = pl.scan_ipc if file.start.startswith(ARROW) else pl.scan_parquet
        scan = scanner(file.path, glob=False, hive_partitioning=False)
        scan = scan.drop(pl.selectors.matches(SAVED_INDEX))
        own = scan.collect_schema().names()
        folders = [self._folders[name] for name in file.folders if name not in own]
        return scan.with_columns(pl.lit(c[number], c.dtype).alias(c.name) for c in folders)

    def _read(self, names: Sequence[str], span: tuple[int, int, int]) -> pl.DataFrame:
        number, first, rows = span
        with naming((file := self._files[number]).path):
            file.require_unchanged()
            return self._scans[number].select(names).slice(first, rows).collect()

    def parts(self, positions: Collection[int]) -> Parts:
        names = [self._names[k] for k in positions]
        return Parts(self.places, self._spans, partial(self._part, names))

    def _part(self, names: list[str], span: tuple[int, int, int]) -> Table:
        frame, every = self._read(names, span), self._names
        return Table(every, span[2], lambda position: frame[every[position]])

    def whole(self, purpose: str) -> Table:
        require_room(self.size, purpose)
        frames = [self._read(self._names, span) for span in self._spans]
        return open_table(pl.concat(frames, how="vertical_relaxed")) if frames else self.head


def _common_kind(name: str, schemas: Sequence[tuple[File, pl.Schema]]) -> str:
    """Whole numbers in one file and fractions in another are of a kind. Text and numbers not."""
    kinds = [(file, _kind(schema[name])) for file, schema in schemas if schema[name] != pl.Null]
    usual = Counter(kind for _, kind in kinds).most_common(1)[0][0] if kinds else ""
    for file, kind in kinds:
        if kind != usual:
            raise InputError(
                f"Column {name!r} holds {kind} in {file.title}, but {usual} in the other files."
            )
    return usual


def _kind(kind: pl.DataType) -> str:
    if kind.is_numeric() or kind == pl.Boolean:
        return "numbers"
    if kind in (pl.String, pl.Categorical, pl.Enum):
        return _TEXT
    return "dates" if kind in (pl.Date, pl.Datetime) else str(kind.base_type())
