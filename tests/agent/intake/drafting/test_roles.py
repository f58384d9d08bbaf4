"""Tables whose columns are not all what they seem. Those in `tables/` are invented."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from platewise import Campaign, export_surf
from platewise_agent.intake.drafting import Hints, draft, outline
from platewise_agent.tables import read_table
from tests.bench import cli, edit, learnt, run_plate, start

TABLES = Path(__file__).with_name("tables")


def init(tmp_path, table, *options):
    said = cli("init", tmp_path / "c", "--from-table", TABLES / table, *options)
    return Campaign.open(tmp_path / "c"), said


def factors_of(source, **hints):
    return list(draft(source, Hints(**hints)).screen.spec.factors)


@pytest.mark.parametrize(
    ("case", "levels", "untried"),
    [
        ("cas-number-with-gaps", {"ligand": 4, "solvent_name": 3, "base": 2}, 0),
        ("compound-numbers", {"Ligand": 28, "Base": 3}, 2),
        ("one-amount-in-several-columns", {"Pd": 4, "base equiv": 4}, 4),
        ("one-heading-two-units", {"base": 3, "Temperature": 2, "Time": 3}, 8),
        ("run-numbers-and-synonyms", {"base": 3, "ligand": 4}, 0),
        ("summit-type-row", {"ligand": 4, "base": 3}, 0),
        ("well-column-as-factor", {"ligand": 4, "base": 3, "solvent": 2}, 0),
    ],
)
def test_a_column_that_names_counts_or_restates_is_no_factor(tmp_path, case, levels, untried):
    campaign, _ = init(tmp_path, f"{case}.csv")
    checked = campaign.check()
    assert checked.levels == levels
    assert checked.size - len(campaign.history().taken) == untried


def test_compound_numbers_are_labels(tmp_path):
    wells = init(tmp_path, "compound-numbers.csv")[0].propose().to_frame()
    assert {("31", "3"), ("38", "3")} <= set(zip(wells.Ligand, wells.Base, strict=True))


def test_a_class_describes_its_reagent_and_fragments_can_be_ignored(tmp_path):
    table = "columns-that-describe-a-reagent.csv"
    refusal = cli("init", tmp_path / "c", "--from-table", TABLES / table, fails=True)
    assert '--ignore "fragment SMILES"' in refusal.splitlines()[1]
    checked = init(tmp_path, table, "--ignore", "fragment SMILES")[0].check()
    assert checked.levels == {"halide SMILES": 6, "ligand": 3}


def test_area_percentages_that_look_like_fractions_are_pointed_out(tmp_path):
    asked = ("area-percent-as-fractions.csv", "--target", "product_area%")
    assert "--unit fraction" in init(tmp_path / "a", *asked)[1]
    assert max(learnt(init(tmp_path, *asked, "--unit", "fraction")[0])) == 81


def test_a_logged_setting_becomes_a_round_range_that_offers_the_best_row(tmp_path):
    campaign, _ = init(tmp_path, "drafted-range-is-ragged.csv")
    assert campaign.spec.factors["loading"].levels == tuple(n / 10 for n in range(5, 26))
    assert "no longer offered" not in cli("status", campaign.folder)


def test_the_amount_of_an_optional_reagent_is_zero_without_it(tmp_path):
    table = "optional-reagent-amount.csv"
    said = cli("model", "fit", TABLES / table, "--out", tmp_path / "m", "--model", "qubo-ml")
    card = json.loads((tmp_path / "m" / "model.json").read_text("utf-8"))["card"]
    levels = {one["name"]: one["levels"] for one in card["table"]["inputs"]}
    assert levels["catalyst_1_eq"] == [0, 0.05, 0.2, 0.4], said
    assert "procedure" not in levels
    wells = init(tmp_path, table)[0].propose().to_frame()
    assert ((wells.catalyst_1_smiles == "None") == (wells.catalyst_1_eq == 0)).all()


def test_a_setting_is_known_by_its_unit_in_any_language():
    assert "Cell voltage" in factors_of(TABLES / "setting-called-measured.csv")
    assert "槽电压" in factors_of(TABLES / "setting-called-measured-zh.csv", target="收率")


def test_a_temperature_in_snake_case_is_one_for_the_plate(tmp_path):
    campaign, _ = init(tmp_path, "temperature-unit-in-snake-case.csv")
    assert campaign.spec.factors["temperature_deg_c"].unit == "°C"
    assert campaign.propose().to_frame().temperature_deg_c.nunique() == 1


def test_a_role_in_doubt_is_asked_and_either_answer_settles_it():
    frame = pd.read_csv(TABLES / "setting-called-measured.csv")
    frame = frame.rename(columns={"Cell voltage (V)": "U"})
    (question,) = outline(frame).questions
    assert "--factor U or --ignore U" in question
    for answer, role in zip(question.answers, ("factor", "ignored"), strict=True):
        found = outline(frame, Hints().answered(answer))
        assert (found.questions, found.faults, found.columns[0].role) == ((), (), role)


@pytest.mark.parametrize(
    ("heading", "goal"),
    [
        ("impurity (%)", "min"),
        ("by-product yield", "min"),
        ("Pd (ppm)", "min"),
        ("SM area%", "min"),
        ("ee", "max"),
        ("pH", None),
        ("impurity removal (%)", None),
    ],
)
def test_the_goal_is_plain_from_the_name_or_asked(heading, goal):
    frame, hints = pd.DataFrame({"base": [*"PQRS"], heading: [3, 5, 8, 13]}), Hints(heading)
    if goal is None:
        assert "--goal max or --goal min" in outline(frame, hints).questions[0]
    else:
        assert draft(frame, hints).target["goal"] == goal


def test_a_mass_follows_from_the_reagent_and_its_equivalents():
    masses = {"DBU": 152.2, "K3PO4": 212.3, "Cs2CO3": 325.8}
    frame = pd.DataFrame(product(masses, [1, 2, 3], [40, 80]), columns=["base", "equiv", "T"])
    frame.insert(1, "mass (mg)", (frame.base.map(masses) * frame.equiv / 50).round(1))
    assert factors_of(frame.assign(**{"yield": range(5, 95, 5)})) == ["base", "equiv", "T"]


LEVELS = {
    "ligand": ["XPhos", "SPhos", "RuPhos", "dppf"],
    "additive": ["", "LiCl", "TBAB", "water"],
    "vessel": ["vial", "flask", "tube", "loop"],
    "Temp (°C)": [60, 80, 100, 120],
    "time (h)": [1, 2, 4, 16],
    "Pd (mol%)": [1, 2, 5, 10],
    "gap": [0.5, 1, 2, 4],
}


@settings(max_examples=30)
@given(st.permutations(list(LEVELS)), st.integers(0, 999), st.booleans())
def test_a_sheet_that_varied_one_factor_at_a_time_keeps_them_all(order, seed, keeps_the_best):
    rng = np.random.default_rng(seed)
    standard = {name: levels[0] for name, levels in LEVELS.items()}
    rows = [standard]
    for name in order:
        rows += [standard | {name: level} for level in LEVELS[name][1 : rng.integers(2, 5)]]
        standard = rows[-1] if keeps_the_best else standard
    frame = pd.DataFrame(rows).assign(**{"yield": rng.integers(5, 95, len(rows))})
    assert len(factors_of(frame)) == len(LEVELS)


def test_the_nickel_table_in_surf(tmp_path, shared_file):
    campaign, _ = init(tmp_path, shared_file("lab-files/surf/ML_HTE_SURF.csv"))
    assert list(campaign.check().levels.values()) == [5, 4, 4, 50, 10, 3]
    assert (len(campaign.results()), campaign.results()["yield"].max()) == (576, 75.51)
    assert campaign.spec.targets["yield"].measure == "area %"
    assert len(campaign.spec.reaction.substrates) == 2
    assert not campaign.ingest(shared_file("lab-files/surf/ML_HTE_SURF.csv"), earlier=True).changed


def test_summits_flow_tables(tmp_path, shared_file):
    for number, table in enumerate(sorted(shared_file("more-data/summit_flow").glob("*.csv"))):
        asked = outline(table).questions
        assert len(asked) == ("baumgartner" in table.name)
        campaign, _ = init(tmp_path / str(number), table, *["--unit", "fraction"] * len(asked))
        rows = campaign.results()
        assert len(rows) in (96, 97) and 45 < rows["yield"].max() < 105
        for name, factor in campaign.spec.factors.items():
            assert not factor.numeric or rows[name].between(*factor.range).all()
        assert {"catalyst", "t_res", "temperature"} < campaign.spec.factors.keys() - {"ton"}


def test_the_minisci_table_is_a_memory(tmp_path, shared_file):
    table = json.dumps(str(shared_file("lab-files/surf/minisci_lit.txt")))
    text = (
        "factors.solvent.substances = ['DMSO', 'DCM', 'DCE', 'MeCN']\ntargets.yield = {}\n"
        f"factors.temperature = {{ values = [25, 50], unit = '°C' }}\nmemory.tables = [{table}]"
    )
    (source,) = start(tmp_path, text).check().memory
    assert source.wells == 128


def test_an_export_in_surf_drafts_to_the_same_experiments(tmp_path):
    campaign = start(tmp_path / "a")
    edit(tmp_path / "a", "100]", "100]\nunit = '°C'\nper = 'well'")
    run_plate(campaign, [0.5, 0.8, "<1", 0.1, 0.2, 0.3, "0.4%", 2])
    assert "8 reactions" in cli("export", campaign.folder, tmp_path / "out.txt")
    again, _ = init(tmp_path, tmp_path / "out.txt")
    old, new = campaign.results(), again.results()
    for ours, theirs in (("ligand", "ligand_1_name"), ("temperature", "temperature_deg_c")):
        assert list(old[ours]) == list(new[theirs])
    assert old[["yield", "yield_bound"]].equals(new[["yield", "yield_bound"]])


@pytest.mark.parametrize("cells", [[40, "<5", ">95", "<0.5", "<100"], ["<5", ">95", "<0.5"]])
def test_an_export_in_surf_gives_no_bound_as_a_measurement(tmp_path, cells):
    campaign = start(tmp_path / "a")
    run_plate(campaign, [f"{cell}%" for cell in cells] + ["failed"] * (8 - len(cells)))
    export_surf(campaign, out := tmp_path / "out.txt")
    table = read_table(out)
    assert set(table.column(table.require("product_1_yield"))) <= {"0.4", ""}
    old, new = (c.results()[["yield", "yield_bound"]] for c in (campaign, init(tmp_path, out)[0]))
    assert new.equals(old.dropna())


def test_an_export_in_surf_has_the_recipes_amounts(tmp_path):
    from tests.agent.loop.test_changes import RECIPE

    run_plate(campaign := start(tmp_path, RECIPE))
    export_surf(campaign, tmp_path / "out.surf")
    table = read_table(tmp_path / "out.surf")
    row = dict(zip(table.header, table.rows[0], strict=True))
    expected = {
        **{"startingmat_1_smiles": "Brc1ccccc1", "startingmat_1_eq": "1", "catalyst_1_eq": "0.1"},
        **{"reagent_1_eq": "2", "solvent_1_name": "toluene", "solvent_1_fraction": "1"},
        **{"scale_mol": "1e-05", "concentration_mol_l": "0.05", "product_1_yield": "0.1025"},
    }
    assert {key: row[key] for key in expected} == expected


def test_an_export_in_surf_has_the_solvent_that_the_reaction_ran_in(tmp_path):
    from tests.agent.loop.test_changes import RECIPE

    quench = 'add = "acetic acid"\nequivalents = 2\nstock = 0.2\nsolvent = "water"'
    work_up = ('do = "seal"', 'do = "evaporate"', quench)
    text = RECIPE + "".join(f"\n[[dosing.steps]]\n{step}\n" for step in work_up)
    run_plate(campaign := start(tmp_path, text))
    export_surf(campaign, tmp_path / "out.surf")
    table = read_table(tmp_path / "out.surf")
    row = dict(zip(table.header, table.rows[0], strict=True))
    assert (row["solvent_1_name"], row["solvent_1_fraction"]) == ("toluene", "1")
    assert "solvent_2_name" not in row
