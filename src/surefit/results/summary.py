"""A fit as a table with its verdict, in plain text and in HTML."""

import math
import textwrap
from html import escape

from surefit.errors import counted, listing
from surefit.results.record import Record

_WIDTH = 88
_MOST_TERMS = 400


def as_text(record: Record) -> str:
    rows = _table(record)
    widths = [max(map(len, column)) for column in zip(*rows)]
    table = [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in rows
    ]
    paragraphs = [*_remarks(record), "", f"Verdict: {record.verdict.value}", record.explanation]
    wrapped = [textwrap.fill(text, _WIDTH, break_on_hyphens=False) for text in paragraphs]
    return "\n".join([_heading(record), "", *table, "", *wrapped])


def as_html(record: Record) -> str:
    header, *rows = _table(record)
    cells = ["".join(f"<th>{escape(cell)}</th>" for cell in header)]
    cells += ["".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows]
    table = "".join(f"<tr>{row}</tr>" for row in cells)
    remarks = "<br>".join(map(escape, _remarks(record)))
    return (
        f"<div><p><b>{escape(_heading(record))}</b></p><table>{table}</table><p>{remarks}</p>"
        f"<p><b>Verdict: {record.verdict.value}.</b> {escape(record.explanation)}</p></div>"
    )


def _heading(record: Record) -> str:
    return f"{record.model.title} of {record.target} on {counted(record.rows, 'row')}"


def _table(record: Record) -> list[list[str]]:
    diverging, undetermined = set(record.diverging), set(record.undetermined)
    rows = [["term", "estimate", "std. error"]]
    for name, value, error in zip(record.names[:_MOST_TERMS], record.params, record.stderr):
        if name in diverging:
            rows.append([name, "diverges", ""])
        else:
            rows.append(
                [name, _number(value), "undetermined" if name in undetermined else _number(error)]
            )
    if len(record.names) > _MOST_TERMS:
        rows.append([f"and {len(record.names) - _MOST_TERMS:,} more", "", ""])
    return rows


def _remarks(record: Record) -> list[str]:
    figures = f"Mean loss {record.loss:.8g}"
    if record.rss is not None:
        figures += f"; residual sum of squares {record.rss:.8g}"
    remarks = [f"{figures}.", *record.notes]
    if record.rows_dropped:
        columns = listing(f"{name} ({count:,})" for name, count in record.missing.items())
        remarks.append(
            f"Left out {counted(record.rows_dropped, 'row')} with no value in {columns}."
        )
    return remarks


def _number(value: float) -> str:
    return f"{value:.6g}" if math.isfinite(value) else ""
