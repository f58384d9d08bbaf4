import json

import pandas as pd
import pytest

from platewise import PlatewiseError
from tests.bench import cli, start

LIGANDS = {"XPhos": 1.0, "SPhos": 0.9, "RuPhos": 0.8, "PPh3": 0.2}
SOLVENTS = {"dioxane": 1.0, "DMF": 0.93, "EtOH": 0.85}
BASES = {"K3PO4": 1.0, "DBU": 0.85}
FILE = f"""
[plate]
size = 24
[factors.ligand]
substances = {list(LIGANDS)}
[factors.base]
substances = {list(BASES)}
[factors.solvent]
substances = {list(SOLVENTS)}
[targets.yield]
"""
BEST = {"ligand": "XPhos", "base": "K3PO4", "solvent": "dioxane"}


def screened(folder, text=FILE):
    """Every condition once. Returns the campaign, and the well of each condition."""
    campaign = start(folder, text)
    frame = campaign.propose().to_frame()
    true = 90 * frame.ligand.map(LIGANDS) * frame.base.map(BASES) * frame.solvent.map(SOLVENTS)
    campaign.ingest(frame[["well"]].assign(**{"yield": true.round(1)}), plate=1)
    return campaign, frame.set_index(list(BEST)).well


def repeat(campaign, *values):
    campaign.ingest(pd.DataFrame([{**BEST, "yield": value} for value in values]))


def test_one_condition_and_two_that_are_really_different(tmp_path):
    campaign, wells = screened(tmp_path)
    found = campaign.recommend()
    assert found.recommended.condition == BEST
    chosen = [{*one.condition.values()} for one in (found.recommended, *found.alternatives)]
    assert len(chosen) == 3
    assert all(len(one - other) >= 2 for n, one in enumerate(chosen) for other in chosen[:n])
    assert all("yield" in one.gives_up[0] for one in found.alternatives)
    assert not found.recommended.confirmed
    assert f"Repeat plate 1 {wells[*BEST.values()]}" in found.next[0]
    assert json.loads(cli("recommend", tmp_path, "--json"))["recommended"]["condition"] == BEST
    assert "dioxane: CHEM21 hazardous, ICH class 2" in cli("recommend", tmp_path)


@pytest.mark.parametrize(("values", "confirmed"), [((88, 91), True), ((60,), False)])
def test_only_repeats_that_agree_confirm_it(tmp_path, values, confirmed):
    campaign, _ = screened(tmp_path)
    repeat(campaign, *values)
    found = campaign.recommend(["SPhos", "RuPhos", "DMF", "EtOH", "DBU"]).recommended
    assert (found.condition, found.confirmed) == (BEST, confirmed)


def test_an_impossible_reading_is_not_recommended(tmp_path):
    campaign, wells = screened(tmp_path)
    campaign.correct(well := wells["SPhos", "K3PO4", "DMF"], 119, plate=1)
    found = campaign.recommend()
    assert found.recommended.condition == BEST
    assert any(well in caution and "doubt" in caution for caution in found.cautions)


def test_reagents_are_left_out_by_any_name_or_by_class(tmp_path):
    campaign, _ = screened(tmp_path)
    for without in (["1,4-dioxane", "dmf"], ["dioxane or DMF"], ["hazardous"], ["ICH class 2"]):
        found = campaign.recommend(without)
        assert found.recommended.condition == {**BEST, "solvent": "EtOH"}
        assert {one.condition["solvent"] for one in found.alternatives} == {"EtOH"}
    assert campaign.recommend(["NMP"]).recommended.condition == BEST
    assert "did you mean 'dioxane'" in cli("recommend", tmp_path, "--without=dioxan", fails=True)
    with pytest.raises(PlatewiseError, match="no allowed condition is left without"):
        campaign.recommend(list(SOLVENTS))


def test_a_label_that_states_its_form_is_left_out_by_its_name_or_class(tmp_path):
    text = '[factors.solvent]\nlabels = ["DMF (dry)", "EtOH"]\n[targets.yield]\n'
    campaign = start(tmp_path, text)
    campaign.ingest(pd.DataFrame({"solvent": ["DMF (dry)", "EtOH"], "yield": [90, 40]}))
    for without in ("DMF", "hazardous"):
        assert campaign.recommend([without]).recommended.condition == {"solvent": "EtOH"}


