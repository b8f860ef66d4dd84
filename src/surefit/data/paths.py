"""Finding a file that the user named."""

import os
from pathlib import Path

from surefit.errors import InputError, suggestion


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
