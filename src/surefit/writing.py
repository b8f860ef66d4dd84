"""The one way in which a file is written: whole or not at all, and never over an input."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from surefit.errors import InputError

Location = str | os.PathLike[str]

_inputs: set[tuple[int, int, int]] = set()


def protect(source: Location | int) -> None:
    """Note that this file, or open descriptor, is an input. No name for it can then be written."""
    _inputs.add(_identity(os.stat(source)))


def _identity(status: os.stat_result) -> tuple[int, int, int]:
    # The time tells a file from a later one that was given the same number.
    return status.st_dev, status.st_ino, status.st_mtime_ns


def check_writable(location: Location) -> Path:
    """The path, or an error if it cannot be written. Call this before a long job."""
    if not isinstance(location, (str, os.PathLike)):
        raise InputError(f"The file to write must be a path, not {type(location).__name__}.")
    path = Path(location).expanduser()
    with _explained(path):
        if path.is_dir():
            raise _unwritable(path, "it is a folder")
        if not path.parent.is_dir():
            raise _unwritable(path, f"there is no folder {str(path.parent)!r}")
        if path.is_file() and _identity(path.stat()) in _inputs:
            raise _unwritable(path, "it is an input. Choose another name")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise _unwritable(path, "permission is denied")
    return path


def check_outputs(*locations: Location | None) -> None:
    """`check_writable` for each that is given. One must not replace another."""
    paths = [check_writable(each).resolve() for each in locations if each is not None]
    if repeated := [path for path in paths if paths.count(path) > 1]:
        raise _unwritable(repeated[0], "two outputs have that name")


@contextmanager
def atomically(location: Location) -> Iterator[BinaryIO]:
    """A binary file that takes its name only once the block has ended without an error."""
    path = check_writable(location)
    with _explained(path):
        if path.exists() and not path.is_file():
            # A pipe or a device cannot be replaced, and has no old contents to lose.
            with path.open("wb") as stream:
                yield stream
            return
        final = path.resolve()
        draft = final.with_name(f".surefit-{os.urandom(8).hex()}.part")
        try:
            with draft.open("xb") as file:
                if final.exists():
                    draft.chmod(stat.S_IMODE(final.stat().st_mode))
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _unwritable(path, (error.strerror or str(error)).lower()) from error


def _unwritable(path: Path, cause: str) -> InputError:
    return InputError(f"Cannot write {str(path)!r}: {cause}.")
