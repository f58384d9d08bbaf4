"""Lists, row and column pairs, grids, sheets and analysis plates."""

import pandas as pd
import pytest

from platewise_agent.intake import parse_well, sample_list
from tests.workbooks import workbook

CLEAN = {"A1": 45.5, "A2": 0, "B1": None, "B2": 12}


@pytest.mark.parametrize(
    "text", ["B7", "b07", "B007", "B 7", "B-7", "7:B", "7B", "P1-B7", "2:B,7", "r02c07"]
)
def test_spellings_of_a_well(text):
    assert parse_well(text) == "B7"


@pytest.mark.parametrize("text", ["", "7", "4:1", "A0", "A49", "AG1", "A1A", "A1-A3", "B٧"])
def test_what_is_no_well(text):
    assert parse_well(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "Well;Yield (%)\r\na01;45,5\r\na02;0\r\nb01;\r\nb02;12\r\n",
        "Yield report\nOperator,JS\n\nwell,yield\n,%\nA1,45.5\nA2,0\n\nB1\nB2,12\n\nMean,19.2\n",
        "Row\tColumn\tyield\nA\t1\t45.5\nA\t2\t0\nB\t1\t\nB\t2\t12\nExported by LC 3\n",
        "row,col,yield\n1,1,45.5\n1,2,0\n2,1,\n2,2,12\n",
        "Location,yield\n1:A,45.5\n2:A,0\n1:B,#VALUE!\n2:B,12\n",
        "Sample,Position,yield\nblank,H12,0\nx,A1,45.5\ny,A2,0\nz,B1,\nw,B2,12\n",
        "well,yield\nA1,45.5\nA2,\nB1,\nwell,yield\nA2,0\nB2,12\nA1,45.50\nH12,\n",
        "Well #,yield\nA1,45.5\nA2,0\nB1,\nB2,12\nAverage of all,19\nn,3\n\nAnalyst,JS\n,57.5\n",
        "well  yield\nA1    45,5\nA2    0\nB1    n/a\nB2    12\n",
        "| well | yield |\n|---|---|\n| A1 | 45.5 |\n| A2 | 0 |\n| B1 | |\n| B2 | 12 |\n",
        "Screen at 60 °C\n,1,2\nA,45.5,0\nB,,12\n",
        "Yield of fraction 2\n,1,2\nA,45.5,0\nB,,12\n",
        ",1,2\nA,45.5,0\nB,,12\n",
        "1,2\nA,45.5,0\nB,,12\n",
        "Screen 4\nYield (%)\n\n;;01;02;03\n;a;45,5;0\n\n;b;;12\n;Mean;45,5;6\n",
        ",A,B\n1,45.5,\n2,0,12\n",
        "ligand,1,2\nA,x,y\nB,x,y\n\nPredicted yield\n,1,2\nA,9,9\n\nyield,1,2\nA,45.5,0\nB,,12\n",
        "conversion,1,2,,yield,1,2\nA,99,3,,A,45.5,0\nB,7,50,,B,,12\n",
        '[{"well":"A1","yield":45.5},{"well":"A2","yield":0},{"well":"B1"},{"well":"B2","yield":12}]',
    ],
)
def test_layouts_give_the_same_results(bench, text):
    assert {well: v for well, v in bench.values(text).items() if well[1] != "3"} == CLEAN


@pytest.mark.parametrize(
    "text",
    [
        ",1,2,5,6\nA,10,20,50,60\n",
        ",1,2,,5,6\nA,10,20,,50,60\n",
        ",1,2,,5,6,mean\nA,10,20,,50,60,35\n",
        "yield,1,2,,conversion,5,6,,yield,5,6\nA,10,20,,A,9,9,,A,50,60\n",
        ",1,2,,,5,6\nA,10,20,,A,50,60\n",
    ],
)
def test_a_grid_goes_on_past_a_gap_in_its_columns(bench, text):
    assert bench.values(text) == {"A1": 10, "A2": 20, "A5": 50, "A6": 60}


@pytest.mark.parametrize(
    "text",
    [
        "well,vial,yield\nA1,7,45,\nA2,8,3,\n",
        "well,vial,yield,,,\nA1,7,45,,mean,24\nA2,8,3,cloudy,,\n",
        "well,vial,yield,notes\nA1,7,45,2 drops\nA2,8,3\n",
    ],
)
def test_whole_numbers_side_by_side_are_no_decimal(bench, text):
    assert bench.values(text) == {"A1": 45, "A2": 3}


