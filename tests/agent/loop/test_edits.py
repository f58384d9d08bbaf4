"""Editing the campaign file between plates."""

import shutil

import pytest

from platewise import Campaign, PlatewiseError
from tests.bench import (
    FACTORS,
    SMALL,
    cli,
    conditions,
    edit,
    learnt,
    run_plate,
    sheet,
    start,
    taken,
)

TEMPERATURE = "[factors.temperature]\nvalues = [60, 80, 100]"
TIME = "[factors.time]\nvalues = [2, 16]\n"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    text = SMALL.replace("100]", "100]\nunit = 'bar'") + "measure = 'area %'"
    run_plate(start(folder, text))
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "campaign")


@pytest.fixture
def campaign(folder):
    return Campaign.open(folder)


def test_a_declared_rename_carries_results_over_and_may_then_be_deleted(folder, campaign):
    before = campaign.results()
    edit(folder, 'PMe3 = "CP(C)C"', 'Me3P = "CP(C)C"')
    assert 'renamed = { "PMe3" = "Me3P" }' in cli("check", folder)
    declaration = "renamed = { PMe3 = 'Me3P' }\n"
    edit(folder, "[factors.base]", declaration + "[factors.base]")
    expected = conditions(before.replace("PMe3", "Me3P"))
    assert taken(campaign) == expected
    assert not conditions(campaign.propose()) & expected
    edit(folder, declaration, "")
    assert conditions(campaign.results()[:8]) == expected
    assert conditions(campaign.plate(1)) == conditions(before)


def test_a_plate_in_flight_is_read_under_its_old_names(folder, campaign):
    plate = campaign.propose()
    edit(folder, '"DBU", ', '"dbu2", ')
    edit(folder, "[factors.base]", "[factors.alkali]\nwas = 'base'\nrenamed = { DBU = 'dbu2' }")
    campaign.ingest(plate.to_frame().merge(sheet(plate)), plate=2)
    assert len(learnt(campaign)) == 16
    assert "dbu2" in set(campaign.results().alkali)


def test_a_renamed_target_keeps_its_results(folder, campaign):
    values = learnt(campaign)
    edit(folder, "[targets.yield]", "[targets.product]")
    assert 'was = "yield"' in cli("propose", folder, fails=True)
    edit(folder, "[targets.product]", "[targets.product]\nwas = 'yield'")
    assert sorted(campaign.results()["product"]) == learnt(campaign) == values


def test_a_new_factor_states_its_earlier_value_and_the_last_statement_holds(folder, campaign):
    edit(folder, "[targets", TIME + "[targets")
    assert "factors.time is new; add `earlier" in cli("propose", folder, fails=True)
    edit(folder, TIME, TIME + "earlier = 4\n")
    assert set(campaign.propose().to_frame().time) <= {2, 16}
    edit(folder, "earlier = 4", "earlier = 16")
    assert set(campaign.results().time[:8]) == {16}


def test_a_factor_that_varied_leaves_only_by_declaration(folder, campaign):
    temperatures = list(campaign.results().temperature)
    edit(folder, TEMPERATURE + "\nunit = 'bar'", "")
    assert 'dropped = ["temperature"]' in cli("propose", folder, fails=True)
    edit(folder, "", "dropped = ['temperature']")
    assert "temperature" not in campaign.propose().to_frame()
    assert list(campaign.results().temperature[:8]) == temperatures


def test_one_level_becomes_a_set_of_one(folder, campaign):
    before = taken(campaign)
    edit(folder, "[factors.base]", "choose = [1, 2]\n[factors.base]")
    assert taken(campaign) == {((ligand,), *rest) for ligand, *rest in before}
    assert any(" + " in ligand for ligand in run_plate(campaign).to_frame().ligand)
    edit(folder, "choose = [1, 2]", "")
    assert "keep choose" in cli("check", folder, fails=True)


