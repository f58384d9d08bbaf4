"""Reports come in by every door, and their peaks and doubts reach every view."""

import io
import json
import zipfile

import pytest

from platewise import Campaign
from platewise.views.report import Report
from platewise_agent.analysis.unknowns import recurring_unknowns
from platewise_agent.intake import sample_name
from platewise_agent.tables import read_bytes
from platewise_campaigns.benchmarks.peaks.plates import HALIDE, PRODUCT
from platewise_campaigns.benchmarks.peaks.reports import openlynx
from tests.bench import cli
from tests.chromatograms import REACTION, awaiting, chemstation, run
from tests.unattended import drop, start, yields

SETTINGS = f"""
[reaction]
product = "{PRODUCT}"
substrates.halide = "{HALIDE}"
[results]
compounds = {{ product.time = 1.0, halide.time = 0.7, standard.time = 1.5 }}
peaks.yield = {{ standard = "standard", response_factor = 1, standard_equivalents = 1 }}
"""
AREAS, YIELDS = (400, 0, 800, 100), [40, 0, 80, 10]
LOST = {"product": 0, "halide": 0, "other": 950}


def zipped(wells):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for well in wells:
            archive.writestr(f"{well.name}.D/Report.TXT", chemstation(well).encode("utf-16"))
    return data.getvalue()


def test_a_campaign_runs_from_what_is_dropped_in_its_folder(tmp_path):
    campaign, wells = start(tmp_path, f"plates = 4\n{SETTINGS}"), run(*AREAS)
    campaign.refits = False
    campaign.step()
    text = openlynx(wells).encode()
    drop(campaign, "plate-001.rpt", text[:-100], age=5)
    assert "never ends" in campaign.step().waiting and not yields(campaign)
    drop(campaign, "plate-001.rpt", text)
    campaign.run(4)
    drop(campaign, "plate-002.zip", zipped(run(410, 0, 700, 200)))
    campaign.run(4)
    (tmp_path / "results" / "plate-003").mkdir()
    for well in run(500, 300, 820, 0):
        assert not yields(campaign, 3)
        drop(campaign, f"plate-003/{well.name}.txt", chemstation(well).encode(), age=100)
        campaign.run(4)
    for count, well in enumerate(run(0, 600, 790, 350), start=1):
        name = sample_name(campaign.plate(4), well.name)
        drop(campaign, f"{name}.lcd", b"\0")
        drop(campaign, f"{name}.txt", chemstation(well, name).encode(), age=100)
        said = campaign.run(4)[-1]
        assert f"has {count} of 4 samples" in said.waiting or (count == 4 and said.finished)
    assert yields(campaign) == [*YIELDS, 41, 0, 70, 20, 50, 30, 82, 0, 0, 60, 79, 35]
    assert not campaign.inbox().aside()
    drop(campaign, "plate-004.lcd", b"\0")
    campaign.step()
    assert "raw instrument data" in str(campaign.inbox().aside())


def test_a_doubt_keeps_a_well_out_of_the_model_until_it_is_accepted(tmp_path):
    campaign = start(tmp_path, SETTINGS)
    campaign.propose()
    (file := tmp_path / "run.rpt").write_text(openlynx(run(*AREAS, A2=LOST)), encoding="utf-8")
    assert "halide is consumed" in cli("ingest", tmp_path, file, "--plate", 1)
    [doubt] = campaign.status().doubts
    assert doubt.wells == ("A2",) and "1.25 min" in doubt.text
    assert sorted(one.value for one in campaign.history().observations) == [10, 40, 80]
    assert "halide is consumed" in Report(campaign).html()
    peaks = json.loads(cli("peaks", tmp_path, "A2", "--plate", 1, "--json"))
    assert [(p["compound"], p["mz"]) for p in peaks] == [("unknown", 130.1), ("standard", 155.1)]
    assert "130.1" in cli("peaks", tmp_path, "--plate", 1)
    campaign.accept(1, wells=["A2"])
    assert len(campaign.history().observations) == 4
    assert Campaign.open(tmp_path).peaks().equals(campaign.peaks())


def test_a_later_file_adds_its_injections_once(tmp_path):
    campaign = start(tmp_path, SETTINGS)
    campaign.refits = False
    campaign.propose()
    files = [
        openlynx(run(first, 0, third, 100)) for first, third in ((400, 800), (420, 500), (440, 800))
    ]
    for n in (0, 1, 1, 2):
        campaign.ingest(read_bytes(files[n].encode(), f"run-{n}"), 1, replicates=True)
    assert yields(campaign) == [42, 0, pytest.approx(80), 10]
    assert campaign.peaks("A1", 1)["injection"].max() == 3


def test_a_recurring_unknown_is_listed_with_what_favours_it():
    ligands = ["XPhos", "SPhos", "RuPhos", "PPh3"]
    factors = {"ligand": {"labels": ligands}, "n": {"values": list(range(12))}}
    campaign = awaiting(
        48,
        [{"ligand": ligands[i % 4], "n": i // 4} for i in range(48)],
        factors=factors,
        reaction=REACTION,
        results={"compounds": {"standard": {"mz": 155.1}}},
    )
    wells = campaign.plate(1).wells
    special = {w.name: {"other": 250} for w in wells if w.condition["ligand"] == "PPh3"}
    special |= {name: {"isomer": 50} for name in ("A1", "B6", "C3", "D10")}
    campaign.ingest(read_bytes(openlynx(run(*range(20, 980, 20), **special)).encode(), "run"), 1)
    other, isomer = recurring_unknowns(campaign.state())
    assert (other.mz, other.wells, other.most) == (130.1, 12, 20)
    assert [(cause.condition, cause.elsewhere) for cause in other.causes] == [("ligand PPh3", 0)]
    assert (isomer.remark, isomer.causes) == ("has the mass of product", ())
    report = Report(campaign)
    assert "ligand PPh3 (20.0 and 0.0)" in report.html()
    assert "A4: unknown 20.0 area %" in report.figures()["plate-001-peaks"].svg


def test_a_report_that_grows_is_checked_again_as_a_whole(tmp_path):
    campaign = start(tmp_path, SETTINGS)
    campaign.refits = False
    campaign.step()
    wells = run(*AREAS, A1={"product": 160, "halide": 240, "standard": 400})
    for count, doubted in ((2, False), (4, True)):
        drop(campaign, "plate-001.rpt", openlynx(wells[:count]).encode())
        campaign.step()
        first = campaign.state().experiments[0].values["yield"]
        assert (first.value, "standard has 40%" in first.doubt) == (40, doubted)
    assert yields(campaign, 1) == YIELDS
