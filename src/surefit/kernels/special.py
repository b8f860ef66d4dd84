"""The rarer functions that a formula may call. Compiled, they call the C library lane by lane."""

from collections.abc import Callable

import numpy as np

from surefit.kernels.primitives import Values

BY_C_NAME: dict[str, Callable[[Values], Values]] = {}


def _primitive(name: str) -> Callable[[Values], Values]:
    def function(values: Values) -> Values:
        if hasattr(np, name):
            return getattr(np, name)(values)
        from scipy import special

        return getattr(special, name)(values)

    function.__name__ = function.__qualname__ = name
    BY_C_NAME[name] = function
    return function


tan, asin, acos, atan = map(_primitive, ("tan", "asin", "acos", "atan"))
sinh, cosh, asinh, atanh = map(_primitive, ("sinh", "cosh", "asinh", "atanh"))
erf, erfc = map(_primitive, ("erf", "erfc"))
