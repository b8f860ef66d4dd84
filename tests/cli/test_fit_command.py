import json
import subprocess
import sys

import pytest
from known import CASES

import surefit as sf


def surefit(*arguments):
    command = [sys.executable, "-m", "surefit", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_prints_the_table_the_choice_of_model_and_the_verdict():
    done = surefit("fit", CASES / "logistic-string-labels.csv", "--target", "passed")
    assert (done.returncode, done.stderr) == (0, "")
    for text in ("0.711646", "passed has two values", "Verdict: global_minimum"):
        assert text in done.stdout


def test_json_is_strict():
    done = surefit("fit", CASES / "logistic-quasi-separation.csv", "--target", "case", "--json")
    result = json.loads(done.stdout, parse_constant=pytest.fail)
    assert (done.returncode, result["verdict"]) == (0, "no_finite_minimum")
    assert result["stderr"]["marker"] is None
    assert result["params"]["age"] == pytest.approx(0.0936303285865597)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["linear-weight.csv", "--target", "height"], "Did you mean 'linear-weights.csv'"),
        (["linear-weights.csv", "--target", "hieght"], "Did you mean 'height'"),
        (["linear-negative-weight.csv", "--target", "height", "--weights", "trust"], "row 12"),
        (["linear-weights.csv", "--target", "height", "--degree", "900"], "fit in memory"),
        (["linear-weights.csv"], "--target"),
    ],
)
def test_bad_input_exits_with_2_and_no_traceback(arguments, message):
    done = surefit("fit", CASES / arguments[0], *arguments[1:])
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_robust_errors():
    path = CASES / "logistic-string-labels.csv"
    result = json.loads(surefit("fit", path, "--target", "passed", "--robust", "--json").stdout)
    expected = sf.fit(sf.Logistic(), path, "passed").robust().to_dict()
    assert result["robust"] == "HC3"
    assert result["stderr"] == pytest.approx(expected["stderr"])
