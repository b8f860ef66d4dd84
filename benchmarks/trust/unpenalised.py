"""The right answer for a table with no penalty: by a linear programme, exact rank and Newton."""

from typing import NamedTuple

import numpy as np
from sympy import ZZ
from sympy.polys.matrices import DomainMatrix

from benchmarks.trust.losses import Loss, for_each_score, predicted_scores, tolerance
from benchmarks.trust.tables import random_table
from benchmarks.trust.tally import Trial, differs
from tests import exact

UNPROVED = ("unverified", "not_converged")


class Answer(NamedTuple):
    verdict: str
    loss: float
    """The least, or the limit."""
    names: list[str]
    undetermined: np.ndarray
    params: np.ndarray
    stderr: np.ndarray


def answer(table) -> Answer:
    plain = for_each_score(table, table.design(table.plain))
    whole = for_each_score(table, table.design(table.whole.astype(object)))
    ruled_out = _ruled_out(table, plain)
    fixed, fixed_whole = (_finite_margins(table, each, ruled_out) for each in (plain, whole))
    columns, to_whole = _same_model(fixed, fixed_whole)
    # In these coordinates the margins that stay finite are orthonormal.
    root = np.linalg.inv(np.linalg.qr(fixed[:, columns].astype(float), mode="r"))
    loss = Loss(table, plain[:, :, columns] @ root, ruled_out)
    c = loss.newton()
    least, rows = loss.value(c), table.repeats.sum()
    covariance = np.linalg.pinv(loss.hessian(c), rcond=1e-17) / table.mass.sum()
    if table.kind == "linear":
        covariance *= 2 * least * table.mass.sum() / ((rows - len(c)) or np.nan)
    terms = table.terms(np.tile(table.units, (len(table.y), 1)))
    units = [1.0 if "=" in name else values[0] for name, values in terms.items()]
    to_raw = to_whole @ root / np.tile(units, max(table.classes - 1, 1))[:, None]
    names = list(terms)
    if table.kind == "softmax":
        names = [f"{k}:{name}" for k in range(1, table.classes) for name in names]
    undetermined = exact.open_columns(fixed_whole.T @ fixed_whole)
    verdict = "not_unique" if undetermined.any() else "global_minimum"
    stderr = np.sqrt(np.einsum("ij,jk,ik->i", to_raw, covariance, to_raw))
    verdict = "no_finite_minimum" if ruled_out.any() else verdict
    return Answer(verdict, least, names, undetermined, to_raw @ c, stderr)


def _ruled_out(table, design):
    ruled_out = np.zeros(design.shape[:2], bool)
    if table.classes:
        others = table.y[:, None] != np.arange(table.classes)
        ruled_out[others] = exact.separated_pairs(_finite_margins(table, design, ruled_out))
    elif table.kind == "poisson":
        pairs = np.vstack([-design[:, 0], design[table.y > 0, 0]])
        ruled_out[:, 0] = exact.separated_pairs(pairs)[: len(design)]
    return ruled_out


def _finite_margins(table, design, ruled_out):
    if not table.classes:
        return design[~ruled_out]
    own = np.eye(table.classes, dtype=bool)[table.y]
    return (design[own][:, None] - design)[~own & ~ruled_out]


def _same_model(plain, whole):
    """Independent plain columns, and the exact combinations of whole ones that equal them."""
    size = plain.shape[1]
    if not len(plain):
        return [], np.zeros((size, 0))

    def reduced(matrix):
        rows = [[ZZ(int(value)) for value in row] for row in matrix]
        form, denominator, pivots = DomainMatrix(rows, matrix.shape, ZZ).rref_den()
        return np.array([[int(v) / int(denominator) for v in r] for r in form.to_list()]), pivots

    plain = plain.astype(object)
    columns = list(reduced(plain.T @ plain)[1])
    form, pivots = reduced(plain[:, columns].T @ np.hstack([whole, plain[:, columns]]))
    combinations = np.zeros((size, len(columns)))
    if columns:
        combinations[list(pivots)] = form[:, size:]
    return columns, combinations


def faults(table, right, fit):
    if fit.verdict in UNPROVED:
        return
    if fit.verdict != right.verdict:
        yield f"the verdict is {right.verdict}"
        return
    if "could not be verified" in fit.explanation:
        return  # separation was proved, and no more is claimed
    allowed = tolerance(table, right.loss)
    yield from differs("the loss", fit.loss, right.loss, allowed)
    predicted = Loss(table, np.empty(0)).of_scores(predicted_scores(table, fit))[0]
    yield from differs("the predictions' loss", predicted, right.loss, allowed)
    if fit.names != right.names:
        if right.verdict != "no_finite_minimum":  # or else another reference may have been taken
            yield f"the names are {right.names}"
        return
    if fit.rank is None and table.nearly_collinear:
        return  # without a Hessian, the names are good to only some seven digits
    names = np.array(right.names)[right.undetermined].tolist()
    if (
        not {name for name in names if _beyond_rounding(table, name)}
        <= set(fit.undetermined)
        <= set(names)
    ):
        yield f"undetermined is {fit.undetermined}, not {names}"
    else:
        yield from _wrong_estimates(table, right, fit, allowed)


def _beyond_rounding(table, name):
    """With columns far from zero, rounding can hide a dependence in all but the highest powers."""
    factors = [part for part in name.split(":")[-1].split("*") if part.startswith("x")]
    degree = sum(int(factor.partition("^")[2] or 1) for factor in factors)
    return degree == table.degree or "=" in name or table.rounding < 1e-12


def _wrong_estimates(table, right, fit, allowed):
    known = ~right.undetermined & (right.loss > 1e4 * allowed) & (right.stderr > 0)
    share, params, stderr = 1e-4 + 1e3 * table.rounding, right.params[known], right.stderr[known]
    spread = stderr * np.sqrt(table.mass.sum() if table.kind != "linear" else table.repeats.sum())
    yield from differs("a parameter", fit.params[known], params, share * (spread + abs(params)))
    given = ~np.isnan(fit.stderr[known]) | (fit.rank is not None)
    yield from differs("a stderr", fit.stderr[known][given], stderr[given], share * stderr[given])


def trial(seed, kind=None, polynomial=False, **shape):
    kind = kind or ("linear", "logistic", "softmax", "poisson")[seed % 4]
    kind = "logistic" if shape.get("wide") and kind == "softmax" else kind  # too slow to judge
    degree = 2 + seed // 4 % (5 if kind == "linear" else 2) if polynomial else 1
    table = random_table(seed, kind, degree, **shape)
    right = answer(table)
    return Trial(table.fit, lambda fit: faults(table, right, fit))
