"""Numbers as people write them: `1,234.5`, `1.234,5`, `$12`, `(12)`, `12%` and `12 kg`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice

import polars as pl

from surefit.data.reading.options import option
from surefit.errors import InputError

_EXPONENT = r"(?:[eE][-+]?[0-9]+)?"
_WRITTEN_WITH = {
    decimal: rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{mark} '][0-9]{{3}})+{lakhs})"
    rf"(?:[{decimal}][0-9]*)?{_EXPONENT}"
    for decimal, mark, lakhs in [(".", ",", "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"), (",", ".", "")]
}
_CURRENCY = r"[A-Z]{0,2}\$|[€£¥₹₩₽₺]|USD|EUR|GBP|CHF"
# Without a space before it, only a short word in lower case is a unit: 9E and 12B are codes.
_UNIT = rf" ?(?:{_CURRENCY}|%|°[CF]?|[a-zµμ]{{1,3}}[²³]?)| [\p{{L}}°][\p{{L}}/²³]{{0,9}}"
_PARTS = (
    rf"^(?<open>\()?(?<sign>[-+])?(?<before>{_CURRENCY})? ?(?<late_sign>-)?"
    rf"(?<digits>[.,]?[0-9][0-9.,' ]*?{_EXPONENT})(?<after>{_UNIT})?(?<close>\))?$"
)
_PLAINER = dict(zip("０１２３４５６７８９．，－−’\u00a0\u202f\u2009", "0123456789.,--'   "))
_CELLS_SEARCHED = 20_000
_ORDINALS = ["st", "nd", "rd", "th"]


@dataclass(frozen=True)
class Numbers:
    decimal: str = "."
    unit: str = ""
    """What stands beside every number. A currency sign may be left off."""
    remarks: tuple[str, ...] = ()

    noun = "a number"

    def values(self, cells: pl.Series) -> pl.Series:
        """Null where a cell is not such a number."""
        parts = _parts(cells)
        fits = parts["unit"] == self.unit
        if re.fullmatch(_CURRENCY, self.unit):
            fits |= parts["unit"] == ""
        found = _value(parts["digits"], self.decimal) * parts["sign"]
        if self.unit == "%":
            found /= 100
        return pl.select(pl.when(fits).then(found).otherwise(_named(cells))).to_series()


def look_like_numbers(cells: pl.Series) -> pl.Series:
    """Which cells are a number, with either decimal mark and with any unit."""
    digits = _parts(cells)["digits"]
    return _value(digits, ".").is_not_null() | _value(digits, ",").is_not_null()


def settle_numbers(name: str, cells: pl.Series, decimals: dict[str, str]) -> Numbers:
    """How a column's distinct cells are written. `decimals` decides where they do not show it."""
    parts = _parts(cells).drop_nulls("digits")
    digits, remarks = parts["digits"], []
    units = parts["unit"].value_counts().sort("count", "unit", descending=[True, False])["unit"]
    unit = next((unit for unit in units if re.fullmatch(_CURRENCY, unit)), units[0])
    decimal = _decimal_mark(name, digits, decimals)
    if decimal == "," and digits.str.contains(",", literal=True).any():
        remarks.append(comma_remark())
    elif digits.str.contains("," if decimal == "." else ".", literal=True).any():
        marks = "commas" if decimal == "." else "points"
        remarks.append(f"{marks} mark thousands; {option('decimal')} changes that")
    if unit:
        remarks.append("50% is read as 0.5" if unit == "%" else f"numbers are in {unit}")
    return Numbers(decimal, unit, tuple(remarks))


def _decimal_mark(name: str, digits: pl.Series, decimals: dict[str, str]) -> str:
    values = {mark: _value(digits, mark) for mark in ".,"}
    counts = {mark: found.count() for mark, found in values.items()}
    if len(doubtful := digits.filter(values["."] != values[","])):
        assumed = decimals.get("," if "," in doubtful[0] else ".")
        # One mistyped cell must not change the meaning of all the others.
        if assumed and 2 * counts[assumed] > len(digits):
            return assumed
        if counts["."] == counts[","]:
            raise InputError(
                f"In column {name!r}, {doubtful[0]!r} could have a decimal mark or a thousands "
                f"mark. Give {option('decimal', 'point')} or {option('decimal', 'comma')}."
            )
    return max(counts, key=counts.__getitem__)


def comma_remark() -> str:
    return f"the decimal mark is a comma; {option('decimal')} changes that"


def assumed_decimals(
    rows: Sequence[Sequence[str]], delimiter: str, given: str | None
) -> dict[str, str]:
    """The decimal mark of a column whose every number is like 1.234, or like 1,234, by that mark.

    The file's other numbers decide, or else its delimiter. A mark is absent if neither can.
    """
    if given is not None:
        return {".": given, ",": given}
    point, comma = (re.compile(rf"-?{_WRITTEN_WITH[mark]}").fullmatch for mark in ".,")
    cells = set(islice(chain.from_iterable(rows), _CELLS_SEARCHED)) - {".", ","}
    fits = Counter((bool(point(cell)), bool(comma(cell))) for cell in cells)
    points, commas = fits[True, False], fits[False, True]
    if points > 4 * commas:
        return {".": ".", ",": "."}
    if commas > 4 * points:
        return {",": ","} if delimiter == "," else {".": ",", ",": ","}
    if points:
        return {".": "."} if delimiter == "," else {}
    return {",": {".": ".", ",": "."}, ";": {",": ","}}.get(delimiter, {".": "."})


def _parts(cells: pl.Series) -> pl.DataFrame:
    plain = cells.str.replace_many(_PLAINER).to_frame("cell")
    part, after = pl.col, pl.col("after").str.strip_chars()
    negative = (part("sign") == "-") | part("late_sign").is_not_null() | part("open").is_not_null()
    is_ordinal = after.is_in(_ORDINALS).fill_null(False)
    sound = (part("open").is_null() == part("close").is_null()) & ~is_ordinal
    return plain.select(pl.col("cell").str.extract_groups(_PARTS).struct.unnest()).select(
        digits=pl.when(sound).then("digits"),
        sign=pl.when(negative).then(-1.0).otherwise(1.0),
        unit=pl.concat_str("before", after, ignore_nulls=True),
    )


def _value(digits: pl.Series, decimal: str) -> pl.Series:
    marks = {" ": "", "'": "", ",": "", ".": ""} | {decimal: "."}
    sound = digits.str.contains(f"^{_WRITTEN_WITH[decimal]}$")
    found = digits.str.replace_many(marks).cast(pl.Float64, strict=False)
    return pl.select(pl.when(sound).then(found)).to_series()


def _named(cells: pl.Series) -> pl.Expr:
    """Infinity is read, so that the fit can refuse it by that name."""
    found = pl.lit(cells.cast(pl.Float64, strict=False))
    return pl.when(found.is_infinite()).then(found)
