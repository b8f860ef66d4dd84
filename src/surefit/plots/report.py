"""The report: one HTML page that needs no other file, no network and no script."""

from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined
from matplotlib import style

from surefit.errors import InputError
from surefit.plots.choice import Exhibit
from surefit.plots.style import as_bytes, detached_axes, drawing_on
from surefit.results import summary
from surefit.results.layout import visible
from surefit.results.record import Record
from surefit.verdicts.verdict import Verdict

# Small enough that its type is legible at the width of a phone.
_FIGURE_INCHES = (5.2, 3.9)

_IN_PLAIN_WORDS = {
    Verdict.GLOBAL_MINIMUM: ("good", "This is the best fit that the model allows."),
    Verdict.LOCAL_MINIMUM: ("good", "No small change to the parameters fits better."),
    Verdict.NOT_UNIQUE: ("care", "Other values of some parameters fit just as well."),
    Verdict.STOPPED_EARLY: (
        "care",
        "Training was stopped when it no longer helped on unseen rows.",
    ),
    Verdict.UNVERIFIED: ("care", "This could not be shown to be the best fit."),
    Verdict.NO_FINITE_MINIMUM: ("bad", "There is no best fit: some estimates grow without limit."),
    Verdict.NOT_CONVERGED: ("bad", "The fit did not finish, so do not rely on its numbers."),
    Verdict.SADDLE: ("bad", "The fit stopped at a level spot that is not a minimum."),
}


def render(record: Record, exhibits: Sequence[Exhibit], has_rows: bool, other_rows: bool) -> str:
    source = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["visible"] = visible
    tone, headline = _IN_PLAIN_WORDS[record.verdict]
    return environment.from_string(source).render(
        record=record,
        heading=summary.heading_of(record),
        tone=tone,
        headline=headline,
        table=summary.table_of_terms(record),
        measures=summary.measures_of(record),
        assumptions=summary.assumptions_of(record),
        figures=list(map(_figure, exhibits)),
        has_rows=has_rows,
        other_rows=other_rows,
    )


def _figure(exhibit: Exhibit) -> dict[str, Any]:
    """As an image, an SVG can neither run a script nor clash with another's names."""
    with style.context("default"), drawing_on(detached_axes(_FIGURE_INCHES)) as ax:
        try:
            exhibit.draw(ax)
        except InputError as error:
            return {"title": exhibit.title, "svg": None, "advice": f"Not drawn. {error}"}
        svg = b64encode(as_bytes(ax.figure, "svg")).decode()
    return {"title": exhibit.title, "svg": svg, "advice": exhibit.advice}
