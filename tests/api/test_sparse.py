import exact
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import surefit as sf
from surefit.results import linear_predictor


def problem(model, rows=300, columns=12, classes=3):
    """Badly scaled columns that are mostly zero, and one that is full and far from zero."""
    rng = np.random.default_rng(0)
    z = rng.normal(size=(rows, columns)) * (rng.random((rows, columns)) < 0.3)
    z[:, 3] = rng.normal(size=rows)
    classes = {"logistic": 2, "softmax": classes}.get(model.kind, 1)
    scores = z @ rng.normal(size=(columns, classes)) / 3 + rng.gumbel(size=(rows, classes))
    y = scores.argmax(axis=1) if classes > 1 else np.round(np.exp(scores[:, 0] / 2))
    z[:, 3] += 1e4
    return z * 10.0 ** rng.uniform(-4, 4, columns), y


def assert_same(found, expected):
    assert (found.verdict, found.undetermined) == (expected.verdict, expected.undetermined)
    assert found.loss == pytest.approx(expected.loss, rel=1e-9)
    assert_allclose(found.params, expected.params, rtol=1e-6)
    assert_allclose(found.stderr, expected.stderr, rtol=1e-6)


def assert_fits_as_dense(model, **sizes):
    x, y = problem(model, **sizes)
    weights = np.random.default_rng(1).integers(3, size=len(y))
    fit, dense = (sf.fit(model, d, y, weights=weights) for d in (sparse.csr_array(x), x))
    assert_same(fit, dense)
    predict = sf.Fit.predict_proba if model.classifies else sf.Fit.predict
    for each, data in ((fit, x), (fit, sparse.csr_array(x)), (dense, sparse.csr_array(x))):
        assert_allclose(predict(each, data), predict(dense, x), rtol=1e-6, atol=1e-9)
    assert fit.objective.loss(fit.params) == pytest.approx(fit.loss)
    assert (fit.r_squared, fit.accuracy) == pytest.approx((dense.r_squared, dense.accuracy))


@pytest.mark.parametrize(
    "model",
    [
        sf.Linear(),
        sf.Linear(intercept=False),
        sf.Linear(degree=2, l2=0.1),
        sf.Linear(loss="huber"),
        sf.Linear(l1=0.01),
        sf.Logistic(l2="auto"),
        sf.Logistic(firth=True),
        sf.Softmax(),
        sf.Poisson(l2=0.1, standardize=False),
    ],
    ids=repr,
)
def test_a_sparse_matrix_fits_as_its_dense_twin(model):
    assert_fits_as_dense(model)


def test_compiled_passes_agree(compiled, monkeypatch):
    monkeypatch.setattr(linear_predictor, "_FUSED_FROM_CELLS", 0)
    assert_fits_as_dense(sf.Softmax(l2=0.01), classes=13)  # eight at once, four, and one


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.dok_array])
@pytest.mark.parametrize("dtype", [bool, np.int16, np.float32])
def test_every_format_and_type_is_read(form, dtype):
    x, y = problem(sf.Linear())
    x = (np.delete(x, 3, axis=1) > 0).astype(dtype)
    assert_same(sf.fit(sf.Linear(), form(x), y), sf.fit(sf.Linear(), x, y))


def test_repeated_entries_add_up_and_the_matrix_is_left_alone():
    parts = [1.0, 2.0, 3.0, 1.0, 5.0], [1, 0, 1, 1, 0], [0, 3, 4, 5, 5]
    x, y = sparse.csr_array(parts), [1, 2, 4, 3]
    assert_same(sf.fit(sf.Linear(), x, y), sf.fit(sf.Linear(), x.toarray(), y))
    assert x.indices.tolist() == parts[1]


def test_columns_can_be_named_and_chosen():
    x, y = problem(sf.Linear(), columns=4)
    for given in ({"features": ["x4", "x2"]}, {"features": list("abcd")}):
        fit, dense = (sf.fit(sf.Linear(), d, y, **given) for d in (sparse.csr_array(x), x))
        assert_same(fit, dense)
        assert_allclose(fit.predict(sparse.csr_array(x)), dense.predict(x))


def test_missing_values_and_bad_input():
    x, y = problem(sf.Linear())
    x[7, 2] = np.nan
    fit = sf.fit(sf.Linear(), sparse.csr_array(x), y)
    assert_same(fit, sf.fit(sf.Linear(), x, y))
    assert fit.missing == {"x3": 1}
    assert np.flatnonzero(np.isnan(fit.predict(sparse.csr_array(x)))).tolist() == [7]
    with pytest.raises(sf.InputError, match="takes 12 columns"):
        fit.predict(sparse.csr_array(x[:, :5]))
    x[9, 0] = np.inf
    with pytest.raises(sf.InputError, match="'x1' is infinite in row 10"):
        sf.fit(sf.Linear(), sparse.csr_array(x), y)
    with pytest.raises(sf.InputError, match="outside its shape"):
        sf.fit(sf.Linear(), sparse.csr_array(([1.0], [5], [0, 1, 1]), shape=(2, 2)), [1, 2])


def test_verdicts_agree_with_a_linear_programme():
    for seed in range(100):
        x, y, classes = exact.problem(seed)
        model = sf.Softmax() if classes > 2 else sf.Logistic() if classes else sf.Linear()
        fit = sf.fit(model, sparse.csr_array(x * 10.0 ** (seed % 9 - 4)), y)
        assert fit.verdict == exact.verdict(x, y, classes)[0], seed


@pytest.mark.parametrize("model", [sf.Logistic(l2=0.1), sf.Softmax(), sf.Network(hidden=3)])
def test_optimisers_take_sparse_rows(model):
    x, y = problem(model)
    x, adam = x / np.abs(x).max(axis=0), sf.Adam(rate=0.01, epochs=2, batch_size=50)
    fit, dense = (sf.fit(model, d, y, optimizer=adam) for d in (sparse.csr_array(x), x))
    assert_allclose(fit.params, dense.params, atol=1e-10)
    assert_allclose(fit.predict(sparse.csr_array(x)), dense.predict(x), atol=1e-10)
