"""Profile intervals: how far one parameter can go, the others adapting, before the fit is worse.

Unlike an estimate plus or minus some standard errors, they follow the curve's own asymmetry.
"""

import math
from functools import cache

import numpy as np

from surefit.kernels.primitives import Array
from surefit.models.curve_problem import CurveProblem
from surefit.solvers.curve_descent import descend_held

_MOST_DOUBLINGS = 60


def profile_end(problem: CurveProblem, params: Array, k: int, step: float, rise: float) -> float:
    """Where the summed loss has risen by `rise`, in the direction of `step`; or the bound."""
    from scipy.optimize import brentq

    path, least = [params], problem.loss(params)
    bound = problem.limits[int(step > 0), k]

    @cache  # a second descent to the same value might end on the other side of the limit
    def excess(value: float) -> float:
        """Nearly straight in the value. A point within the interval is added to the path."""
        if value == params[k]:
            return -1.0
        there, loss = descend_held(problem, path, k, value)
        found = math.sqrt(min(max(loss - least, 0.0) / rise, 1e6)) - 1
        if found < 0 and value != path[-1][k]:
            path.append(there)
        return found

    with np.errstate(all="ignore"):
        for doubling in range(_MOST_DOUBLINGS):
            inner = path[-1][k]
            outer = float(np.clip(inner + step * 2.0**doubling, *problem.limits[:2, k]))
            if excess(outer) >= 0:
                return brentq(
                    excess, inner, outer, xtol=1e-9 * abs(outer - inner) or 1e-300, disp=False
                )
            if outer == bound:
                break
    return float(bound)
