"""Cases worked out apart from the code, with the usual molecular weights."""

import pytest
from pytest import approx

from platewise_agent.core.errors import InputError
from platewise_agent.dosing.deck import Place
from tests.dosed import EVAPORATING, plan_of, spec_of

XPHOS_DBU = {"ligand": "XPhos", "base": "DBU"}
LIGAND = {"add": "ligand", "mol_percent": 5, "stock": 0.05}
BASE = {"add": "base", "equivalents": 2, "stock": 1}


def amounts(plan, well="A1"):
    """The µL, or for a solid the mg, of each stock in a well."""
    doses = (dose for step in plan.steps for name, dose in step.doses if name == well)
    return {dose.stock.name: dose.volume or dose.mass for dose in doses}


def test_solutions_and_top_up():
    # 10 µmol × 5% = 0.5 µmol ÷ 0.05 M = 10 µL; 20 µmol ÷ 1 M = 20 µL; 100 − 30 = 70 µL
    assert amounts(plan_of(spec_of(), XPHOS_DBU)) == {
        "XPhos 0.05 M in DMSO": 10,
        "DBU 1 M in DMSO": 20,
        "DMSO": 70,
    }


def test_a_recipe_has_excess_dead_volume_and_purity():
    spec = spec_of({"steps": [{**LIGAND, "levels": {"XPhos": {"purity": 97}}}, BASE]})
    recipe = plan_of(spec, *[XPHOS_DBU] * 12).recipes[0]
    # 120 µL × 1.1 + 50 dead is 190 µL; × 0.05 M = 9.5 µmol; × 476.72 ÷ 1000 ÷ 0.97 = 4.669 mg
    assert (recipe.used, recipe.volume) == (120, 190)
    assert recipe.mass == approx(4.669, abs=0.001)
    assert recipe.directions == "4.67\xa0mg (476.73 g/mol, 97%) made up to 190\xa0µL in DMSO"


def test_a_recipe_is_large_enough_to_weigh():
    spec = spec_of({"steps": [{**LIGAND, "stock": 0.01}, BASE]})
    recipe = plan_of(spec, XPHOS_DBU).recipes[0]
    # The tube needs 110 µL, which holds 0.52 mg; 1 mg ÷ 476.72 ÷ 0.01 M = 209.8 µL
    assert (recipe.tubes[0].volume, recipe.volume) == (110, 210)


def test_solids_and_neat_liquids():
    base = {
        "add": "base",
        "equivalents": 3,
        "form": "solid",
        "levels": {
            "Cs2CO3": {"purity": 99},
            "DBU": {"form": "neat", "density": 1.018, "equivalents": 2, "purity": 98},
        },
    }
    spec = spec_of({"steps": [base]}, factors={"base": {"substances": ["Cs2CO3", "DBU"]}})
    plan = plan_of(spec, {"base": "Cs2CO3"}, {"base": "DBU"})
    # 30 µmol × 325.82 ÷ 1000 ÷ 0.99 = 9.873 mg, which takes no volume
    assert amounts(plan) == {"Cs2CO3": approx(9.873, abs=0.001), "DMSO": 100}
    # 20 µmol × 152.24 ÷ 1000 ÷ 0.98 = 3.107 mg ÷ 1.018 g/mL = 3.05 µL
    assert amounts(plan, "A2") == {"DBU (neat)": 3.05, "DMSO": 96.95}
    assert [(s.by, s.waits) for s in plan.steps] == [("hand", True), *[("robot", False)] * 2]


@pytest.mark.parametrize(
    ("metal", "as_metal", "metal_volume", "ligand_volume"),
    [
        ("Pd(OAc)2", False, 20, 20),  # 0.4 µmol Pd; × 2.5 = 1 µmol of ligand ÷ 0.05 M
        ("Pd2(dba)3", False, 20, 40),  # 0.4 µmol of dimer is 0.8 µmol Pd
        ("Pd2(dba)3", True, 10, 20),  # 0.4 µmol Pd is 0.2 µmol of dimer
        ("None", False, None, None),
    ],
)
def test_a_ligand_is_a_ratio_to_metal_atoms(metal, as_metal, metal_volume, ligand_volume):
    steps = [
        {"add": "XPhos", "ratio": 2.5, "to": "metal", "stock": 0.05},
        {"add": "metal", "mol_percent": "loading", "stock": 0.02, "as_metal": as_metal},
    ]
    factors = {
        "metal": {"substances": ["Pd(OAc)2", "Pd2(dba)3", "None"]},
        "loading": {"values": [2, 4], "unit": "mol %"},
    }
    spec = spec_of({"steps": steps}, factors=factors)
    found = amounts(plan_of(spec, {"metal": metal, "loading": 4.0}))
    assert found.get(f"{metal} 0.02 M in DMSO") == metal_volume
    assert found.get("XPhos 0.05 M in DMSO") == ligand_volume


