"""The functions that a formula may call.

Those with a corner are defined here, since SymPy's own differentiate to Dirac deltas and to real
and imaginary parts.
"""

from collections.abc import Callable
from typing import Any

import sympy
from sympy.codegen.cfunctions import expm1, log1p


def _function(name: str, value: Callable[..., Any], *slopes: Callable[..., Any]) -> Any:
    """A function that stays whole in an expression. `value` is used for constants alone."""

    def fdiff(self: Any, argindex: int = 1) -> Any:
        return sympy.sympify(slopes[argindex - 1](*self.args), strict=True)

    def fold(cls: type, *arguments: Any) -> Any:
        return value(*arguments) if all(each.is_number for each in arguments) else None

    members = {"fdiff": fdiff, "eval": classmethod(fold), "nargs": len(slopes)}
    return type(name, (sympy.Function,), members)


step = _function("step", lambda z: sympy.Heaviside(z, 0), lambda z: 0)
sign = _function("sign", sympy.sign, lambda z: 0)
absolute = _function("abs", sympy.Abs, sign)
relu = _function("relu", lambda z: sympy.Max(z, 0), step)
sigmoid: Any = _function(
    "sigmoid", lambda z: 1 / (1 + sympy.exp(-z)), lambda z: sigmoid(z) * sigmoid(-z)
)
softplus = _function("softplus", lambda z: sympy.log(1 + sympy.exp(z)), sigmoid)
larger = _function("max", sympy.Max, lambda a, b: step(a - b), lambda a, b: 1 - step(a - b))
smaller = _function("min", sympy.Min, lambda a, b: step(b - a), lambda a, b: 1 - step(b - a))
# SymPy's own take exponentially long to nest, since they ask whether their arguments are real.
sinh: Any = _function("sinh", sympy.sinh, lambda z: cosh(z))
cosh: Any = _function("cosh", sympy.cosh, sinh)
tanh: Any = _function("tanh", sympy.tanh, lambda z: 1 - tanh(z) ** 2)

CORNERS = (step, sign, absolute, relu, larger, smaller)

_FROM_SYMPY = "exp log sqrt sin cos tan asin acos atan asinh atanh erf erfc"

FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(sympy, name) for name in _FROM_SYMPY.split()},
    **{
        each.__name__: each
        for each in (*CORNERS, sigmoid, softplus, sinh, cosh, tanh, log1p, expm1)
    },
    **{f"arc{name}": getattr(sympy, f"a{name}") for name in ("sin", "cos", "tan", "sinh", "tanh")},
    "ln": sympy.log,
    "log2": lambda z: sympy.log(z) / sympy.log(2),
    "log10": lambda z: sympy.log(z) / sympy.log(10),
}

TWO_ARGUMENTS = ("max", "min")

SPELT_OUT: dict[str, Callable[..., Any]] = {
    "sign": lambda z: step(z) - step(-z),
    "relu": lambda z: larger(z, 0),
    "sigmoid": lambda z: 1 / (1 + sympy.exp(-z, evaluate=False)),
    "min": lambda a, b: -larger(-a, -b),
    "cot": lambda z: sympy.Pow(sympy.tan(z, evaluate=False), -1, evaluate=False),
}
"""The functions that are not operations of a tape, in terms of those that are."""
