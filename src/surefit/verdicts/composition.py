"""Proving that a formula is convex from the way it is built."""

from typing import Any

import sympy

UP, DOWN = 1, -1
_WORD = {UP: "convex", DOWN: "concave"}
_WRONG_SIGN = {UP: "negative", DOWN: "positive"}
_RISING = {
    UP: ("exp", "expm1", "relu", "softplus", "max"),
    DOWN: ("log", "log1p", "min"),
}
_VALLEYS = ("abs", "cosh")
_NEVER_NEGATIVE = ("exp", "relu", "softplus", *_VALLEYS)


def why_convex(expression: Any) -> list[str]:
    """The rules that prove it, or nothing if they cannot."""
    rules: dict[str, None] = {}
    if not _bends(expression, UP, rules):
        return []
    return list(rules) or ["it is linear"]


def _bends(node: Any, way: int, rules: dict[str, None]) -> bool:
    """Whether `node` is convex (`UP`) or concave (`DOWN`). The rules used are added to `rules`."""
    if _is_affine(node):
        return True
    if (hessian := _constant_hessian(node)) is not None:
        rules[f"a quadratic's Hessian has no {_WRONG_SIGN[way]} eigenvalue"] = None
        return bool((way * hessian).is_positive_semidefinite)
    if node.is_Add:
        # Quadratic terms are judged together, since x*y is convex only in company.
        simple = [term for term in node.args if _constant_hessian(term) is not None]
        parts = [sympy.Add(*simple), *(term for term in node.args if term not in simple)]
        shown = all(_bends(part, way, rules) for part in parts)
        rules[f"a sum of {_WORD[way]} terms is {_WORD[way]}"] = None
        return shown
    if node.is_Mul:
        factor, rest = node.as_independent(*node.free_symbols, as_Add=False)
        return not rest.is_Mul and _bends(rest, way if factor > 0 else -way, rules)
    return (
        _power_bends(node.base, node.exp, way, rules)
        if node.is_Pow
        else _call_bends(node, way, rules)
    )


def _call_bends(node: Any, way: int, rules: dict[str, None]) -> bool:
    name, word = type(node).__name__, _WORD[way]
    if name in _RISING[way]:
        rules[f"{name} is {word} and rising, so it keeps a {word} argument {word}"] = None
        return all(_bends(argument, way, rules) for argument in node.args)
    if name in _VALLEYS and way == UP:
        rules[f"{name} of a linear function is convex"] = None
        return _is_affine(node.args[0])
    if name in ("log", "log1p") and way == UP:
        rules["the log of a sum of exponentials of linear functions is convex"] = None
        return all(map(_is_exponential, sympy.Add.make_args(node.args[0])))
    return False


def _power_bends(base: Any, exponent: Any, way: int, rules: dict[str, None]) -> bool:
    if base.is_number:
        rules["a positive number to a linear power is convex"] = None
        return way == UP and bool(base > 0) and _is_affine(exponent)
    if not exponent.is_number:
        return False
    power = float(exponent)
    if 0 < power < 1:
        rules["a root of a concave function is concave"] = None
        return way == DOWN and _bends(base, DOWN, rules)
    if way == DOWN:
        return False
    # A whole power is defined on both sides of zero, where only an even, positive one is convex.
    if _is_affine(base) and (not power.is_integer() or (power > 0 and power % 2 == 0)):
        rules[f"a linear function to the power {power:g} is convex"] = None
        return True
    rules["a power above 1 of a convex function that is never negative is convex"] = None
    return power > 1 and _is_never_negative(base) and _bends(base, UP, rules)


def _is_never_negative(node: Any) -> bool:
    if node.is_Add or node.is_Mul:
        return all(map(_is_never_negative, node.args))
    if node.is_number:
        return bool(node >= 0)
    return type(node).__name__ in _NEVER_NEGATIVE or bool(node.is_Pow and node.exp.is_even)


def _is_exponential(node: Any) -> bool:
    if node.is_number:
        return bool(node > 0)
    if node.is_Mul:
        return all(map(_is_exponential, node.args))
    return isinstance(node, sympy.exp) and _is_affine(node.args[0])


def _degree(node: Any) -> float:
    """As a polynomial, without multiplying out. Infinite if it is none."""
    if node.is_number or node.is_Symbol:
        return int(node.is_Symbol)
    if node.is_Add or node.is_Mul:
        return (max if node.is_Add else sum)(map(_degree, node.args))
    is_whole_power = node.is_Pow and node.exp.is_Integer and node.exp > 0
    return int(node.exp) * _degree(node.base) if is_whole_power else float("inf")


def _is_affine(node: Any) -> bool:
    return _degree(node) <= 1


def _constant_hessian(node: Any) -> Any:
    """In exact numbers, or None unless `node` is at most quadratic."""
    if _degree(node) > 2:
        return None
    symbols = sorted(node.free_symbols, key=str)
    exact = node.xreplace({x: sympy.Rational(str(x)) for x in node.atoms(sympy.Float)})
    return sympy.hessian(exact, symbols) if symbols else sympy.zeros(1)
