"""The vocabulary in which every loss, pass and update rule is written once.

Called from Python, each primitive works on whole NumPy arrays or torch tensors. Inside a compiled
kernel it is replaced by its twin in `surefit.kernels.simd`, which works on one register (a "pack")
of rows at a time:

    for at in packs(scores):            # Python: one slice over every row. Compiled: pack by pack.
        slopes[at] = exp(scores[at])

Rows lie along the last axis, which is contiguous and `padded` to a whole number of packs.
Compiled code cannot allocate, so results are written to arrays that the caller owns.
"""

import math
import sys
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
Values: TypeAlias = Any
"""A number, an array, a tensor or a pack."""

Function = TypeVar("Function", bound=Callable[..., Any])

EPSILON = float(np.finfo(np.float64).eps)

PACK_BYTES = 64
"""The widest register of any supported processor, and a cache line."""

PORTABLE: list[Callable[..., Any]] = []
_EVERY_ROW = (slice(None),)


def portable(function: Function) -> Function:
    """Mark a function that kernels may call. It stays plain Python, and Numba is not imported."""
    PORTABLE.append(function)
    return function


def padded(rows: int, itemsize: int = 8) -> int:
    """The least length that holds `rows` and is a whole number of packs."""
    lanes = PACK_BYTES // itemsize
    return -(-rows // lanes) * lanes


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> Array:
    """Zeros that start on a cache line: a pack that straddles two lines costs two loads."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + PACK_BYTES, np.uint8)
    start = -memory.ctypes.data % PACK_BYTES
    return memory[start : start + size].view(dtype).reshape(shape)


def namespace(values: Values) -> Any:
    """The library that `values` belong to: torch or NumPy."""
    torch = sys.modules.get("torch")
    return torch if torch is not None and isinstance(values, torch.Tensor) else np


def packs(rows: Values) -> Any:
    """Indices that together cover the last axis of `rows`."""
    return _EVERY_ROW


def lines(matrix: Values) -> Any:
    """Indices that together cover the first axis. Python takes all at once; compiled code, each.

    On a graphics card, a loop over terms or classes would start a kernel for every one.
    """
    return (slice(len(matrix)),)


def line_number(line: Any, like: Values) -> Values:
    """One of `lines` as a number, which broadcasts with a line's values, such as `like`."""
    return namespace(like).arange(line.stop, device=like.device).reshape(-1, *[1] * like.ndim)


def sum_of_lines(values: Values) -> Values:
    """For each row, over what one of `lines` picked."""
    return values.sum(0)


def top_of_lines(values: Values) -> Values:
    return namespace(values).amax(values, 0)


def total(values: Values) -> Values:
    return values.sum()


def largest(values: Values) -> Values:
    return values.max()


def where(condition: Values, chosen: Values, otherwise: Values) -> Values:
    return namespace(condition).where(condition, chosen, otherwise)


def maximum(first: Values, second: Values) -> Values:
    """The larger of each pair; NaN where `first` is NaN."""
    return where(first < second, second, first)


def minimum(first: Values, second: Values) -> Values:
    """The smaller of each pair; NaN where `first` is NaN."""
    return where(first > second, second, first)


def sqrt(values: Values) -> Values:
    return namespace(values).sqrt(values)


def exp(values: Values) -> Values:
    return namespace(values).exp(values)


def expm1(values: Values) -> Values:
    return namespace(values).expm1(values)


def log(values: Values) -> Values:
    return namespace(values).log(values)


def log1p(values: Values) -> Values:
    return namespace(values).log1p(values)


def sin(values: Values) -> Values:
    return namespace(values).sin(values)


def cos(values: Values) -> Values:
    return namespace(values).cos(values)


def tanh(values: Values) -> Values:
    return namespace(values).tanh(values)


def power(base: Values, exponent: Values) -> Values:
    return base**exponent


def spread(number: Values) -> Values:
    """One float64 number in every row, so that the other primitives accept it."""
    return number


def solve_positive(matrix: Array, vector: Array) -> bool:
    """vector = matrix⁻¹ vector, and the lower triangle becomes its own Cholesky factor.

    False, with both spoilt, if the matrix is not positive definite.
    """
    from scipy.linalg.lapack import dposv

    matrix[:], vector[:], failure = dposv(matrix, vector, lower=True)
    return not failure and math.isfinite(matrix[-1, -1])


def exact_product(first: Values, second: Values) -> tuple[Values, Values]:
    """The rounded product and its rounding error, in float64 (Dekker, 1971)."""

    def halves(values: Values) -> tuple[Values, Values]:
        spread = values * (2.0**27 + 1)
        high = spread - (spread - values)
        return high, values - high

    (a, b), (c, d) = halves(first), halves(second)
    product = first * second
    return product, ((a * c - product) + a * d + b * c) + b * d


@portable
def exact_sum(first: Values, second: Values) -> tuple[Values, Values]:
    """The rounded sum and its rounding error (Knuth's two-sum)."""
    rounded = first + second
    taken = rounded - first
    return rounded, (first - (rounded - taken)) + (second - taken)


def combine(out: Values, coefficients: Values, terms: Values) -> None:
    """out[k] = Σⱼ coefficients[k, j] terms[j], over as many j as there are terms."""
    namespace(out).matmul(coefficients[:, : len(terms)], terms, out=out)


def add_dots(out: Values, left: Values, right: Values) -> None:
    """out[i, j] += left[i] · right[j]. `out` may be larger than needed."""
    out[: len(left), : len(right)] += left @ right.T


def add_lower_dots(out: Values, left: Values, right: Values) -> None:
    """As `add_dots` where the result is symmetric: only the lower triangle can be relied on."""
    add_dots(out, left, right)


def copy(out: Values, values: Values) -> None:
    """out[:] = values, for vectors of any length."""
    out[:] = values


def add_gathered(out: Values, table: Values, slots: Values) -> None:
    """out[row] += table[slots[row]]."""
    out += table[slots]


def add_scattered(out: Values, slots: Values, values: Values) -> None:
    """out[slots[row], j] += values[j, row]."""
    for column, addends in enumerate(values):
        _scatter(out[:, column], slots, addends)


def add_crossed(out: Values, first: Values, second: Values, values: Values) -> None:
    """out[first[row], second[row]] += values[row]. `out` is contiguous."""
    _scatter(out.reshape(-1), first * out.shape[1] + second, values)


def _scatter(out: Values, index: Values, values: Values) -> None:
    if namespace(out) is np:
        np.add.at(out, index, values)
    else:
        out.index_add_(0, index, values)
