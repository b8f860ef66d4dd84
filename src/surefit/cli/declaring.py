"""A Click command from a function's annotations. Commands share options as dataclasses."""

import dataclasses
import inspect
import os
import sys
from enum import EnumType
from types import UnionType
from typing import Any, Literal, NamedTuple, get_args, get_origin

import click

INTERRUPTED, _PIPE_CLOSED = 130, 141


class Option(NamedTuple):
    """`Annotated[type, Option(...)]` is a flag of the parameter's name, unless `name` is given."""

    name: str = ""
    help: str = ""
    metavar: str | None = None


class Argument(NamedTuple):
    help: str
    metavar: str


def command(function: Any, **settings: Any) -> click.Command:
    """Each field of a dataclass parameter is an option, and the function gets the dataclass."""
    groups: dict[str, Any] = {}
    declared: list[inspect.Parameter] = []
    parameters = inspect.signature(function).parameters.values()
    for each in sorted(parameters, key=lambda p: getattr(p.annotation, "listed_last", False)):
        if dataclasses.is_dataclass(each.annotation):
            groups[each.name] = each.annotation
            declared += inspect.signature(groups[each.name]).parameters.values()
        else:
            declared.append(each)

    def run(**given: Any) -> None:
        given = {name: list(v) or None if type(v) is tuple else v for name, v in given.items()}
        gathered = {
            name: group(**{f.name: given.pop(f.name) for f in dataclasses.fields(group)})
            for name, group in groups.items()
        }
        try:
            function(**given, **gathered)
        # For these two Click would exit with 1, which means that a fit failed.
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the last flush
            sys.exit(_PIPE_CLOSED)

    notes = [note for each in declared for note in get_args(each.annotation)]
    arguments = [f"{note.metavar}: {note.help}" for note in notes if isinstance(note, Argument)]
    text = inspect.getdoc(function) or ""
    return click.Command(
        function.__name__,
        callback=run,
        params=[_for_click(each) for each in declared],
        help="\n\n".join([text, *arguments]),
        short_help=text.split("\n\n")[0],
        **settings,
    )


def _for_click(parameter: inspect.Parameter) -> click.Parameter:
    name, (kind, note) = parameter.name, get_args(parameter.annotation)
    required = parameter.default is parameter.empty
    kind = get_args(kind)[0] if isinstance(kind, UnionType) else kind
    many = get_origin(kind) is list
    kind = str if many else kind
    if get_origin(kind) is Literal:
        kind = click.Choice(get_args(kind))
    elif isinstance(kind, EnumType):
        kind = click.Choice(list(map(str, kind)), case_sensitive=False)
    common: dict[str, Any] = {"type": kind, "metavar": note.metavar, "required": required}
    if not required:
        common["default"] = parameter.default
    if isinstance(note, Argument):
        return click.Argument([name], nargs=-1 if many else 1, **common)
    spelling = f"{flag(name)}/{flag(name, False)}" if kind is bool else flag(name)
    return click.Option(
        [note.name or spelling, name],
        is_flag=kind is bool or None,
        multiple=many,
        help=note.help,
        show_default=bool(parameter.default) and not required,
        **common,
    )


def changed(group: Any) -> dict[str, Any]:
    """The options that do not have their default values."""
    values = {field: getattr(group, field.name) for field in dataclasses.fields(group)}
    return {field.name: value for field, value in values.items() if value != field.default}


def flag(name: str, value: Any = None) -> str:
    """An option as it is typed."""
    return f"--{'no-' if value is False else ''}{name.replace('_', '-')}"
