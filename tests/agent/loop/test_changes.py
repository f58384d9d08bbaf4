"""A change of reaction, recipe or calibration is declared, and goes on the record."""

import shutil

import pytest

from platewise import Campaign
from tests.bench import cli, declare, edit, learnt, run_plate, sheet, start
from tests.imperfect import report_text

RECIPE = """
[reaction]
substrates = { halide = "Brc1ccccc1", amine = "C1COCCN1" }
product = "c1ccc(N2CCOCC2)cc1"

[plate]
size = 4

[factors.base]
substances = ["DBU", "Et3N", "DIPEA", "pyridine"]

[factors.temperature]
values = [40, 60, 80, 100]

[targets.yield]

[results.peaks.yield]
product = "P"
standard = "IS"
response_factor = 1.5
standard_equivalents = 1

[dosing]
scale = 10
volume = 200
solvent = "toluene"
plate.capacity = 1000

[[dosing.steps]]
add = "halide"
smiles = "Brc1ccccc1"
equivalents = 1
stock = 0.5

[[dosing.steps]]
add = "Pd(OAc)2"
mol_percent = 10
stock = 0.02

[[dosing.steps]]
add = "base"
equivalents = 2
stock = 1.0
"""
LESS_PD = ("mol_percent = 10", "mol_percent = 1")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    run_plate(start(folder, RECIPE))
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "campaign")


@pytest.mark.parametrize(
    ("old", "new", "what"),
    [
        (*LESS_PD, "dosing.Pd(OAc)2 changed from 10 mol%"),
        ('smiles = "Brc1ccccc1"', 'smiles = "Clc1ccccc1"', "dosing.halide"),
        ('halide = "Brc1ccccc1"', 'aryl = "Clc1ccccc1"', "from Brc1ccccc1 to Clc1ccccc1"),
        ("N2CCOCC2", "N2CCCCC2", "reaction.product"),
        ("stock = 1.0", "stock = 1.0\nlevels.DBU.equivalents = 3", "DBU: 2 equiv to DBU: 3 equiv"),
        ('"toluene"', '"dioxane"', "in toluene to 200 µL in dioxane"),
        ("volume = 200", "volume = 400", "dosing.volume"),
        ("stock = 1.0", "stock = 1.0\n[[dosing.steps]]\nadd = 'water'\nvolume = 5", "dosing.water"),
        ("response_factor = 1.5", "response_factor = 0.7", "response_factor changed from 1.5"),
    ],
)
def test_a_change_is_refused_until_it_is_declared(folder, old, new, what):
    edit(folder, old, new)
    assert what in cli("propose", folder, fails=True)
    declare(folder, "pooled")
    assert len(learnt(Campaign.open(folder))) == 4


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("stock = 0.5", "stock = 0.25\npurity = 97"),
        ('add = "halide"', 'add = "bromobenzene"'),
        ('smiles = "Brc1ccccc1"', 'smiles = "c1ccccc1Br"'),
        ('"pyridine"', '"pyridine", "NMM"'),
        ('product = "c1ccc(N2CCOCC2)cc1"', ""),
        ("mol_percent = 10\nstock = 0.02", "mol_percent = 'Pd'\nstock = 0.02\n[factors.Pd]\n"
         "values = [5, 10]\nunit = 'mol%'\nearlier = 10"),
    ],
)  # fmt: skip
def test_what_leaves_the_wells_as_they_were_needs_no_declaration(folder, old, new):
    edit(folder, old, new)
    assert len(learnt(Campaign.open(folder))) == 4


def test_results_set_aside_by_a_change_are_kept_and_return_with_their_recipe(folder):
    campaign = Campaign.open(folder)
    first = learnt(campaign)
    edit(folder, *LESS_PD)
    declare(folder, "set aside")
    run_plate(campaign, [1.5, 2, 3, 4])
    assert learnt(campaign) == [1.5, 2, 3, 4]
    rows = campaign.results()
    assert list(rows.set_aside) == ["changed"] * 4 + [""] * 4
    assert [text.split()[0] for text in rows["dosing.Pd(OAc)2"]] == ["10"] * 4 + ["1"] * 4
    assert any("earlier results are set aside" in entry.detail for entry in campaign.log())
    assert "the results from before were set aside" in campaign.report().read_text("utf-8")
    edit(folder, "mol_percent = 1\n", "mol_percent = 10\n")
    declare(folder, "set aside")
    assert learnt(campaign) == first


