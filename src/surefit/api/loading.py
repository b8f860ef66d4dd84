"""`load`: a saved model, ready to predict."""

from typing import Any

import numpy as np

from surefit.data.columns import Column
from surefit.data.held import table_of
from surefit.results import predictions, storage
from surefit.results.record import Record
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
    if isinstance(model, Record):
        try:
            _check_shapes(model)
        except Exception as error:
            raise storage.damaged(path, "its parts do not agree") from error
    return model


def _check_shapes(record: Record) -> None:
    """Compiled code trusts the shapes of arrays, so one row first goes through NumPy."""
    predictor: Any = record.predictor
    if not record.params.shape == record.stderr.shape == (len(record.names),):
        raise ValueError("the estimates do not match the names")
    if (basis := getattr(predictor, "basis", None)) is None:
        return
    names, levels = predictor.inputs.names, predictor.inputs.levels
    counts = tuple(len(levels[name]) for name in names if name in levels)
    shapes = {basis.centre.shape, basis.scale.shape, basis.damping.shape}
    if tuple(basis.level_counts) != counts or shapes != {(len(names) - len(counts),)}:
        raise ValueError("the basis does not match the inputs")
    codes = {name: len(known) - 1 for name, known in levels.items()}
    last = [Column(name, np.array([codes.get(name, 0)]), levels.get(name)) for name in names]
    offset = 0.0 if getattr(predictor, "offset", None) else None
    scores = predictions.scores(record, table_of(last, 1), offset)
    classes = 1 if record.classes is None else len(record.classes)
    if len(scores) != classes and (len(scores), classes) != (1, 2):
        raise ValueError("the scores do not match the classes")
