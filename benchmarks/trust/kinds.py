"""The rows of the table."""

from functools import partial
from unittest.mock import patch

from benchmarks.trust import curves, networks, optimizers, remedies, unpenalised
from benchmarks.trust.tally import Kind
from surefit.models.routes import Route


def _without_a_hessian(make, seed):
    """A small problem, sent the way of one with many thousands of parameters."""
    trial = make(seed)

    def fit():
        with patch("surefit.api.linear.choose_route", return_value=Route(False, 10**9, 0)):
            return trial.fit()

    return trial._replace(fit=fit)


def _penalised_otherwise(seed):
    make, form = partial(remedies.penalised, lasso=seed // 4 % 2 == 1), seed // 8 % 8
    if form < 3:
        return _without_a_hessian(make, seed)
    return make(seed, large=True) if form == 3 else make(seed, layout="sparse")


KINDS = [
    Kind("Linear", partial(unpenalised.trial, kind="linear"), 500),
    Kind("Logistic", partial(unpenalised.trial, kind="logistic"), 500),
    Kind("Softmax", partial(unpenalised.trial, kind="softmax"), 300),
    Kind("Poisson", partial(unpenalised.trial, kind="poisson"), 400),
    Kind("Polynomial terms", partial(unpenalised.trial, polynomial=True), 400),
    Kind("Sparse input", partial(unpenalised.trial, layout="sparse"), 300),
    Kind("About 100,000 rows", partial(unpenalised.trial, large=True), 40),
    Kind("More columns than rows", partial(unpenalised.trial, wide=True), 20),
    Kind("Without a Hessian", partial(_without_a_hessian, unpenalised.trial), 200),
    Kind("l2", remedies.penalised, 400),
    Kind("l1", partial(remedies.penalised, lasso=True), 400),
    Kind("Penalties, in other forms", _penalised_otherwise, 200),
    Kind("Firth's correction", remedies.firth, 200),
    Kind("Huber's loss", remedies.huber, 300),
    Kind("Curves", curves.trial, 400),
    Kind("Networks", networks.trial, 60),
    Kind("Optimisers on linear models", optimizers.on_table, 400),
    Kind("Optimisers on curves", optimizers.on_curve, 200),
    Kind("Optimisers on networks", partial(networks.trial, named=True), 100),
]
