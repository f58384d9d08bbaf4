"""Each format is read back by a parser that is not ours."""

import ast
import csv
import io
import zipfile
from collections import Counter

import pytest
from bs4 import BeautifulSoup

from platewise_adapters.worklists import bench_sheet, formats_for, worklist
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.loop import Campaign
from tests.bench import cli
from tests.dosed import EVAPORATING, SMALL, campaign_in, totals

AWKWARD = ['=HYPERLINK("x")', "'); import os #", "a;b\u2028A;x", "<script>β</script>", "{0}\\"]
TECAN = {"robot": "tecan", "plate": {"capacity": 300}}


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    cli("init", folder, "--example", "opentrons")
    assert "Warning" not in cli("check", folder)
    cli("propose", folder)
    return Campaign.open(folder)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    factors = {**SMALL["factors"], "base": {"labels": AWKWARD}}
    steps = [SMALL["dosing"]["steps"][0], {**SMALL["dosing"]["steps"][1], "note": "one\nD;two"}]
    folder, plate = tmp_path_factory.mktemp("awkward"), {"size": 20, "format": 96}
    return campaign_in(folder, {"steps": steps}, factors=factors, plate=plate, name=AWKWARD[1])


def saved(campaign, format, tmp_path):
    cli("worklist", campaign.folder, "--plate", 1, "--format", format, "--out", tmp_path / "out")
    return tmp_path / "out"


def planned(campaign):
    found = totals(campaign.plan(1))
    return pytest.approx({well: volume for (_, well), volume in found.items()})


def rows_of(data, **options):
    return list(csv.DictReader(io.StringIO(data.decode(), newline=""), **options))


@pytest.mark.parametrize("which", ["example", "awkward"])
def test_dioscuri_reads_the_gwl(which, request, tmp_path):
    campaign, found = request.getfixturevalue(which), Counter()
    path = saved(campaign, "tecan", tmp_path)
    data = path.read_bytes()
    assert data.count(b"\n") == data.count(b"\r\n")
    path.write_text(data.decode("latin-1"), encoding="locale")  # as dioscuri opens it
    records = pytest.importorskip("dioscuri").read_gwl(path).records
    moves = [record for record in records if record.type_character in "AD"]
    for drawn, given in zip(moves[::2], moves[1::2], strict=True):
        assert (drawn.type_character, given.type_character, drawn.volume) == (
            "A",
            "D",
            given.volume,
        )
        column, row = divmod(int(given.position) - 1, 8)
        found[f"{'ABCDEFGH'[row]}{column + 1}"] += float(given.volume)
    assert found == planned(campaign)
    assert sum(record.type_character == "W" for record in records) == len(moves) // 2


def test_a_gwl_record_by_record(tmp_path):
    steps = [{"add": "base", "equivalents": 1.234, "stock": 1, "liquid_class": "DMSO free"}]
    dosing = {**TECAN, "volume": None, "steps": steps, "new_tip": "stock"}
    factors = {"base": {"labels": ["DBU"]}, "run": {"labels": ["a", "b"]}}
    campaign = campaign_in(tmp_path, dosing, factors=factors, plate={"size": 2, "format": 96})
    assert worklist(campaign, 1, "tecan").data.decode().splitlines()[1:] == [
        "C;Step 1: Add base.",
        "C;DBU 1 M in DMSO",
        "A;Stocks1;;;1;;12.34;DMSO free;;;",
        "D;Reactions;;;1;;12.34;DMSO free;;;",
        "A;Stocks1;;;1;;12.34;DMSO free;;;",
        "D;Reactions;;;9;;12.34;DMSO free;;;",
        "W;",
        "B;",
    ]


def test_kithairon_reads_the_pick_list(tmp_path):
    dosing = {"robot": "echo", "scale": 0.11, "volume": 1.3, "plate": {"capacity": 5}}
    campaign = campaign_in(tmp_path / "c", dosing, plate={"size": 20, "format": 1536})
    picks = pytest.importorskip("kithairon").PickList.read_csv(saved(campaign, "echo", tmp_path))
    found = Counter()
    for pick in picks.data.to_dicts():
        assert pick["Transfer Volume"] % 2.5 == 0 and pick["Source Plate Type"] == "384PP_DMSO2"
        found[pick["Destination Well"]] += pick["Transfer Volume"]
    assert found == dict.fromkeys((well.name for well in campaign.plate(1).wells), 1300)


def test_the_csv_has_every_transfer(example):
    assert formats_for(example.spec) == ("opentrons", "csv", "sheet")
    found = Counter()
    for row in rows_of(worklist(example, 1, "csv").data):
        found[row["well"]] += float(row["volume_uL"])
    assert found == planned(example) and set(found.values()) == {200}


