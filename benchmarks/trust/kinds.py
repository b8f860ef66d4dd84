"""The rows of the table."""

from functools import partial

from benchmarks.trust import curves, networks, optimizers, remedies, unpenalised
from benchmarks.trust.tally import Kind

KINDS = [
    Kind("Linear", partial(unpenalised.trial, kind="linear"), 500),
    Kind("Logistic", partial(unpenalised.trial, kind="logistic"), 500),
    Kind("Softmax", partial(unpenalised.trial, kind="softmax"), 300),
    Kind("Poisson", partial(unpenalised.trial, kind="poisson"), 400),
    Kind("Polynomial terms", partial(unpenalised.trial, polynomial=True), 400),
    Kind("Sparse input", partial(unpenalised.trial, layout="sparse"), 300),
    Kind("About 100,000 rows", partial(unpenalised.trial, large=True), 40),
    Kind("l2", remedies.penalised, 400),
    Kind("l1", partial(remedies.penalised, lasso=True), 400),
    Kind("Firth's correction", remedies.firth, 200),
    Kind("Huber's loss", remedies.huber, 300),
    Kind("Curves", curves.trial, 400),
    Kind("Networks", networks.trial, 60),
    Kind("Optimisers on linear models", optimizers.on_table, 400),
    Kind("Optimisers on curves", optimizers.on_curve, 200),
    Kind("Optimisers on networks", partial(networks.trial, named=True), 100),
]