def test_an_old_declaration_does_not_cover_the_next_change(folder):
    edit(folder, *LESS_PD)
    declare(folder, "pooled")
    Campaign.open(folder).propose()
    edit(folder, "mol_percent = 1\n", "mol_percent = 5\n")
    assert "from 1 mol%" in cli("check", folder, fails=True)


def test_a_form_can_declare_for_the_user(folder):
    campaign, file = Campaign.open(folder), folder / "campaign.toml"
    text = file.read_text("utf-8").replace(*LESS_PD)
    trial = campaign.try_out(campaign.folder, text, "set aside", "new batch")
    assert [change.what for change in trial.changes] == ["dosing.Pd(OAc)2"]
    file.write_text(trial.text, "utf-8")
    assert learnt(campaign) == []


def test_a_recipe_is_free_to_change_until_a_plate_is_approved_or_has_results(tmp_path):
    plate = (campaign := start(tmp_path, RECIPE)).propose()
    edit(tmp_path, *LESS_PD)
    campaign.approve(plate.number)
    campaign.ingest(sheet(plate), plate=1)
    assert campaign.state().changes == []


def test_a_plate_whose_sheet_was_made_before_a_change_is_not_pooled_unasked(tmp_path):
    plate = start(tmp_path, RECIPE).propose()
    cli("worklist", tmp_path, "--plate", 1)
    edit(tmp_path, *LESS_PD)
    sheet(plate).to_csv(file := tmp_path / "results.csv", index=False)
    refusal = cli("ingest", tmp_path, file, "--plate", 1, fails=True)
    assert "from 10 mol%" in refusal and "after its last sheet" in refusal
    shutil.copytree(tmp_path, printed_again := tmp_path.with_name(f"{tmp_path.name}-again"))

    with (tmp_path / "campaign.toml").open("a", encoding="utf-8") as toml:
        toml.write("[[changed]]" + refusal.partition("[[changed]]")[2])
    cli("ingest", tmp_path, file, "--plate", 1)
    assert learnt(Campaign.open(tmp_path)) == []
    assert set(Campaign.open(tmp_path).results()["set_aside"]) == {"changed"}

    cli("worklist", printed_again, "--plate", 1)
    cli("ingest", printed_again, file, "--plate", 1)
    assert len(learnt(Campaign.open(printed_again))) == 4


def test_a_substrate_that_changed_under_an_open_plate_is_asked_about(tmp_path):
    plate = start(tmp_path, RECIPE).propose()
    edit(tmp_path, 'amine = "C1COCCN1"', 'amine = "C1CCCCN1"')
    sheet(plate).to_csv(file := tmp_path / "results.csv", index=False)
    assert "after it was proposed" in cli("ingest", tmp_path, file, "--plate", 1, fails=True)


def test_status_says_what_a_change_sets_aside_before_another_plate_is_run(folder):
    Campaign.open(folder).propose()
    edit(folder, *LESS_PD)
    declare(folder, "set aside")
    said = cli("status", folder)
    assert "The results of 4 wells are set aside, as dosing.Pd(OAc)2 changed" in said
    assert "Plate 2 was proposed before" in said and "cancel it" in said


def test_the_methods_give_a_response_factor_that_was_given_for_one_file(folder):
    Campaign.open(folder).propose()
    (file := folder / "areas.csv").write_text("well,P,IS\nA1,50,100\nA2,80,100\n")
    cli("ingest", folder, file, "--plate", 2, "--response-factor", 1.25)
    text = report_text(Campaign.open(folder))
    assert "the standard was IS, and the response factor 1.5." in text
    assert "A file for plate 2 was read with a response factor of 1.25." in text
