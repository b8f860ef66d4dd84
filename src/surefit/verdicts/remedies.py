"""The verdict on a fit with an l1 penalty, Firth's correction or Huber's loss, in words."""

from surefit.data.dataset import Dataset
from surefit.errors import listing
from surefit.models.specs import LinearModel
from surefit.models.terms import Terms
from surefit.solvers.solution import Solution
from surefit.verdicts.finding import Finding
from surefit.verdicts.linear import involved_terms, judge
from surefit.verdicts.undetermined import moving
from surefit.verdicts.verdict import CLOSE, Verdict


def judge_lasso(solution: Solution, terms: Terms, model: LinearModel, dataset: Dataset) -> Finding:
    if not solution.proved and solution.large and solution.gap <= CLOSE * solution.loss:
        return Finding(
            Verdict.UNVERIFIED,
            "The duality gap shows that the loss is at its least, but too many terms are in play "
            "to tell whether other parameters fit as well. With a little l2, none would.",
        )
    if not solution.proved:
        return _unproved(
            solution,
            "The columns are too nearly dependent for so small an l1. Raise it, or add l2.",
        )
    tied = moving(terms, solution.collinear)
    if not tied.any():
        return _least(solution, dataset)
    names = [name for name in involved_terms(terms, tied) if name != "intercept"]
    units = " in standardised units" if model.standardize else ""
    choice = "" if solution.large else f" These are the smallest such parameters{units}."
    return Finding(
        Verdict.NOT_UNIQUE,
        f"The loss is at its least, but {listing(names)} follow from one another, and l1 does not "
        f"care how their effect is shared out.{choice} Drop a column, or add a little l2.",
        tied,
    )


def judge_huber(solution: Solution, terms: Terms, model: LinearModel, dataset: Dataset) -> Finding:
    assert solution.outliers is not None
    if not solution.proved:
        return _unproved(
            solution, "Too few rows lie within the bend. Give a larger bend, or add l2."
        )
    if not solution.outliers.loose:
        return (
            _least(solution, dataset)
            if solution.collinear is None
            else judge(solution, terms, dataset, bool(model.l2))
        )
    tied = moving(terms, solution.collinear)
    return Finding(
        Verdict.NOT_UNIQUE,
        f"The loss is at its least, but the rows within the bend do not fix "
        f"{listing(involved_terms(terms, tied))}, and the rows beyond it pull equally both ways. A "
        "range of values fits as well. Add rows, give a larger bend, or add a penalty with l2.",
        tied,
    )


def judge_firth(solution: Solution, terms: Terms, model: LinearModel, dataset: Dataset) -> Finding:
    if not solution.proved or solution.search is None:
        return _unproved(solution, "With l2 in place of firth, the loss is convex.")
    starts, reached = solution.search
    if starts == 1:
        search = "One start was tried."
    elif reached == starts:
        search = f"All {starts} starts reached it."
    else:
        search = f"{reached} of {starts} starts reached it, and the rest ended higher."
    explanation = (
        "This is a minimum of Firth's penalised loss: the gradient vanishes and the curvature is "
        f"positive. That loss is not convex, so a lower one cannot be ruled out. {search}"
    )
    if solution.collinear is None:
        return Finding(Verdict.LOCAL_MINIMUM, explanation)
    finding = judge(solution, terms, dataset, penalised=False)
    if finding.undetermined is None:
        return Finding(Verdict.LOCAL_MINIMUM, explanation)
    return finding._replace(explanation=f"{finding.explanation} Otherwise, t{explanation[1:]}")


def _least(solution: Solution, dataset: Dataset) -> Finding:
    # A smaller gap than this is below the rounding of the loss itself.
    gap = max(solution.gap, 1e-15 * solution.loss) / dataset.total_weight()
    return Finding(
        Verdict.GLOBAL_MINIMUM,
        "These are the best parameters there are: the loss is convex, the duality gap shows that "
        f"it is within {gap:.0e} of its least value, and no other parameters fit as well.",
    )


def _unproved(solution: Solution, advice: str) -> Finding:
    # A wide gap is a failed proof. It does not show that the loss can fall.
    bound = ""
    if solution.gap > CLOSE * solution.loss > 0:
        bound = (
            f" It may still fall by up to about {solution.gap / solution.loss:.1e} of its value."
        )
    return Finding(
        Verdict.UNVERIFIED, f"The loss could not be shown to be at a minimum.{bound} {advice}"
    )
