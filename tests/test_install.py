"""What is imported is declared, what is declared is imported, and a missing extra is named."""

import ast
import re
import sys
import tomllib
from importlib import import_module
from pathlib import Path

import pytest

import surefit as sf
from surefit import course

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
FOR_DEVELOPERS = {"test", "lint", "benchmark"}


def modules_of(requirements):
    names = (re.match(r"[\w-]+", requirement)[0] for requirement in requirements)
    return {name.replace("scikit-learn", "sklearn").replace("-", "_") for name in names}


def imports():
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.Import(names):
                    yield from (alias.name for alias in names)
                case ast.ImportFrom(module):
                    yield module
                case ast.Call(ast.Name("require"), [ast.Constant(module), *_]):
                    yield module


def test_the_dependencies_are_exactly_what_is_imported():
    declared = modules_of(PROJECT["dependencies"])
    for extra, requirements in PROJECT["optional-dependencies"].items():
        if extra not in FOR_DEVELOPERS:
            declared |= modules_of(requirements)
    imported = {name.partition(".")[0] for name in imports()}
    assert imported - sys.stdlib_module_names - {"surefit"} == declared


@pytest.mark.parametrize(
    ("module", "extra", "use"),
    [
        ("sklearn", "sklearn", lambda: import_module("surefit.sklearn")),
        ("torch", "torch", course.load_reg_data),
        ("torch", "torch", lambda: sf.fit(sf.Linear(), [1, 2, 3], [1, 2, 4], device="cuda")),
        ("datasets", "tinystories", lambda: course.load_ntp_data(corpus="tinystories")),
    ],
)
def test_a_missing_extra_is_named_with_its_command(module, extra, use, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delitem(sys.modules, "surefit.sklearn", raising=False)
    command = re.escape(f'pip install "surefit[{extra}]"')
    with pytest.raises((ModuleNotFoundError, sf.InputError), match=command):
        use()
    assert extra in PROJECT["optional-dependencies"]
