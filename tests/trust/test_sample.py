"""A few problems of each kind that `python -m benchmarks.trust` counts."""

import pytest

import surefit as sf
from benchmarks.trust.kinds import KINDS
from benchmarks.trust.tally import Trial, count


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.title)
def test_no_verdict_is_wrong(kind):
    assert count(kind, range(max(kind.problems // 50, 2)), compiled=[False]).wrong == []


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.title)
def test_the_judge_notices_a_wrong_answer(kind):
    def spoilt(seed):
        trial = kind.trial(seed)

        def fit():
            found = trial.fit()
            found.__dict__.update(verdict=sf.Verdict.GLOBAL_MINIMUM, loss=found.loss + 1, rss=1e30)
            return found

        return Trial(fit, trial.faults)

    tally = count(kind._replace(trial=spoilt), [1], compiled=[False])
    assert tally.wrong and not tally.verdicts["error"]
