"""Checks on the numbers that users give as settings."""

import math
import numbers
from typing import Any

from surefit.errors import InputError


def require_number(
    name: str, value: Any, least: float = 0, whole: bool = False, most: float = math.inf
) -> None:
    if not (
        _is_a(numbers.Integral if whole else numbers.Real, value) and least <= value < math.inf
    ):
        what = "a whole number" if whole else "a number"
        raise InputError(f"{name} must be {what}, {least:g} or more, not {value!r}.")
    if value > most:
        raise InputError(f"{name} must be at most {most:,}, not {value:,}.")


def require_positive(name: str, value: Any) -> None:
    if not (_is_a(numbers.Real, value) and 0 < value < math.inf):
        raise InputError(f"{name} must be a positive number, not {value!r}.")


def _is_a(kind: type, value: Any) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)
