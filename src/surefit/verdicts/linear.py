"""The verdict on a solved linear-predictor problem, in the user's words."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from surefit.data.columns import level_text
from surefit.data.dataset import Dataset
from surefit.errors import counted, listing, setting
from surefit.kernels.primitives import Array
from surefit.models.terms import Terms
from surefit.solvers.solution import Runaway, Solution
from surefit.verdicts.finding import Finding
from surefit.verdicts.undetermined import moving
from surefit.verdicts.verdict import CLOSE, Verdict

_PROVED = Finding(
    Verdict.GLOBAL_MINIMUM,
    "These are the best parameters there are: the loss is convex, the gradient and curvature "
    "here show that it cannot fall further, and no other parameters fit as well.",
)


def judge(solution: Solution, terms: Terms, dataset: Dataset, penalised: bool) -> Finding:
    if solution.runaway is None and solution.collinear is None and solution.proved:
        return _PROVED
    if solution.runaway is None and (not solution.proved or penalised):
        return _unproved(solution)
    tied = moving(terms, solution.collinear)
    relations = _describe_ties(solution, terms, tied, dataset.count) if tied.any() else ""
    if solution.runaway is None:
        smallest = solution.large is None or solution.large.least_norm
        advice = (
            " Many parameters fit equally well"
            f"{'; these are the smallest in standardised units' if smallest else ''}."
            f" Drop a column, or {_add_a_penalty()}."
        )
        return Finding(Verdict.NOT_UNIQUE, relations + advice, tied) if tied.any() else _PROVED
    diverging = moving(terms, solution.runaway.flat)
    if solution.large and solution.large.left_open:
        tied = moving(terms, solution.large.left_open) & ~diverging
        if tied.any():
            relations = f"The rows that are left do not fix {listing(involved_terms(terms, tied))}."
    names = [name for name, moves in zip(terms.names(), diverging) if moves]
    others = ""
    if not (diverging | tied).all():
        others = " The other parameters are estimated as usual."
        if not solution.proved:
            others = " The other parameters could not be verified."
    elif not solution.proved:
        others = " The loss's limit could not be verified."
    remedy = _add_a_penalty()
    if len(dataset.target.levels or ()) == 2 and not solution.large:
        remedy = f"use Firth's correction ({setting('firth', True)}), or {remedy}"
    elif dataset.target.levels is None and solution.runaway.rows == dataset.count:
        remedy = "some counts must be above zero"
    explanation = (
        f"{_describe_separation(solution.runaway, terms, diverging, dataset)} So the loss keeps "
        f"falling as {listing(names)} {'grows' if len(names) == 1 else 'grow'} without limit, and "
        f"no best value exists.{others} Predictions use large stand-in values. For finite "
        f"estimates, {remedy}. {relations}"
    )
    return Finding(Verdict.NO_FINITE_MINIMUM, explanation.strip(), diverging | tied, diverging)


def _unproved(solution: Solution) -> Finding:
    if solution.large:
        return Finding(
            Verdict.UNVERIFIED,
            "With so many parameters the solver does without a Hessian, and some terms are too "
            "nearly dependent, or some classes too nearly separable, for it to show that this is "
            "a minimum. A penalty with l2, or a larger one, would settle it.",
        )
    if solution.gap > CLOSE * solution.loss > 0:
        return Finding(
            Verdict.NOT_CONVERGED,
            f"The solver stopped while the loss could still fall, by about "
            f"{solution.gap / solution.loss / 2:.1e} of its value. The columns are too nearly "
            "dependent, or the classes too nearly separable, for 16 digits. Add a penalty with l2.",
        )
    return Finding(
        Verdict.UNVERIFIED,
        "The loss has stopped falling, but it is so flat in some direction that 16 digits cannot "
        "show whether one minimum exists. A penalty with l2, or a larger one, would settle it.",
    )


def involved_terms(terms: Terms, moves: Array) -> list[str]:
    """The terms that move for any class."""
    each_class = moves.reshape(-1, len(terms.labels)).max(axis=0)
    return [label for label, moved in zip(terms.labels, each_class) if moved]


def _describe_ties(solution: Solution, terms: Terms, tied: Array, rows: int) -> str:
    involved = involved_terms(terms, tied)
    constant = terms.basis.intercept and involved[0] == terms.labels[0]
    *others, last = involved[constant:]
    relations = len(terms.labels) - solution.rank // (len(terms.classes[1:]) or 1)
    if rows < len(terms.labels):
        return (
            f"There are {len(terms.labels):,} terms and only {counted(rows, 'row')}, so "
            f"{listing(involved)} cannot all be determined."
        )
    if not others:
        return f"{last} has one value in every row, so its effect cannot be measured."
    if relations > 1 or solution.large:
        count = "" if solution.large else f" ({relations} exact relations)"
        return (
            f"{listing([*others, last])} are constant or follow from one another{count}, "
            "so their effects cannot be told apart."
        )
    made_of = f"a {'multiple' if len(others) == 1 else 'weighted sum'} of {listing(others)}"
    return (
        f"{last} is {made_of}{' plus a constant' if constant else ''}, to within rounding, "
        "so their effects cannot be told apart."
    )


def _describe_separation(runaway: Runaway, terms: Terms, moves: Array, dataset: Dataset) -> str:
    classes: Sequence[Any] = [level_text(name) for name in dataset.target.levels or ()]
    involved = involved_terms(terms, moves)
    columns = listing([label for label in involved if label != "intercept"] or involved, 6)
    if not classes:
        return (
            f"{dataset.target.name} is zero in {runaway.rows:,} of {dataset.count:,} rows that can "
            f"be told from the rest by {columns}."
            if runaway.rows < dataset.count
            else f"{dataset.target.name} is zero in every row."
        )
    complete = runaway.pairs == runaway.class_rows[:, None]
    np.fill_diagonal(complete, True)
    if complete.all():
        return f"The classes ({listing(classes)}) are perfectly separated by {columns}."
    alone = [name for name, apart in zip(classes, (complete & complete.T).all(axis=1)) if apart]
    if alone:
        subject = f"Class {alone[0]} is" if len(alone) == 1 else f"Classes {listing(alone)} are"
        return f"{subject} perfectly separated from the rest by {columns}."
    rows = f"{runaway.rows:,} of {dataset.count:,} rows"
    if len(classes) == 2:
        own = [name for name, count in zip(classes, runaway.pairs.sum(axis=1)) if count]
        outcome = f" (as {dataset.target.name} = {own[0]})" if len(own) == 1 else ""
        return f"{rows} can be predicted with certainty{outcome} from {columns}."
    ruled_out = [name for name, count in zip(classes, runaway.pairs.sum(axis=0)) if count]
    which = f"class {ruled_out[0]}" if len(ruled_out) == 1 else f"one of {listing(ruled_out)}"
    return f"In {rows}, {which} can be ruled out with certainty from {columns}."


def _add_a_penalty() -> str:
    return f"add a penalty with l2 ({setting('l2', 'auto')} chooses its size)"
