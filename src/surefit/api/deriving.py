"""`derive`: the gradient and Hessian of a formula, or of a model's loss."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Any

import sympy

from surefit.data.basis import count_terms
from surefit.errors import InputError, listing, suggestion
from surefit.models.curve import Curve, text_of
from surefit.models.formulas.functions import step
from surefit.models.formulas.parser import parse
from surefit.models.formulas.symbolic_models import Names, linear_scores, network_scores, row_loss
from surefit.models.network import Network
from surefit.models.specs import LinearModel, is_huber
from surefit.results.derivation import Derivation
from surefit.settings import require_number

MOST_PARAMETERS = 40
_USUAL_INPUTS = ("x", "t")
_LONGEST_TIDIED = 300

Words = Sequence[str] | str | None


def derive(
    subject: Any, parameters: Words = None, *, features: Words = None, classes: int | None = None
) -> Derivation:
    """The gradient and Hessian in symbols. Print the result, or read its `latex`.

    Args:
        subject: A formula's text; or a model such as `Logistic()` or `Curve(...)`, for its loss.
        parameters: The names to differentiate by. By default, all of a formula's or model's.
        features: The names of a model's inputs. By default x; for a curve, x or else t.
        classes: How many a softmax model or a classifying network has. By default 3, and 2.
    """
    with sympy.core.parameters.distribute(False):
        if isinstance(subject, str):
            if features is not None or classes is not None:
                raise InputError("A formula has no features or classes. Use Curve(formula).")
            return _of_formula(subject, _listed(parameters))
        if not isinstance(subject, (LinearModel, Curve, Network)):
            raise InputError(
                "derive takes a formula's text, or a model such as Logistic() or fit.model, not "
                f"{type(subject).__name__}."
            )
        return _of_model(subject, _listed(parameters), _listed(features), classes)


def _of_formula(text: str, wanted: list[str] | None) -> Derivation:
    value, found = parse(text_of(text))
    # A ready-made formula's x is its input.
    usual = [name for name in found if text_of(text) is text or name != "x"]
    names, symbols = Names(found), _chosen(found, wanted or usual)
    gradient = [value.diff(symbol) for symbol in symbols]
    hessian = {(j, k): gradient[j].diff(symbols[k]) for j, k in _pairs(symbols)}
    return _tidied(symbols, names, {}, {}, names.new("f"), value, gradient, hessian, [])


def _of_model(
    model: Any, wanted: list[str] | None, features: list[str] | None, classes: int | None
) -> Derivation:
    kind, count = _kind_and_scores(model, classes)
    names, formulas, symbols = _scores(model, features, count)
    symbols = _chosen([each.name for each in symbols], wanted or [each.name for each in symbols])
    stem = "f" if kind in ("linear", "huber") else "s"
    scores = [names.new(f"{stem}{k + 1 if count > 1 else ''}") for k in range(count)]
    loss = row_loss(kind, scores, names)
    slopes = [[formula.diff(symbol) for formula in formulas] for symbol in symbols]
    gradient = [_dot(loss.slopes, each) for each in slopes]
    hessian = {
        (j, k): _dot(slopes[j], [_dot(bends, slopes[k]) for bends in loss.bends])
        + _dot(loss.slopes, [slope.diff(symbols[k]) for slope in slopes[j]])
        for j, k in _pairs(symbols)
    }
    remarks = ["Σ adds over the n rows.", *filter(None, [loss.remark])]
    if getattr(model, "l1", 0) or getattr(model, "l2", 0) or getattr(model, "firth", False):
        remarks.append("The penalty is left out. Objective gives the derivatives with it.")
    named = dict(zip(scores, formulas))
    total = names.new("L")
    return _tidied(
        symbols, names, named, loss.definitions, total, loss.value, gradient, hessian, remarks
    )


def _kind_and_scores(model: Any, classes: int | None) -> tuple[str, int]:
    kind = "huber" if is_huber(model) else model.kind
    classifying = kind == "network" and (
        model.task == "classification" or (model.task is None and classes is not None)
    )
    if classes is not None:
        require_number("classes", classes, 2, whole=True)
        if kind != "softmax" and not classifying:
            raise InputError("classes applies to Softmax, and to a Network that classifies.")
    if classifying and (classes or 2) > 2:
        return "free softmax", classes or 2
    if kind == "softmax":
        return kind, (classes or 3) - 1
    return "logistic" if classifying else "linear" if kind in ("curve", "network") else kind, 1


def _scores(model: Any, features: list[str] | None, count: int) -> tuple[Names, list[Any], Any]:
    if isinstance(model, Curve):
        if callable(model.formula):
            raise InputError("A Python function cannot be derived. Give the formula as text.")
        formula, found = parse(text_of(model.formula))
        _chosen(found, features) if features else None
        usual = [name for name in _USUAL_INPUTS if name in found][:1]
        inputs = model.inputs_among(tuple(features or usual))
        if not inputs:
            raise InputError(f"Say which of {listing(found, 20)} are the parameters.")
        free = [name for name in found if name not in inputs and name not in model.constants]
        return Names(found), [formula], list(map(sympy.Symbol, free))
    features = ["x"] if features is None else features
    names, symbols = Names(features), list(map(sympy.Symbol, features))
    if isinstance(model, Network):
        _check_size(model.hidden * (len(symbols) + 2) + 1)
        return names, *network_scores(symbols, model.hidden, count, names)
    _check_size(count * count_terms(len(symbols), model.degree, model.intercept))
    return names, *linear_scores(symbols, model.degree, model.intercept, count, names)


def _tidied(
    symbols: list[Any],
    names: Names,
    scores: dict[Any, Any],
    definitions: dict[Any, Any],
    total: Any,
    value: Any,
    gradient: list[Any],
    hessian: dict[tuple[int, int], Any],
    remarks: list[str],
) -> Derivation:
    """A sum that several functions are applied to gets a name, and common factors are taken out."""
    entries = [value, *scores.values(), *gradient, *hessian.values()]
    counts = Counter(
        node.args[0]
        for entry in entries
        for node in sympy.preorder_traversal(entry)
        if (node.is_Function or node.is_Pow) and node.args[0].is_Add
    )
    parts = [part for part, uses in counts.items() if uses > 3 and part.count_ops() > 1]
    parts.sort(key=lambda part: (part.count_ops(), str(part)))
    short = {
        part: names.new("z" if len(parts) == 1 else f"z{k + 1}") for k, part in enumerate(parts)
    }

    def tidy(entry: Any) -> Any:
        entry = entry.xreplace(short)
        if entry.count_ops() <= _LONGEST_TIDIED:
            return min(entry, sympy.factor_terms(entry, clear=False), key=sympy.count_ops)
        return entry

    abbreviations = {
        name: sympy.Add(*(term.xreplace(short) for term in part.args))
        for part, name in short.items()
    }
    abbreviations |= {name: part.xreplace(short) for name, part in scores.items()} | definitions
    bends = {pair: tidy(entry) for pair, entry in hessian.items() if entry != 0}
    if len(symbols) > 1 or not bends:
        rest = ", and the entries not shown are 0" * (len(bends) < len(hessian))
        remarks.append(f"The Hessian is symmetric{rest}." if bends else "The Hessian is 0.")
    if any(entry.has(step) for entry in entries):
        remarks.append("step is 1 above zero, and 0 at zero and below. So ReLU′(0) is taken as 0.")
    slopes = list(map(tidy, gradient))
    return Derivation(
        symbols, abbreviations, total, value.xreplace(short), slopes, bends, bool(scores), remarks
    )


def _listed(given: Words) -> list[str] | None:
    if given is None:
        return None
    names = [given] if isinstance(given, str) else list(map(str, given))
    if len(set(names)) < len(names):
        raise InputError(f"A name is given twice among {listing(names, 20)}.")
    return names


def _chosen(known: Sequence[str], wanted: Sequence[str]) -> list[Any]:
    for name in wanted:
        if name not in known:
            raise InputError(
                f"{name!r} is not among the names, {listing(known, 20)}.{suggestion(name, known)}"
            )
    if not wanted:
        raise InputError("There is no parameter to differentiate by.")
    _check_size(len(wanted))
    return list(map(sympy.Symbol, wanted))


def _check_size(size: int) -> None:
    if size > MOST_PARAMETERS:
        raise InputError(
            f"There are {size:,} parameters, and derive writes out at most {MOST_PARAMETERS}. "
            "A smaller model shows the same pattern."
        )


def _pairs(symbols: list[Any]) -> Any:
    return combinations_with_replacement(range(len(symbols)), 2)


def _dot(first: Sequence[Any], second: Sequence[Any]) -> Any:
    return sympy.Add(*(a * b for a, b in zip(first, second)))
