"""Whatever is read gives sound results or an error for the user, and a layout changes nothing."""

import csv
import io
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.formats import well_names
from platewise_agent.domain.history import Outcome
from platewise_agent.intake import parse_well
from tests.workbooks import workbook

HEADINGS = (
    "well|Location|row|column|sample name|plate|yield|Yield (%)|ee|yield_predicted|ligand|batch"
    "|additives|temperature|P|IS|name|area|1|2|3|A|B|"
)
CELLS = (
    "A1|a02|1:B|H12|Z9|A|B|1|2|3|0|0.5|45,5|1,234|60|600|-3|<5|trace|n.d.|PENDING|#N/A|=A1|85%"
    "|PPh3|None|0012|LiCl + water|P|IS|Total|Plate 2|kxqzmt-P001-A01|blank|%|# a|||"
)
cells = st.sampled_from(CELLS.split("|")) | st.sampled_from(CELLS.split("|")) | st.text(max_size=5)
OPTIONS = (
    {},
    {"plate": 1},
    {"plate": 1, "quadrant": "A2", "unit": "fraction"},
    {"plate": 2, "map": {"1": "A1", "A1": "Q"}, "nd": "zero", "target": "ee"},
    {"earlier": True, "ignore": ["A1"]},
    {
        "plate": 1,
        "as_run": True,
        "peaks": {
            "yield": {"product": "P", "standard": "IS", "response_factor": "area"}
            | {"standard_equivalents": 1}
        },
    },
)


@st.composite
def sheets(draw):
    header = draw(st.lists(st.sampled_from(HEADINGS.split("|")), max_size=4, unique=True))
    header = (
        draw(st.sampled_from([["well", "yield"], ["", "1", "2"], ["well", "P", "IS"], []])) + header
    )
    rows = st.lists(cells, min_size=max(len(header) - 1, 0), max_size=len(header))
    return [*draw(st.lists(rows, max_size=1)), header, *draw(st.lists(rows, max_size=4))]


def as_csv(rows, separator=","):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(rows)
    return out.getvalue()


def check(bench, data, options):
    with suppress(PlatewiseError):
        readings = bench.read(data, **options)
        for reading in readings:
            assert (reading.value is None) == (reading.outcome is Outcome.FAILED)
            assert reading.value is None or -110 <= reading.value <= 125
            assert reading.well in well_names(96)[:20] or reading.condition
        on_plates = [(r.plate, r.well, r.target) for r in readings if r.well]
        assert len(set(on_plates)) == len(on_plates)


@settings(max_examples=300)
@given(sheets(), st.sampled_from(",;\t"), st.sampled_from(OPTIONS))
def test_any_table(make_bench, rows, separator, options):
    check(make_bench(plates=2, targets={"yield": {}, "ee": {}}), as_csv(rows, separator), options)


WORKBOOK = workbook(s=[["well", "yield"], ["A1", 4], ["A2", "=B2"]])


@given(st.binary(max_size=60), st.integers(0, len(WORKBOOK)))
def test_any_bytes(make_bench, noise, at):
    for data in (
        noise,
        b"well,yield\nA1," + noise,
        WORKBOOK[:at] + noise + WORKBOOK[at + len(noise) :],
    ):
        check(make_bench(), data, {})


@given(st.text(max_size=8) | st.text("ABFPrc0149:-, ", max_size=6))
def test_any_text_is_a_well_or_none(text):
    assert parse_well(text) in (None, *well_names(1536))


yields = st.none() | st.decimals(-10, 125, places=2).map(float)


@given(
    st.lists(yields, min_size=19, max_size=19),
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
    st.sampled_from(["", "%", " %"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["list", "pair", "grid"]),
    st.sampled_from([[], [["Screen at 60 °C, day 2"], []], [["Operator", "JS"]]]),
)
def test_any_way_of_saving(make_bench, numbers, separator, mark, sign, codec, shape, titles):
    expected = dict(zip(well_names(96), [50.0, *numbers], strict=False))
    texts = {w: "" if n is None else f"{n}{sign}".replace(".", mark) for w, n in expected.items()}
    rows = {
        "list": [["Yield", "Well"], *([text, well.lower()] for well, text in texts.items())],
        "pair": [["Row", "Col", "yield"], *([w[0], w[1:], text] for w, text in texts.items())],
        "grid": [
            ["", *range(1, 13)],
            *([row, *(texts.get(f"{row}{c}", "") for c in range(1, 13))] for row in "ABCDEFGH"),
        ],
    }[shape]
    assert make_bench().values(as_csv([*titles, *rows], separator).encode(codec)) == expected
