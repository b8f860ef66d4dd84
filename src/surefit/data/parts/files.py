"""Which files are streamed, and what every store of files must check."""

import os
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import polars as pl

from surefit.data.parts import sizes
from surefit.data.parts.store import Store
from surefit.data.reading.contents import GZIP, WORKBOOKS, is_typed
from surefit.data.reading.options import ReadOptions
from surefit.data.source import RowsLost
from surefit.errors import InputError, listing
from surefit.writing import protect

_GZIP_RATIO = 5
_FAULTS = InputError, OSError, EOFError, UnicodeError, zlib.error


class File(NamedTuple):
    path: Path
    start: bytes
    stamp: tuple[int, int]
    folders: dict[str, str]
    """The columns that its folders give, as `year=2024/` does."""

    @classmethod
    def of(cls, path: Path, root: Path) -> "File":
        with naming(path), path.open("rb") as file:
            protect(path)
            pairs = [part.partition("=") for part in path.relative_to(root).parts[:-1]]
            folders = {name: value for name, sign, value in pairs if sign}
            return cls(path, file.read(4096), _stamp(path), folders)

    @property
    def title(self) -> str:
        return repr(str(self.path))

    def require_unchanged(self) -> None:
        if _stamp(self.path) != self.stamp:
            raise InputError("it has changed since it was opened")


def _stamp(path: Path) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Any failure to read becomes an error that names the file."""
    try:
        yield
    except RowsLost:
        raise
    except (*_FAULTS, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0]
        raise RowsLost(f"Cannot read {str(path)!r}: {cause}.") from None


def store_of(paths: Sequence[Path], root: Path | None, options: ReadOptions) -> Store | None:
    """`root` is the folder above several files. None for one file that is best read whole."""
    files = [File.of(path, root or path.parent) for path in paths]
    first, size = files[0], files[0].stamp[0]
    if any(is_typed(file.start) or file.path.suffix == ".parquet" for file in files):
        from surefit.data.parts.typed_files import TypedFiles

        store = TypedFiles(files, options)
        return store if root or store.size > sizes.STREAMED_FROM_BYTES else None
    size *= _GZIP_RATIO if first.start.startswith(GZIP) else 1
    if not root and (size <= sizes.STREAMED_FROM_BYTES or first.start.startswith(WORKBOOKS)):
        return None
    from surefit.data.parts.text_files import TextFiles

    return TextFiles(files, options)


def require_same_columns(files: Sequence[File], names: Sequence[Collection[str]]) -> None:
    """The file that is named is the first that differs from most. Their order does not matter."""
    kinds = [tuple(sorted(own)) for own in names]
    usual = Counter(kinds).most_common(1)[0][0]
    for file, own in zip(files, kinds):
        if own != usual:
            lacks, has = Counter(usual) - Counter(own), Counter(own) - Counter(usual)
            faults = [f"lacks {listing(lacks)}"] * bool(lacks) + [f"has {listing(has)}"] * bool(has)
            other = files[kinds.index(usual)].title
            raise InputError(
                f"The columns of {file.title} differ from those of {other}: "
                f"it {', and '.join(faults)}."
            )


def files_note(files: Sequence[File]) -> tuple[str, ...]:
    return (f"Read {len(files):,} files.",) if files[1:] else ()


def folder_columns(files: Sequence[File]) -> pl.DataFrame:
    """A row for each file. A column is whole numbers if all of its folders' values are."""
    frame = pl.DataFrame(
        [{name: unquote(value) for name, value in file.folders.items()} for file in files],
        infer_schema_length=None,
    )
    columns = [column.replace("__HIVE_DEFAULT_PARTITION__", None) for column in frame]
    whole = r"^-?(0|[1-9][0-9]{0,17})$"
    return pl.DataFrame(c.cast(pl.Int64) if c.str.contains(whole).all() else c for c in columns)