def test_evaporated_solvent_is_made_up_for_but_a_quench_is_not():
    quench = {"add": "biphenyl", "mw": 154.21, "volume": 250, "stock": 0.01, "solvent": "MeCN"}
    plan = plan_of(spec_of({"steps": [*EVAPORATING, {"do": "seal"}, quench]}), XPHOS_DBU)
    assert amounts(plan)["DMSO"] == 80
    assert [step.action for step in plan.steps] == [
        "add",
        "evaporate",
        "add",
        "top up",
        "seal",
        "add",
    ]
    assert [len(part) for part in plan.parts] == [1, 2, 1]
    assert [transfer.volume for transfer in plan.steps[-1].transfers] == [125, 125]
    assert plan.steps[-1].doses[0][1].micromoles == 2.5


def test_pre_dosed_vials_come_dry():
    plan = plan_of(spec_of({"steps": [{**LIGAND, "by": "pre-dosed"}, BASE]}), XPHOS_DBU)
    assert amounts(plan)["DMSO"] == 80
    assert [recipe.stock.substance for recipe in plan.recipes] == ["DBU", "DMSO"]


def test_a_stock_follows_the_wells_solvent_and_concentration():
    factors = {
        "additive": {"substances": ["LiCl", "TBAB", "water"], "choose": [0, 2]},
        "solvent": {"substances": ["THF", "water", "DMF"], "mix": 2},
        "molarity": {"values": [0.05, 0.1], "unit": "M"},
    }
    steps = [{"add": "additive", "equivalents": 1, "stock": 0.5}]
    dosing = {"steps": steps, "solvent": "solvent", "volume": None, "concentration": "molarity"}
    condition = {"additive": ("LiCl", "TBAB"), "solvent": "THF/water 70:30", "molarity": 0.05}
    # 10 µmol ÷ 0.05 M = 200 µL, less 2 × 20 µL, is 160 µL: 112 and 48
    assert amounts(plan_of(spec_of(dosing, factors=factors), condition)) == {
        "LiCl 0.5 M in THF/water 70:30": 20,
        "TBAB 0.5 M in THF/water 70:30": 20,
        "THF": 112,
        "water": 48,
    }


def test_a_reagent_list_gives_a_level_its_own_keys(tmp_path):
    rows = "name;Equiv.;Purity (%);Density (g/mL);Form\nDBU;4;≥98 %;1,018;Neat\nEt3N;;;;\n"
    (tmp_path / "bases.csv").write_text(rows, "utf-8")
    spec = spec_of({"steps": [BASE]}, tmp_path, factors={"base": {"substances": "bases.csv"}})
    plan = plan_of(spec, {"base": "DBU"}, {"base": "Et3N"})
    assert amounts(plan)["DBU (neat)"] == 6.10  # 40 × 152.24 ÷ 1000 ÷ 0.98 ÷ 1.018
    assert amounts(plan, "A2")["Et3N 1 M in DMSO"] == 20


def test_a_stock_fills_as_many_tubes_as_it_needs():
    plan = plan_of(spec_of(), *[XPHOS_DBU] * 96)
    # (2000 − 50) ÷ 22 µL with excess = 88 doses in the first tube, and 8 in the second
    tubes = plan.recipes[1].tubes
    assert [(tube.place, tube.volume) for tube in tubes] == [
        (Place("C1", "B1"), 1990),  # 88 × 22 + 50, rounded up
        (Place("C1", "C1"), 230),
    ]


def test_an_echo_doses_whole_drops():
    steps = [{**LIGAND, "stock": 0.09}, BASE]
    dosing = {"robot": "echo", "scale": 0.1, "volume": 1, "plate": {"capacity": 5}, "steps": steps}
    # 5 nmol ÷ 0.09 M = 55.6 nL, which is 22 drops
    assert list(amounts(plan_of(spec_of(dosing), XPHOS_DBU)).values()) == [0.055, 0.2, 0.745]


@pytest.mark.parametrize(
    ("dosing", "message"),
    [
        ({"steps": [{**LIGAND, "stock": 1}, BASE]}, "0.5 µL of XPhos .* minimum of 1 µL"),
        ({"steps": [LIGAND, {**BASE, "stock": 0.2}]}, "stocks alone make 110 µL"),
        ({"plate": {"capacity": 90}}, "would hold 100 µL, and its capacity is 90"),
        ({"steps": [{**LIGAND, "form": "solid"}, BASE]}, "0.24 mg of XPhos is less than the 1 mg"),
        ({"robot": "echo", "scale": 0.004, "plate": {"capacity": 200}}, "not within 5%"),
    ],
)
def test_a_well_that_breaks_a_limit_is_named(dosing, message):
    dosing = {**dosing, "steps": dosing.get("steps", [{**LIGAND, "stock": 0.055}, BASE])}
    with pytest.raises(InputError, match=f"well A1: .*{message}"):
        plan_of(spec_of(dosing), XPHOS_DBU)


def test_a_top_up_too_small_to_pipette_is_left_out():
    assert "DMSO" not in amounts(plan_of(spec_of({"volume": 30.5}), XPHOS_DBU))
