"""Views that can be read as they are: on paper, in a spreadsheet or in a narrow terminal."""

import csv
import io
import shutil
import subprocess

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from platewise import Campaign
from platewise.views.contents_map import contents_map
from platewise.views.plate_map import plate_map
from platewise.views.report import Report
from platewise.views.svg import short_names
from platewise.views.words import measures
from platewise.views.workbook import campaign_workbook
from tests.bench import cli, edit, run_plate
from tests.unattended import start


def texts(figure, selector="text"):
    return [one.text for one in BeautifulSoup(figure.svg, "html.parser").select(selector)]


def test_an_unmeasured_plate_shows_what_is_in_its_wells(tmp_path):
    campaign = start(tmp_path)
    wells, measure = campaign.propose().wells, measures(campaign.spec)["yield"]
    by_base = contents_map(campaign.state(), 1, measure, "base")
    key = texts(by_base, "g[font-size='11']:last-of-type text")
    names = dict(zip(key[::2], key[1::2], strict=True))
    shown = [names[number] for number in texts(by_base, "[data-well] text")]
    assert shown == [well.condition["base"] for well in wells]
    by_heat = contents_map(campaign.state(), 1, measure, "temperature")
    assert texts(by_heat, "[data-well] text") == [f"{w.condition['temperature']:g}" for w in wells]


def test_a_heat_map_names_the_reagents_of_its_lines_and_best_wells(tmp_path):
    campaign = start(tmp_path)
    edit(tmp_path, "size = 4", "size = 12\nformat = 24")
    edit(tmp_path, 'per = "well"', 'per = "row"')
    wells = run_plate(campaign, [*range(10, 21), 95]).wells
    words = " ".join(texts(plate_map(campaign.state(), 1, measures(campaign.spec)["yield"])))
    best = wells[-1].condition
    assert f"{wells[-1].name}, 95%: {best['ligand']} · {best['base']}" in words
    assert f"A temperature {wells[0].condition['temperature']:g} °C" in words


def test_long_names_stay_apart():
    names = [f"bis(2-diphenylphosphino-{x}-phenyl) ether complex" for x in ("methyl", "ethyl")]
    short = short_names([*names, "dppf"], 17)
    assert len(set(short)) == 3 and max(map(len, short)) <= 17


def test_status_breaks_no_heading_with_three_targets(tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    campaign = start(tmp_path)
    edit(
        tmp_path, "[targets.yield]", "[targets.yield]\n[targets.conversion]\n[targets.selectivity]"
    )
    campaign.propose()
    words = cli("status", tmp_path).split()
    assert {"plate", "state", "failed", "pending", "conversion", "selectivity"} <= {*words}


def test_the_workbook_as_libreoffice_opens_it(tmp_path):
    if not (program := shutil.which("soffice")):
        pytest.skip("needs LibreOffice")
    campaign = start(tmp_path / "c")
    run_plate(campaign, [72.5, "failed", 30])
    campaign.retract("A3")
    (book := tmp_path / "book.xlsx").write_bytes(campaign_workbook(campaign.state(), units=True))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    as_csv = "csv:Text - txt - csv (StarCalc):44,34,76"
    subprocess.run(
        [program, profile, "--headless", "--convert-to", as_csv, "--outdir", tmp_path, book],
        check=True,
        capture_output=True,
    )
    rows = list(csv.DictReader((tmp_path / "book.csv").read_text("utf-8").splitlines()))
    assert [row["yield (%)"] for row in rows] == ["72.5", "", "", ""]
    assert [row["yield_missing"] for row in rows] == ["", "failed", "withdrawn", "pending"]
    assert rows[0]["temperature (°C)"] in ("60", "80", "100")
    assert {row["base"] for row in rows} <= {"DBU", "K3PO4", "None", "0012"}
    assert not campaign.ingest(book, sheet="results", to_come=True).changed


@pytest.mark.parametrize("drafted", [False, True])
def test_imported_rows_keep_their_own_numbers(tmp_path, drafted):
    rows = [
        "AB-017,PMe3,DBU,80,12",
        "AB-009,PEt3,DBU,60,70",
        "AB-021,PEt3,K3PO4,80,5",
        "AB-022,PMe3,K3PO4,60,8",
        "AB-023,PMe3,DBU,100,30",
    ]
    (table := tmp_path / "old.csv").write_text(
        "Exp. no.,ligand,base,temperature,yield\n" + "\n".join(rows) + "\n"
    )
    if drafted:
        cli("init", tmp_path / "c", "--from-table", table)
    else:
        start(tmp_path / "c").ingest(table)
    sheet = pd.read_excel(io.BytesIO(campaign_workbook(Campaign.open(tmp_path / "c").state())))
    assert sheet["experiment"].tolist() == [row[:6] for row in rows]


def test_a_pair_that_only_with_rules_out_is_no_gap(tmp_path):
    (tmp_path / "campaign.toml").write_text(
        '[factors.metal]\nlabels = ["Pd", "Ni", "Cu"]\n[factors.ligand]\nlabels = ["L1", "L2"]\n'
        'only_with = { metal = ["Pd", "Ni"] }\n[targets.yield]\n'
    )
    rows = [
        ("Cu", "n/a", 10),
        ("Pd", "L1", 90),
        ("Pd", "L2", 12),
        ("Ni", "L1", 85),
        ("Ni", "L2", 9),
    ]
    campaign = Campaign.open(tmp_path)
    campaign.ingest(pd.DataFrame(rows * 3, columns=["metal", "ligand", "yield"]))
    found = Report(campaign).findings
    assert found.anchor == ("ligand", "L1")
    assert not any(factor.has_gaps for factor in found.explored)
