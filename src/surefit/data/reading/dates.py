"""Dates as people write them, with or without a time of day."""

from dataclasses import dataclass

import polars as pl

from surefit.data.columns import MICROSECONDS_A_DAY
from surefit.data.reading.options import option
from surefit.errors import InputError

_PARTS = (
    r"^(?<day>.+?)(?:(?:T|,? )(?<hour>[01]?[0-9]|2[0-3]):(?<minute>[0-5][0-9])"
    r"(?::(?<second>[0-6][0-9](?:\.[0-9]+)?))? ?(?<half>[AaPp][Mm])?"
    r" ?(?:Z|UTC|(?<zone_sign>[-+])(?<zone_hour>[0-9]{2}):?(?<zone_minute>[0-9]{2})?)?)?$"
)
# The shape of a day, and its format once every separator is a dash. "%1-%2" is day and month.
_FORMS = [
    (r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}", "%Y-%m-%d"),
    (r"(19|20)[0-9]{2}-[0-9]{2}", "%Y-%m"),
    (r"[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4}", "%1-%2-%Y"),
    (r"[0-9]{1,2}/[0-9]{1,2}/[0-9]{2}|[0-9]{2}[-.][0-9]{2}[-.][0-9]{2}", "%1-%2-%y"),
    (r"[0-9]{1,2}[- ][A-Za-z]{3,9}[- ][0-9]{4}", "%d-%B-%Y"),
    (r"[0-9]{1,2}[- ][A-Za-z]{3,9}[- ][0-9]{2}", "%d-%B-%y"),
    (r"[A-Za-z]{3,9} [0-9]{1,2},? [0-9]{4}", "%B-%d-%Y"),
    (r"[A-Za-z]{3,9}[- ](19|20)[0-9]{2}", "%B-%Y"),
]
_ANY_FORM = "^(" + "|".join(shape for shape, _ in _FORMS) + ")($|[T, ])"


@dataclass(frozen=True)
class Dates:
    day_first: bool
    remarks: tuple[str, ...] = ()

    noun = "a date"

    def values(self, cells: pl.Series) -> pl.Series:
        """Days since 1970 began; null where a cell is no date. A time with a zone becomes UTC."""
        parts = cells.str.extract_groups(_PARTS).struct.unnest()
        dashed, days = pl.col("day").str.replace_all(r"[/., ]+", "-"), []
        for shape, form in _FORMS:
            form = form.replace("%1-%2", "%d-%m" if self.day_first else "%m-%d")
            fitting = pl.when(pl.col("day").str.contains(f"^({shape})$")).then(dashed)
            days.append(fitting.str.to_date(form, strict=False).cast(pl.Int64))

        def number(name: str) -> pl.Expr:
            return pl.col(name).cast(pl.Float64).fill_null(0)

        half = pl.col("half").str.to_lowercase()
        on_the_clock = number("hour") % 12 + 12 * (half == "pm")
        hour = pl.when(half.is_null()).then(number("hour")).otherwise(on_the_clock)
        zone = number("zone_hour") * 60 + number("zone_minute")
        zone = pl.when(pl.col("zone_sign") == "-").then(-zone).otherwise(zone)
        seconds = (hour * 60 + number("minute") - zone) * 60 + number("second")
        instant = pl.coalesce(days) * MICROSECONDS_A_DAY + (seconds * 1e6).round().cast(pl.Int64)
        microseconds = parts.select(instant).to_series().to_numpy()
        return pl.Series(microseconds / MICROSECONDS_A_DAY, nan_to_null=True)


def look_like_dates(cells: pl.Series) -> pl.Series:
    shaped = cells.str.contains(_ANY_FORM)
    if not shaped.any():
        return shaped
    return Dates(True).values(cells).is_not_null() | Dates(False).values(cells).is_not_null()


def settle_dates(name: str, cells: pl.Series, order: str | None) -> Dates:
    """Whether the day comes first in a column's distinct cells. `order` is the user's word."""
    by_day, by_month = Dates(True).values(cells), Dates(False).values(cells)
    differing = cells.filter(by_day.ne_missing(by_month))
    if order is not None or not len(differing):
        return Dates(order != "mdy")
    # Only day-first dates are written with points.
    if by_day.count() == by_month.count() and not differing.str.contains(r"^[0-9]+\.").all():
        raise InputError(
            f"In column {name!r}, {differing[0]!r} could have the day or the month first. "
            f"Give {option('dates', 'dmy')} or {option('dates', 'mdy')}."
        )
    day_first = by_day.count() >= by_month.count()
    said = f"the {'day' if day_first else 'month'} comes first; {option('dates')} changes that"
    return Dates(day_first, (said,))
