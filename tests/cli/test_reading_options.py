import json
import os
import subprocess
import sys

import pytest
from command import surefit

MESSY = (
    "Bericht\r\n\r\nName;Fläche;Stock;Datum;Notiz;Preis\r\n"
    + "".join(
        f"H{k};{k + 1}.000;{k % 3};0{k % 5 + 1}/02/2024;{k * k % 7};{2 * k + k % 3 + 2},5\r\n"
        for k in range(9)
    )
    + "H9;leer;1;01/02/2024;3;7,5\r\n"
).encode("cp1252")
FLAGS = ["--na", "leer", "--dates", "dmy"]


def fit(*flags):
    return surefit("fit", "-", "--target", "preis", *flags, stdin=MESSY)


def test_each_error_names_the_flag_that_ends_it():
    for flags, advice in [([], "on line 13"), ([], "--na leer"), (FLAGS[:2], "--dates dmy")]:
        done = fit(*flags)
        assert (done.status, done.out) == (2, "")
        assert advice in done.err


def test_a_messy_file_on_standard_input():
    done = fit(*FLAGS, "--categorical", "stock", "--exclude", "Notiz,Datum", "--json")
    result = json.loads(done.out)
    expected = {"intercept": 0.5, "Fläche": 0.002, "Stock=1": 1, "Stock=2": 2}
    assert result["params"] == pytest.approx(expected)
    notes = " ".join(result["notes"])
    for said in ("--encoding", "--delimiter", "--header", "--decimal", "--na", "Left out Name"):
        assert said in notes


def test_predict_says_what_it_assumed_apart_from_its_output(tmp_path):
    fit(*FLAGS, "--features", "Fläche,Stock", "--save", tmp_path / "model")
    done = surefit("predict", tmp_path / "model", "-", stdin="stock;fläche\n1;500,0\n".encode())
    assert float(done.out.removeprefix("prediction")) == pytest.approx(2.5)
    assert "decimal mark is a comma" in done.err


def test_a_plain_locale_and_no_heavy_imports():
    command = [sys.executable, "-X", "importtime", "-m", "surefit", "fit", "-", "--target", "preis"]
    locale = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*command, *FLAGS], input=MESSY, capture_output=True, env=locale)
    assert done.returncode == 0
    assert rb"Fl\xe4che" in done.stdout
    imported = {line.split()[-1] for line in done.stderr.decode().splitlines()}
    assert not imported & {"numba", "sympy", "pandas", "matplotlib", "fastexcel", "scipy.optimize"}
