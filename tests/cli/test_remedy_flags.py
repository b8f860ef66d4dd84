import json
import sys

import numpy as np
import pandas as pd
import pytest

import surefit as sf
from surefit.cli import main


@pytest.fixture
def surefit(tmp_path, monkeypatch, capsys):
    rng = np.random.default_rng(0)
    x, t = rng.normal(size=(2, 40))
    frame = pd.DataFrame({"x": x, "t": t, "n": rng.poisson(np.exp(x + t)), "up": (x > 0) + 0})
    monkeypatch.chdir(tmp_path)
    frame.to_csv("table.csv", index=False)

    def run(flags):
        monkeypatch.setattr(sys, "argv", ["surefit", "fit", "table.csv", *flags.split()])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code or 0, capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("flags", "model", "roles"),
    [
        ("--l1 0.1 --l2 0.2 --no-standardize", sf.Linear(l1=0.1, l2=0.2, standardize=False), {}),
        ("--l2 auto", sf.Logistic(l2="auto"), {}),
        ("--firth", sf.Logistic(firth=True), {}),
        ("--loss huber --bend 2", sf.Linear(loss="huber", bend=2), {}),
        ("--model poisson --offset t", sf.Poisson(), {"offset": "t"}),
    ],
)
def test_flags_give_the_fit_that_python_gives(surefit, flags, model, roles):
    target = "up" if model.classifies else "n"
    status, output = surefit(f"--target {target} {flags} --json --save model.surefit")
    fit, saved = sf.fit(model, "table.csv", target, **roles), sf.load("model.surefit")
    assert status == 0
    assert list(json.loads(output.out)["params"].values()) == pytest.approx(fit.params)
    assert (saved.details, saved.model) == (fit.details, model)


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--l2 big", '"auto"'), ("--firth", "does not apply"), ("--loss cubic", '"huber"')],
)
def test_bad_flags_are_refused(surefit, flags, message):
    status, output = surefit(f"--target n {flags}")
    assert status == 2
    assert message in output.err
