"""Where a guess could change a result it is not made, and ordinary input is not refused."""

import pandas as pd
import pytest

from platewise import Campaign, PlatewiseError, YieldModel
from platewise_agent.chemistry.names import smiles_of
from tests.bench import SMALL, cli, edit, learnt, run_plate, start

FIRST = [12, 25, 38, 47, 55, 63, 78, 91]
PEAKS = """
[results.peaks.yield]
product = "P"
standard = "IS"
response_factor = 1
standard_equivalents = 1
"""


def saved(folder, text, name="results.csv"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def listing(values, heading="yield"):
    wells = ["A1", "A2", "A3", "A4", "A5", "A6", "B1", "B2"]
    return f"well,{heading}\n" + "".join(f"{w},{x}\n" for w, x in zip(wells, values, strict=False))


def proposed(folder, text=SMALL):
    (campaign := start(folder, text)).propose()
    return campaign


def refusal(campaign, text, *options, name="results.csv"):
    before = learnt(campaign)
    file = saved(campaign.folder, text, name)
    said = cli("ingest", campaign.folder, file, *options, fails=True)
    assert learnt(campaign) == before
    return said


@pytest.mark.parametrize(
    ("cells", "meant"),
    [([0.45, 0.8, 0.92, 1.15], [45, 80, 92, 115]), ([0.45, 0.8, "<5"], [45, 80, 5])],
)
def test_what_may_be_fractions_is_asked_about(tmp_path, cells, meant):
    campaign = proposed(tmp_path)
    assert "--unit percent or --unit fraction" in refusal(campaign, listing(cells))
    campaign.ingest(tmp_path / "results.csv", unit="fraction")
    assert campaign.results()["yield"].dropna().tolist() == meant


def test_a_stated_unit_is_trusted_with_a_note(tmp_path):
    done = proposed(tmp_path).ingest(saved(tmp_path, listing([0.45, 0.8, 1.15], "yield (%)")))
    assert done.recorded == 3 and "The highest yield is 1.15%" in done.notes[0]


def test_zeros_that_are_flagged_failed_are_failed(tmp_path):
    campaign = proposed(tmp_path)
    text = listing(["0,failed"] * 6 + ["40,ok", "50,ok"], "yield,status")
    assert campaign.ingest(saved(tmp_path, text)).failed == 6
    campaign.undo()
    assert campaign.ingest(tmp_path / "results.csv", ignore=["status"]).recorded == 8


@pytest.mark.parametrize("column", ["substrate", "time", "Reaktionszeit"])
def test_earlier_experiments_may_not_vary_what_the_campaign_lacks(tmp_path, column):
    campaign, levels = start(tmp_path), ("2", "16") if column != "substrate" else ("ArBr", "ArCl")
    text = f"entry,ligand,base,temperature,{column},yield,notes\n"
    text += f"1,PMe3,DBU,60,{levels[0]},90,clean\n2,PMe3,DBU,60,{levels[1]},5,black\n"
    assert f"give --ignore {column}" in refusal(campaign, text)
    assert campaign.ingest(tmp_path / "results.csv", ignore=[column]).imported == 2


def test_a_new_impurity_is_not_maximized_by_default(tmp_path):
    start(tmp_path, SMALL + "[targets.impurity]")
    assert 'add goal = "min"' in cli("propose", tmp_path, fails=True)


@pytest.mark.parametrize("heading", ["palladium (ppb)", "palladium_ppb", "Palladium [mg/L]"])
def test_another_unit_is_refused(tmp_path, heading):
    campaign = proposed(tmp_path, SMALL + "[targets.palladium]\ngoal = 'min'\nunit = 'ppm'")
    assert "palladium is in ppm" in refusal(campaign, listing([500, 800], heading))


def test_points_between_semicolons_may_group_thousands(tmp_path):
    text = "well;P;IS\nA1;12.345;987.654\nA2;800;987.654\n"
    assert "could be 12345 or 12.345" in refusal(proposed(tmp_path, SMALL + PEAKS), text)


@pytest.mark.parametrize("other", ["A2,60,", "A2,60", "A2,60,5,90", "A2,60,91,"])
def test_a_decimal_comma_invents_no_ee(tmp_path, other):
    campaign = proposed(tmp_path, SMALL + "[targets.ee]")
    assert "row" in refusal(campaign, f"well,yield,ee\nA1,45,5\n{other}\n")
    clean = "well,yield,ee\nA1,45,92\nA2,0,\n"
    assert campaign.ingest(saved(tmp_path, clean)).recorded == 3


@pytest.mark.parametrize(
    ("name", "values", "signs"),
    [
        ("Plate 1 yields.csv", FIRST, "by its name or title and by its values"),
        ("Plate 1 yields.csv", [x * 1.03 for x in FIRST], "and by its values"),
        ("Plate 1 yields.csv", FIRST[::-1], "call it plate-002"),
        ("yields.csv", FIRST, "by its values"),
        ("plate-002.csv", FIRST, "by its values"),
    ],
)
def test_the_evidence_is_weighed_against_the_plate_given(tmp_path, name, values, signs):
    run_plate(campaign := start(tmp_path), FIRST)
    campaign.propose()
    said = refusal(campaign, listing(values), "--plate", 2, name=name)
    assert "is for plate 1" in said and signs in said
    text = listing([f"{x},2" for x in values], "yield,plate")
    assert campaign.ingest(saved(tmp_path, text, name)).completed == (2,)


def test_a_plate_integrated_again_does_not_complete_the_next(tmp_path):
    run_plate(campaign := start(tmp_path), FIRST)
    campaign.propose()
    assert "plate 1 or 2" in refusal(campaign, listing([x * 1.03 for x in FIRST]))


def test_a_plate_that_awaits_approval_takes_no_results(tmp_path):
    campaign = proposed(tmp_path, SMALL + "[lab]\napproval = true")
    assert "awaits approval" in refusal(campaign, listing(FIRST), "--plate", 1)
    with pytest.raises(PlatewiseError, match="awaits approval"):
        campaign.correct("A1", 5)
    campaign.approve()
    assert campaign.ingest(tmp_path / "results.csv").completed == (1,)


@pytest.mark.parametrize("factor", [1, 1.03])
def test_a_persons_word_outlives_a_second_version_of_the_file(tmp_path, factor):
    run_plate(campaign := start(tmp_path), FIRST)
    campaign.correct("A1", 20)
    campaign.retract("A2")
    file = saved(tmp_path, listing([x * factor for x in FIRST]))
    assert "--overrule" in cli("ingest", tmp_path, file, "--plate", 1, "--correct")
    assert campaign.results()["yield"][:3].fillna(-1).tolist() == [20, -1, 38 * factor]
    cli("ingest", tmp_path, file, "--plate", 1, "--overrule")
    assert campaign.results()["yield"][:2].tolist() == [12 * factor, 25 * factor]


def watched(tmp_path):
    text = SMALL.replace("size = 8", "size = 3") + PEAKS + "[lab]\nsettle = '0s'\npatience = '0s'"
    (campaign := start(tmp_path, text, "plates = 1")).step()
    return campaign


def test_a_peak_table_that_pauses_completes_no_plate_and_its_later_version_wins(tmp_path):
    campaign = watched(tmp_path)
    text = "well,compound,area\nA1,IS,100\nA1,P,40\nA2,IS,100\nA3,IS,100\n"
    saved(tmp_path, text, "results/plate-001.csv")
    for _ in range(2):
        assert "may be unfinished" in campaign.step().waiting
    assert learnt(campaign) == [40]
    saved(tmp_path, text + "A3,P,95\n", "results/plate-001.csv")
    assert campaign.step().completed.number == 1
    assert campaign.results()["yield"].tolist() == [40, 0, 95]


def test_a_person_can_say_that_the_last_peak_is_really_absent(tmp_path):
    campaign = watched(tmp_path)
    text = "well,compound,area\nA1,IS,100\nA1,P,40\nA2,IS,100\nA2,P,5\nA3,IS,100\n"
    file = saved(tmp_path, text, "results/plate-001.csv")
    campaign.step()
    assert campaign.ingest(file).completed == (1,)
    saved(tmp_path, text + "A3,P,95\n", "results/plate-001.csv")
    Campaign.open(tmp_path).step()
    assert campaign.results()["yield"].tolist() == [40, 5, 95]


def test_a_set_is_one_level_however_it_is_written():
    sets = ["LiCl + water", "water + licl", "Sieves", "sieves + LiCl", "LiCl + Sieves", "H2O"]
    frame = pd.DataFrame(
        {"additive": sets * 2, "base": [*"PPPPPPQQQQQQ"], "yield": range(5, 65, 5)}
    )
    found = YieldModel.fit(frame, model="qubo-ml").search({}, 20)
    members = [text.casefold().split(" + ") for text in found["additive"]]
    assert {name for names in members for name in names} == {"licl", "water", "sieves"}
    assert all(len(set(names)) == len(names) for names in members)


@pytest.mark.parametrize("kind", ["substances", "labels"])
def test_an_import_may_use_any_name_of_a_reagent_and_skip_a_stranger(tmp_path, kind):
    campaign = start(
        tmp_path, f"factors.solvent.{kind} = ['dioxane', 'toluene']\ntargets.yield = {{}}"
    )
    text = 'solvent,yield\n"1,4-dioxane",10\nPhMe,20\nanisole,30\n'
    assert "give --ignore anisole" in refusal(campaign, text)
    campaign.ingest(tmp_path / "results.csv", ignore=["anisole"])
    assert list(campaign.results().solvent) == ["dioxane", "toluene"]


def test_a_by_product_may_pass_the_limiting_reagent(tmp_path):
    campaign = proposed(tmp_path, SMALL + "[targets.dimer]\ngoal = 'min'\nunit = '%'")
    assert (
        campaign.ingest(saved(tmp_path, listing(["5,130.5", "60,20"], "yield,dimer"))).recorded == 4
    )
    assert campaign.propose().wells


def test_two_forms_of_one_base_are_two_levels(tmp_path):
    text = "factors.base.substances = ['K3PO4 (aq)', 'solid K3PO4', 'DBU']\ntargets.yield = {}"
    campaign = start(tmp_path, text)
    assert "could be" in refusal(campaign, "base,yield\nK3PO4,5\n")
    campaign.ingest(saved(tmp_path, "base,yield\naqueous K3PO4,80\nK3PO4 (solid),10\n"))
    assert list(campaign.results().base) == ["K3PO4 (aq)", "solid K3PO4"]
    edit(tmp_path, "'DBU'", "'Et3N', 'TEA'")
    assert "duplicates" in cli("check", tmp_path, fails=True)


def test_a_range_of_wells_is_retracted(tmp_path):
    run_plate(start(tmp_path), FIRST)
    assert "Retracted 3 results" in cli("retract", tmp_path, "A4:A6")


def test_precatalysts_are_known_and_none_is_offered_for_another():
    assert all(map(smiles_of, ["PCy3 Pd G3", "P(tBu)3 Pd G2", "APhos Pd G3", "HOBt·H2O"]))
    with pytest.raises(ValueError, match="reagent; give its SMILES"):
        smiles_of("CPhos Pd G3")


def test_a_name_that_is_sold_in_two_forms_is_pointed_out_where_it_is_weighed(tmp_path):
    dosing = "[dosing]\nscale = 100\nplate.capacity = 1000\n[[dosing.steps]]\nadd = 'EDCI'\n"
    campaign = start(
        tmp_path,
        "factors.t.values = [1, 2]\ntargets.yield = {}\n"
        + dosing
        + "equivalents = 1\nform = 'solid'",
    )
    assert any("191.7 g/mol" in warning for warning in campaign.check().warnings)
    edit(tmp_path, "EDCI", "EDC·HCl")
    assert not any("g/mol" in warning for warning in campaign.check().warnings)


def test_a_watched_value_for_a_withdrawn_well_is_not_dropped_in_silence(tmp_path):
    campaign = watched(tmp_path)
    campaign.ingest(saved(tmp_path, listing([10, 20])))
    campaign.retract("A2")
    saved(tmp_path, listing([10, 25, 30]), "results/plate-001.csv")
    assert "a person corrected or retracted" in campaign.step().waiting


def test_earlier_experiments_with_another_substrate_are_not_pooled(tmp_path):
    campaign = start(tmp_path, SMALL + "[reaction]\nsubstrates = { halide = 'Brc1ccccc1' }")
    text = "halide,ligand,base,temperature,yield\n{},PMe3,DBU,60,90\n"
    assert "no substrate of [reaction]" in refusal(campaign, text.format("Clc1ccccc1"))
    assert campaign.ingest(saved(tmp_path, text.format("c1ccccc1Br"))).imported == 1
