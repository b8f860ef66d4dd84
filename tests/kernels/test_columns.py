import ctypes
import mmap
import sys

import numpy as np
import pytest

from surefit.kernels.columns import ALL_ROWS, describe, read_columns
from surefit.kernels.compiler import compiled, generated_module
from surefit.kernels.primitives import padded

_SOURCE = """
from surefit.kernels.columns import read_columns
from surefit.kernels.primitives import portable

@portable
def read(out, table, rows, start, stop, centre, scale):
    read_columns(out, table, rows, start, stop, centre, scale)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs mprotect")
@pytest.mark.parametrize("dtype", ["f8", "f4", "i2"])
def test_narrow_rows_are_read_right_and_never_past_their_end(dtype):
    """The page after the matrix cannot be read, so going past it would end the process."""
    size = 4 * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE), np.uint8)
    assert not ctypes.CDLL(None).mprotect(
        ctypes.c_void_p(memory.ctypes.data + size), mmap.PAGESIZE, 0
    )
    values = memory[:size].view(dtype)
    values[:] = np.arange(len(values))
    kernel, rng = compiled(generated_module(_SOURCE).read), np.random.default_rng(0)
    for columns in range(1, 11):
        for rows in range(1, 36):
            panel = values[-rows * columns :].reshape(rows, columns).T
            centre, scale = rng.normal(size=(2, columns))
            found, expected = np.empty((2, columns, padded(rows)))
            kernel(found, describe([panel]), ALL_ROWS, 0, rows, centre, scale)
            read_columns(expected, [panel], ALL_ROWS, 0, rows, centre, scale)
            assert np.array_equal(found, expected)
