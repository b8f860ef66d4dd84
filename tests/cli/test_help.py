from pathlib import Path

from command import surefit

import surefit as sf
from surefit.cli import app


def test_the_help_starts_a_newcomer_and_cuts_nothing_short():
    for done in (surefit("--help"), surefit("text", "--help")):
        assert done.status == 0
        assert "..." not in done.out.partition("Commands:")[2]
    assert "surefit fit houses.csv --target price" in surefit("--help").out


def test_version():
    assert surefit("--version").out == f"surefit {sf.__version__}\n"


def test_the_manual_has_every_command():
    page = (Path(__file__).parents[2] / "docs" / "command.md").read_text("utf-8")
    assert [name for name in app.commands if f"\n## {name}\n" not in page] == []


def test_csv_is_not_written_under_the_name_of_another_format(tmp_path):
    data, model, output = (tmp_path / name for name in ("line.csv", "line.surefit", "out.xlsx"))
    data.write_text("x,y\n1,2\n2,4\n3,7\n")
    surefit("fit", data, "--target", "y", "--save", model)
    done = surefit("predict", model, data, "--output", output)
    assert (done.status, output.exists()) == (2, False)
    assert "The output is CSV" in done.err
