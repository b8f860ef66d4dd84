"""Where a fit finds its rows: in memory, in parts or on a graphics card."""

from typing import Any

import numpy as np

from surefit.api.families import Roles, family_of
from surefit.data.dataset import Dataset
from surefit.data.device import chosen_device, left_in_place, on_device
from surefit.data.tables import Names, with_roles
from surefit.errors import InputError, setting


def placed(
    model: Any, data: Any, roles: Roles, categorical: Names, exclude: Names, device: Any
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
    data = with_roles(data if card is None else left_in_place(data), categorical, exclude)
    dataset = family.choose(model, data, roles)
    return dataset if card is None else on_device(dataset, card)
