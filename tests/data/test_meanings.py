"""What a column's cells are taken to mean, and which columns are used."""

import datetime
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import surefit as sf


def file(delimiter=",", options=None, **columns):
    """Columns are given as their cells with bars between."""
    rows = [columns, *zip(*(cells.split("|") for cells in columns.values()), strict=True)]
    text = "".join(delimiter.join(f'"{cell}"' for cell in row) + "\n" for row in rows)
    return sf.read(io.StringIO(text), **options or {})


def values(cells, delimiter=",", **options):
    table = file(delimiter, options, x=cells, k="|".join("1" * (cells.count("|") + 1)))
    return table.to_frame()["x"].to_list()


def day(*date):
    return (datetime.datetime(*date) - datetime.datetime(1970, 1, 1)) / datetime.timedelta(1)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1| 2 |+3|1e3|.5|5.|-0", [1, 2, 3, 1000, 0.5, 5, 0]),
        ("1,234|12,34,567.5|950", [1234, 1234567.5, 950]),
        ("1.234,5|1.000|-2,5e3", [1234.5, 1000, -2500]),
        ("0,125|1,234", [0.125, 1.234]),
        ("$1,200.50|-$3|$-4|(5.25)|6", [1200.5, -3, -4, -5.25, 6]),
        ("12,5 €|3 €", [12.5, 3]),
        ("50%|12.5 %", [0.5, 0.125]),
        ("5 kg|6kg", [5, 6]),
        ("−1|１２．５", [-1, 12.5]),
        ("1|2|NA|n/a|#N/A|NULL|None|?|-|.||nan", [1, 2, *[None] * 10]),
        ("TRUE|false|True", [True, False, True]),
        ("true|NA|false", [1, None, 0]),
        ("2024-01-31|2024/2/1|NA", [day(2024, 1, 31), day(2024, 2, 1), None]),
        ("31/01/2024|1/2/24", [day(2024, 1, 31), day(2024, 2, 1)]),
        ("1/31/2024 12:30 AM|2/1/2024 1:05 pm", [day(2024, 1, 31, 0, 30), day(2024, 2, 1, 13, 5)]),
        ("01.02.2024|03.04.2024", [day(2024, 2, 1), day(2024, 4, 3)]),
        ("3 Feb 2024|March 4, 2024|05-APR-24", [day(2024, k, k + 1) for k in (2, 3, 4)]),
        ("2024-02|Mar 2024", [day(2024, 2, 1), day(2024, 3, 1)]),
        ("2024-01-31T10:00:00.25+02:00", [day(2024, 1, 31, 8, 0, 0, 250_000)]),
        ("EU|NA|APAC|", ["EU", "NA", "APAC", None]),
        ("NA|EMEA|NA", ["NA", "EMEA", "NA"]),
        ("M|F|NA", ["M", "F", None]),
        ("YES|NO|NA", ["YES", "NO", None]),
        ("north|NA|?|N/A", ["north", None, None, None]),
        ("none|mild|-|Na", ["none", "mild", "-", "Na"]),
        ("male|Male| male|MALE", ["male"] * 4),
        ("AA|Aa|aa", ["AA", "Aa", "aa"]),
        ("1st|2nd|3rd|3rd", ["1st", "2nd", "3rd", "3rd"]),
        ("9E|UA|AA|1", ["9E", "UA", "AA", "1"]),
        ("18-25|26-35|36+", ["18-25", "26-35", "36+"]),
    ],
)
def test_cells_are_read_as_they_were_meant(cells, expected):
    assert values(cells) == expected


@pytest.mark.parametrize(
    ("cells", "delimiter", "options", "expected"),
    [
        ("1,234|2,500", ";", {}, [1.234, 2.5]),
        ("1.234|2.500", "\t", {}, [1.234, 2.5]),
        ("1.234|950", ";", {"decimal": ","}, [1234, 950]),
        ("1,234|950", ",", {"decimal": "comma"}, [1.234, 950]),
        ("01/02/2024", ",", {"dates": "mdy"}, [day(2024, 1, 2)]),
        ("1|-999|-999.0|lost", ",", {"na": [-999, "lost"]}, [1, None, None, None]),
        ("EU|NA", ",", {"na": "NA"}, ["EU", None]),
        ("north|NA|", ",", {"na": []}, ["north", "NA", None]),
        ("male|Male", ",", {"match_case": True}, ["male", "Male"]),
    ],
)
def test_the_delimiter_or_an_option_settles_a_doubt(cells, delimiter, options, expected):
    assert values(cells, delimiter, **options) == expected


def test_the_other_columns_settle_a_doubt():
    for other, expected in [("1,5|2,25", [1234, 950]), ("1.5|2.25", [1.234, 950])]:
        assert file(";", x="1.234|950", z=other).to_frame()["x"].to_list() == expected


