"""`compare`: several models, scored on the same held-out rows."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from surefit.api.families import Roles, check_missing, check_seed, family_of
from surefit.api.fitting import fit_dataset
from surefit.data.cleaning import clean
from surefit.data.dataset import Dataset
from surefit.data.folds import ALWAYS_FITTED, fold_numbers, keeping_every_level, only_rows
from surefit.data.held import table_of_rows
from surefit.data.tables import Names, open_table, with_roles
from surefit.errors import InputError, counted, listing
from surefit.kernels.primitives import Array
from surefit.kernels.tiers import count_job
from surefit.progress import progress
from surefit.results import predictions
from surefit.results.comparison import Comparison, Trial, ranked
from surefit.results.held_out import HeldOut
from surefit.results.summary import left_out
from surefit.settings import require_number

_OWN_SETTINGS = ("features", "start", "optimizer")


class _Entry(NamedTuple):
    name: str
    model: Any
    settings: Mapping[str, Any]


def compare(
    models: Sequence[Any] | Mapping[str, Any],
    data: Any,
    target: Any = None,
    *,
    features: Names = None,
    exclude: Names = None,
    categorical: Names = None,
    weights: Any = None,
    sigma: Any = None,
    offset: Any = None,
    missing: str = "drop",
    folds: int = 5,
    seed: int = 0,
) -> Comparison:
    """Rank models by how well they predict rows that they were not fitted to.

    Every model gets the same rows and the same folds. The other arguments are those of `fit`.

    Args:
        models: A list, or a dictionary by name. An item is a model, or a pair of a model and a
            dictionary of its own `features`, `start` or `optimizer`.
        folds: How many parts the rows are dealt into. Each is predicted from the others.
        seed: Decides the folds, and everything random in the fits.
    """
    count_job()
    check_missing(missing)
    check_seed(seed)
    require_number("folds", folds, 2, whole=True)
    entries = _entries(models)
    # A file is read once. A frame stays one, so that its index is checked against the target's.
    data = open_table(data) if not hasattr(data, "shape") else data
    data = with_roles(data, categorical, exclude)
    datasets = []
    for _, model, settings in entries:
        roles = Roles(target, settings.get("features", features), weights, sigma, offset)
        datasets.append(clean(family_of(model).choose(model, data, roles), missing))
    _require_one_task(entries, datasets)
    shared, notes = _shared_rows(datasets, missing)
    if folds > shared.count:
        raise InputError(f"{counted(shared.count, 'row')} cannot be dealt into {folds:,} folds.")
    numbers = np.full(shared.length, ALWAYS_FITTED)
    rows = shared.picked(np.arange(shared.length))
    numbers[rows] = keeping_every_level(fold_numbers(shared, folds, seed), rows, datasets)
    held = [part for fold in range(folds) if len(part := np.flatnonzero(numbers == fold))]
    if rare := shared.count - sum(map(len, held)):
        if shared.count - rare < 2:
            raise InputError(
                "No rows can be held out, since each has a level or a class that no other row "
                "has. Leave out any column that names the rows."
            )
        notes.append(
            f"Always fitted and never scored: {counted(rare, 'row')} with a level or a class too "
            "rare to be on both sides of a split."
        )
    truth = HeldOut(shared, held, all(entry.model.kind == "poisson" for entry in entries))
    trials: list[Trial] = []
    with progress("Comparing", len(entries)) as report:
        for entry, dataset in zip(entries, datasets):
            report(len(trials), entry.name)
            trials.append(_trial(entry, dataset, rows, truth, seed))
    return ranked(trials, truth, shared.target.name, notes)


def _trial(entry: _Entry, dataset: Dataset, rows: Array, truth: HeldOut, seed: int) -> Trial:
    name, model, settings = entry
    start, optimizer = settings.get("start"), settings.get("optimizer")
    predicted, verdicts, size = [], [], 0
    for part in truth.folds:
        kept = np.zeros(dataset.length, bool)
        kept[rows], kept[part] = True, False
        try:
            fit = fit_dataset(model, only_rows(dataset, kept), start, optimizer, "drop", seed)
        except InputError as error:
            raise InputError(f"{name}, without the rows of one fold: {error}") from None
        offset = dataset.offset and dataset.offset.values[part]
        predicted.append(predictions.scores(fit, table_of_rows(dataset.features, part), offset))
        verdicts.append(fit.verdict)
        size = max(size, len(fit.names))
    return Trial(name, model, size, verdicts, *truth.score(model, np.hstack(predicted)))


def _entries(models: Any) -> list[_Entry]:
    if isinstance(models, Mapping):
        named: list[tuple[Any, Any]] = list(models.items())
    elif isinstance(models, Sequence) and not isinstance(models, str):
        named = [(None, item) for item in models]
    else:
        named = []
    if not named:
        raise InputError("Give a list of models to compare, such as [Linear(), Linear(degree=2)].")
    entries: list[_Entry] = []
    for name, item in named:
        is_pair = isinstance(item, tuple) and len(item) == 2 and isinstance(item[1], Mapping)
        model, settings = item if is_pair else (item, {})
        family_of(model)
        if unknown := [key for key in settings if key not in _OWN_SETTINGS]:
            raise InputError(
                f"A model may have its own {listing(_OWN_SETTINGS)}, but not {listing(unknown)}."
            )
        name = _description(model, settings) if name is None else str(name)
        if any(entry.name == name for entry in entries):
            name += f" #{len(entries) + 1}"
        entries.append(_Entry(name, model, settings))
    return entries


def _description(model: Any, settings: Mapping[str, Any]) -> str:
    """The model as it would be typed, without its defaults."""
    arguments = []
    for field in dataclasses.fields(model):
        value = getattr(model, field.name)
        if field.default is dataclasses.MISSING:
            arguments.append(getattr(value, "__name__", repr(value)))
        elif value != field.default:
            arguments.append(f"{field.name}={value!r}")
    text = f"{type(model).__name__}({', '.join(arguments)})"
    if (features := settings.get("features")) is not None:
        text += f" on {features if isinstance(features, str) else listing(features)}"
    if (optimizer := settings.get("optimizer")) is not None:
        text += f" by {_description(optimizer, {})}"
    return text


def _require_one_task(entries: list[_Entry], datasets: list[Dataset]) -> None:
    names = {data.target.levels is None: entry.name for entry, data in zip(entries, datasets)}
    if len(names) > 1:
        raise InputError(
            f"{names[True]} predicts numbers and {names[False]} predicts classes, so they have "
            "no score in common."
        )


def _shared_rows(datasets: list[Dataset], missing: str) -> tuple[Dataset, list[str]]:
    """The rows that every model can use, and what is to be said of them."""
    first, uses = datasets[0], np.zeros(datasets[0].length, np.int32)
    absences: dict[str, int] = {}
    for dataset in datasets:
        uses[dataset.rows if len(dataset.rows) else slice(None)] += 1
        absences |= dataset.missing
    usable = uses == len(datasets)
    if not usable.any():
        raise InputError(f"No row has a value in all of {listing(absences)}.")
    shared = first if usable.sum() == first.count else clean(only_rows(first, usable), missing)
    notes = list(dict.fromkeys(note for dataset in datasets for note in dataset.notes))
    if dropped := first.count + first.rows_dropped - shared.count:
        notes.append(left_out(dropped, absences))
    return shared, notes
