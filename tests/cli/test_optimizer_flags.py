import json

import numpy as np
import pytest
from command import surefit

import surefit as sf

X = np.linspace(0, 10, 40)
Y = 1 + 2 * X + np.sin(7 * X)


@pytest.fixture
def fit(tmp_path):
    path = tmp_path / "line.csv"
    np.savetxt(path, np.column_stack([X, Y]), delimiter=",", header="x,y", comments="")
    return lambda flags: surefit("fit", path, "--target", "y", "--json", *flags.split())


@pytest.mark.parametrize(
    ("flags", "optimizer"),
    [
        ("gd --rate 0.01 --steps 5", sf.GradientDescent(0.01, 5)),
        ("Gradient-Descent --steps 5", sf.GradientDescent(steps=5)),
        ("sgd --rate 0.01 --epochs 2 --batch-size 7", sf.SGD(0.01, epochs=2, batch_size=7)),
        ("nesterov --steps 9 --beta 0.5", sf.Nesterov(steps=9, beta=0.5)),
        ("adam --steps 9 --gamma 0.5 --epsilon 0.1", sf.Adam(steps=9, gamma=0.5, epsilon=0.1)),
        ("linesearch --steps 3", sf.LineSearch(3)),
        ("L-BFGS", sf.LBFGS()),
    ],
)
def test_an_unfinished_run_is_a_result_and_not_a_failure(fit, flags, optimizer):
    done = fit(f"--seed 3 --optimizer {flags}")
    expected = sf.fit(sf.Linear(), X, Y, optimizer=optimizer, seed=3)
    assert done.status == 0
    assert list(json.loads(done.out)["params"].values()) == pytest.approx(expected.params)


def test_a_run_that_diverges_fails_and_names_a_stable_rate(fit):
    done = fit("--optimizer gd --rate 1")
    limit = 2 / np.linalg.eigvalsh([[1, X.mean()], [X.mean(), (X**2).mean()]])[-1]
    assert done.status == 1
    assert f"at most {limit:.3g}" in json.loads(done.out)["explanation"]


def test_a_network_takes_its_width(fit):
    done = fit("--model network --hidden 3 --optimizer adam --steps 10")
    assert len(json.loads(done.out)["params"]) == 10


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--rate 0.1", "--rate needs --optimizer"),
        ("--optimizer gd --rate 0", "rate must be a positive number"),
        ("--optimizer lbfgs --batch-size 5", "--batch-size does not apply to LBFGS"),
        ("--optimizer rmsprop", "no optimiser 'rmsprop'"),
        ("--hidden 4", "--hidden does not apply to a linear model"),
    ],
)
def test_bad_flags_are_named(fit, flags, cause):
    done = fit(flags)
    assert done.status == 2
    assert cause in done.err