def test_one_mistyped_mark_does_not_change_the_other_cells():
    table = file(";", x="1.234|2.345|3.456|4.567|1.5", z="1,5|2,5|3,5|4,5|5,5")
    with pytest.raises(sf.InputError, match=r"'1\.5' in row 5"):
        table.to_frame()


@pytest.mark.parametrize(
    ("cells", "delimiter", "message"),
    [
        ("1|2|three|4", ",", r"'three' in row 3 \(index 2\), on line 4, which is not a number"),
        ("0|1|0|1|0|yes|no", ",", "'yes' in row 6.* 1 later row"),
        ("1.5|2|3|<0.5|<0.5|<0.5|<0.5", ",", "'<0.5' in row 4"),
        ("1.5|2.5|3,5", ",", "'3,5' in row 3"),
        ("1|2|#DIV/0!", ",", "'#DIV/0!'"),
        ("1|2|10²", ",", "'10²'"),
        ("5 kg|6 kg|300 g", ",", "'300 g'"),
        ("5000|6000|7k", ",", "'7k'"),
        ("$5|$6|€7", ",", "'€7'"),
        ("5%|6%|0.07", ",", "'0.07'"),
        ("1.234|950", ";", "'1.234' could have a decimal mark or a thousands mark"),
        ("1,234|950", "\t", "decimal='comma'"),
        ("01/02/2024|03/04/2024", ",", "day or the month first"),
        ("13/01/2024|14/01/2024|01/15/2024", ",", "'01/15/2024' in row 3.* not a date"),
        ("2024-01-31|2024-02-01|2024-02-30", ",", "'2024-02-30'"),
    ],
)
def test_a_stray_or_a_doubt_is_an_error(cells, delimiter, message):
    with pytest.raises(sf.InputError, match=message):
        values(cells, delimiter)


Y = "1|3|2|5|4|9"


def test_only_the_used_columns_are_judged_and_remarked_on():
    table = file(";", x="1,5|2|3|4|?|7", bad="1|2|3|4|five|6", cost="$1|$2|$3|$1|$2|$3", y=Y)
    notes = " ".join(sf.fit(sf.Linear(), table, "y", features="x").notes)
    assert "In x, the decimal mark is a comma" in notes
    assert "In x, '?' marks a missing value" in notes
    assert "cost" not in notes


def test_columns_that_teach_nothing_are_left_out_and_named():
    columns = {"": "0|1|2|3|4|5", "name": "a|b|c|d|e|f", "gap": "|||||", "memo": "||late|||"}
    table = file(**columns, kind="a|a|a|a|a|a", x="1|2|3|4|5|7", id="6|5|4|3|1|2", y=Y)
    fit = sf.fit(sf.Linear(), table, "y")
    assert (fit.names, fit.rows) == (["intercept", "x", "id"], 6)
    for said in ("Unnamed: 0, as", "name, as an identifier", "gap, as empty", "memo", "kind"):
        assert said in fit.notes[0]
    assert "id looks like an identifier" in fit.notes[1]
    assert "name=b" in sf.fit(sf.Linear(), table, "y", features="name").names
    assert "name=b" in sf.fit(sf.Linear(), table, "y", categorical="name").names


def test_ticket_numbers_of_which_some_have_letters_are_an_identifier():
    tickets = [f"PC {k}" if k % 4 == 0 else str(1000 + k) for k in range(200)]
    fit = sf.fit(sf.Linear(), {"ticket": tickets, "x": np.arange(200)}, np.arange(200) % 7)
    assert fit.names == ["intercept", "x"]


def test_declared_categories_keep_their_spelling_and_match_at_prediction():
    table = file(zip="007|007|12|12|3+|3+", floor="1|2|NA|2|1|2", y=Y)
    fit = sf.fit(sf.Linear(), table, "y", categorical=["zip", "floor"])
    assert fit.names == ["intercept", "zip=12", "zip=3+", "floor=2"]
    expected = fit.predict(table)[[0, 3]]
    assert_array_equal(fit.predict(file(zip="007|12", floor="1|2")), expected)
    assert_array_equal(fit.predict({"zip": [7, 12], "floor": [1.0, 2.0]}), expected)


def test_an_array_takes_categorical_and_exclude():
    x = np.array([[1, 5, 0], [2, 6, 1], [1, 9, 2], [3, 7, 4], [2, 8, 3], [3, 1, 1]])
    fit = sf.fit(sf.Linear(), x, np.arange(6), categorical="x1", exclude=["x2"])
    assert fit.names == ["intercept", "x1=2", "x1=3", "x3"]
    assert fit.objective.loss(fit.params) == pytest.approx(
        np.mean((fit.predict(x) - np.arange(6)) ** 2) / 2
    )
    with pytest.raises(sf.InputError, match="no column 'x4'"):
        sf.fit(sf.Linear(), x, np.arange(6), exclude="x4")


