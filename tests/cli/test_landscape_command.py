import pytest
from command import surefit

from surefit.datasets import PENGUINS

LINE = PENGUINS, "--target", "bill_length_mm", "--features", "bill_depth_mm"


def test_paths_on_a_models_loss(tmp_path):
    path = tmp_path / "surface.png"
    done = surefit(
        "landscape", *LINE, "--optimizer", "gd:0.001,newton", "--steps", 30, "--output", path
    )
    assert done.status == 0 and path.read_bytes().startswith(b"\x89PNG")
    assert "after 30 steps; not_converged" in done.out and "global_minimum" in done.out


def test_a_formula_needs_no_table(tmp_path):
    path, window = tmp_path / "surface.svg", "a=-2:2,b=-1:1"
    done = surefit(
        "landscape", "--formula", "(a^2 - 1)^2 + b^2", "--window", window, "--output", path
    )
    assert "minimum (2) and saddle (1)" in done.out and "saddle" in path.read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give a table"),
        ([PENGUINS], "--target is needed"),
        (["--formula", "a^2", "--degree", 2], "--degree needs a table"),
        ([*LINE, "--window", "intercept=0:"], "from low to high"),
        ([*LINE, "--over", "intercept,bill_depth"], "Did you mean 'bill_depth_mm'"),
        ([*LINE, "--optimizer", "lbfgs", "--rate", 1], "applies to no --optimizer"),
        ([*LINE, "--optimizer", "gd:fast"], "written like gd:0.1"),
        ([*LINE, "--output", "surface.txt"], "must end in .png"),
    ],
)
def test_bad_input_writes_nothing(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = surefit("landscape", "--output", "surface.png", *arguments)
    assert (done.status, list(tmp_path.iterdir())) == (2, []) and message in done.err
