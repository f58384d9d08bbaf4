"""What a table says beside its numbers survives the way from one campaign or sheet to another."""

import pandas as pd
import pytest
from typer.testing import CliRunner

from platewise import Campaign, PlatewiseError
from platewise.cli import app

SPEC = """
plate.size = 6
factors.ligand.labels = ["L1", "L2", "L3", "L4", "L5", "L6"]
factors.loading.values = [1, 2, 4]
targets.yield.measure = "assay yield"
"""


def run(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)))
    assert done.exit_code == 0, done.output
    return done.stdout


@pytest.fixture
def start(tmp_path):
    def make(name, spec=SPEC):
        (tmp_path / name).mkdir()
        (tmp_path / name / "campaign.toml").write_text(spec, encoding="utf-8")
        return Campaign.open(tmp_path / name)

    return make


def measure(campaign, values, **columns):
    plate = campaign.propose()
    frame = plate.to_frame()[["well"]].assign(**{"yield": values}, **columns)
    return campaign.ingest(frame, plate=plate.number)


@pytest.fixture
def old(start):
    """A good plate, one that was rejected, and one that has not been run."""
    campaign = start("old")
    measure(campaign, [10, 20, 30, 40, 50, "<5"])
    measure(campaign, [91, 92, 93, 94, 95, 96])
    campaign.reject(2)
    campaign.propose()
    return campaign


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".json"])
def test_an_export_brings_only_the_results_that_count(old, start, tmp_path, suffix):
    file = tmp_path / f"old{suffix}"
    run("export", old.folder, file)
    new = start("new")
    assert "set aside: 6" in run("ingest", new.folder, file)
    run("init", tmp_path / "drafted", "--from-table", file)
    for campaign in (new, Campaign.open(tmp_path / "drafted")):
        found = campaign.results().dropna(subset="yield")
        assert found["yield"].tolist() == [10, 20, 30, 40, 50, 5]
        assert found["yield_bound"].tolist() == [""] * 5 + ["below"]
        assert campaign.status().targets == {"yield": "assay yield"}
        assert list(campaign.spec.factors) == ["ligand", "loading"]
    assert len(new.results()) == 6


def test_a_campaign_with_plates_says_how_to_import_an_export(old, start):
    new = start("new", "seed = 5" + SPEC)
    new.propose()
    with pytest.raises(PlatewiseError, match="--earlier"):
        new.ingest(old.results())
    assert new.ingest(old.results(), earlier=True).imported == 6


def test_simulated_results_stay_simulated_until_retracted(start, tmp_path):
    file = tmp_path / "mixed.csv"
    file.write_text(
        "ligand,loading,yield,origin\nL1,1,40,simulated\nL2,2,60,entered\nL3,1,9,entered\n"
    )
    new = start("new")
    assert "now labelled simulated" in run("ingest", new.folder, file)
    run("init", tmp_path / "drafted", "--from-table", file)
    for campaign in (new, Campaign.open(tmp_path / "drafted")):
        assert campaign.status().simulated
        assert campaign.results()["origin"].tolist() == ["simulated", "entered", "entered"]
    new.retract("earlier-1")
    assert not new.status().simulated
    with pytest.raises(PlatewiseError, match=r"row 2.*is marked simulated"):
        new.ingest(file, replicates=True)


@pytest.mark.parametrize("heading", ["status", "Well status", "QC", "yield_status"])
def test_a_status_of_failed_overrules_the_number(start, heading):
    campaign = start("new")
    status = ["ok", "FAILED", "", "clogged tip", "no error", "injection failed"]
    done = measure(campaign, [0, 98, 30, 0, 50, 999], **{heading: status})
    assert (done.recorded, done.failed) == (3, 3)
    assert done.notes == ("Results taken for failed, as their status says: 3.",)
    assert campaign.results()["yield"].dropna().tolist() == [0, 30, 50]
    assert campaign.results(details=True)["yield_raw"][1] == "98, marked 'FAILED'"


@pytest.mark.parametrize(("failed", "kept"), [(range(6), 6), ((0, 11), 10)])
def test_a_flag_means_what_it_says_whichever_results_it_is_on(tmp_path, failed, kept):
    rows = [
        {"ligand": f"L{i % 4}", "base": f"B{i % 3}", "yield": 7 * i, "status": "ok"}
        for i in range(12)
    ]
    for i in failed:
        rows[i]["status"] = "failed"
    pd.DataFrame(rows).to_csv(tmp_path / "old.csv", index=False)
    run("init", tmp_path / "new", "--from-table", tmp_path / "old.csv")
    assert Campaign.open(tmp_path / "new").status().measured == kept


def test_conditions_find_their_wells_on_the_plate_that_is_named(start):
    campaign = start("new")
    frame = campaign.propose().to_frame()[["ligand", "loading"]].assign(**{"yield": range(6)})
    with pytest.raises(PlatewiseError, match="no well of plate 1 is left"):
        campaign.ingest(pd.concat([frame, frame[:1]]), plate=1)
    assert campaign.ingest(frame[::-1], plate=1).completed == (1,)
    assert campaign.results()["yield"].tolist() == list(range(6))


def test_another_campaigns_numbers_are_not_taken_for_logged_settings(start):
    spec = "plate.size = 8\ntargets.yield = {}\n" + "".join(
        f"factors.{name}.values = [1, 2, 3, 4]\n" for name in "abc"
    )
    ours, theirs = start("ours", spec), start("theirs", "seed = 1\n" + spec)
    measure(theirs, range(10, 18))
    ours.propose()
    with pytest.raises(PlatewiseError, match=r"most wells have other levels.*--earlier"):
        ours.ingest(theirs.results())
    assert ours.status().measured == 0


