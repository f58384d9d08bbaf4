"""Files as people, Windows and spreadsheets save them."""

import subprocess
import sys
import unicodedata
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from platewise_agent.core.errors import InputError
from platewise_agent.tables import parse_number, read_bytes, read_table
from tests.workbooks import edited, workbook

HEADER = ("name", "smiles", "price")
ROWS = (("None", "", "1"), ("NA", "[Na+]", "2"), ("0012", "CC#N", "3"), ("µ-é 60 °C", "O", "4"))
CLEAN = "".join(",".join(row) + "\n" for row in (HEADER, *ROWS))


def read(data, expect=()):
    return read_bytes(data.encode() if isinstance(data, str) else data, "file.csv", expect)


SAVED = {
    **{codec: CLEAN.encode(codec) for codec in ("utf-8", "utf-8-sig", "utf-16", "cp1252")},
    "big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "macOS accents": unicodedata.normalize("NFD", CLEAN),
    "Windows lines": CLEAN.replace("\n", "\r\n"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "declared": "sep=|\n" + CLEAN.replace(",", "|"),
    "title": "Our ligands, by name\n\n" + CLEAN,
    "padded title": "Ligands,,\n,,\n" + CLEAN + ",,\n",
    "comments": "# Exported: today\n# Source: stock\n" + CLEAN + "# end\n",
    "details": "Operator:,JS\nDate:,2027-01-01\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n"),
    "footers": CLEAN + "Total,,10\n\nExported by Stock 3, page 1\nPrices are per gram of solid\n",
    "joined": CLEAN.replace("0012", "name,smiles,price\n0012"),
    "fenced": f"```csv\n{CLEAN}```\n",
    "as text": CLEAN.replace("0012", '"=""0012"""'),
    "workbook": workbook(notes=[["read me"]], data=[["Ligands"], [], HEADER, *ROWS]),
}


@pytest.mark.parametrize("expect", [(), ("name", "smiles")])
@pytest.mark.parametrize("how", SAVED)
def test_saving_again_changes_nothing(how, expect):
    table = read(SAVED[how], expect)
    assert (table.header, table.rows) == (HEADER, ROWS)


@pytest.mark.parametrize(
    "row", ["[Pd],[Pd],", "average,O,5", "max,1,5", "Source A,O,", "XPhos Pd G3,,", "#3,O,5"]
)
def test_odd_names_are_not_taken_for_units_or_footers(row):
    assert read(f"name,smiles,price\n{row}\n").rows == (tuple(row.split(",")),)


def test_separators_that_are_also_in_the_cells():
    assert read("a;b\n1,4-dioxane;2,5\nN,N-DMA;3,5\n").column(0) == ("1,4-dioxane", "N,N-DMA")
    assert read("a,b\nA1,hot; dark\nA2,cold; clear\n").column(1) == ("hot; dark", "cold; clear")


def test_headings_and_places():
    table = read("Title\n\nAryl Halide,T,Yield\n,°C,%\nx,60,\n", ["yield"])
    assert table.header == ("Aryl Halide", "T (°C)", "Yield (%)")
    assert [table.find(name) for name in ("aryl_halide", "t", "yield", "ee")] == [0, 1, 2, None]
    assert table.place(0, 1) == "row 5, column 'T (°C)'"
    assert (table.number(0, 1), table.number(0, 2)) == (60, None)
    with pytest.raises(InputError, match="could each be a"):
        read("a,a\n1,2\n").find("a")


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *[(text, 1234.5) for text in ("1,234.5", "1.234,5", "1 234,5", "1'234.5", "1234,5")],
        ("1,234,567", 1234567),
        ("0,123", 0.123),
        ("−.5 %", -0.5),
        ("４５．５", 45.5),
    ],
)
def test_numbers_that_leave_no_doubt(text, number):
    assert {parse_number(text, mark) for mark in ("", ".", ",")} == {number}


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("a\tb\n1,234\t1\n2,5\t1\n", 1.234),
        ("a\tb\n1,234\t1\n2.5\t1\n", 1234),
        ("a\tb\n1,234\t0,5\n", 1.234),
        ("a\tb\n1.234\t1\n2,5\t1\n", 1234),
        ("a\tb\n1.234\t1\n", 1.234),
        ("a;b\n1,234;1\n", 1.234),
        ("a\tb\n1,234\t1\n", None),
        ("a;b\n1.234;0,5\n", None),
    ],
)
def test_the_other_cells_settle_a_thousand_or_it_is_refused(text, number):
    if number is None:
        with pytest.raises(ValueError, match=r"could be 1234 or 1\.234"):
            read(text).number(0, 0)
    else:
        assert read(text).number(0, 0) == number