def test_a_pivoted_frame_is_a_grid(bench):
    assert bench.values(pd.DataFrame([[45.5, 0], [None, 12]], ["A", "B"], [1, 2])) == CLEAN


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("well,yield\nA1,4\nH12,0\n", "row 3: H12 is not a filled well of plate 1"),
        ("well,yield\nA1,4\nZ99,5\n", "row 3: 'Z99' is not a well"),
        ("well,yield\nA1,4\n,5\nA2,3\n", "row 3: has a result but no well"),
        ("well,yield\nA1,4\na01,5\n", "A1 has 5 here and 4 in row 2"),
        ("well,yield\nA1,45,5\nA2,3\n", "row 2 has more cells than the header"),
        ("well,yield,\nA1,45,5\nA2,3,\n", "45,5 may be one number"),
        ("well,yield,\nA1,<0,5%\nA2,3,\n", "row 2: <0,5% may be one number"),
        ("well,yield,notes\nA1,45,5\nA2,3\n", "row 2: 45,5 may be one number"),
        ("well,yield,vial\nA1,45,5,\nA2,3,\n", "row 2: 45,5 may be one number"),
        ("well,temperature,yield,\nA1,60,5,4.5\n", "row 2: 60,5 may be one number"),
        (",1,2,\nA,45,5,3\n", "row 2 has more cells"),
        (",1,2,,4\nA,4,5,60,7\n", "row 2 has more cells"),
        (",1,2,2,4\nA,4,5,6,7\n", "A2 has 6 here and 5"),
        (",1,2\nA,4,5\nRow B,6,7\n", "row 3: 'Row B' is not a row"),
        (",1,2\nA,4,5\nsecond block,,\nB,6,7\n", "row 3: 'second block' is not a row"),
        (",1,3,5\nA,4,5,6\n", "A grid needs 1, 2, 3"),
        ("well,yield\nA1,4\ncontrol,5\n", "'control' is not a well"),
        ("well,yield\nA1,4\n\nZ99,5\n", "'Z99' is not a well"),
        ("With 5 mol% Pd\n,1,2\nA,0.4,0.5\n", "--unit"),
        ("well,yield\n1,45\n2,3\n", "--map"),
        ("well,yield\nP1-A1,45\nP2-A2,3\n", "several plates"),
        ("well,yeild\nA1,4\n", "did you mean 'yeild'"),
        ("well,yield\n", "no results"),
        ("yield\n4\n", "no column of wells"),
        (",1,2\nA,45,5,3\n", "row 2 has more cells"),
        (",1,2\nA,4,5\n,6,7\nC,8,9\n", "row 3: '' is not a row"),
        (",1,2\nA,4,500\n", "row 2, well A2: 500 is outside"),
        (",1,2\nA,0.4,0.5\n", "--unit"),
        (",1,2\nA,,\nB,,\n", "no results"),
        ("Conversion (%)\n,1,2\nA,4,5\n", "--target"),
        ("Area %\n,1,2\nA,4,5\n", "--target"),
        (",1,2\nA,4,5\n\n,1,2\nA,6,7\n", "A1 has 6 here and 4"),
    ],
)
def test_refusals_name_the_place_and_the_cause(bench, text, cause):
    assert cause in bench.refusal(text)


def test_ignored_wells_are_not_read(bench):
    assert bench.values("well,yield\nA1,4\nH12,900\n", ignore=["h12"]) == {"A1": 4}


def test_a_grid_for_each_target(make_bench):
    bench = make_bench(targets={"yield": {}, "ee": {}})
    readings = bench.read("Screen\nYield\n,1,2\nA,40,50\n\nee (%)\n,1,2\nA,90,-80\n")
    assert [(r.target, r.value) for r in readings if r.well == "A2"] == [("yield", 50), ("ee", -80)]
    assert "--target" in bench.refusal(",1,2\nA,4,5\n")
    assert {r.target for r in bench.read(",1,2\nA,4,5\n", target="ee")} == {"ee"}


def test_sheets(make_bench):
    bench, head = make_bench(plates=2), ["well", "yield"]
    notes = [["Notes on the yield"], ["a", "b", "c"], [1, 2, 3]]
    assert bench.values(workbook(notes=notes, data=[head, ["A1", 4]]), plate=1) == {"A1": 4}
    summary = [["ligand", "yield"], ["PPh3", 4]]
    assert bench.values(workbook(data=[head, ["A1", 4]], means=summary), plate=1) == {"A1": 4}
    rivals = workbook(raw=[head, ["A1", 4]], corrected=[head, ["A1", 5]])
    assert "sheet 'corrected', row 2" in bench.refusal(rivals, plate=1)
    assert bench.values(rivals, plate=1, sheet="Corrected") == {"A1": 5}
    assert "no sheet 'x'" in bench.refusal(rivals, plate=1, sheet="x")
    each = workbook(Plate_2=[head, ["A1", 4]], Plate_1=[[None, 1, 2], ["A", 5, 6]])
    assert [(r.plate, r.value) for r in bench.read(each)] == [(2, 4), (1, 5), (1, 6)]


def test_a_quadrant_of_a_larger_analysis_plate(make_bench):
    bench = make_bench(results={"quadrant": "B2"})
    text = "Location,yield\n1:A,99\n2:B,10\n24:B,20\n2:D,30\n"
    assert bench.values(text) == {"A1": 10, "A12": 20, "B1": 30}
    assert [sample_list(bench.plates[0])["position"][n] for n in (0, 11, 12)] == ["B2", "B24", "D2"]
    assert "not of quadrant B2" in bench.refusal("well,yield\nB1,4\nB2,5\n")


def test_a_map_of_the_analysis_plate(bench, tmp_path):
    path = tmp_path / "map.csv"
    path.write_text("Analysis well;Reaction well\nC01;a1\n17;A2\nC3;\n", encoding="utf-8")
    assert bench.values("vial,yield\nC1,10\n17,20\nC3,99\n", map=path) == {"A1": 10, "A2": 20}
    assert "'A1' is not in the map" in bench.refusal("well,yield\nA1,10\n", map=path)
