import numpy as np
import pytest

from surefit.text.sampling import Sampling

CHANCES = np.array([0.1, 0.4, 0.05, 0.2, 0.2], np.float32)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ((1, None, 1), CHANCES),
        ((0, None, 1), [0, 1, 0, 0, 0]),
        ((1e-300, None, 1), [0, 1, 0, 0, 0]),
        ((0.5, None, 1), CHANCES**2),
        ((1e300, None, 1), [1, 1, 1, 1, 1]),
        ((1, 3, 1), [0, 4, 0, 2, 2]),
        ((1, 99, 1), CHANCES),
        ((1, None, 0.8), [0, 4, 0, 2, 2]),
        ((1, None, 0.9), [1, 4, 0, 2, 2]),
        ((1, None, 1e-9), [0, 1, 0, 0, 0]),
        ((0.5, 4, 0.9), [0, 16, 0, 4, 4]),
    ],
)
def test_each_word_gets_its_share_of_the_unit_interval(settings, expected):
    drawn = [Sampling(*settings).draw(CHANCES, u) for u in np.arange(1000) / 1000]
    shares = np.bincount(drawn, minlength=5) / 1000
    np.testing.assert_allclose(shares, np.divide(expected, np.sum(expected)), atol=0.002)
    assert not shares[np.equal(expected, 0)].any()
