"""Where a fit finds its rows: in memory, in parts or on a graphics card."""

from functools import partial
from typing import Any

import numpy as np

from surefit.api.families import Roles, family_of
from surefit.data.dataset import Dataset
from surefit.data.device import chosen_device, left_in_place, on_device
from surefit.data.parts.opening import opened
from surefit.data.tables import Names, Table, with_roles
from surefit.errors import InputError, setting
from surefit.models.specs import is_huber


def placed(
    model: Any,
    data: Any,
    roles: Roles,
    categorical: Names,
    exclude: Names,
    missing: str,
    device: Any,
    optimizer: Any = None,
) -> Dataset:
    """The columns that the model uses, wherever they are best kept."""
    family = family_of(model)
    if device is None and type(data) is np.ndarray:
        return family.choose(model, with_roles(data, categorical, exclude), roles)
    card = chosen_device(device, data)
    if card is not None and model.family != "linear":
        if device is not None:
            raise InputError(
                "Only linear, logistic, softmax and Poisson models run on a GPU. "
                f"Leave out {setting('device')}."
            )
        card = None
    data = with_roles(opened(data if card is None else left_in_place(data)), categorical, exclude)
    if isinstance(data, Table) and data.store is not None:
        from surefit.data.parts.dataset import TooManyLabels, parted_dataset

        table: Any = data
        if not (purpose := _needs_every_row(model, optimizer, card)):
            classifies = getattr(model, "classifies", False)
            try:
                return parted_dataset(
                    table, partial(_choose, model), roles._asdict(), classifies, missing
                )
            except TooManyLabels as many:
                purpose = str(many)
        data = table.whole(purpose)
    dataset = family.choose(model, data, roles)
    return dataset if card is None else on_device(dataset, card)


def _needs_every_row(model: Any, optimizer: Any, card: Any) -> str | None:
    """What, if anything, cannot make do with sums over parts."""
    if card is not None:
        return "A fit on a GPU"
    if model.family == "network":
        return "A network"
    if is_huber(model):
        return "Huber's loss"
    if getattr(model, "l2", None) == "auto":
        return "Choosing l2 by cross-validation"
    return "An optimiser that takes batches" if getattr(optimizer, "batch_size", None) else None


def _choose(model: Any, table: Table, **roles: Any) -> Dataset:
    return family_of(model).choose(model, table, Roles(**roles))
