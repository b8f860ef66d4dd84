"""Many rows are predicted by other code than a few are."""

import numpy as np
import pandas as pd
import pytest
from known import table
from numpy.testing import assert_allclose
from scipy import sparse

import surefit as sf

FORMS = {
    "rows": np.asarray,
    "columns": np.asfortranarray,
    "strided": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    "float32": lambda x: x.astype(np.float32),
    "mixed frame": lambda x: pd.DataFrame(x).assign(n=x[:, 2].round().astype(int), up=x[:, 3] > 0),
}


@pytest.mark.parametrize("form", FORMS)
def test_many_rows_get_what_a_few_at_a_time_do(form):
    x, y = table(200_003, 9)
    x[:, 0] += 1e9 * (form != "float32")
    x[150_000, 1] = np.nan
    data = FORMS[form](x)
    fit = sf.fit(sf.Linear(intercept=form != "float32"), data[:500], y[:500])
    pieces = [fit.predict(data[start : start + 50_000]) for start in range(0, len(x), 50_000)]
    assert_allclose(fit.predict(data), np.concatenate(pieces), atol=1e-12)
    x[170_000, 4] = np.inf
    with pytest.raises(sf.InputError, match="infinite in row 170001"):
        fit.predict(FORMS[form](x))


def test_many_sparse_rows():
    x = sparse.random_array((200_000, 9), density=0.1, format="csr", rng=0)
    fit = sf.fit(sf.Linear(), x[:500].toarray(), np.arange(500))
    assert_allclose(fit.predict(x), x @ fit.params[1:] + fit.params[0])
