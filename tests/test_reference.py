"""The reference lists every public name, and no other."""

import re
from importlib import import_module
from pathlib import Path

import pytest

PAGE = (Path(__file__).parent.parent / "docs" / "reference.md").read_text(encoding="utf-8")
MODULES = ["surefit", "surefit.course", "surefit.datasets", "surefit.sklearn", "surefit.text"]


@pytest.mark.parametrize("module", MODULES)
def test_every_public_name_has_one_row_with_a_link(module):
    rows = re.findall(rf"^\| `{re.escape(module)}` \|([^|]*)\|.*\]\(", PAGE, re.MULTILINE)
    assert sorted(re.findall(r"`(\w+)`", "".join(rows))) == sorted(import_module(module).__all__)
