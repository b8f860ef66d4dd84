"""`fit`: the one entry for every model."""

from typing import Any

from surefit.api.families import Outcome, Roles, check_missing, check_seed, family_of
from surefit.api.placement import placed
from surefit.api.result import Fit
from surefit.data.cleaning import clean
from surefit.data.dataset import Dataset
from surefit.data.tables import Names
from surefit.kernels.tiers import count_job


def fit(
    model: Any,
    data: Any,
    target: Any = None,
    *,
    features: Names = None,
    exclude: Names = None,
    categorical: Names = None,
    weights: Any = None,
    sigma: Any = None,
    offset: Any = None,
    start: Any = None,
    optimizer: Any = None,
    missing: str = "drop",
    device: Any = None,
    seed: int = 0,
) -> Fit:
    """Fit a model to data, and say whether the fit is right.

    Args:
        model: `Linear()`, `Logistic()`, `Softmax()` and so on.
        data: An array, a tensor, a pandas, Polars or Arrow table, a dictionary of columns, a Dask
            array or frame, or the path of a file, a folder or a glob. Large files are streamed.
        target: The name of the column to predict, or its values.
        features: The columns to predict from. By default, all that have no other role.
        exclude: Columns that are not to be features.
        categorical: Columns whose values are labels, though they may look like numbers or dates.
        weights: What multiplies each row's loss, as a column's name or values. Zero omits the row.
        sigma: The true standard deviation of each target value. It is not rescaled.
        offset: A known amount that is added to each row's score.
        start: Starting parameters, as a dictionary by name or a vector.
        optimizer: `GradientDescent()`, `Adam()` and so on. By default, the model's best solver.
        missing: "drop" leaves out rows with a missing value, and says so; "error" refuses them.
        device: "cuda", "cuda:1" or "cpu". By default, where the data lie.
        seed: Decides everything that is random.

    Raises:
        InputError: The data or the settings cannot be used. The message names the cause.
    """
    count_job()
    check_missing(missing)
    check_seed(seed)
    roles = Roles(target, features, weights, sigma, offset)
    dataset = placed(model, data, roles, categorical, exclude, missing, device, optimizer)
    return fit_dataset(model, dataset, start, optimizer, missing, seed)


def fit_dataset(
    model: Any, dataset: Dataset, start: Any, optimizer: Any, missing: str, seed: int
) -> Fit:
    family = family_of(model)
    if optimizer is None:
        return as_fit(model, family.solve(model, dataset, missing, start, seed))
    from surefit.api.minimizing import optimized

    surface = family.surface(model, clean(dataset, missing))
    return as_fit(model, optimized(surface, optimizer, start, seed))


def as_fit(model: Any, outcome: Outcome) -> Fit:
    fields, dataset, layout, result_type = outcome
    classes = dataset.target.levels
    result: Fit = object.__new__(result_type or Fit)
    # A frozen class sets its fields one call at a time, which would be a tenth of a small fit.
    result.__dict__.update(
        fields,
        model=model,
        target=dataset.target.name,
        rows=dataset.count,
        rows_dropped=dataset.rows_dropped,
        missing=dataset.missing,
        classes=None if classes is None else list(classes),
        _training=(dataset, layout),
    )
    return result
