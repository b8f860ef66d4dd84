"""The bytes of a file, of standard input or of an open file, within the memory that there is."""

import gzip
import io
import os
import sys
import zlib
from contextlib import suppress
from typing import Any

from surefit.data.paths import existing_file
from surefit.data.reading.options import ReadOptions, option
from surefit.errors import InputError
from surefit.writing import protect

GZIP, ARROW, PARQUET = b"\x1f\x8b", b"ARROW1", b"PAR1"
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
SAVED_INDEX = r"^__(index_level_\d+|null_dask_index)__$"
"""The columns in which pandas and Dask save an index that has no name. They are not data."""
_PIECE = 1 << 24


def is_typed(start: bytes) -> bool:
    """Whether a file that starts so is Parquet or Arrow."""
    return start.startswith((PARQUET, ARROW)) and b"\0" in start[:4096]


def refuse_options(options: ReadOptions) -> None:
    if options != ReadOptions():
        raise InputError("it records its own names and types, so no option for reading applies")


def refuse_sheet(options: ReadOptions) -> None:
    if options.sheet is not None:
        raise InputError(f"it is no workbook, so it has no {option('sheet')}")


def most_bytes() -> int:
    """A quarter of the machine's memory: the text, its cells and the columns are held at once."""
    if not hasattr(os, "sysconf"):
        return 4 << 30
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 4


def check_size(size: int) -> None:
    if size > (most := most_bytes()):
        raise InputError(f"it holds over {most / 1e9:.3g} GB, a quarter of this machine's memory")


def title_of(source: Any) -> str:
    """How messages name the source. It is an error if there is no such thing to read."""
    if source == "-":
        return "standard input"
    if hasattr(source, "read"):
        return "the file"
    return repr(str(existing_file(source)))


def contents(source: Any) -> bytes:
    """Unpacked, if they are in gzip's format. The source can no longer be overwritten."""
    if source == "-" or hasattr(source, "read"):
        raw = _read(sys.stdin.buffer if source == "-" else source)
    else:
        with existing_file(source).open("rb") as file:
            raw = _read(file)
    if not raw.startswith(GZIP):
        return raw
    try:
        return _read(gzip.GzipFile(fileobj=io.BytesIO(raw)))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"it is damaged ({error})") from None


def _read(file: Any) -> bytes:
    known = 0
    with suppress(io.UnsupportedOperation, AttributeError):  # it may lie in memory
        protect(file.fileno())
        check_size(known := os.fstat(file.fileno()).st_size)
    pieces, size = [], 0
    while piece := file.read(max(known - size, _PIECE)):
        pieces.append(piece.encode() if isinstance(piece, str) else piece)
        check_size(size := size + len(piece))
    return b"".join(pieces)
