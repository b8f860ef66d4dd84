"""A streamed file means what it means when it is read whole."""

import numpy as np
import pandas as pd
import pytest
from awkward import assert_same

import surefit as sf

ROWS = 2000
_rng = np.random.default_rng(0)
NUMBERS = _rng.normal(size=ROWS) * 900
DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(ROWS) // 160, "D")
Y = NUMBERS / 900 + _rng.normal(size=ROWS)


def ending(cells, *last):
    cells = [*map(str, cells)]
    return [*cells[: ROWS - len(last)], *last]


def choice(*labels):
    return np.random.default_rng(1).choice(labels, ROWS)


COLUMNS = {
    "a late fraction": ending(NUMBERS.astype(int), "1.5"),
    "late missing words": ending(NUMBERS, "NA", "", "n/a", "3"),
    "empty at first": ending([""] * ROWS, *map(str, NUMBERS[:300])),
    "empty": [""] * ROWS,
    "all missing": ["NA"] * ROWS,
    "money": [f"${value:,.2f}" for value in np.abs(NUMBERS)],
    "late thousands": ending(NUMBERS.astype(int), "1,500"),
    "percentages": ending((f"{value:.2f}%" for value in NUMBERS), "missing"),
    "a late stray": ending(NUMBERS, "oops", "1"),
    "a stray among units": ending((f"{value:.1f} kg" for value in NUMBERS), "3 lb"),
    "dates": DAYS.strftime("%Y-%m-%d"),
    "dates whose order shows last": DAYS.strftime("%d/%m/%Y"),
    "dates of no clear order": ending(DAYS.strftime("%d/%m/%Y")[:1900].tolist() * 2),
    "times": (DAYS + pd.to_timedelta(np.arange(ROWS), "s")).strftime("%Y-%m-%d %H:%M:%S"),
    "a late spelling": ending(choice("male", "female"), *["Male"] * 3),
    "a spelling that wins late": ending(choice("male", "x"), *["Male"] * 1200),
    "NA among regions": ending(choice("NA", "EU"), "APAC", "APAC"),
    "truth": ending(choice("true", "false"), "TRUE", "NA"),
    "identifiers": [f"user-{k:x}z" for k in range(ROWS)],
    "one value at first": ending(["a"] * ROWS, "b", "b"),
    "one value": ["a"] * ROWS,
    "mostly empty": ending(choice("a", "b"), *[""] * 1100),
    "codes that begin as numbers": ending(choice("1.50", "2.10"), *choice("V1", "E2")[:1200]),
    "digits": choice("007", "12", "3"),
    "lines in cells": choice('say "hi",\nthen go', "a\n\nb", "plain"),
    "loose quotes": choice('5" disk', "tape", "drum"),
}


def outcome(path, model, target, **settings):
    try:
        return sf.fit(model, path, target, **settings)
    except sf.InputError as error:
        return str(error)


def check(path, stream, model=None, target="y", **settings):
    expected = outcome(path, model or sf.Linear(), target, **settings)
    stream(TEXT_BYTES=6000, PART_CELLS=1500, MOST_LABELS=300)
    assert sf.read(path).store.places[2:]
    found = outcome(path, model or sf.Linear(), target, **settings)
    if isinstance(expected, str) or isinstance(found, str):
        assert found == expected
        return
    assert found.notes == expected.notes
    assert_same(found, expected)
    method = "predict" if model is None else "predict_proba"
    whole = getattr(expected, method)(sf.read(path).whole())
    np.testing.assert_allclose(getattr(found, method)(path), whole, 1e-7, 1e-9)


def frame(kind):
    return pd.DataFrame({"z": np.sin(np.arange(ROWS)), "x": COLUMNS[kind], "y": Y})


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize("kind", COLUMNS)
def test_a_column_means_the_same(kind, suffix, tmp_path, stream):
    path, data = tmp_path / f"rows{suffix}", frame(kind)
    data.to_csv(path, index=False) if suffix == ".csv" else data.to_parquet(path)
    if kind == "loose quotes" and suffix == ".csv":
        path.write_text(path.read_text().replace('"5"" disk"', '5" disk'))
    check(path, stream)


@pytest.mark.parametrize(
    "cells",
    [
        ending(choice("0", "1"), "NA"),
        ending(choice("0", "1"), "1.0", ""),
        ending(choice("1.50", "2.10"), *choice("V1", "2.10")[:300]),
        COLUMNS["truth"],
        COLUMNS["digits"],
        COLUMNS["a late spelling"],
    ],
)
@pytest.mark.parametrize("role", ["classes", "category"])
def test_labels_mean_the_same(cells, role, tmp_path, stream):
    frame("empty").assign(x=cells).to_csv(path := tmp_path / "rows.csv", index=False)
    if role == "classes":
        check(path, stream, sf.Softmax(), "x")
    else:
        check(path, stream, categorical="x")


def test_labels_too_many_to_list_are_read_whole(tmp_path, stream):
    data = frame("empty").assign(x=[f"shop {k % 310} b" for k in range(ROWS)])
    data.to_parquet(path := tmp_path / "rows.parquet")
    check(path, stream, categorical="x")


def lines(**settings):
    data = frame("a late spelling").replace({"x": {"Male": "mâle"}})
    return data.to_csv(index=False, **settings).splitlines()


LAYOUTS = {
    "semicolons and commas": lambda: "\n".join(lines(sep=";", decimal=",")).encode(),
    "Windows": lambda: "\r\n".join(lines()).encode("cp1252"),
    "old Mac": lambda: "\r".join(lines()).encode(),
    "a mark": lambda: "\n".join(lines()).encode("utf-8-sig"),
    "UTF-16": lambda: "\r\n".join(lines(sep="\t")).encode("utf-16"),
    "a title and totals": lambda: "\n".join(
        ["Survey of 2024", "", *lines(), "Total,,1.5", "", "Source: the survey"]
    ).encode(),
    "a total that is a label": lambda: "\n".join(
        [*lines()[:500], "1.0,Total,2.0", *lines()[500:], "3.0,Total,1.5"]
    ).encode(),
    "empty rows": lambda: "\n\n".join(lines()).encode(),
    "delimiters at the ends": lambda: ",\n".join([*lines(), ""]).encode(),
    "a long row": lambda: "\n".join([*lines()[:1500], "1,male,2,3", *lines()[1500:]]).encode(),
    "an open quote": lambda: "\n".join([*lines()[:1900], '1,"male,2', *lines()[1900:]]).encode(),
    "a stray below gaps": lambda: "\n\n".join([*lines(), "oops,male,1", "1,male,1"]).encode(),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_means_the_same(layout, tmp_path, stream):
    (path := tmp_path / "rows.csv").write_bytes(LAYOUTS[layout]())
    if layout in ("a long row", "an open quote"):
        expected = outcome(path, sf.Linear(), "y")
        stream(TEXT_BYTES=6000)
        assert outcome(path, sf.Linear(), "y") == expected
    else:
        check(path, stream)
