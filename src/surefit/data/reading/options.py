"""What a user can say about a file, in place of what would be assumed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from surefit.errors import InputError, setting

_DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}
_DECIMALS = {"point": ".", "comma": ","}


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `surefit.read`. None leaves the choice to the file's contents."""

    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: int | None = None
    footer: int | None = None
    sheet: str | int | None = None
    na: Sequence[str] | None = None
    dates: str | None = None
    match_case: bool = False

    def __post_init__(self) -> None:
        delimiter, decimal = self.delimiter, self.decimal
        if delimiter is not None:
            delimiter = _DELIMITERS.get(str(delimiter), str(delimiter))
            usable = len(delimiter) == 1 and delimiter.isascii() and delimiter not in '"\r\n'
            self._require("delimiter", usable, "one character, tab or space", delimiter)
        if decimal is not None:
            decimal = _DECIMALS.get(str(decimal), decimal)
            self._require("decimal", decimal in (".", ","), "a point or a comma", decimal)
        for name in ("header", "footer"):
            if (count := getattr(self, name)) is not None:
                self._require(name, type(count) is int and count >= 0, "0, 1, 2 or so on", count)
        self._require("dates", self.dates in (None, "dmy", "mdy"), "dmy or mdy", self.dates)
        if self.na is not None:
            words = [self.na] if isinstance(self.na, (str, int, float)) else self.na
            object.__setattr__(self, "na", tuple(str(word).strip() for word in words))

    def _require(self, name: str, holds: bool, allowed: str, value: Any) -> None:
        if not holds:
            raise InputError(f"{setting(name)} must be {allowed}, not {getattr(self, name)!r}.")
        object.__setattr__(self, name, value)


def option(name: str, value: object = None) -> str:
    """One of these options as this user would type it."""
    typed = setting(name, value)
    return typed if typed.startswith("--") else f"sf.read({typed}{'...' * (value is None)})"
