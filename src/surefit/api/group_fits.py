"""`GroupFits`: the fits of all the groups, as a mapping and as one table."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from surefit.api.result import Fit
from surefit.data.columns import level_text
from surefit.data.grouping import Grouping
from surefit.errors import counted, listing
from surefit.kernels.primitives import Array
from surefit.results.layout import html_page, number, text_page

if TYPE_CHECKING:
    import polars as pl

_FAILED = "error"
_MOST_SHOWN, _MOST_TERMS_SHOWN, _MOST_EXPLAINED = 60, 8, 5


class Together(NamedTuple):
    """Groups that were fitted in one pass. Each `Fit` is built only when it is asked for."""

    done: Array
    fit_of: Callable[[int], Fit]
    columns: dict[str, Any]
    """The fields of `Fit` that the table shows: one value for all, or an array by group."""


class GroupFits(Mapping[Any, Fit]):
    """From each group to its `Fit`. Groups that could not be fitted are in `errors` instead."""

    def __init__(self, model: Any, target: str, grouping: Grouping) -> None:
        self.model, self.target, self.grouping = model, target, grouping
        self.together: Together | None = None
        self._fits: dict[int, Fit] = {}
        self._errors: dict[int, str] = {}

    def add(self, group: int, found: Fit | str) -> None:
        if isinstance(found, str):
            self._errors[group] = found
        else:
            self._fits[group] = found

    def waiting(self) -> list[int]:
        done = (
            np.zeros(len(self.grouping.keys), bool)
            if self.together is None
            else self.together.done.copy()
        )
        done[[*self._fits, *self._errors]] = True
        return np.flatnonzero(~done).tolist()

    @property
    def errors(self) -> dict[Any, str]:
        """Why each group that has no fit has none."""
        return {self.grouping.keys[group]: self._errors[group] for group in sorted(self._errors)}

    @cached_property
    def _numbers(self) -> dict[Any, int]:
        return {key: group for group, key in enumerate(self.grouping.keys)}

    def __getitem__(self, key: Any) -> Fit:
        group = self._numbers[key]
        if group in self._errors:
            raise KeyError(f"The group {key!r} has no fit. {self._errors[group]}")
        if group not in self._fits and self.together is not None:
            self._fits[group] = self.together.fit_of(group)
        return self._fits[group]

    def __iter__(self) -> Iterator[Any]:
        return (key for group, key in enumerate(self.grouping.keys) if group not in self._errors)

    def __len__(self) -> int:
        return len(self.grouping.keys) - len(self._errors)

    def __getstate__(self) -> dict[str, Any]:
        for key in self:
            self[key]
        return vars(self) | {"together": None}

    def to_frame(self) -> "pl.DataFrame":
        """A Polars table with a row for each group: its verdict, estimates and standard errors.

        A group that could not be fitted has the verdict "error", with the reason as explanation.
        """
        import polars as pl

        names, keys = self.grouping.names, self.grouping.keys
        terms, fields = self._fields()
        labels = [keys] if len(names) == 1 else zip(*keys)
        columns: list[Any] = [(name, list(values)) for name, values in zip(names, labels)]
        columns.append(("verdict", fields["verdict"].tolist()))
        for term, params, stderr in zip(terms, fields["params"].T, fields["stderr"].T):
            columns += [(term, params), (f"{term}_stderr", stderr)]
        columns += [(name, fields[name]) for name in ("rows", "loss", "rss")]
        columns.append(("explanation", fields["explanation"].tolist()))
        table: dict[str, Any] = {}
        for name, values in columns:
            while name in table:
                name += "_"
            table[name] = values
        return pl.DataFrame(table, nan_to_null=True, strict=False)

    def _fields(self) -> tuple[list[str], dict[str, Array]]:
        count, together = len(self.grouping.keys), self.together
        lists = [together.columns["names"]] if together else []
        terms = list(
            dict.fromkeys(n for own in lists + [f.names for f in self._fits.values()] for n in own)
        )
        place = {term: k for k, term in enumerate(terms)}
        fields: dict[str, Array] = {
            name: np.full((count, len(terms)), np.nan) for name in ("params", "stderr")
        }
        fields |= {name: np.full(count, np.nan) for name in ("loss", "rss")}
        fields |= {name: np.full(count, _FAILED, object) for name in ("verdict", "explanation")}
        fields["rows"] = np.diff(self.grouping.edges)
        for name, values in fields.items() if together else ():
            given = np.asarray(together.columns[name], values.dtype)  # type: ignore[union-attr]
            values[together.done] = given[together.done] if given.ndim else given  # type: ignore[union-attr]
        for group, fit in self._fits.items():
            places = [place[name] for name in fit.names]
            fields["params"][group, places], fields["stderr"][group, places] = (
                fit.params,
                fit.stderr,
            )
            fields["verdict"][group], fields["explanation"][group] = (
                fit.verdict.value,
                fit.explanation,
            )
            fields["rows"][group], fields["loss"][group], fields["rss"][group] = (
                fit.rows,
                fit.loss,
                fit.rss,
            )
        for group, reason in self._errors.items():
            fields["explanation"][group] = reason
        return terms, fields

    def to_dict(self) -> dict[str, Any]:
        """Each group's `Fit.to_dict()`, with its values under "group", for strict JSON."""
        names, groups = self.grouping.names, []
        for group, key in enumerate(self.grouping.keys):
            values = [key] if len(names) == 1 else key
            plain = [v if isinstance(v, (str, int)) or _is_finite(v) else str(v) for v in values]
            failure = {"verdict": _FAILED, "explanation": self._errors.get(group)}
            found = failure if group in self._errors else self[key].to_dict()
            groups.append({"group": dict(zip(names, plain)), **found})
        return {"by": list(names), "groups": groups}

    def _page(self) -> tuple[str, list[list[str]], list[str]]:
        terms, fields = self._fields()
        names, keys, verdicts = self.grouping.names, self.grouping.keys, fields["verdict"]
        labels = [", ".join(map(level_text, key if len(names) > 1 else [key])) for key in keys]
        shown = [] if self.model.kind == "network" else terms[:_MOST_TERMS_SHOWN]
        table = [[", ".join(names), "rows", *shown, "verdict"]]
        for group, label in enumerate(labels[:_MOST_SHOWN]):
            pairs = zip(fields["params"][group, : len(shown)], fields["stderr"][group])
            cells = [" ± ".join(filter(None, [number(a, 5), number(b, 2)])) for a, b in pairs]
            table.append([label, f"{fields['rows'][group]:,}", *cells, verdicts[group]])
        tally = listing(
            f"{count:,} {verdict}" for verdict, count in Counter(verdicts).most_common()
        )
        remarks = [f"Verdicts: {tally}."]
        if len(keys) > _MOST_SHOWN or len(shown) < len(terms):
            remarks.append(
                "Some groups or terms are not shown; to_frame() and --json list them all."
            )
        if ungrouped := int(self.grouping.edges[0]):
            remarks.append(
                f"Left out {counted(ungrouped, 'row')} with no value in {listing(names)}."
            )
        if dropped := sum(fit.rows_dropped for fit in self._fits.values()):
            remarks.append(f"Left out {counted(dropped, 'row')} with a missing value.")
        first, *others = [fit.notes for fit in self._fits.values()] or [
            self[next(iter(self))].notes
        ]
        remarks += [note for note in first if all(note in notes for notes in others[:100])]
        doubtful = [k for k, verdict in enumerate(verdicts) if not verdict.endswith("al_minimum")]
        remarks += [f"{labels[k]}: {fields['explanation'][k]}" for k in doubtful[:_MOST_EXPLAINED]]
        heading = f"{self.model.title} of {self.target} in {counted(len(keys), 'group')}"
        return heading, table, remarks

    def __repr__(self) -> str:
        return text_page(*self._page())

    def _repr_html_(self) -> str:
        return html_page(*self._page(), "")


def _is_finite(value: Any) -> bool:
    return isinstance(value, float) and bool(np.isfinite(value))
