"""The report, its figures, the workbook and Jupyter's display, through their public names."""

import json
import re
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from platewise import Campaign
from platewise.views.svg import Axis
from tests.bench import SMALL, cli, edit, run_plate, sheet, start

MARKUP = "</title></svg><script>alert(1)</script>"
ODD_NAMES = f"""
name = "<img src=x onerror=alert(1)>"

[plate]
size = 12

[factors."<i>ligand"]
substances = {{ "{MARKUP}" = "CP(C)C", "=1+1" = "CCP(CC)CC", "\\"&amp;" = "P" }}

[factors."../base"]
labels = ["<b>DBU", "@SUM(A1)", "K3PO4", "KOH", "CsF", "NaH", "TMG", "DBN"]

[targets."<u>yield"]
"""
EVERYTHING = """
[plate]
size = 14
reference = 1
controls = [{ condition = { solvent = "THF", salts = [], equivalents = 1 }, wells = ["D6"] }]

[factors.solvent]
substances = { THF = "C1CCOC1", water = "O" }
mix = 2
step = 25

[factors.salts]
substances = { LiCl = "[Li+].[Cl-]", KI = "[K+].[I-]", NaF = "[Na+].[F-]" }
choose = [0, 2]

[factors.equivalents]
range = [1, 3]
step = 0.05

[targets.yield]
measure = "area %"

[targets.impurity]
goal = "min"
unit = "ppm"

[cost]
unit = "€"
prices = { equivalents = 2 }
"""


def page(campaign):
    return BeautifulSoup(campaign.report().read_text(encoding="utf-8"), "html.parser")


def words(element):
    return " ".join(element.get_text(" ").split())


def section(soup, name):
    """The words from a heading to the next of its kind."""
    html = str(soup)
    return words(BeautifulSoup(html.split(f'id="{name}"')[1].split("<h2")[0], "html.parser"))


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    campaign = start(tmp_path_factory.mktemp("usual"), SMALL + 'measure = "area %"')
    run_plate(campaign, [0, None, "<5", 20, 30, 40, 50, 98])
    run_plate(campaign, [61, 62, 63, 64, 65, 66, 67, 88.5])
    campaign.correct(campaign.plate(1).wells[-1].name, 9.8, plate=1, note="misintegrated")
    campaign.propose()
    return campaign


def test_the_answer_comes_first_and_follows_corrections(usual):
    soup = page(usual)
    order = [heading["id"] for heading in soup.select("h2")]
    assert order[0] == "recommendation"
    assert order[1:] == ["answer", "progress", "effects", "unexplored", "trust", "methods"]
    well = usual.plate(2).wells[-1]
    expected = usual.predict(pd.DataFrame([well.condition])).yield_predicted[0]
    answer = section(soup, "answer")
    assert f"Measured yield (area %) 88.5% plate 2 {well.name}, not yet repeated" in answer
    assert f"Expected yield (area %) {expected:.0f}%" in answer
    assert usual.outlook().advice in section(soup, "recommendation")
    drawn = soup.select_one(".card img")
    assert drawn["alt"] == usual.spec.factors["ligand"].substances[well.condition["ligand"]].smiles


def test_a_failed_well_a_zero_a_bound_and_a_prediction_all_look_different(usual):
    figures = usual.figures()
    first, third = (BeautifulSoup(figures[f"plate-00{n}-yield"].svg, "html.parser") for n in (1, 3))
    zero, failed, bound = first.select("[data-well]")[:3]
    assert (zero.circle["fill"], zero.find("text").text, zero.path) == ("#440154", "0", None)
    assert failed.circle["fill"] == "#ffffff" and failed.path and not failed.find("text")
    assert bound.find("text").text == "<5" and "failed" in failed.title.text
    waiting, well = third.select_one("[data-well]"), usual.plate(3).wells[0]
    assert waiting.circle["fill"] == "#ffffff" and not waiting.path
    assert f"predicted {well.estimates['yield'].predicted:.0f}%" in waiting.title.text
    assert well.reason in waiting.title.text
    assert f"base: {well.condition['base']}" in waiting.title.text


def test_the_methods_name_versions_seeds_and_what_was_left_out(usual):
    from importlib.metadata import version

    methods = section(page(usual), "methods")
    for fact in (f"platewise {version('platewise')}", f"RDKit {version('rdkit')}", "45 conditions"):
        assert fact in methods
    assert all(str(plate.seed) in methods for plate in usual.plates())
    assert "1 failed well" in methods and "1 result corrected" in methods
    assert "simulated" not in methods.lower()


def test_the_command_writes_one_file_that_needs_no_other_and_its_figures(usual, tmp_path):
    before = (usual.folder / "campaign.db").read_bytes()
    out = tmp_path / "meeting.html"
    wrote = json.loads(cli("report", usual.folder, "--out", out, "--figures", tmp_path, "--json"))
    soup = BeautifulSoup(out.read_text(encoding="utf-8"), "html.parser")
    addresses = [tag.get("src") or tag["href"] for tag in soup.select("[src], [href]")]
    assert addresses and all(address.startswith(("#", "data:")) for address in addresses)
    assert len(wrote["figures"]) == len(soup.select("svg")) > 5
    for file in wrote["figures"]:
        assert "yield (area %)" in " ".join(ElementTree.parse(file).getroot().itertext())
    assert (usual.folder / "campaign.db").read_bytes() == before


@pytest.mark.parametrize("name", ["campaign.toml", "campaign.db", "report.pdf"])
def test_a_report_replaces_no_other_kind_of_file(usual, name):
    assert "end its name in .html" in cli(
        "report", usual.folder, "--out", usual.folder / name, fails=True
    )