def test_what_was_never_run_is_said_to_be_a_prediction(tmp_path):
    campaign = start(tmp_path, FILE)
    with pytest.raises(PlatewiseError, match="no yield to go by"):
        campaign.recommend()
    repeat(campaign, 80)
    found = campaign.recommend(["dioxane"])
    assert found.recommended.condition["solvent"] != "dioxane"
    assert "never run" in found.recommended.evidence and "prediction alone" in found.cautions[0]


def test_a_missed_threshold_is_said(tmp_path):
    campaign, _ = screened(tmp_path, FILE + "at_least = 97")
    assert "should be at least 97%" in campaign.recommend().cautions[0]


def test_a_scope_has_no_one_condition(tmp_path):
    campaign, _ = screened(tmp_path, FILE + '[substrates]\nfactors = "base"')
    with pytest.raises(PlatewiseError, match="more than one base"):
        campaign.recommend()
    assert campaign.recommend(["K3PO4"]).recommended.condition["base"] == "DBU"


RECIPE = """
measure = "{}"
[reaction]
substrates = {{ halide = "Brc1ccccc1" }}
product = "c1ccc(N2CCOCC2)cc1"
[cost]
prices.ligand = {{ XPhos = 2, SPhos = 2, RuPhos = 2, PPh3 = 2 }}
[dosing]
scale = 100
volume = 500
solvent = "solvent"
plate = {{ capacity = 1000 }}
steps = [
    {{ add = "ligand", mol_percent = 10, form = "solution", stock = 0.1, solvent = "THF" }},
    {{ do = "evaporate" }},
    {{ add = "base", equivalents = 2, form = "solid" }},
    {{ do = "wait" }},
    {{ add = "halide", equivalents = 1, form = "solution", stock = 0.5 }},
    {{ do = "seal" }},
    {{ add = "water", volume = 100 }},
]
[method]
prior = "none"
"""


def test_mass_intensity_and_cost_by_the_gram_need_a_true_yield(tmp_path):
    campaign, _ = screened(tmp_path / "assay", FILE + RECIPE.format("assay yield"))
    found = campaign.recommend()
    made = 16.322 * found.recommended.expected["yield"].predicted / 100  # mg
    used = 4.767 + 42.453 + 15.701 + 500 * 1.034  # XPhos, K3PO4, halide and dioxane
    assert found.recommended.economy.mass_intensity == pytest.approx(used / made, rel=1e-3)
    assert found.recommended.economy.cost_per_gram == pytest.approx(2000 / made, rel=1e-3)
    campaign.retract("A1", plate=1, note="cracked vial")
    campaign.reject(1, "no stir bar", ["A2"])
    report = campaign.report().read_text(encoding="utf-8")
    for said in (
        'alt="product: c1ccc(N2CCOCC2)cc1"',
        "Mass intensity: ",
        "The substrate was Brc1ccccc1 (halide)",
        "the scale was 100 µmol",
        "evaporation; base (2 equiv, solid)",
        "measured as assay yield",
        "plate 1 A1 were withdrawn (cracked vial)",
        "plate 1 A2 were set aside (no stir bar)",
    ):
        assert said in report
    area = screened(tmp_path / "area", FILE + RECIPE.format("area %"))[0].recommend().recommended
    assert (area.economy.mass_intensity, area.economy.cost_per_gram) == (None, None)


def test_a_by_products_yield_is_not_taken_for_the_products(tmp_path):
    by_product = '[targets.biaryl]\ngoal = "min"\nmeasure = "assay yield"\n[targets.yield]'
    text = FILE.replace("[targets.yield]", by_product) + RECIPE.format("assay yield")
    campaign = start(tmp_path, text)
    campaign.ingest(pd.DataFrame([{**BEST, "biaryl": 5, "yield": 80}]))
    found = campaign.recommend().recommended
    made = 16.322 * found.expected["yield"].predicted / 100  # mg
    assert found.economy.cost_per_gram == pytest.approx(2000 / made, rel=1e-3)


@pytest.mark.parametrize("without", ["DMF", "hazardous"])
def test_a_solvent_that_the_recipe_still_uses_is_named(tmp_path, without):
    dosing = """
[dosing]
scale = 10
volume = 100
plate = { capacity = 500 }
solvent = "solvent"
[[dosing.steps]]
add = "ligand"
mol_percent = 5
stock = 0.05
solvent = "DMF"
[[dosing.steps]]
add = "base"
equivalents = 2
stock = 0.5
"""
    found = screened(tmp_path, FILE + dosing)[0].recommend(without=[without])
    assert found.recommended.condition["solvent"] != "DMF"
    assert any("not without DMF" in caution for caution in found.cautions)
