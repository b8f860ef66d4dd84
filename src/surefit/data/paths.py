"""Finding the files that the user named."""

import glob
import os
import re
from pathlib import Path

from surefit.errors import InputError, suggestion

_DATA_FILE = re.compile(r"(?i).*\.(parquet|pq|arrow|feather|ipc|(csv|tsv)(\.gz)?)").fullmatch
_WILDCARD = re.compile(r"[*?[]").search


def data_files(location: str | os.PathLike[str]) -> tuple[list[Path], Path | None]:
    """One file; or those of a folder or a glob, in order, and the folder above them all."""
    path = Path(location).expanduser()
    if os.path.isdir(path):
        root, found = path, [each for each in path.rglob("*") if _DATA_FILE(each.name)]
        absence = f"The folder {str(path)!r} has no Parquet, Arrow, CSV or TSV file."
    elif _WILDCARD(str(path)) and not os.path.exists(path):
        root = next(parent for parent in path.parents if not _WILDCARD(str(parent)))
        found = list(map(Path, glob.glob(str(path), recursive=True)))
        absence = f"No file matches {str(path)!r}."
    else:
        return [existing_file(location)], None
    # Writers of such folders keep their own records, and unfinished files, under these names.
    shown = [p for p in found if not any(n[0] in "._" for n in p.relative_to(root).parts)]
    if not (files := [each for each in shown if not os.path.isdir(each)]):
        raise InputError(absence)
    return sorted(files, key=_in_natural_order), root


def _in_natural_order(path: Path) -> list[str | int]:
    """So that part.2 comes before part.10."""
    return [int(run) if k % 2 else run for k, run in enumerate(re.split(r"([0-9]+)", str(path)))]


def existing_file(location: str | os.PathLike[str]) -> Path:
    """The path of a file or a pipe that can be read."""
    if not isinstance(location, (str, os.PathLike)):
        raise InputError(f"The file must be given by its path, not {type(location).__name__}.")
    path = Path(location).expanduser()
    if os.path.isdir(path):
        raise InputError(f"{str(path)!r} is a folder, not a file.")
    if not os.path.exists(path):
        listed = os.path.isdir(path.parent) and os.access(path.parent, os.R_OK)
        neighbours = os.listdir(path.parent) if listed else []
        raise InputError(f"There is no file {str(path)!r}.{suggestion(path.name, neighbours)}")
    if not os.access(path, os.R_OK):
        raise InputError(f"Cannot read {str(path)!r}: permission is denied.")
    return path
