"""Windows, grids and runs as users give them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from surefit.data.columns import as_array
from surefit.errors import InputError, listing
from surefit.kernels.primitives import Array
from surefit.models.parameters import require_parameters
from surefit.solvers.history import History


def parameter_numbers(given: Any, names: Sequence[str], what: str) -> list[int]:
    require_parameters(given, names, what)
    return [names.index(name) for name in given]


def window_by_name(window: Any, names: Sequence[str]) -> dict[int, tuple[float, float]]:
    """(low, high) by the parameter's number, from a dictionary or from a pair for each in turn."""
    if not isinstance(window, Mapping):
        pairs = np.atleast_2d(as_array(window, "window"))
        if len(pairs) != len(names):
            raise InputError(
                "window must be a dictionary of (low, high) by name, or a pair for each of "
                f"{listing(names)}."
            )
        window = dict(zip(names, pairs.tolist()))
    numbers = parameter_numbers(window, names, "window")
    return {k: _ends(names[k], pair) for k, pair in zip(numbers, window.values())}


def _ends(name: str, pair: Any) -> tuple[float, float]:
    try:
        low, high = map(float, pair)
    except (TypeError, ValueError):
        low = high = np.nan
    if not 0 < high - low < np.inf:
        raise InputError(f"The window of {name} must be finite, from low to high, not {pair!r}.")
    return low, high


def axis_values(given: Any, what: str) -> Array | None:
    if given is None:
        return None
    try:
        values = np.array(as_array(given, what), dtype=float)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.ndim != 1 or not len(values) or not np.isfinite(values).all():
        raise InputError(f"{what} must be a list of finite numbers, such as np.linspace(0, 1, 50).")
    return values


def named_runs(runs: Any) -> dict[str, History]:
    """From one result or history, a list of them, or a dictionary by label."""
    if runs is None:
        return {}
    if isinstance(runs, Mapping):
        return {str(label): _history(run) for label, run in runs.items()}
    histories = list(map(_history, runs if isinstance(runs, (list, tuple)) else [runs]))
    counts, seen, named = Counter(run.optimizer for run in histories), Counter[str](), {}
    for run in histories:
        seen[name := run.optimizer] += 1
        named[f"{name} {seen[name]}" if counts[name] > 1 else name] = run
    return named


def _history(run: Any) -> History:
    history = getattr(run, "history", run)
    if history is None:
        raise InputError("This fit has no history. It keeps one if you name an optimizer.")
    if not isinstance(history, History):
        raise InputError(f"A run is a result of fit or minimize, not {type(run).__name__}.")
    return history
