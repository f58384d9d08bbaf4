"""What is written reads back the same, here and elsewhere."""

import csv
import io
import json
import unicodedata

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.tables import FORMATS, read_bytes, read_table, table_bytes, write_table

NAMES = ["None", "NA", "0012", "=1+1", "@x", "-78 °C", "+a", "'=b", 'a,"b";c', "µ", "# a", "Total"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_round_trip(tmp_path, suffix):
    frame = pd.DataFrame({"well": "A1", "name": NAMES, "x": [60.0, -0.25, None] * 4})
    write_table(frame, tmp_path / "new" / f"out{suffix}")
    table = read_table(tmp_path / "new" / f"out{suffix}")
    assert table.column(1) == tuple(NAMES)
    assert table.column(2)[:3] == ("60", "-0.25", "")
    assert {path.name for path in (tmp_path / "new").iterdir()} == {
        f"out{suffix}",
        ".platewise-written",
    }


printable = st.characters(exclude_categories=["C", "Zl", "Zp"])
texts = st.text(st.sampled_from(list("'=+-@\",;\t|\n1a ")) | printable, max_size=8)


@given(st.lists(st.tuples(texts, st.floats(allow_infinity=False, allow_nan=False)), min_size=1))
def test_any_text_and_number_comes_back(rows):
    rows = [(unicodedata.normalize("NFC", text.strip()), number) for text, number in rows]
    frame = pd.DataFrame(rows, columns=["name", "x"])
    frame.insert(0, "well", "A1")
    for suffix in (".csv", ".tsv", ".json"):
        table = read_bytes(table_bytes(frame, suffix), "out", ["well"])
        assert [(row[1], table.number(i, 2)) for i, row in enumerate(table.rows)] == rows


def test_text_never_becomes_a_formula():
    frame = pd.DataFrame({"=h": ["=1+1", "-A1", " @x"], "x": [-1.5, 2, 3]})
    rows = list(csv.reader(io.StringIO(table_bytes(frame).decode())))
    assert rows == [["'=h", "x"], ["'=1+1", "-1.5"], ["'-A1", "2"], ["'@x", "3"]]
    sheet = load_workbook(io.BytesIO(table_bytes(frame, ".xlsx"))).active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert [cell.value for cell in sheet["B"][1:]] == [-1.5, 2, 3]


def test_a_byte_order_mark_only_where_excel_needs_one():
    assert table_bytes(pd.DataFrame({"a": ["b"]})) == b"a\r\nb\r\n"
    data = table_bytes(pd.DataFrame({"a": ["60 °C"]}))
    assert data.startswith(b"\xef\xbb\xbf")
    assert pd.read_csv(io.BytesIO(data))["a"][0] == "60 °C"


def test_json_has_null_for_what_is_missing():
    frame = pd.DataFrame({"a": [1.0, None]})
    assert json.loads(table_bytes(frame, ".json")) == [{"a": 1}, {"a": None}]


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken.csv").mkdir()
    for name, cause in (
        ("out.pdf", "cannot write this format"),
        ("taken.csv", "is a folder"),
    ):
        with pytest.raises(PlatewiseError, match=cause):
            write_table(pd.DataFrame({"a": [1]}), tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["taken.csv"]
