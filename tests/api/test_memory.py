import tracemalloc

import pytest
from known import table

import surefit as sf


@pytest.mark.parametrize(("model", "classes"), [(sf.Linear, 0), (sf.Logistic, 2), (sf.Softmax, 3)])
def test_a_large_fit_adds_under_a_quarter_of_the_input(model, classes, compiled):
    x, y = table(400_000, 20, classes)
    sf.fit(model(), x[:50_000], y[:50_000])
    tracemalloc.start()
    sf.fit(model(), x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 4
