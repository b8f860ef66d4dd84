"""A fit as a table with its verdict, in plain text and in HTML."""

import math
from html import escape

from surefit.errors import counted, listing
from surefit.results import inference
from surefit.results.export import term_columns
from surefit.results.layout import html_page, number, text_page
from surefit.results.record import Record, Statistics

_MOST_TERMS = 200
_HEADINGS = {
    "estimate": "estimate",
    "stderr": "std. error",
    "lower": "95% from",
    "upper": "to",
    "p_value": "p-value",
    "odds_ratio": "odds ratio",
    "rate_ratio": "rate ratio",
}


def as_text(record: Record) -> str:
    paragraphs = [*_remarks(record), "", f"Verdict: {record.verdict.value}", record.explanation]
    return text_page(heading_of(record), table_of_terms(record), paragraphs)


def as_html(record: Record) -> str:
    verdict = f"<b>Verdict: {record.verdict.value}.</b> {escape(record.explanation)}"
    return html_page(heading_of(record), table_of_terms(record), _remarks(record), verdict)


def heading_of(record: Record) -> str:
    return f"{record.model.title} of {record.target} on {counted(record.rows, 'row')}"


def table_of_terms(record: Record) -> list[list[str]]:
    if record.model.kind == "network":
        return []  # a single weight means nothing
    diverging, undetermined = set(record.diverging), set(record.undetermined)
    columns = {key: values for key, values in term_columns(record).items() if key in _HEADINGS}
    rows = [["term", *(_HEADINGS[key] for key in columns)]]
    for k, name in enumerate(record.names[:_MOST_TERMS]):
        cells = {key: number(values[k], 4) for key, values in columns.items()}
        cells["estimate"] = "diverges" if name in diverging else number(record.params[k])
        is_tied = name in undetermined and name not in diverging
        cells["stderr"] = "undetermined" if is_tied else number(record.stderr[k])
        cells["lower"], cells["upper"] = _ends(columns["lower"][k], columns["upper"][k])
        if ratio := inference.ratio_name(record):
            cells[f"{ratio}_ratio"] = _ratio(columns[f"{ratio}_ratio"][k])
        chance = columns["p_value"][k]
        cells["p_value"] = "<0.0001" if chance < 1e-4 else f"{chance:.4f}" if chance > 0 else ""
        rows.append([name, *cells.values()])
    filled = [any(column[1:]) for column in zip(*rows)]
    return [[cell for cell, shown in zip(row, filled) if shown] for row in rows]


def _ends(lower: float, upper: float) -> tuple[str, str]:
    """With as many digits as tell the two apart."""
    digits = 4
    if 0 < upper - lower < math.inf:
        digits = min(max(4, 2 + math.ceil(math.log10(max(-lower, upper) / (upper - lower)))), 10)
    return number(lower, digits), number(upper, digits)


def _ratio(value: float) -> str:
    """With as many digits as show how far it is from 1."""
    gap = abs(value - 1)
    return number(value, min(2 - math.floor(math.log10(gap)), 10) if 0 < gap < 0.01 else 4)


def _remarks(record: Record) -> list[str]:
    return measures_of(record) + assumptions_of(record)


def measures_of(record: Record) -> list[str]:
    remarks = []
    if len(record.names) > _MOST_TERMS and record.model.kind != "network":
        hidden = len(record.names) - _MOST_TERMS
        remarks.append(f"And {counted(hidden, 'more term')}; to_frame() and --json list them all.")
    return remarks + _figures(record, record.statistics or Statistics())


def assumptions_of(record: Record) -> list[str]:
    remarks = []
    if record.sandwich:
        remarks.append(f"Standard errors are robust to unequal variances ({record.sandwich.kind}).")
    if record.model.kind != "network" and (reason := inference.why_no_inference(record)):
        remarks.append(f"There are no intervals or p-values, since {reason}.")
    remarks += record.notes
    if record.rows_dropped:
        remarks.append(left_out(record.rows_dropped, record.missing))
    return remarks


def left_out(rows: int, missing: dict[str, int]) -> str:
    columns = listing(f"{name} ({count:,})" for name, count in missing.items())
    return f"Left out {counted(rows, 'row')} with no value in {columns}."


def _figures(record: Record, found: Statistics) -> list[str]:
    # A network can fit its own rows far better than new ones.
    r_squared = "R-squared on these rows" if record.model.kind == "network" else "R-squared"
    lines = [
        {
            r_squared: _share(found.r_squared),
            "adjusted": _share(found.adjusted_r_squared),
            "accuracy on these rows": _share(found.accuracy),
            "AUC": _share(found.auc),
        },
        {
            "log likelihood": number(found.log_likelihood, 7),
            "AIC": number(found.aic, 7),
            "BIC": number(found.bic, 7),
        },
        {"mean loss": number(record.loss, 8), "residual sum of squares": number(record.rss, 8)},
    ]
    texts = ["; ".join(f"{name} {text}" for name, text in line.items() if text) for line in lines]
    remarks = [f"{text[0].upper()}{text[1:]}." for text in texts if text]
    excess = found.overdispersion or 0.0
    # Chance alone gives the ratio a standard deviation of about √(2 / rows).
    if excess > max(1.5, 1 + 4 * math.sqrt(2 / record.rows)) and not record.sandwich:
        remarks.append(
            f"The counts vary {excess:.3g} times as much as Poisson's law allows, so the plain "
            "standard errors are too small. robust() and --robust give ones that allow for it."
        )
    return [*remarks, found.failure] if found.failure else remarks


def _share(value: float | None) -> str:
    """Four decimals, or as many more as show that it falls short of 1."""
    if value is None or not -1 < value < 1:
        return number(value, 4)
    return f"{value:.{min(max(4, 1 - math.floor(math.log10(1 - value))), 12)}f}"
