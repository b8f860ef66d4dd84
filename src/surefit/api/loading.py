"""`load`: a saved model, ready to predict."""

from typing import Any

from surefit.results import storage
from surefit.writing import Location


def load(path: Location) -> Any:
    """The `Fit`, or the next-word model, that `save` wrote. It predicts exactly as it did.

    The file holds no code, so loading one runs none.

    Raises:
        InputError: The file is absent, damaged, or from a newer release.
    """
    model = storage.load(path)
    if not hasattr(model, "save"):
        raise storage.damaged(path, "it holds no model")
    return model
