import numpy as np
import pytest
from scipy.special import softmax

from surefit.results import classes


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("rows", [9, 200_003], ids=["numpy", "compiled"])
def test_probabilities_and_labels(count, rows):
    scores = np.random.default_rng(0).normal(size=(count, rows)) * 20
    scores[:, 1], scores[0, 2], scores[0, 3] = np.nan, 800, -800
    expected = softmax(np.vstack([0 * scores, scores]) if count == 1 else scores, axis=0).T
    np.testing.assert_allclose(classes.probabilities(scores), expected, rtol=1e-12, atol=1e-300)
    labels = np.where(np.arange(rows) == 1, np.nan, expected.argmax(axis=1))
    np.testing.assert_array_equal(classes.labels(scores, [0, 1, 2]), labels)