@pytest.mark.parametrize(
    "values", [None, [], [50], [0] * 8, [None] * 8, ["<5"] * 8, [100] * 7 + [104]]
)
def test_a_campaign_with_little_to_say_still_gets_a_report(tmp_path, values):
    campaign = start(tmp_path)
    if values is not None:
        run_plate(campaign, values) if values else campaign.propose()
    soup = page(campaign)
    assert len(soup.select("[data-well]")) == 8 * (values is not None)
    assert not re.search(r"\b(nan|inf)\b", str(soup.main.select("svg")) + words(soup.main))
    assert ("no results for yield" in words(soup)) == (not values or values[0] is None)


def test_rejected_cancelled_and_renamed_things_are_shown_as_they_now_stand(tmp_path):
    campaign = start(tmp_path)
    run_plate(campaign)
    run_plate(campaign, [99] * 8)
    campaign.reject(2)
    run_plate(campaign, [50] * 8)
    campaign.cancel(campaign.propose().number)
    edit(tmp_path, "[targets.yield]", '[targets.conversion]\nwas = "yield"')
    soup = page(campaign)
    titles = [svg["aria-label"] for svg in soup.select("svg:has([data-well])")]
    assert titles == ["Plate 1: conversion", "Plate 2: conversion, rejected", "Plate 3: conversion"]
    assert "Measured conversion 50%" in section(soup, "answer")
    assert "Of 8 results" in section(soup, "trust")


def test_several_goals_sets_mixtures_and_controls(tmp_path):
    campaign = start(tmp_path, EVERYTHING)
    for shift in (0, 1):
        plate = campaign.propose()
        amounts = plate.to_frame().equivalents
        values = {"yield": list(20 * amounts + shift), "impurity": list(100 * amounts + shift)}
        campaign.ingest(sheet(plate, **values), plate.number)
    soup, front = page(campaign), campaign.status().front
    assert f"The Pareto front has {len(front)} conditions" in section(soup, "front")
    assert {"front-impurity-yield", "front-cost-yield"} <= campaign.figures().keys()
    assert "control THF · none · equivalents 1 plate 1: 20% plate 2: 21%" in section(soup, "trust")
    assert "pooled standard deviation is 0.7 points" in section(soup, "trust")


def test_simulated_results_are_labelled_in_every_view(tmp_path):
    assert cli("demo", tmp_path, "--plates", 2).endswith(f"{tmp_path / 'report.html'}\n")
    campaign = Campaign.open(tmp_path)
    assert "SIMULATED" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all("simulated yield" in figure.svg for figure in campaign.figures().values())
    for shown in (campaign, campaign.plate(2), campaign.propose(preview=True)):
        assert "Simulated results" in shown._repr_html_()
    cli("export", tmp_path, tmp_path / "out.xlsx")
    for tab in openpyxl.load_workbook(tmp_path / "out.xlsx"):
        assert any("simulated" in str(value) for row in tab.values for value in row), tab.title


def test_names_stay_text_in_pages_figures_and_workbooks(tmp_path):
    campaign = start(tmp_path / "c", ODD_NAMES)
    for _ in range(2):
        plate = campaign.propose()
        campaign.ingest(sheet(plate, **{"<u>yield": list(range(0, 96, 8))}), plate.number)
    cli("report", campaign.folder, "--figures", tmp_path / "svg")
    report = (campaign.folder / "report.html").read_text(encoding="utf-8")
    for html, scripts in ((report, 1), (campaign._repr_html_(), 0), (plate._repr_html_(), 0)):
        soup = BeautifulSoup(html, "html.parser")
        assert len(soup.select("script")) == scripts and not soup.select("i, u, [onerror]")
        assert MARKUP in soup.get_text() and "<b>DBU" in soup.get_text()
    files = list(tmp_path.rglob("*.svg"))
    assert {file.parent.name for file in files} == {"svg"}
    assert not any(ElementTree.parse(file).findall(".//{*}script") for file in files)
    cli("export", campaign.folder, tmp_path / "out.xlsx")
    cells = [c for tab in openpyxl.load_workbook(tmp_path / "out.xlsx") for r in tab for c in r]
    assert {"=1+1", "@SUM(A1)"} <= {cell.value for cell in cells}
    assert all(cell.data_type in "sn" for cell in cells)


def test_the_workbook_has_results_grids_and_reagents_and_reads_back_unchanged(usual, tmp_path):
    file = tmp_path / "out.xlsx"
    cli("export", usual.folder, file)
    book = openpyxl.load_workbook(file)
    assert book.sheetnames == ["results", "plates", "reagents"]
    results = usual.results()
    assert pd.read_excel(file)["yield"].equals(results["yield"])
    title, _, first_row, *_ = book["plates"].values
    assert (title[0], first_row[:5]) == ("Plate 1: yield (area %)", ("A", 0, "failed", "<5", 20))
    row = pd.read_excel(file, "reagents").set_index("name").loc["PMe3"]
    own = results[results.ligand == "PMe3"]["yield"].dropna()
    assert row.tolist()[1:] == ["CP(C)C", len(own), pytest.approx(own.mean(), 1e-3), own.max()]
    assert not usual.ingest(file).changed


@given(st.lists(st.floats(-1e15, 1e15).map(lambda x: round(x, 9)), min_size=1, max_size=5))
def test_an_axis_has_few_ticks_and_room_for_every_value(values):
    axis = Axis.over(values, 0, 100)
    assert 2 <= len(axis.ticks) <= 10
    assert all(-10 <= axis(value) <= 110 for value in values)
