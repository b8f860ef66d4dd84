import exact
import numpy as np
import pytest

import surefit as sf
from surefit.models.specs import Poisson


def model_for(classes):
    return sf.Softmax() if classes > 2 else sf.Logistic() if classes else sf.Linear()


@pytest.mark.parametrize("first", range(0, 400, 100))
def test_verdicts_agree_with_a_linear_programme_and_exact_rank(first, tier):
    for seed in range(first, first + 100):
        x, y, classes = exact.problem(seed)
        verdict, undetermined = exact.verdict(x, y, classes)
        fit = sf.fit(model_for(classes), x, y)
        moved = sf.fit(model_for(classes), exact.disguised(x, seed), y)
        assert (fit.verdict, moved.verdict) == (verdict, verdict), seed
        assert moved.loss == pytest.approx(fit.loss, abs=1e-8), seed
        if classes < 3 or fit.names[0].startswith("1:"):
            assert fit.undetermined == list(np.array(fit.names)[undetermined]), seed
        slopes = [[name for name in f.undetermined if "x" in name] for f in (fit, moved)]
        assert classes > 2 or slopes[0] == slopes[1], seed
        if not classes:
            assert fit.rank == moved.rank == exact.rank(np.column_stack([np.ones(len(x)), x]))


def test_poisson_verdicts_agree_with_a_linear_programme(tier):
    seen = set()
    for seed in range(200):
        x, y, offset = exact.count_problem(seed)
        verdict, undetermined = exact.count_verdict(x, y)
        fit = sf.fit(Poisson(), x, y, offset=offset)
        moved = sf.fit(Poisson(), exact.disguised(x, seed), y, offset=offset)
        assert (fit.verdict, moved.verdict) == (verdict, verdict), seed
        assert moved.loss == pytest.approx(fit.loss, rel=1e-8, abs=1e-8), seed
        assert fit.undetermined == list(np.array(fit.names)[undetermined]), seed
        assert np.isfinite(fit.stderr[~undetermined]).all(), seed
        seen.add(verdict)
    assert len(seen) == 3
