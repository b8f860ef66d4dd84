"""A fit as plain values and as a data frame."""

import math
from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from surefit.kernels.primitives import Array
from surefit.results import inference
from surefit.results.record import Record, Statistics

if TYPE_CHECKING:
    import polars as pl


def term_columns(record: Record, level: float = 0.95) -> dict[str, Array]:
    """Every figure that a term has. NaN where it has none."""
    lower, upper = inference.intervals(record, level)
    columns = {
        "estimate": record.params,
        "stderr": record.stderr,
        "lower": lower,
        "upper": upper,
        "p_value": inference.p_values(record),
    }
    if name := inference.ratio_name(record):
        columns[f"{name}_ratio"] = inference.ratios(record, name)
        with np.errstate(over="ignore"):
            columns.update(ratio_lower=np.exp(lower), ratio_upper=np.exp(upper))
    return columns


def as_frame(record: Record, level: float) -> "pl.DataFrame":
    import polars as pl

    undetermined = set(record.undetermined)
    flags = [name in undetermined for name in record.names]
    columns = {"term": list(record.names), **term_columns(record, level), "undetermined": flags}
    return pl.DataFrame(columns, nan_to_null=True)


def as_dict(record: Record) -> dict[str, Any]:
    def by_name(values: Iterable[float]) -> dict[str, float | None]:
        return dict(zip(record.names, map(finite_or_none, values)))

    columns, figures = term_columns(record), asdict(record.statistics or Statistics())
    failure, ratio = figures.pop("failure"), inference.ratio_name(record)
    return {
        "model": record.model.kind,
        "target": record.target,
        "verdict": record.verdict.value,
        "explanation": record.explanation,
        "loss": finite_or_none(record.loss),
        "rss": finite_or_none(record.rss),
        "params": by_name(record.params),
        "stderr": by_name(record.stderr),
        "robust": record.sandwich and record.sandwich.kind,
        "intervals": {
            name: [float(lower), float(upper)] if math.isfinite(lower + upper) else None
            for name, lower, upper in zip(record.names, columns["lower"], columns["upper"])
        },
        "p_values": by_name(columns["p_value"]),
        **({f"{ratio}_ratios": by_name(columns[f"{ratio}_ratio"])} if ratio else {}),
        **{name: finite_or_none(value) for name, value in figures.items()},
        "undetermined": list(record.undetermined),
        "diverging": list(record.diverging),
        "rank": record.rank,
        "rows": record.rows,
        "rows_dropped": record.rows_dropped,
        "missing": dict(record.missing),
        "classes": record.classes and [_plain(label) for label in record.classes],
        "notes": [*record.notes, *filter(None, [failure])],
    }


def finite_or_none(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def _plain(label: Any) -> Any:
    return label if isinstance(label, (str, int, float)) else str(label)
