import json

import pytest
from click.testing import CliRunner

import surefit as sf
from surefit.cli import app
from surefit.datasets import PENGUINS

MASS = ["compare", str(PENGUINS), "--target", "body_mass_g", "--features", "flipper_length_mm"]


def names(*options):
    done = CliRunner().invoke(app, [*MASS, *options, "--json", "--folds", "2"])
    assert done.exit_code == 0
    return {model["model"] for model in json.loads(done.stdout)["models"]}


def test_prints_what_python_does():
    done = CliRunner().invoke(app, [*MASS, "--model", "linear", "--degree", "1,2", "--seed", "3"])
    models = [sf.Linear(), sf.Linear(degree=2)]
    expected = sf.compare(models, PENGUINS, "body_mass_g", features="flipper_length_mm", seed=3)
    assert done.stdout == f"{expected}\n"


def test_tries_every_combination():
    assert names("--degree", "1", "--degree", "2", "--l2", "0,0.5", "--hidden", "4") == {
        "Linear()",
        "Linear(l2=0.5)",
        "Linear(degree=2)",
        "Linear(degree=2, l2=0.5)",
        "Network(hidden=4)",
    }


def test_curves():
    found = names("--formula", "a*flipper_length_mm", "--formula", "hill", "--degree", "1")
    assert found == {"Linear()", "Curve('a*flipper_length_mm')", "Curve('hill')"}


def test_chooses_candidates_when_none_are_named():
    assert names() == {"Linear()", "Linear(degree=2)", "Linear(degree=3)", "Network()"}


@pytest.mark.parametrize(("option", "value"), [("--degree", "1,two"), ("--model", "forest")])
def test_bad_lists(option, value):
    with pytest.raises(sf.InputError, match=f"{option} takes"):
        CliRunner().invoke(app, [*MASS, option, value], catch_exceptions=False)