def test_a_site_chooses_its_columns(tmp_path):
    columns = {"Pos": "well", "Vol": "volume", "Mode": {"text": "jet"}, "From": "source_well"}
    options = {"columns": columns, "delimiter": ";", "decimal": ",", "volume_unit": "mL"}
    campaign = campaign_in(tmp_path, {**TECAN, "csv": {**options, "wells": "by column"}})
    rows = rows_of(worklist(campaign, 1, "csv").data, delimiter=";")
    assert rows[-1] == {"Pos": "25", "Vol": "0,07", "Mode": "jet", "From": rows[-2]["From"]}


def test_a_name_outside_the_sites_encoding_is_not_changed(tmp_path):
    options = {"columns": {"Source": {"text": "α"}}, "encoding": "cp1252"}
    with pytest.raises(PlatewiseError, match="cp1252 cannot hold 'α'"):
        worklist(campaign_in(tmp_path, {**TECAN, "csv": options}), 1, "csv")


def test_a_row_for_each_vial_with_solids(tmp_path):
    steps = [
        {"add": "K2CO3", "equivalents": 2, "form": "solid", "by": "robot"},
        *SMALL["dosing"]["steps"],
    ]
    options = {"rows": "vials", "wells": "A01"}
    campaign = campaign_in(tmp_path, {**TECAN, "robot": "other", "steps": steps, "csv": options})
    rows = rows_of(worklist(campaign, 1, "csv").data)
    assert [row["well"] for row in rows] == ["A01", "A02", "A03", "A04"]
    for row in rows:
        assert (row["1: K2CO3 (mg)"], row["4: DMSO (µL)"]) == ("2.764", "70")
        assert sum(float(cell) for name, cell in row.items() if "µL" in name) == 100
    with pytest.raises(PlatewiseError, match="solid"):
        worklist(campaign, 1, "tecan")


def test_a_format_without_pauses_comes_in_parts(tmp_path):
    campaign = campaign_in(tmp_path / "c", {**TECAN, "steps": EVAPORATING})
    data, name = worklist(campaign, 1, "tecan")
    archive = zipfile.ZipFile(io.BytesIO(data))
    assert name == "plate-001-tecan.zip"
    assert [archive.read(part).count(b"\nD;") for part in archive.namelist()] == [4, 8]
    cli("worklist", campaign.folder, "--plate", 1, "--format", "tecan", "--out", tmp_path / "a.gwl")
    assert sorted(path.name for path in tmp_path.glob("*.gwl")) == ["a-part1.gwl", "a-part2.gwl"]


def test_names_stay_text(awkward):
    tree = ast.parse(worklist(awkward, 1, "opentrons").data)
    texts = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    assert all(f"{name} 1 M in DMSO" in texts for name in AWKWARD)
    assert sum(isinstance(node, ast.Import) for node in ast.walk(tree)) == 1
    for format, column in (("csv", "stock"), ("echo", "Sample Name")):
        cells = [row[column] for row in rows_of(worklist(awkward, 1, format).data)]
        assert len(cells) == 60 and '\'=HYPERLINK("x") 1 M in DMSO' in cells
    page = BeautifulSoup(bench_sheet(awkward, 1).data, "html.parser")
    assert page.script is None and all(name in page.text for name in AWKWARD)


def test_the_bench_sheet_of_a_plate_dosed_by_hand(tmp_path):
    factors = {**SMALL["factors"], "temperature": {"values": [80], "unit": "°C"}}
    steps = [SMALL["dosing"]["steps"][0], {"add": "base", "equivalents": 2, "form": "solid"}]
    dosing = {"robot": None, "plate": {"capacity": 300}, "steps": steps}
    campaign = campaign_in(tmp_path, dosing, factors=factors)
    page = BeautifulSoup(bench_sheet(campaign, 1).data, "html.parser")
    assert "Set temperature: 80 °C" in page.text
    assert "1.45\xa0mg (476.73 g/mol) made up to 61\xa0µL in DMSO" in page.text  # 10 × 1.1 + 50
    assert len(page.select("table.map")) == 2
    assert "format sheet" in cli("worklist", tmp_path, "--plate", 1, "--format", "csv", fails=True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--plate", 1, "--format", "tekan"], "did you mean 'tecan'"),
        (["--plate", 2], "there is no plate 2"),
        (["--plate", 1, "--out", "plates/plate-001.csv"], "own files"),
        (["--plate", 1, "--out", "campaign.db"], "own files"),
    ],
)
def test_mistakes(example, monkeypatch, words, message):
    monkeypatch.chdir(example.folder)
    assert message in cli("worklist", ".", *words, fails=True)


def test_a_slot_that_a_gwl_cannot_hold_is_refused(tmp_path):
    campaign = campaign_in(tmp_path, {**TECAN, "plate": {"capacity": 300, "slots": ["a;b"]}})
    with pytest.raises(PlatewiseError, match="no semicolon"):
        worklist(campaign, 1, "tecan")
    with pytest.raises(PlatewiseError, match="not planned for an Opentrons"):
        worklist(campaign, 1, "opentrons")
