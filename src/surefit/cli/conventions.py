"""What every command does alike: lists with commas, and results as text or JSON."""

import json
from collections.abc import Iterable
from typing import Any


def comma_list(given: str | Iterable[str] | None) -> list[str]:
    """The items of an option that may be repeated, and whose values are lists with commas."""
    text = given if isinstance(given, str) else ",".join(given or ())
    return [item for item in map(str.strip, text.split(",")) if item]


def show(result: Any, as_json: bool) -> None:
    print(json.dumps(result.to_dict(), indent=2, allow_nan=False) if as_json else result)
