"""The model file: a zip archive of one JSON document and the arrays that it refers to.

It holds plain values, arrays, and the dataclasses, named tuples and enums in `STORED_TYPES`.
Loading builds only those, so a file can never run code.
"""

import dataclasses
import json
import math
import zipfile
from collections.abc import Mapping
from enum import Enum
from importlib import import_module
from typing import Any

import numpy as np

from surefit.data.paths import existing_file
from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.stored_types import STORED_TYPES
from surefit.writing import Location, atomically

VERSION = 1
_DOCUMENT = "model.json"
_HOME_OF = {name: f"surefit.{home}" for home, names in STORED_TYPES.items() for name in names}


class _Newer(Exception):
    """The file needs something that this release does not have."""


def save(model: Any, location: Location) -> None:
    arrays: dict[str, Array] = {}
    document = {"format": "surefit", "version": VERSION, "model": _encoded(model, arrays)}
    with atomically(location) as file, zipfile.ZipFile(file, "w") as archive:
        # A bare `ZipInfo` has a fixed date, so the same model always gives the same bytes.
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), json.dumps(document, allow_nan=False))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def load(location: Location) -> Any:
    path = existing_file(location)
    try:
        with zipfile.ZipFile(path) as archive:
            if any(member.compress_type != zipfile.ZIP_STORED for member in archive.filelist):
                # Uncompressed, a file cannot ask for more memory than its own size.
                raise ValueError("its contents are compressed")
            document = json.loads(archive.read(_DOCUMENT))
            if document["format"] != "surefit":
                raise ValueError("it is in another format")
            if document["version"] > VERSION:
                raise _Newer(f"its format is version {document['version']}, not {VERSION}")
            return _decoded(document["model"], archive)
    except _Newer as error:
        raise InputError(
            f"{str(path)!r} was saved by a newer surefit: {error}. Upgrade surefit to load it."
        ) from None
    except Exception as error:
        # Damage can surface in the archive, the JSON, an array or any constructor.
        raise damaged(path, error) from error


def damaged(location: Location, cause: object) -> InputError:
    return InputError(f"{str(location)!r} is damaged, or is not a saved model ({cause}).")


def _encoded(value: Any, arrays: dict[str, Array]) -> Any:
    kind = type(value)
    if _HOME_OF.get(kind.__name__) == kind.__module__:
        if isinstance(value, Enum):
            return {"type": kind.__name__, "value": value.value}
        fields = {name: _encoded(getattr(value, name), arrays) for name in _field_names(kind)}
        return {"type": kind.__name__, "fields": fields}
    if kind.__module__.startswith("surefit."):
        raise TypeError(f"{kind.__module__}.{kind.__name__} is not in STORED_TYPES.")
    if isinstance(value, (np.number, np.bool_)):
        value = float(value) if isinstance(value, np.floating) else value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, np.ndarray):
        if value.dtype.hasobject:
            return _encoded(value.tolist(), arrays)
        written = (name for name, array in arrays.items() if array is value)
        arrays[name := next(written, f"arrays/{len(arrays)}.npy")] = value
        return {"array": name}
    if isinstance(value, Mapping):
        return {"pairs": [_encoded([key, item], arrays) for key, item in value.items()]}
    if isinstance(value, (list, tuple, set, frozenset)):
        items = [_encoded(item, arrays) for item in value]
        return {"tuple": items} if isinstance(value, tuple) else items
    if callable(value):
        raise InputError(
            "A model that holds a Python function cannot be saved, since a model file never "
            "holds code. Give the formula as text."
        )
    # A label such as an interval or a date. New rows are matched to labels by their text.
    return str(value)


def _decoded(node: Any, archive: zipfile.ZipFile) -> Any:
    match node:
        case list():
            return [_decoded(item, archive) for item in node]
        case {"float": text}:
            return float(text)
        case {"tuple": list(items)}:
            return tuple(_decoded(items, archive))
        case {"pairs": list(pairs)}:
            return dict(_decoded(pairs, archive))
        case {"array": name}:
            with archive.open(name) as member:
                array = np.lib.format.read_array(member, allow_pickle=False)
                # The checksum is tested only when a member's end is reached.
                if member.read(1):
                    raise ValueError(f"{name} is longer than its shape")
            return array
        case {"type": name, "value": value}:
            return _type_named(name)(value)
        case {"type": name, "fields": dict(fields)}:
            kind = _type_named(name)
            if unknown := fields.keys() - _field_names(kind):
                raise _Newer(f"its {name} has a field {min(unknown)!r}")
            return kind(**{key: _decoded(item, archive) for key, item in fields.items()})
        case dict():
            raise ValueError("it holds a value of no known form")
    return node


def _type_named(name: str) -> Any:
    if name not in _HOME_OF:
        raise _Newer(f"it holds a {name!r}")
    return getattr(import_module(_HOME_OF[name]), name)


def _field_names(kind: Any) -> list[str]:
    if issubclass(kind, tuple):
        return list(kind._fields)
    return [field.name for field in dataclasses.fields(kind) if field.init]
