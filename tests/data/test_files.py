"""However a table is saved, it is read as the same table, or the fault is named."""

import csv
import datetime
import gzip
import io
import random

import polars as pl
import pytest
import xlsxwriter

import surefit as sf
from surefit.data.reading import contents


def houses(count=30, seed=0):
    rng = random.Random(seed)
    return {
        "Größe": [round(rng.uniform(-50, 3000), 2) for _ in range(count)],
        "rooms": [rng.randint(1, 6) for _ in range(count)],
        "region": [rng.choice(["süd", "east side", "O'Hare"]) for _ in range(count)],
        "price": [rng.randint(500, 2_000_000) for _ in range(count)],
    }


def written(table, delimiter=",", number="{}".format, quoting=csv.QUOTE_MINIMAL, above=()):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    writer.writerows([*above, table])
    for row in zip(*table.values()):
        writer.writerow(cell if isinstance(cell, str) else number(cell) for cell in row)
    return text.getvalue()


def marks(thousands, decimal):
    return lambda value: f"{value:,}".translate({ord(","): thousands, ord("."): decimal})


def read(content, **options):
    return sf.read(io.BytesIO(content.encode() if isinstance(content, str) else content), **options)


def columns(content, **options):
    return read(content, **options).to_frame().to_dict(as_series=False)


HOUSES = houses()
PLAIN = written(HOUSES)
HEADER, BODY = PLAIN.split("\n", 1)

# Each with words that must be in the notes.
VARIANTS = {
    "plain": (PLAIN, None),
    "byte-order mark": (PLAIN.encode("utf-8-sig"), None),
    "Windows": (PLAIN.replace("\n", "\r\n").encode("cp1252"), "Windows-1252"),
    "Unicode text": (written(HOUSES, "\t").encode("utf-16"), "UTF-16"),
    "old Mac": (PLAIN.replace("\n", "\r"), None),
    "doubled line ends": (PLAIN.replace("\n", "\r\r\n"), "empty rows"),
    "separate accents": (PLAIN.replace("ü", "u\u0308").replace("ö", "o\u0308"), None),
    "gzip": (gzip.compress(PLAIN.encode()), None),
    "bars": (written(HOUSES, "|"), "bars"),
    "padded": (PLAIN.replace(",", " , "), None),
    "padded quotes": (written(HOUSES, quoting=csv.QUOTE_ALL).replace(",", ", "), None),
    "closing delimiters": (PLAIN.replace("\n", ",\n"), None),
    "closing delimiters in the body": (HEADER + "\n" + BODY.replace("\n", ",\n"), None),
    "empty first column": ("," + PLAIN.replace("\n", "\n,"), None),
    "empty rows": (f"\n\n{HEADER}\n\n,,,\n  \n{BODY},,,\n\n", "3 empty rows"),
    "title": ("Sales, March\n\n" + PLAIN, "header is line 3"),
    "details": ("# By: me\nDate:,2024-01-05\nRun,7\n" + PLAIN, "header is line 4"),
    "group names": ("Inputs,Inputs,Inputs,Output\n" + PLAIN, "header is line 2"),
    "Excel's hint": ("sep=;\n" + written(HOUSES, ";"), "semicolons"),
    "commented header": ("# " + PLAIN, None),
    "units": (f"{HEADER}\nm²,-,,EUR\n{BODY}", "skipped as units: m², - and EUR"),
    "totals": (PLAIN + "Total,90,,123\n\nSource: the land registry\n", "2 rows of totals"),
    "totals under a label": (PLAIN + "1.5,90,TOTAL,123\n", "from line 32"),
    "code fence": (f"```csv\n{PLAIN}```\n", "header is line 2"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_is_the_same_table(name):
    content, said = VARIANTS[name]
    assert columns(content) == HOUSES
    notes = " ".join(read(content).notes)
    assert said in notes if said else not notes


NUMBER_STYLES = [("", "."), (",", "."), ("'", "."), ("", ","), (".", ","), ("\u00a0", ",")]


@pytest.mark.parametrize("seed", range(8))
def test_any_mix_of_habits_at_any_length(seed):
    rng = random.Random(seed)
    for _ in range(15):
        table = houses(rng.choice([2, 3, 5, 12, 40, 400]), rng.random())
        names = rng.sample(list(table), rng.randint(2, 4))
        table = {name: table[name] for name in dict.fromkeys([*names, "Größe"])}
        content = written(
            table,
            rng.choice(",;\t"),
            marks(*rng.choice(NUMBER_STYLES)),
            rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
            rng.choice([[], [["Houses"]], [["Houses sold", *[""] * (len(table) - 1)], []]]),
        )
        encoding = rng.choice(["utf-8", "utf-8-sig", "cp1252", "utf-16"])
        assert columns(content.encode(encoding)) == table, content[:600]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("1,2\n3,4.5\n", {}, {"x1": [1, 3], "x2": [2, 4.5]}),
        ("0,1\n3,4\n", {}, {"0": [3], "1": [4]}),
        ("0,1\n3,4\n", {"header": 0}, {"x1": [0, 3], "x2": [1, 4]}),
        ("400,410\n3,4\n", {"header": 1}, {"400": [3], "410": [4]}),
        ("land,2019\nPeru,1\nMali,2\n", {}, {"land": ["Peru", "Mali"], "2019": [1, 2]}),
        ("x\n1\n\n3\n\n", {}, {"x": [1, None, 3]}),
        ("x\n1,5\n2\n", {"delimiter": ";"}, {"x": [1.5, 2]}),
        ("t  v\n 1   2.5\n2\t3\n", {"delimiter": "space"}, {"t": [1, 2], "v": [2.5, 3]}),
        (
            'a,b\n1,5" pipe\n2,x\n3,6" pipe\n',
            {},
            {"a": [1, 2, 3], "b": ['5" pipe', "x", '6" pipe']},
        ),
        ('"a\n(m)",b\n1,"x\ny"\n2\n', {}, {"a (m)": [1, 2], "b": ["x\ny", None]}),
        ("a,b\n1,2\n3,4\n5,6\n", {"footer": 1}, {"a": [1, 3], "b": [2, 4]}),
        ("a,b\nx,1\nx,2\nTotal,3\n", {"footer": 0}, {"a": ["x", "x", "Total"], "b": [1, 2, 3]}),
        ("a,b\ntotal,1\nx,2\ntotal,3\n", {}, {"a": ["total", "x", "total"], "b": [1, 2, 3]}),
        ("a,b\nNA,x\n1,y\n2,y\n", {}, {"a": [None, 1, 2], "b": ["x", "y", "y"]}),
        ("город\nЮг\n".encode("cp1251"), {"encoding": "cp1251"}, {"город": ["Юг"]}),
    ],
)
def test_small_and_odd_layouts(content, options, expected):
    assert columns(content, **options) == expected


