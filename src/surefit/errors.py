"""The one error that users catch, and the phrases that its messages share."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

_ROW_NAME = r"row \d+ \(index (\d+)\)"
_in_command = False


class InputError(ValueError):
    """The data or the settings cannot be used. The message names the column, row and cause."""


@contextmanager
def naming_flags() -> Iterator[None]:
    """Meanwhile, messages name the command's flags and not Python's arguments."""
    global _in_command
    _in_command = True
    try:
        yield
    finally:
        _in_command = False


def setting(name: str, value: object = None) -> str:
    """A setting as this user would type it: `--decimal comma`, or `decimal='comma'`."""
    if not _in_command:
        return f"{name}={'' if value is None else repr(value)}"
    flag = f"--{name.replace('_', '-')}"
    return flag if value is None or value is True else f"{flag} {shlex.quote(str(value))}"


def row_name(index: int) -> str:
    """A data row as both a spreadsheet user and a programmer would count it."""
    return f"row {index + 1} (index {index})"


def names_a_row(message: str) -> bool:
    return re.search(_ROW_NAME, message) is not None


def with_rows_moved(message: str, before: int) -> str:
    """A message about a part of a table, with its rows counted from the start of the whole."""
    return re.sub(_ROW_NAME, lambda found: row_name(int(found[1]) + before), message)


def wrong_length(what: str, count: int, rows: int) -> InputError:
    return InputError(f"The data have {rows:,} rows, but {what} has {count:,}.")


def missing_value(column: str, row: int) -> InputError:
    return InputError(f"Column {column!r} has a missing value in {row_name(row)}.")


def listing(items: Iterable[object], most: int = 8) -> str:
    """'a, b and c', cut short if there are more than `most`."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(wanted: object, known: Sequence[str]) -> str:
    """A sentence that offers the nearest of the `known` names, or nothing if none is near."""
    from difflib import get_close_matches

    folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(str(wanted).casefold(), folded, n=1)
    return f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
