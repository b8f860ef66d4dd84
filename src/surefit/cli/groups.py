"""Letting several commands share a group of options, which is declared once as a dataclass."""

import dataclasses
import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Each field of a dataclass parameter becomes an option, and the command gets the dataclass."""
    groups: dict[str, Any] = {}
    options: list[inspect.Parameter] = []
    parameters = inspect.signature(command).parameters.items()
    for name, parameter in sorted(parameters, key=lambda pair: _is_listed_last(pair[1])):
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            options += inspect.signature(groups[name]).parameters.values()
        else:
            options.append(parameter)

    @wraps(command)
    def run(**given: Any) -> None:
        gathered = {
            name: group(**{f.name: given.pop(f.name) for f in dataclasses.fields(group)})
            for name, group in groups.items()
        }
        command(**given, **gathered)

    by_name = [option.replace(kind=inspect.Parameter.KEYWORD_ONLY) for option in options]
    run.__signature__ = inspect.Signature(by_name)  # type: ignore[attr-defined]
    run.__annotations__ = {option.name: option.annotation for option in options}
    return run


def _is_listed_last(parameter: inspect.Parameter) -> bool:
    return getattr(parameter.annotation, "listed_last", False)


def changed(group: Any) -> dict[str, Any]:
    """The options that do not have their default values."""
    values = {field: getattr(group, field.name) for field in dataclasses.fields(group)}
    return {field.name: value for field, value in values.items() if value != field.default}


def flag(name: str, value: Any = None) -> str:
    """An option as it is typed."""
    return f"--{'no-' if value is False else ''}{name.replace('_', '-')}"
