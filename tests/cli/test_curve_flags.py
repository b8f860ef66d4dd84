import json

import pytest
from command import surefit
from known import CASES

import surefit as sf
from surefit.datasets import PENGUINS

RING, TEXT = CASES / "curve-damped-oscillation.csv", "a*exp(-t/tau)*cos(w*t+phi)+c"


def ring(flags):
    return surefit("fit", RING, "--target", "v", "--formula", TEXT, *flags.split())


@pytest.mark.parametrize(
    ("flags", "settings", "given"),
    [
        ("--sigma v_err", {}, {"sigma": "v_err"}),
        ("--no-search --start w=2,tau=3", {"search": False}, {"start": {"w": 2, "tau": 3}}),
        (
            "--bounds tau=:2,w=0: --fixed c=0.3",
            {"bounds": {"tau": (None, 2), "w": (0, None)}, "fixed": {"c": 0.3}},
            {},
        ),
        (
            "--loss huber --parameters c,a,tau,w,phi",
            {"loss": "huber", "parameters": ["c", "a", "tau", "w", "phi"]},
            {},
        ),
    ],
)
def test_flags_give_the_fit_that_python_gives(flags, settings, given):
    done, fit = ring(f"{flags} --json"), sf.fit(sf.Curve(TEXT, **settings), RING, "v", **given)
    assert (done.status, json.loads(done.out)) == (0, fit.to_dict())


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        ("--start w", "--start is written like a=1,b=2"),
        ("--start w=1,w=2", "gives w twice"),
        ("--bounds w=3", "--bounds is written like"),
        ("--bounds w=3:1", "crossed"),
        ("--degree 2", "--degree does not apply to a --formula"),
        ("--by t --save model", "cannot be combined"),
    ],
)
def test_mistakes(flags, told):
    done = ring(flags)
    assert (done.status, done.out) == (2, "")
    assert told in done.err


def test_bounds_need_a_formula():
    assert (
        "--bounds needs a --formula"
        in surefit("fit", RING, "--target", "v", "--bounds", "t=0:").err
    )


def test_a_saved_curve_predicts(tmp_path):
    assert ring(f"--save {tmp_path / 'ring'}").status == 0
    lines = surefit("predict", tmp_path / "ring", RING).out.splitlines()
    assert list(map(float, lines[1:])) == pytest.approx(
        sf.fit(sf.Curve(TEXT), RING, "v").predict(RING)
    )


def test_groups():
    flags = ["fit", PENGUINS, "--target", "body_mass_g", "--features", "sex", "--by", "species"]
    assert surefit(*flags).out.count("global_minimum\n") == 3
    groups = json.loads(surefit(*flags, "--json").out)["groups"]
    assert [each["group"]["species"] for each in groups] == ["Adelie", "Chinstrap", "Gentoo"]