def test_a_dead_plate_at_new_settings_is_doubted_and_pointed_out(start):
    spec = "plate.reference = 2\n" + SPEC + "factors.heat = {{ values = [{}], unit = '°C' }}"
    campaign = start("new", spec.format("80, 90"))
    measure(campaign, [10, 20, 30, 40, 50, 80])
    (campaign.folder / "campaign.toml").write_text(spec.format("40, 50"), encoding="utf-8")
    measure(campaign, [0, 1, 0, 2, 0, 0])
    status = campaign.status()
    assert status.measured == 6
    assert "Plate 2 is doubted" in status.notes[0]
    campaign.accept(2)
    assert (campaign.status().measured, campaign.doubts(2)) == (12, [])


@pytest.mark.parametrize("kind", ["labels", "substances"])
def test_a_retired_part_of_a_mixture_is_still_read(start, kind):
    spec = "plate.size = 6\ntargets.yield = {}\nfactors.solvent = { mix = 2, step = 50, %s = %s }"
    campaign = start("new", spec % (kind, ["THF", "DMF", "toluene"]))
    measure(campaign, [10, 20, 30, 40, 50, 80])
    (campaign.folder / "campaign.toml").write_text(spec % (kind, ["DMF", "toluene", "water"]))
    asked = pd.DataFrame({"solvent": ["THF/DMF 50:50", "THF"]})
    assert campaign.predict(asked)["yield_predicted"].between(0, 100).all()
    assert campaign.ingest(asked.assign(**{"yield": [33, 44]})).imported == 2
    assert not any("THF" in well.condition["solvent"] for well in campaign.propose().wells)


@pytest.mark.parametrize(
    "column",
    [{"failed": [True, False] * 3}, {"Exclude": ["x", ""] * 3}, {"valid": ["no", "yes"] * 3}],
)
def test_a_tick_spoils_a_well(start, column):
    campaign = start("new")
    measure(campaign, [10, 20, 30, 40, 50, 60], **column)
    assert campaign.results()["yield"].dropna().tolist() == [20, 40, 60]


def test_a_unit_or_measure_beside_the_results_must_be_the_targets(start):
    campaign = start("new")
    frame = campaign.propose().to_frame()[["well"]].assign(**{"yield": 45})
    for column, fault in (({"unit": "mg"}, "is in mg"), ({"Measure": "LCAP"}, "holds area %")):
        with pytest.raises(PlatewiseError, match=fault):
            campaign.ingest(frame.assign(**column))
    assert campaign.ingest(frame.assign(unit="%", mass=3, units="mg")).recorded == 6


def test_a_few_zeros_do_not_make_the_untried_conditions_certain(start):
    campaign = start("new")
    measure(campaign, [0] * 6)
    wells = campaign.propose().to_frame()
    assert (wells["yield_predicted"] < 5).all()
    assert (wells["yield_high"] > 5).all()


def test_one_fault_of_the_campaign_file_hides_no_other(start):
    spec = """
    plate = { size = 100, format = 96, same = ["lignad"] }
    factors.ligand = { substances = { A = "C1CC", B = "CCP" }, colour = "red" }
    factors.base = { substances = { C = "N(", D = "CCN" }, choose = [3, 1] }
    targets.yield.goal = "most"
    forbid = [{ ligand = ["Z"] }]
    """
    with pytest.raises(PlatewiseError) as refusal:
        start("new", spec)
    for fault in ("format 96", "'lignad'", "colour", "ligand: A", "base: C", "choose", "'Z'"):
        assert fault in str(refusal.value)


def test_files_from_before_a_rename_are_still_read(start):
    campaign = start("new")
    wells = campaign.propose().to_frame().assign(**{"yield": range(10, 16)})
    renamed = SPEC.replace('"L1"', '"X1"') + 'factors.ligand.renamed = { L1 = "X1" }'
    (campaign.folder / "campaign.toml").write_text(renamed)
    assert campaign.ingest(wells).completed == (1,)
    (campaign.folder / "campaign.toml").write_text(SPEC.replace('"L1"', '"X1"'))
    campaign.ingest(pd.DataFrame({"ligand": ["L1"], "loading": [1], "yield": [77]}))
    results = campaign.results()
    assert (results["ligand"] == "X1").sum() == 2
    assert "ligand_actual" not in results


def test_no_output_replaces_a_file_that_the_campaign_names(start, tmp_path):
    text = "name,smiles\nA,CCP\nB,CP\n"
    (file := tmp_path / "ligands.csv").write_text(text)
    campaign = start("new", 'factors.ligand.substances = "../ligands.csv"\ntargets.yield = {}')
    for command in (["export"], ["check", "--matrix"]):
        done = CliRunner().invoke(app, [command[0], str(campaign.folder), *command[1:], str(file)])
        assert "one of the campaign's own files" in done.stderr
    assert file.read_text() == text


def test_a_target_is_named_as_it_was_asked_for(tmp_path):
    table, out = tmp_path / "old.csv", tmp_path / "out.csv"
    table.write_text("ligand,Yield (%)\nA,10\nB,50\nC,70\nD,20\n")
    run("model", "fit", table, "--target", "Yield (%)", "--out", tmp_path / "m", "--model", "gp")
    run("model", "predict", tmp_path / "m", table, "--out", out)
    assert "Yield (%)_predicted" in pd.read_csv(out)
    run("init", tmp_path / "new", "--from-table", table, "--target", "Yield (%)")
    assert list(Campaign.open(tmp_path / "new").spec.targets) == ["yield"]
