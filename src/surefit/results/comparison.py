"""Models in order of their cross-validated scores, and what that order shows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

from surefit.errors import listing
from surefit.kernels.primitives import Array
from surefit.results.export import finite_or_none
from surefit.results.held_out import HeldOut
from surefit.results.layout import html_page, number, text_page
from surefit.verdicts.verdict import Verdict

if TYPE_CHECKING:
    import polars as pl

_HEADINGS = {
    "mse": "MSE",
    "mae": "MAE",
    "r_squared": "R-squared",
    "deviance": "deviance",
    "log_loss": "log loss",
    "accuracy": "accuracy",
    "auc": "AUC",
}
_CAVEATS = {
    Verdict.NO_FINITE_MINIMUM: "had no finite minimum, so its scores depend on stand-in values",
    Verdict.NOT_CONVERGED: "did not converge, so it may be better than its scores",
    Verdict.SADDLE: "stopped at a saddle, so it may be better than its scores",
    Verdict.NOT_UNIQUE: "had parameters that the rows do not determine",
    Verdict.UNVERIFIED: "was not shown to be at a minimum",
}
_ROUNDING = 1e-9


class Trial(NamedTuple):
    name: str
    model: Any
    parameters: int
    verdicts: list[Verdict]
    row_losses: Array
    scores: dict[str, float]


@dataclass(frozen=True)
class Standing:
    name: str
    model: Any
    parameters: int
    scores: dict[str, float]
    """On the held-out rows. The first is the criterion, for which lower is better."""
    gap: float
    """How far its criterion lies above the best model's."""
    gap_stderr: float
    """From the differences between the two models' losses, row by row."""
    ties_with_best: bool
    """Whether the gap is within two standard errors: both its own, and the best score's."""
    verdicts: list[Verdict]
    """One for each fold."""


@dataclass(frozen=True, repr=False)
class Comparison:
    """The `standings`, best first. Print it to see them."""

    target: str
    rows: int
    folds: int
    criterion: str
    standings: list[Standing]
    notes: Sequence[str]

    @property
    def best(self) -> Standing:
        return self.standings[0]

    @property
    def simplest(self) -> Standing:
        """The one with fewest parameters, of those that the rows cannot tell from the best."""
        ties = [each for each in self.standings if each.ties_with_best]
        return min(ties, key=lambda each: each.parameters, default=self.best)

    @property
    def explanation(self) -> str:
        best, *others = self.standings
        if not best.ties_with_best:
            return "No model gave a finite prediction for every held-out row."
        if not others:
            return f"There is no other model to compare {best.name} with."
        ties = [each.name for each in others if each.ties_with_best]
        if not ties:
            return f"{best.name} predicts best, by more than two standard errors."
        text = f"{best.name} scores best, but these rows cannot tell it from {listing(ties)}."
        if self.simplest is not best:
            text += f" Of those, {self.simplest.name} has the fewest parameters."
        return text

    def __iter__(self) -> Iterator[Standing]:
        return iter(self.standings)

    def to_dict(self) -> dict[str, Any]:
        """Plain values that `json.dumps` writes as strict JSON."""
        models = []
        for each in self.standings:
            figures = {**each.scores, "gap": each.gap, "gap_stderr": each.gap_stderr}
            models.append(
                {
                    "model": each.name,
                    "parameters": each.parameters,
                    **{name: finite_or_none(value) for name, value in figures.items()},
                    "ties_with_best": each.ties_with_best,
                    "verdicts": [verdict.value for verdict in each.verdicts],
                }
            )
        return {
            **{name: getattr(self, name) for name in ("target", "rows", "folds", "criterion")},
            "models": models,
            "best": self.best.name,
            "simplest": self.simplest.name,
            "explanation": self.explanation,
            "notes": list(self.notes),
        }

    def to_frame(self) -> "pl.DataFrame":
        """A Polars table with a row for each model."""
        import polars as pl

        return pl.DataFrame(self.to_dict()["models"], infer_schema_length=None)

    def __repr__(self) -> str:
        heading, table, remarks = self._parts()
        return text_page(heading, table, [*remarks, "", self.explanation])

    def _repr_html_(self) -> str:
        return html_page(*self._parts(), f"<b>{escape(self.explanation)}</b>")

    def _parts(self) -> tuple[str, list[list[str]], list[str]]:
        criterion, *others = map(_HEADINGS.__getitem__, self.best.scores)
        table = [["model", "params", criterion, "gap", "±", *others]]
        for each in self.standings:
            first, *rest = (number(value, 5) for value in each.scores.values())
            gap = [number(value, 3) if each.gap else "" for value in (each.gap, each.gap_stderr)]
            table.append([each.name, f"{each.parameters:,}", first or "infinite", *gap, *rest])
        key = (
            f"Every score is on held-out rows. The gap is the {criterion} less that of the best "
            "model, and ± is its standard error."
        )
        heading = f"Cross-validation of {self.target} on {self.rows:,} rows, in {self.folds} folds"
        return heading, table, [key, *self.notes]


def ranked(trials: list[Trial], truth: HeldOut, target: str, notes: list[str]) -> Comparison:
    trials = sorted(trials, key=lambda trial: trial.scores[truth.criterion])
    # Two fits of one model differ by rounding, which may well be more than its standard error.
    rounding = _ROUNDING * trials[0].scores[truth.criterion]
    if truth.criterion == "mse":
        rounding += (_ROUNDING * float(truth.target.std())) ** 2
    # One wild prediction makes a gap's error as large as the gap, however large that is.
    widest = truth.mean_and_error(trials[0].row_losses)[1]
    standings, caveats = [], []
    for name, model, parameters, verdicts, row_losses, scores in trials:
        gap, stderr = truth.mean_and_error(row_losses, trials[0].row_losses)
        ties = math.isfinite(gap) and gap <= 2 * min(stderr, widest) + rounding
        standings.append(Standing(name, model, parameters, scores, gap, stderr, ties, verdicts))
        if not math.isfinite(scores[truth.criterion]):
            caveats.append(f"{name} gave no finite prediction for some held-out rows.")
        for verdict, caveat in _CAVEATS.items():
            if count := verdicts.count(verdict):
                caveats.append(f"In {count} of {len(verdicts)} folds, {name} {caveat}.")
    rows, folds = len(truth.target), len(truth.folds)
    return Comparison(target, rows, folds, truth.criterion, standings, (*caveats, *notes))
