"""A heading, a table and some sentences, laid out for a terminal or a notebook."""

import math
import textwrap
from collections.abc import Sequence
from html import escape

_WIDTH = 88
_LEAST_NAME_ROOM = 24


def text_table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Names to the left and figures to the right. A name too long to fit has a line to itself."""
    names = [visible(row[0]) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows)][1:]
    room = max(_WIDTH - sum(widths) - 2 * len(widths), _LEAST_NAME_ROOM)
    room = max(size for size in map(_cells, names) if size <= room)
    lines = []
    for name, row in zip(names, rows):
        if _cells(name) > room:
            lines.append(name)
            name = ""
        padded = name + " " * (room - _cells(name))
        lines.append("  ".join([padded, *map(str.rjust, row[1:], widths)]).rstrip())
    return lines


def html_table(rows: Sequence[Sequence[str]]) -> str:
    lines = []
    for number, (name, *figures) in enumerate(rows):
        tag = "td" if number else "th"
        cells = [f'<{tag} style="text-align:left">{escape(name)}</{tag}>']
        cells += [f'<{tag} style="text-align:right">{escape(cell)}</{tag}>' for cell in figures]
        lines.append(f"<tr>{''.join(cells)}</tr>")
    return f"<table><thead>{lines[0]}</thead><tbody>{''.join(lines[1:])}</tbody></table>"


def html_page(heading: str, rows: Sequence[Sequence[str]], remarks: Sequence[str], end: str) -> str:
    """`end` is HTML already. The classes stop a notebook from reading $...$ as mathematics."""
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(heading)}</b></p>'
        f"{html_table(rows) if rows else ''}<p>{'<br>'.join(map(escape, remarks))}</p>"
        f"<p>{end}</p></div>"
    )


def text_page(heading: str, rows: Sequence[Sequence[str]], paragraphs: Sequence[str]) -> str:
    table = [*text_table(rows), ""] if rows else []
    wrapped = [
        textwrap.fill(visible(line), _WIDTH, break_on_hyphens=False)
        for text in paragraphs
        for line in text.split("\n")
    ]
    return "\n".join([visible(heading), "", *table, *wrapped])


def number(value: float | None, digits: int = 6) -> str:
    if value is None or not math.isfinite(value):
        return ""
    text = f"{value:.{digits}g}"
    return f"{value:.0f}" if "e+" in text and abs(value) < 1e9 else text


def visible(text: str) -> str:
    """With line breaks and terminal codes spelt out, since names come from users' files."""
    if text.isprintable():
        return text
    return "".join(
        repr(char)[1:-1] if char < " " or "\x7f" <= char < "\xa0" else char for char in text
    )


def _cells(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
