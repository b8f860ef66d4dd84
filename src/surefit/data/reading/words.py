"""Labels as people type them, and the words that stand for a missing value."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from surefit.data.columns import NO_LABEL
from surefit.data.reading.options import option
from surefit.errors import listing

BLANKS = " \t\r\n\0\u00a0\u202f\u200b\u3000\ufeff"

_NO_NUMBER = {word.lower() for word in NO_LABEL} | {
    *("", "none", "nil", "missing", "n.a.", "n.a", "nat", "-nan", "#null!"),
    *("-", "--", "---", "–", "—", ".", ".."),
}
_REGIONS = {"EMEA", "APAC", "LATAM", "AMER", "ANZ", "MEA", "MENA", "ROW", "EUR", "ASIA"}
_CODE = re.compile(r"[A-Z]{2}").fullmatch


@dataclass(frozen=True)
class Words:
    spellings: dict[str, str] = field(default_factory=dict)
    """The label that each of these cells stands for. Any other stands for itself."""
    remarks: tuple[str, ...] = ()

    def values(self, cells: pl.Series) -> pl.Series:
        return cells.replace(self.spellings) if self.spellings else cells


def tidied(cells: pl.Series) -> pl.Series:
    """Without the differences that cannot be seen."""
    return cells.str.strip_chars(BLANKS).str.normalize("NFC")


def means_no_number(cell: str) -> bool:
    return cell.lower() in _NO_NUMBER


def missing_among_numbers(cells: pl.Series, na: Sequence[str] | None) -> pl.Series:
    """Which cells of a column of numbers or dates stand for a missing value."""
    if na is None:
        return cells.str.to_lowercase().is_in(list(_NO_NUMBER))
    codes = pl.Series(na, dtype=pl.String).cast(pl.Float64, strict=False).drop_nulls()
    is_code = cells.cast(pl.Float64, strict=False).is_in(codes.to_list()).fill_null(False)
    return cells.is_in(["", *na]) | is_code


def missing_among_labels(cells: pl.Series, na: Sequence[str] | None) -> pl.Series:
    """Likewise for text, in which `none` and `-` can be labels, and `NA` is one among regions."""
    if na is not None:
        return missing_among_numbers(cells, na)
    missing = cells.is_in(["", *NO_LABEL])
    if "NA" in cells and _are_regions(cells.filter(~missing).head(500).to_list()):
        return missing & (cells != "NA")
    return missing


def _are_regions(labels: Sequence[str]) -> bool:
    codes = [label for label in labels if _CODE(label) or label in _REGIONS]
    is_answer = {"YES", "NO", "OK"} >= set(codes) and len(labels) < 4
    return bool(codes) and 2 * len(codes) >= len(labels) and not is_answer


def settle_words(cells: pl.Series, counts: pl.Series, match_case: bool) -> Words:
    """Labels that differ only as `male`, `Male` and `MALE` do are one, spelt the commonest way."""
    remarks = [f"'NA' is a label, not a missing value; {option('na', 'NA')} changes that"]
    remarks = remarks if "NA" in cells else []
    folded = cells.str.to_lowercase()
    clashing = pl.DataFrame({"key": folded, "cell": cells, "count": counts})
    clashing = clashing.filter(folded.is_duplicated()).group_by("key", "cell").sum()
    rows = clashing.sort("count", "cell", descending=True).rows()
    # In `Aa` and `aa`, or `AaBB` and `aabb`, the case is the meaning.
    careless = all(
        (len(key) > 2 or key == "no") and cell in (key, key.upper(), key.title(), key.capitalize())
        for key, cell, _ in rows
    )
    remarks += _near_misses(cells)
    if match_case or not careless:
        return Words({}, tuple(remarks))
    commonest = {key: cell for key, cell, _ in reversed(rows)}
    spellings = {cell: commonest[key] for key, cell, _ in rows if cell != commonest[key]}
    if spellings:
        merged = listing((f"{cell!r} is {label!r}" for cell, label in spellings.items()), 4)
        remarks.append(f"{merged}; {option('match_case')} keeps them apart")
    return Words(spellings, tuple(remarks))


def _near_misses(cells: pl.Series) -> list[str]:
    """A stray full stop or wide letters are likely a slip, but `Jr` and `Jr.` could be meant."""
    plain = cells.str.normalize("NFKC").str.strip_chars_end(".,;")
    odd = pl.DataFrame({"cell": cells, "plain": plain}).filter(cells != plain)
    pairs = odd.filter(pl.col("plain").is_in(cells.implode())).unique().sort("cell").rows()
    alike = listing((f"{cell!r} is not {label!r}" for cell, label in pairs), 4)
    return [f"{alike}, though they look alike"] if pairs else []
