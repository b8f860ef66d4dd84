import numpy as np
import pytest

from surefit.kernels import primitives
from surefit.kernels.compiler import compiled, generated_module

SOURCE = """
from surefit.kernels.primitives import {0}, packs, portable

@portable
def apply(values, out):
    for at in packs(values):
        out[at] = {0}(values[at])
"""


def whole_range(dtype):
    """Random bit patterns, which reach every exponent, with the edges and the everyday values."""
    rng, limits = np.random.default_rng(0), np.finfo(dtype)
    edges = [0, np.inf, np.nan, 1, limits.max, limits.tiny, limits.smallest_subnormal, limits.eps]
    everyday = [rng.uniform(-800, 800, 4096), rng.normal(size=4096), 1 + rng.normal(size=4096) / 99]
    patterns = np.frombuffer(rng.bytes(1 << 18), dtype)
    with np.errstate(invalid="ignore"):
        return np.concatenate([edges, np.negative(edges), *everyday, patterns], dtype=dtype)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("name", ["exp", "log", "log1p"])
def test_compiled_twins_agree_with_numpy_everywhere(name, dtype):
    values, limits = whole_range(dtype), np.finfo(dtype)
    out = np.empty_like(values)
    compiled(generated_module(SOURCE.format(name)).apply)(values, out)
    with np.errstate(all="ignore"):
        expected = getattr(primitives, name)(values.astype(np.longdouble)).astype(dtype)
        np.testing.assert_allclose(out, expected, rtol=4 * limits.eps, atol=3 * limits.tiny)