@pytest.mark.parametrize(("late", "value"), [("1.5", 1.5), ("NA", None), ('"1,000"', 1000)])
def test_a_change_far_down_the_file_is_seen(late, value):
    assert columns("a,b\n" + "1,2\n" * 5000 + f"{late},2\n")["a"][-2:] == [1, value]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("a,b\n1,2\n1,5,2\n3,4\n", {}, "line 3 has 3 cells, but the table has 2 columns"),
        ("a,b\n" + "1,2\n" * 999 + "1,5,2\n", {}, "line 1001 has 3 cells"),
        ('"a","b"\n"1",7,2\n"2",8,4\n', {}, "line 2 has 3 cells"),
        ("a,b\n" + "1,x\n" * 300 + '2,"x\n3,y\n', {}, "quote on line 302"),
        ('a,b\n1,"\n2,"x"\n3,"\n4,y\n', {}, "quote on line 2"),
        ('a,b\n1,2\n3,4\n5,"', {}, "quote on line 4"),
        (bytes(range(256)) * 4 + b"x", {}, "not text"),
        (b"PK\x03\x04 and no more", {}, "damaged"),
        (b"PAR1\0\0", {}, "Cannot read"),
        (gzip.compress(b"a,b\n1,2\n")[:-9], {}, "Cannot read"),
        (PLAIN, {"encoding": "ascii"}, "not text in 'ascii'"),
        (PLAIN, {"encoding": "klingon"}, "not text in 'klingon'"),
        (PLAIN, {"header": 99}, "line 99"),
        (PLAIN, {"header": -1}, "header"),
        (PLAIN, {"delimiter": ";;"}, "one character"),
        (PLAIN, {"decimal": ";"}, "a point or a comma"),
        (PLAIN, {"dates": "ymd"}, "dmy or mdy"),
        (PLAIN, {"sheet": 2}, "no workbook"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_named(content, options, message):
    with pytest.raises(sf.InputError, match=message):
        columns(content, **options)


def test_utf8_is_never_taken_for_another_encoding():
    rng = random.Random(0)
    for _ in range(100):
        name = "".join(rng.choices("€℃µ№é鸡Ж✅$#a", k=rng.randint(1, 6)))
        assert read(f"x{name},y\n" + "1,2\n" * rng.randint(1, 9)).names == (f"x{name}", "y")


def test_names_match_whatever_their_case_and_spacing():
    table = read(PLAIN.replace("rooms", " Room  Count ").replace("price", "PRICE"))
    fit = sf.fit(sf.Linear(), table, "price", exclude=["größe", "Region"])
    assert fit.names == ["intercept", "Room Count"]
    assert len(fit.predict(read("room_count\n1\n2\n"))) == 2
    with pytest.raises(sf.InputError, match="is the target"):
        sf.fit(sf.Linear(), table, "price", features=["Price"])


def test_names_that_differ_only_in_case_are_never_confused():
    fit = sf.fit(sf.Linear(), read("t,T,y\n1,5,1\n2,3,2\n4,4,7\n5,1,3\n"), "y")
    assert fit.names == ["intercept", "t", "T"]
    with pytest.raises(sf.InputError, match="a column for each of t and T"):
        fit.predict(read("t\n1\n"))


@pytest.fixture
def workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx", {"default_date_format": "d/m/yy"}) as book:
        book.add_worksheet("Cover").write_row("A1", ["Trial", 7])
        sheet = book.add_worksheet("Results")
        sheet.write("B2", "A title")
        sheet.write_row("B4", ["dose", "when", "code", "ok", "typed"])
        sheet.write_row("B5", [1 / 3, datetime.datetime(1970, 1, 3, 12), "NA", True, "1,5"])
        sheet.write_row("B7", [1e-13, datetime.date(1970, 2, 1), "EU", False, "2"])
        sheet.write_row("B8", ["n/a", None, "EU", False, 3])
        book.add_worksheet("Other").write_column("A1", ["z", 1, 2, "two", 4])
    return tmp_path / "book.xlsx"


def test_a_workbook_keeps_every_digit(workbook):
    table = sf.read(workbook)
    assert table.to_frame().to_dict(as_series=False) == {
        "dose": [1 / 3, 1e-13, None],
        "when": [2.5, 31, None],
        "code": ["NA", "EU", "EU"],
        "ok": [True, False, False],
        "typed": [1.5, 2, 3],
    }
    assert "The sheet is 'Results'" in repr(table)


def test_a_sheet_is_chosen_by_name_or_number(workbook):
    for sheet in ("other", 3):
        with pytest.raises(sf.InputError, match=r"'two' in row 3 .* on line 4"):
            sf.read(workbook, sheet=sheet).to_frame()
    with pytest.raises(sf.InputError, match="Did you mean 'Results'"):
        sf.read(workbook, sheet="Result")


@pytest.mark.parametrize("write", [pl.DataFrame.write_parquet, pl.DataFrame.write_ipc])
def test_a_typed_file_keeps_its_types(write, tmp_path):
    write(frame := pl.DataFrame({"code": ["1", "2"], "x": [1.5, None]}), tmp_path / "data")
    assert sf.read(tmp_path / "data").to_frame().equals(frame)


def test_a_formula_finds_a_column_in_another_case():
    table = read("TIME,VOLTS\n1,2\n2,4.1\n3,5.9\n")
    fit = sf.fit(sf.Curve("gain * time"), table, "volts")
    assert fit.params == pytest.approx([27.9 / 14])
    assert fit.predict(table) == pytest.approx(fit.params * [1, 2, 3])


def test_more_than_the_memory_allows_is_refused(monkeypatch, tmp_path, workbook):
    monkeypatch.setattr(contents, "most_bytes", lambda: workbook.stat().st_size)
    large = b"a,b\n" + b"1,2\n" * 10_000
    (tmp_path / "large").write_bytes(large)
    for source in (tmp_path / "large", io.BytesIO(gzip.compress(large)), workbook):
        with pytest.raises(sf.InputError, match="quarter of this machine's memory"):
            sf.read(source)
