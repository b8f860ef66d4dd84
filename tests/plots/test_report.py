import re
from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from command import surefit
from known import table

import surefit as sf
from surefit.datasets import PENGUINS


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.figures = set(), "", {}
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        given = dict(attributes)
        assert all(given.get(key, "data:").startswith("data:") for key in ("src", "href"))
        if tag == "img":
            svg = ElementTree.fromstring(b64decode(given["src"].partition(",")[2]))
            self.figures[given["alt"]] = [text.strip() for text in svg.itertext() if text.strip()]

    def handle_data(self, text):
        self.text += text


def test_the_command_writes_the_verdict_first_and_what_was_dropped(tmp_path):
    path, features = tmp_path / "fit.html", "bill_depth_mm,body_mass_g"
    done = surefit("fit", PENGUINS, "--target", "species", "--features", features, "--report", path)
    page = Page(path.read_text(encoding="utf-8"))
    assert done.status == 0
    order = ["There is no best fit", "diverges", "The decision boundary", "Left out 2 rows"]
    assert re.search(".*".join(order), page.text, re.DOTALL)
    assert len(page.figures) == 4


def test_outputs_are_checked_first(tmp_path):
    start, path = ("fit", PENGUINS, "--target", "year"), tmp_path / "same"
    assert "is an input" in surefit(*start, "--report", PENGUINS).err
    assert surefit(*start, "--report", path, "--save", path).status == 2
    assert not path.exists()


@pytest.mark.filterwarnings("error")
def test_names_stay_text():
    names = ["<script>alert(1)</script>", r"$\oops{$ {{ 7*7 }}", "_温度 $a$"]
    x, y = table(60, 2, 2)
    data = {names[0]: x[:, 0], names[1]: x[:, 1], "y\x00": np.array([names[2], "&amp;"])[y]}
    page = Page(sf.fit(sf.Logistic(), data, "y\x00").report())
    assert "script" not in page.tags and names[0] in page.text and names[1] in page.text
    assert {*names, "&amp;"} <= set(page.figures["The decision boundary"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("model", "x", "y", "optimizer", "figures"),
    [
        (sf.Curve("a*exp(-x/tau)"), [0, 1, 2, 3], [4, 2, 1.1, 0.5], None, 3),
        (sf.Linear(), [1, 1], [2, 2], None, 4),
        (sf.Linear(), [1, 2, 4], [1, 3, 2], sf.GradientDescent(9), 5),
        (sf.Poisson(), {"kind": list("aabb")}, [0, 0, 2, 3], None, 4),
        (sf.Network(3), *table(40, 1, 3), sf.Adam(steps=20), 4),
    ],
)
def test_every_figure_is_drawn_for_awkward_fits(model, x, y, optimizer, figures):
    page = Page(sf.fit(model, x, y, optimizer=optimizer).report())
    assert "Not drawn" not in page.text and len(page.figures) == figures


def test_a_large_table_gives_a_small_page_and_a_saved_fit_a_shorter_one(tmp_path):
    x, y = table(50_000, 3, 0)
    fit = sf.fit(sf.Linear(), x, y)
    html = fit.report()
    assert len(html) < 600_000
    assert "A random 5,000 of 50,000 rows" in Page(html).figures["Residuals"]
    fit.save(tmp_path / "model")
    saved = sf.load(tmp_path / "model")
    assert list(Page(saved.report()).figures) == ["The estimates"]
    assert "Residuals" in Page(saved.report(data=x[:9], target=y[:9])).figures
