"""What a cell says, and which column is a target's."""

import numpy as np
import pandas as pd
import pytest

from platewise_agent.domain.history import Outcome
from tests.workbooks import workbook


def cell(text, heading="yield"):
    return f'well,{heading}\nA1,"{text}"\nA2,50\n'


@pytest.mark.parametrize(
    ("text", "outcome", "value"),
    [
        *[(text, Outcome.MEASURED, 45.5) for text in ("45.5", "45,5", "45.5 %", "~45.5", "4.55E1")],
        *[(text, Outcome.MEASURED, 0) for text in ("0", "0%", "not detected", "No reaction")],
        *[(text, Outcome.FAILED, None) for text in ("", "#DIV/0!", "#N/A", "n/a", "NaN", "-")],
        *[(text, Outcome.BELOW, 5) for text in ("<5", "< 5%", "≤5", "trace", "Traces", "<LOQ")],
        (">99", Outcome.ABOVE, 99),
        ("quant.", Outcome.ABOVE, 95),
        ("−10", Outcome.MEASURED, -10),
        ("125", Outcome.MEASURED, 125),
        ("12,345", Outcome.MEASURED, 12.345),
    ],
)
def test_cells(bench, text, outcome, value):
    first = bench.read(cell(text))[0]
    assert (first.outcome, first.value, first.raw) == (outcome, value, text)
    assert first.place == "row 2, column 'yield'"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("125.1", "outside -10 to 125"),
        ("-10.5", "outside"),
        ("<500", "outside"),
        ("inf", "not a number"),
        ("1e999", "too large"),
        ("4_5", "not a number"),
        ("40-50", "not a number"),
        ("05-Apr", "date"),
        ("n.d.", "--nd zero or --nd failed"),
    ],
)
def test_refused_cells(bench, text, cause):
    message = bench.refusal(cell(text))
    assert "results.csv: row 2, column 'yield'" in message
    assert cause in message


def test_every_fault_is_reported_at_once(bench):
    assert "3 problems" in bench.refusal("well,yield\nA1,x1\nA2,300\nA3,4\nA4,300\n")


def test_nd_is_what_the_user_says(bench, make_bench):
    assert bench.values(cell("ND"), nd="zero")["A1"] == 0
    assert make_bench(results={"nd": "failed"}).values(cell("n.d."))["A1"] is None


def test_pending_is_no_result(bench):
    assert bench.values(cell("PENDING")) == {"A2": 50}


def test_fractions_need_their_unit(bench):
    text = "well,{}\nA1,0.85\nA2,0\nA3,\n"
    assert "--unit" in bench.refusal(text.format("yield"))
    assert bench.values(text.format("yield"), unit="fraction")["A1"] == 85
    assert bench.values(text.format("yield"), unit="percent")["A1"] == 0.85
    assert bench.values(text.format("Yield (fraction)"))["A1"] == 85
    assert bench.values(text.format("Yield (%)"))["A1"] == 0.85
    assert bench.values("well,yield\nA1,0.8%\nA2,0.1%\n")["A1"] == 0.8
    assert bench.values("well,yield\nA1,0\nA2,0\n") == {"A1": 0, "A2": 0}


def test_a_dead_plate_is_no_column_of_fractions(bench):
    assert bench.values("well,yield\nA1,<1\nA2,0\n") == {"A1": 1, "A2": 0}


def test_fractions_are_suspected_among_percent_signs_and_just_over_one(bench):
    assert "--unit" in bench.refusal("well,yield\nA1,85%\nA2,0.45\n")
    rows = "".join(f"A{i},0.{i}\n" for i in range(1, 9))
    assert "--unit" in bench.refusal(f"well,yield\n{rows}A9,1.03\n")


def test_a_frame_is_in_percent_whatever_the_files_are(make_bench):
    bench = make_bench(results={"unit": "fraction", "quadrant": "B2", "columns": {"yield": "P"}})
    frame = pd.DataFrame({"well": ["A1", "A2"], "yield": [0.3, np.nan]})
    assert bench.values(frame) == bench.values(frame.set_index("well")) == {"A1": 0.3, "A2": None}


def test_excel_percent_cells(bench):
    rows = [["well", "yield"], ["A1", (0.857, "0%")], ["A2", (0.003, "0.0%")], ["A3", (7, '0"%"')]]
    assert bench.values(workbook(s=rows)) == {"A1": 85.7, "A2": 0.3, "A3": 7}


def test_a_formula_without_a_value_is_not_a_failed_well(bench):
    assert "no saved value" in bench.refusal(workbook(s=[["well", "yield"], ["A1", "=4*5"]]))


@pytest.mark.parametrize(
    "heading",
    ["YIELD", "Yield (%)", "Yield [%]", "% yield", "yield_pct", "Yield / %", "UPLC assay yield"],
)
def test_headings(bench, heading):
    assert bench.values(cell("45", heading))["A1"] == 45


@pytest.mark.parametrize(
    "heading",
    ["yield_predicted", "Yield (predicted)", "Yield (mg)", "byproduct yield", "Yield (area %)"],
)
def test_headings_that_are_not_the_yield(bench, heading):
    assert "yield" in bench.refusal(cell("45", heading))


def test_predictions_are_refused_even_when_asked_for(bench):
    for heading in ("yield_predicted", "yield_high"):
        assert "never results" in bench.refusal(cell("45", heading), columns={"yield": heading})


def test_two_columns_for_one_target(bench):
    for rival in ("yield", "Yield (%)"):
        assert "could each be yield" in bench.refusal(f"well,yield,{rival}\nA1,4,5\n")
    assert bench.values("well,yield,yield\nA1,4,4\n") == {"A1": 4}
    assert bench.values("well,yield,Yield (%)\nA1,,4\n") == {"A1": 4}
    assert bench.values("well,Yield (mg),Yield (%)\nA1,9,4\n") == {"A1": 4}
    assert bench.values("well,yield,Yield (%)\nA1,9,4\n", columns={"yield": "Yield (%)"})["A1"] == 4


def test_measures_are_never_pooled(make_bench):
    assay = make_bench(targets={"yield": {"measure": "assay yield"}})
    area = make_bench(targets={"yield": {"measure": "area %"}})
    both = "well,Assay yield (%),Product area %,SM area %\nA1,40,70,20\n"
    assert (assay.values(both), area.values(both)) == ({"A1": 40}, {"A1": 70})
    assert "never pooled" in assay.refusal(cell("45", "Yield (LCAP)"))
    assert "never pooled" in assay.refusal(cell("45", "Isolated yield"))
    assert "never pooled" in assay.refusal(cell("2", "P/STD"), columns={"yield": "P/STD"})
    assert "never pooled" in area.refusal(cell("45", "Assay yield"))
    assert area.spec.targets["yield"].label("yield") == "yield (area %)"


def test_other_targets_keep_their_own_units(make_bench):
    bench = make_bench(targets={"mass": {"unit": "mg"}})
    assert bench.values("well,Mass (mg)\nA1,0.4 mg\nA2,0.5\n") == {"A1": 0.4, "A2": 0.5}
    assert "is in g" in bench.refusal(cell("4", "Mass (g)"))
    assert "could be 1234 or 1.234" in bench.refusal(cell("1,234", "mass"))


def test_a_second_target_left_empty_is_still_to_come(make_bench):
    bench = make_bench(targets={"yield": {}, "ee": {}})
    assert [r.target for r in bench.read("well,yield,ee\nA1,40,\nA2,,\n")] == ["yield", "yield"]
    assert bench.values("well,ee (%)\nA1,-92\nA2,trace\n") == {"A1": -92, "A2": None}