def test_workbook_cells_are_as_shown_but_not_rounded():
    cells = [(0.857, "0%"), (12, "0000"), (1.23456, "0.0"), (datetime(2027, 1, 2), "d-mmm"), "#N/A"]
    table = read(workbook(s=[list("abcde"), cells]))
    assert table.rows == (("85.7%", "0012", "1.23456", "2027-01-02", "#N/A"),)


def test_decimal_commas_in_text_never_multiply_a_typed_number():
    table = read(workbook(s=[["a", "b"], [1.234, 1.234], ["2,5", 3]]))
    assert table.number(0, 1) == 1.234
    with pytest.raises(ValueError, match="could be"):
        table.number(0, 0)


def test_formulas():
    data = workbook(s=[["a", "b"], ["x", "=4*5"]])
    assert read(data).rows[0][1] == "=4*5"
    blank = b"<v ?/>|<v></v>"
    assert read(edited(data, blank, b"<v>20</v>")).rows[0][1] == "20"
    zero = edited(data, blank, b"<v>0</v>")  # as XlsxWriter leaves it
    assert read(zero).rows[0][1] == "=4*5"
    assert read(edited(zero, b' fullCalcOnLoad="1"', b"")).rows[0][1] == "0"
    assert read(edited(data, b'<c r="B2"', b'<c r="B2" t="str"')).rows[0][1] == ""


def test_merged_names_and_a_wrong_stated_size():
    data = workbook(merged=["A2:A3"], s=[["ligand", "yield"], ["XPhos", 1], [None, 2]])
    assert read(edited(data, b'ref="A1:B3"', b'ref="A1"')).column(0) == ("XPhos", "XPhos")


def test_sheets_that_could_each_be_the_table():
    sheets = {"old": [HEADER, ROWS[0]], "new": [HEADER, ROWS[1]]}
    with pytest.raises(InputError, match="'old' and 'new'"):
        read(workbook(**sheets), ["name"])
    assert read(workbook(hidden=["old"], **sheets), ["name"]).rows == (ROWS[1],)
    assert read_table(read(workbook(**sheets)), ["name"], sheet="new").rows == (ROWS[1],)


def test_frames():
    frame = pd.DataFrame(
        {
            "a": ["NA", None],
            "b": [60.0, np.nan],
            "c": np.float32([0.1, 1]),
            "d": pd.array([1, None]),
        }
    )
    table = read_table(frame)
    assert table.rows == (("NA", "60", "0.1", "1"), ("", "", "1", ""))
    assert table.from_frame
    assert table.sha256 == read_table(frame.copy()).sha256 != read_table(frame[:1]).sha256


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b",,\n \n", "is empty"),
        (b'a,b\n1,2\n"x,3\ny,4\n', "line 3 has a quote"),
        (b"a,b\n1,2\0\0\0", "not text"),
        (b"\xd0\xcf\x11\xe0 old", ".xls"),
        (workbook(s=[["a"]])[:-50], "damaged"),
        (b'[{"a": 1}, 2]', "an object for each row"),
        (b'[{"a":' + b"[" * 100_000, "not valid JSON"),
        (b"a," * 5001, "5,000 columns"),
        (b"a,b\n" + b"\n" * 1_000_000, "1,000,000 rows"),
        (edited(workbook(s=[["a"]]), b'<row r="1"', b'<row r="999999999"'), "1,000,000 rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_refused(data, cause):
    with pytest.raises(InputError, match=r"^file\.csv: ") as caught:
        read(data)
    assert cause in str(caught.value)


def test_sizes_are_refused_before_any_reading(tmp_path, monkeypatch):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(101 * 2**20)
    with pytest.raises(InputError, match="larger than 100 MB"):
        read_table(tmp_path / "big.csv")
    monkeypatch.setattr("platewise_agent.tables.workbook.MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to over"):
        read(workbook(s=[["a"]]))


def test_paths(tmp_path):
    for path, cause in (
        (tmp_path / "none.csv", "does not exist"),
        (tmp_path, "holds no instrument"),
    ):
        with pytest.raises(InputError, match=cause):
            read_table(path)


def test_importing_loads_no_heavy_library():
    heavy = {"pandas", "openpyxl", "rdkit"}
    code = f"import sys, platewise_agent.intake; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
