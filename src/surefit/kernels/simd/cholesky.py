"""Solving a small positive definite system inside a kernel."""

import math
from typing import Any

from numba.extending import overload

from surefit.kernels import primitives
from surefit.kernels.simd.pack import SHARED


@overload(primitives.solve_positive, jit_options=SHARED, strict=False)
def _solve_positive(matrix: Any, vector: Any) -> Any:
    def solve_positive(matrix: Any, vector: Any) -> bool:
        size = len(vector)
        for i in range(size):
            for j in range(i + 1):
                rest = matrix[i, j]
                for k in range(j):
                    rest -= matrix[i, k] * matrix[j, k]
                if j < i:
                    matrix[i, j] = rest / matrix[j, j]
                    vector[i] -= matrix[i, j] * vector[j]
                elif 0.0 < rest < math.inf:
                    matrix[i, i] = math.sqrt(rest)
                else:
                    return False
            vector[i] /= matrix[i, i]
        for i in range(size - 1, -1, -1):
            vector[i] /= matrix[i, i]
            for j in range(i):
                vector[j] -= matrix[i, j] * vector[i]
        return True

    return solve_positive