@pytest.mark.parametrize(
    ("old", "new", "table", "slip"),
    [
        ('"CP(C)C"', '"CN(C)C"', "[factors.ligand]", "CP(C)C"),
        ("'bar'", "'psi'", "[factors.temperature]", "bar"),
        ("'area %'", "'assay yield'", "[targets.yield]", "area %"),
    ],
)
def test_a_changed_structure_unit_or_measure_is_refused_unless_it_mends_a_slip(
    folder, campaign, old, new, table, slip
):
    edit(folder, old, new)
    line = f'mended = ["{slip}"]'
    assert line in cli("propose", folder, fails=True)
    assert len(campaign.plates()) == 1
    edit(folder, table, f"{table}\n{line}")
    campaign.propose()
    edit(folder, line, "")
    assert len(learnt(campaign)) == 8


def test_another_spelling_of_a_smiles_needs_no_declaration(folder, campaign):
    edit(folder, '"CP(C)C"', '"P(C)(C)C"')
    assert campaign.propose().number == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"DBU", "K3PO4", "None", "0012", "NA"]', '"x"]\nrenamed = { DBV = "x" }', "mean 'DBU'"),
        ('"NA"]', '"NA"]\nrenamed = { DBU = "NA" }', "'DBU' is still a level"),
        ('"NA"]', '"NA"]\nwas = "ligand"', "'ligand' is still in use"),
        ("[targets", TIME + "earlier = 'long'\n[targets", "as a number"),
        ("values = [60, 80, 100]", "labels = ['hot']", "between names and numbers"),
    ],
)
def test_a_declaration_that_cannot_be_right_is_named(folder, old, new, message):
    edit(folder, old, new)
    assert message in cli("check", folder, fails=True)


def test_a_cancelled_plate_binds_the_file_to_nothing(tmp_path):
    campaign = start(tmp_path)
    campaign.cancel(campaign.propose().number)
    edit(tmp_path, TEMPERATURE, TIME)
    run_plate(campaign)
    assert list(campaign.results())[2:] == [*FACTORS[:2], "time", "yield"]
    with pytest.raises(PlatewiseError, match="plate 1 was cancelled"):
        campaign.ingest(sheet(campaign.plate(1)), plate=1)


def test_a_changed_structure_is_noticed_inside_a_mixture(tmp_path):
    text = "[factors.solvent]\nsubstances = { a = 'O', b = 'CO' }\nmix = [2, 2]\n[targets.yield]"
    run_plate(start(tmp_path, text))
    edit(tmp_path, "'CO'", "'CCO'")
    assert 'mended = ["CO"]' in cli("check", tmp_path, fails=True)


def test_a_retired_level_can_still_be_asked_about_and_imported(folder, campaign):
    old = campaign.results()[[*FACTORS, "yield"]]
    edit(folder, 'PMe3 = "CP(C)C", ', "")
    edit(folder, '"DBU", ', "")
    assert campaign.predict(old).yield_predicted.notna().all()
    assert campaign.ingest(old).imported == 8
    plate = campaign.propose().to_frame()
    assert not {"PMe3", "DBU"} & {*plate.ligand, *plate.base}


@pytest.mark.parametrize(
    ("old", "new", "table", "slip"),
    [
        ("unit = 'bar'", "", "[factors.temperature]", "bar"),
        ("measure = 'area %'", "", "[targets.yield]", "area %"),
    ],
)
def test_a_label_that_is_removed_and_then_added_is_declared_each_time(
    folder, campaign, old, new, table, slip
):
    edit(folder, old, new)
    assert f'mended = ["{slip}"]' in cli("check", folder, fails=True)
    edit(folder, table, f"{table}\nmended = ['{slip}']")
    campaign.propose()
    assert f"had the label {slip!r} by mistake" in cli("history", folder)
    edit(folder, f"mended = ['{slip}']", old)
    assert 'mended = [""]' in cli("check", folder, fails=True)
    edit(folder, old, f"{old}\nmended = ['']")
    assert len(learnt(campaign)) == 8