def test_the_fit_decides_what_na_means_at_prediction():
    regions = sf.fit(sf.Linear(), file(at="NA|NA|EU|EU|SA|SA", y=Y), "y")
    assert_allclose(regions.predict(file(at="NA|NA")), [2, 2])
    states = sf.fit(sf.Linear(), file(at="NY|NY|CA|CA|TX|TX", y=Y), "y")
    assert_allclose(states.predict(file(at="NA|NY")), [np.nan, 2])


def test_classes_are_whole_numbers_even_beside_a_missing_one():
    for missing in ("", "NA"):
        fit = sf.fit(sf.Logistic(), file(x=Y, y=f"0|1|1|0|{missing}|1"), "y")
        assert repr(fit.classes) == "[0, 1]"


MOMENTS = [datetime.datetime(2024, 1, 1 + k * k, k) for k in range(6)]


@pytest.mark.parametrize(
    "dates",
    [
        MOMENTS,
        [str(moment) for moment in MOMENTS],
        np.array(MOMENTS, "datetime64[s]"),
        pd.Series(MOMENTS),
        pd.Series(MOMENTS).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        pl.Series(MOMENTS),
    ],
    ids=["objects", "text", "numpy", "pandas", "zoned", "polars"],
)
def test_dates_are_days_wherever_they_come_from(dates):
    table = file(when="|".join(f"{moment:%d.%m.%Y %H:%M}" for moment in MOMENTS), y=Y)
    fit = sf.fit(sf.Linear(), table, "y")
    days = np.array([day(*moment.timetuple()[:4]) for moment in MOMENTS])
    assert_allclose(fit.params[::-1], np.polyfit(days, table.to_frame()["y"], 1), rtol=1e-8)
    assert_array_equal(fit.predict({"when": dates}), fit.predict(table))
    assert_array_equal(fit.predict(days), fit.predict(table))


def test_a_number_is_not_taken_for_a_date_nor_a_date_for_a_number():
    y = np.arange(6)
    with pytest.raises(sf.InputError, match="must hold dates"):
        sf.fit(sf.Linear(), {"x": MOMENTS}, y).predict({"x": [45_000]})
    with pytest.raises(sf.InputError, match="numbers, not dates"):
        sf.fit(sf.Linear(), {"x": y}, y).predict({"x": MOMENTS})


def test_a_frame_whose_numbers_became_text():
    def names(cells, dtype=None):
        frame = pd.DataFrame({"x": pd.Series(cells * 2, dtype=dtype), "y": range(8)})
        return sf.fit(sf.Linear(), frame, "y").names[1:]

    assert names(["130", "165", "?", "150"]) == ["x"]
    assert names(["1", "2", "1", "2"]) == ["x=2"]
    assert names(["1", "2", "2", "3+"], "category") == ["x=2", "x=3+"]
    for cells in (["1.5", "2", "oops", "3"], [1.5, 2, "oops", 3]):
        with pytest.raises(sf.InputError, match="'oops' in row 3"):
            names(cells)


def test_dates_and_declared_categories_reach_comparisons_and_statistics():
    rng = np.random.default_rng(0)
    days, floor = rng.integers(19_000, 20_000, 60), rng.integers(3, size=60)
    y = days / 100 + (floor == 1) + rng.normal(size=60)
    data = {"when": days.astype("datetime64[D]"), "floor": floor, "other": y, "y": y}
    plain = {"when": days, "floor": np.array(["a", "b", "c"])[floor], "y": y}
    roles = {"categorical": "floor", "exclude": "other"}
    for model in (sf.Linear(), sf.Network(2)):
        assert sf.fit(model, data, "y", **roles).r_squared == sf.fit(model, plain, "y").r_squared
    found = sf.compare([sf.Linear()], data, "y", **roles).to_frame()
    assert found.equals(sf.compare([sf.Linear()], plain, "y").to_frame())


@pytest.mark.parametrize("slip", ["north.", "\uff4e\uff4f\uff52\uff54\uff48"])
def test_labels_that_differ_by_a_slip_are_kept_apart_and_pointed_out(tmp_path, slip):
    path = tmp_path / "sites.csv"
    sites = ["north", "south"] * 5 + [slip]
    path.write_text("site,y\n" + "".join(f"{s},{k}\n" for k, s in enumerate(sites)), "utf-8")
    fit = sf.fit(sf.Linear(), path, "y")
    assert len(fit.names) == 3
    assert any(f"{slip!r} is not 'north'" in note for note in fit.notes)
