"""Parameters as users give them: a vector, or a dictionary by name."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from surefit.data.columns import as_array
from surefit.errors import InputError, counted, listing, suggestion
from surefit.kernels.primitives import Array


def as_vector(given: Any, names: Sequence[str], what: str, default: Array | None = None) -> Array:
    """A new float64 vector in the order of `names`. `default` fills what a dictionary omits."""
    if isinstance(given, Mapping):
        require_parameters(given, names, what)
        if default is None and (absent := [name for name in names if name not in given]):
            raise InputError(f"{what} has no value for {listing(absent)}.")
        fallback = np.zeros(len(names)) if default is None else default
        given = [given.get(name, other) for name, other in zip(names, fallback)]
    try:
        vector = np.array(as_array(given, what), dtype=np.float64).ravel()
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must hold numbers.") from error
    if len(vector) != len(names):
        raise InputError(
            f"{what} has {counted(len(vector), 'value')}, but there "
            f"{'is' if len(names) == 1 else 'are'} {counted(len(names), 'parameter')}: "
            f"{listing(names)}."
        )
    if not (finite := np.isfinite(vector)).all():
        raise InputError(f"{what} is not a finite number for {names[int(finite.argmin())]}.")
    return vector


def require_parameters(given: Iterable[str], names: Sequence[str], what: str) -> None:
    known = set(names)
    for name in given:
        if name not in known:
            raise InputError(
                f"{what} names {name!r}, which is not a parameter.{suggestion(name, names[:999])} "
                f"The parameters are {listing(names)}."
            )
