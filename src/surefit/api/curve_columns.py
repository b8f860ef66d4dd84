"""Which of a table's columns a formula reads."""

from typing import Any

from surefit.api.families import Roles
from surefit.data.columns import require_numbers
from surefit.data.dataset import Dataset, select
from surefit.data.sparse import sparse_panel
from surefit.data.tables import Table, as_names, open_table
from surefit.errors import InputError, listing, setting, suggestion
from surefit.models.curve import READY_MADE, Curve


def choose(model: Curve, data: Any, roles: Roles) -> Dataset:
    """The features are the formula's inputs, in its order."""
    if roles.offset is not None:
        raise InputError("A curve takes no offset. Add that column in the formula.")
    table, features = open_table(data), roles.features
    if features is not None:
        features = as_names(features)
        if not table.named and len(features) == len(table.names) and features[0] not in table.names:
            table = table.renamed(features)
    offered = table.names if features is None else features
    if table.excluded:
        offered = tuple(name for name in offered if name not in table.excluded)
    inputs = model.inputs_among(offered) or model.inputs_among(_alike(model, table, roles, offered))
    if isinstance(roles.target, str) and roles.target in inputs and not model.is_ready_made:
        raise InputError(
            f"The formula uses {roles.target!r}, which is the target. Give the right-hand side "
            f"alone, or, if that name is a parameter, list them all in {setting('parameters')}."
        )
    columns = inputs
    if (
        not inputs
        or not set(map(table.own_name, inputs)) <= set(table.names)
        or model.is_ready_made
    ):
        columns = _by_position(model, table, roles, offered, inputs)
    elif features is not None and (unused := [name for name in features if name not in inputs]):
        raise InputError(f"The formula does not use the feature {listing(unused)}.")
    dataset = select(table, roles.target, columns, roles.weights, roles.sigma)
    for column in dataset.features.categories:
        require_numbers(column, "The formula's column")
    if (sparse := sparse_panel(dataset.features.panels)) is not None:
        dataset.features.panels = [column[None] for column in sparse]  # a formula reads few
    return dataset


def _alike(model: Curve, table: Table, roles: Roles, offered: tuple[str, ...]) -> tuple[str, ...]:
    """The formula's names that a file spells in another way. In a formula, case can matter."""
    target = table.own_name(roles.target) if isinstance(roles.target, str) else None
    return tuple(n for n in model.names if table.own_name(n) in {*offered} - {target})


def _by_position(
    model: Curve, table: Table, roles: Roles, offered: tuple[str, ...], inputs: tuple[str, ...]
) -> tuple[str, ...]:
    """The columns for inputs whose names do not say which they are."""
    taken = [
        table.own_name(each) if isinstance(each, str) else getattr(each, "name", None)
        for each in roles[:1] + roles[2:]
    ]
    spare = tuple(name for name in offered if name not in taken)
    if not inputs:
        raise InputError(_no_data(model, table, spare))
    by_name = table.named and isinstance(model.formula, str) and not model.is_ready_made
    if len(spare) == len(inputs) and not by_name:
        return spare
    if (model.is_ready_made and "x" in spare) or by_name:
        return inputs
    raise InputError(
        f"It is not clear which of the columns {listing(spare, 12)} the formula's "
        f"{listing(inputs)} should be. Name it in {setting('features')}."
    )


def _no_data(model: Curve, table: Table, columns: tuple[str, ...]) -> str:
    names = model.names
    told = (
        f"The formula uses no data: none of its names ({listing(names, 20)}) is among the columns "
        f"({listing(columns, 12)})."
    )
    if len(names) == 1 and (ready := suggestion(names[0], list(READY_MADE))):
        return told + ready
    if not table.named:
        return f"{told} Use those names, or give the columns others with features."
    hints = (
        f" {name!r} is not a column.{hint}" for name in names if (hint := suggestion(name, columns))
    )
    return told + next(hints, "")
