import re
from collections import Counter

import pytest
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from platewise_agent.chemistry.reagents import find_reagent, reagents
from platewise_agent.chemistry.structures import canonical
from platewise_agent.core.errors import InputError
from platewise_agent.loop.boiling import boiling_warnings
from platewise_agent.loop.loading import parse_spec
from platewise_campaigns.datasets.columns import read


def spec_of(folder, forbid=(), **factors):
    return parse_spec({"factors": factors, "targets": {"yield": {}}, "forbid": forbid}, folder)


def atoms(formula):
    return {element: int(n or 1) for element, n in re.findall(r"([A-Z][a-z]?)(\d*)", formula)}


def test_every_structure_is_neutral_and_has_its_formula():
    assert len(reagents()) >= 150
    for reagent in reagents():
        molecule = Chem.MolFromSmiles(reagent.smiles)
        assert atoms(CalcMolFormula(molecule)) == atoms(reagent.formula), reagent.name
        assert Chem.GetFormalCharge(molecule) == 0, reagent.name


def test_no_name_or_structure_is_shared():
    for reagent in reagents():
        assert all(find_reagent(name) is reagent for name in (reagent.name, *reagent.aliases))
        assert reagent.role != "solvent" or reagent.boiling_point
    assert max(Counter(canonical(reagent.smiles) for reagent in reagents()).values()) == 1


PUBLISHED = [
    ("direct_arylation/base-list.csv", "Base", "Base_SMILES"),
    ("direct_arylation/ligand-list.csv", "Ligand", "Ligand_SMILES"),
    ("direct_arylation/solvent-list.csv", "Solvent", "Solvent_SMILES"),
    ("ch_arylation/aryl-scope-ligand.csv", "ligand_name", "ligand_smiles"),
    ("cn_coupling/ligand.csv", "ligand_name", "ligand_smiles"),
    ("cn_coupling/base.csv", "base_name", "base_smiles"),
    ("deoxyfluorination/deoxyf.csv", "base_name", "base_smiles"),
    *(
        ("amide_coupling/amidation.csv", f"{r}_name", f"{r}_smiles")
        for r in ("base", "solvent", "activator")
    ),
]


def skeleton(smiles):
    """The largest fragment's connections, whatever its salt, resonance form or stereochemistry."""
    molecule = Chem.MolFromSmiles(smiles)
    Chem.RemoveStereochemistry(molecule)
    largest = max(Chem.GetMolFrags(molecule, asMols=True), key=lambda part: part.GetNumAtoms())
    return Chem.MolToInchiKey(largest).split("-")[0]


def test_structures_agree_with_the_published_tables():
    pairs = {
        pair for file, *columns in PUBLISHED for pair in map(tuple, read(file)[columns].values)
    }
    shared = {(found, skeleton(smiles)) for name, smiles in pairs if (found := find_reagent(name))}
    differing = {reagent.name for reagent, theirs in shared if skeleton(reagent.smiles) != theirs}
    assert len({reagent for reagent, _ in shared}) >= 35
    assert differing == set()


@pytest.mark.parametrize(
    ("typed", "name"),
    [("x-phos", "XPhos"), ("t-Bu XPhos", "tBuXPhos"), ("K₃PO₄", "K3PO4"), ("EDC.HCl", "EDC·HCl")],
)
def test_names_are_found_as_typed(typed, name):
    assert find_reagent(typed).name == name


def test_a_list_of_names_keeps_the_users_spelling(tmp_path):
    spec = spec_of(tmp_path, base={"substances": ["triethylamine", "None", {"B1": "CN"}]})
    found = {name: level.smiles for name, level in spec.factors["base"].substances.items()}
    assert found == {"triethylamine": "CCN(CC)CC", "None": "", "B1": "CN"}


def test_a_reagent_list_may_give_names_alone(tmp_path):
    (tmp_path / "a.csv").write_text("name\nTHF\ntoluene\n", encoding="utf-8")
    (tmp_path / "b.csv").write_text("name,smiles\nTHF,\ntoluene,CCO\n", encoding="utf-8")
    factors = spec_of(tmp_path, a={"substances": "a.csv"}, b={"substances": "b.csv"}).factors
    assert [level.smiles for level in factors["a"].substances.values()] == ["C1CCOC1", "Cc1ccccc1"]
    assert [level.smiles for level in factors["b"].substances.values()] == ["C1CCOC1", "CCO"]


def test_every_fault_in_a_list_of_names_is_reported(tmp_path):
    with pytest.raises(InputError) as refusal:
        spec_of(tmp_path, ligand={"substances": ["XPhoss", "SPhos", "SPhos", 3, "dcpe", "dcype"]})
    for part in ("did you mean 'XPhos'", "SPhos twice", "3 should be a name", "duplicates"):
        assert part in str(refusal.value)


@pytest.mark.parametrize(
    ("solvent", "heat", "flagged"),
    [
        ({"labels": ["THF", "toluene"]}, {"values": [60, 80]}, ["THF"]),
        ({"labels": ["THF", "toluene"]}, {"values": [60, 66]}, []),
        ({"labels": ["THF/water 9:1", "DMF"]}, {"range": [20, 90], "unit": "°C"}, ["THF/water"]),
        ({"substances": {"S1": "O1CCCC1"}}, {"values": [350], "unit": "K"}, ["S1"]),
        ({"substances": {"S1": "O1CCCC1"}}, {"values": [330], "unit": "K"}, []),
    ],
)
def test_a_solvent_above_its_boiling_point_is_flagged(tmp_path, solvent, heat, flagged):
    warnings = boiling_warnings(spec_of(tmp_path, solvent=solvent, temperature=heat))
    assert [warning.split()[0] for warning in warnings] == flagged


def test_only_a_rule_that_covers_every_hot_well_lifts_the_warning(tmp_path):
    factors = {
        "solvent": {"labels": ["THF", "DMF"]},
        "base": {"labels": ["A", "B"]},
        "temperature": {"values": [60, 80]},
    }
    rule = {"solvent": ["THF"], "temperature": {"above": 66}}
    assert not boiling_warnings(spec_of(tmp_path, [rule], **factors))
    assert boiling_warnings(spec_of(tmp_path, [{**rule, "base": ["A"]}], **factors))


@pytest.mark.parametrize(
    ("unit", "cool", "hot"), [("°F", 140, 160), ("kelvin", 330, 345), ("degrees C", 60, 70)]
)
def test_a_solvent_boils_in_any_unit_of_temperature(tmp_path, unit, cool, hot):
    def warned(top):
        heat = {"values": [cool - 10, top], "unit": unit}
        return boiling_warnings(spec_of(tmp_path, solvent={"labels": ["THF"]}, heat=heat))

    assert warned(hot) and not warned(cool)
