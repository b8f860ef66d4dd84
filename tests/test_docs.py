"""Every Python sample in the manual runs. The samples of one page share their variables."""

import re
import shutil
from pathlib import Path

import pytest

from surefit.datasets import PENGUINS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_samples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    text, variables = page.read_text(encoding="utf-8"), {}
    shutil.copy(PENGUINS, tmp_path)
    monkeypatch.chdir(tmp_path)
    for sample in re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        exec(compile(sample, page.name, "exec"), variables)
    prose = re.sub(r"```.*?```|`[^`]*`", "", text, flags=re.DOTALL)
    links = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []
