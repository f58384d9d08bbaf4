import pytest

from platewise_agent.core.errors import InputError
from platewise_agent.spec import Spec
from tests.dosed import SMALL, spec_of

LIGAND, BASE = SMALL["dosing"]["steps"]


def base(**keys):
    return {"steps": [LIGAND, {k: x for k, x in {**BASE, **keys}.items() if x is not None}]}


@pytest.mark.parametrize(
    ("dosing", "message"),
    [
        ({"steps": [LIGAND]}, "nothing adds base"),
        (base(add="bsae"), "did you mean 'base'"),
        (base(stok=1), "stok: unknown key; did you mean 'stock'"),
        (base(stock=None), "give its stock"),
        (base(equivalents=None), "has no amount"),
        (base(equivalents="2 eq"), "without quotes"),
        (base(equivalents=-1), "not negative"),
        (base(mol_percent=5), "keep one"),
        (base(purity=0.97), "in percent"),
        (base(form="neat"), "density"),
        (base(form="solid", by="robot"), "cannot dose"),
        (base(levels={"DUB": {"purity": 98}}), "did you mean 'DBU'"),
        (base(equivalents=None, ratio=2), "name the metal's step"),
        (base(equivalents=None, ratio=2, to="Pd"), "name one other step"),
        ({"scale": 0}, "more than 0"),
        ({"concentration": 0.1}, "keep one"),
        ({"solvent": None}, "give its solvent"),
        ({"steps": [LIGAND, BASE, {"do": "top up"}, {"do": "evaporate"}]}, "evaporate the top-up"),
        ({"steps": [LIGAND, BASE, {"do": "seal", "stock": 1}]}, "does not go with"),
        ({"stocks": {"slots": ["D1"]}}, "slot D1 is used 2 times"),
        ({"stocks": {"slots": ["A3"]}}, "no free slot A3"),
        ({"stocks": {"labware": "mine", "slots": ["C1"]}}, "give its rows"),
        ({"stocks": {"dead": 2000}}, "dead volume"),
        ({"plate": {"labware": "biorad_384_wellplate_50ul"}}, "not of format 96"),
        ({"plate": {"definition": "missing.json"}}, "cannot read"),
        ({"plate": {"definition": {"ordering": 3}}}, "no labware definition"),
        ({"pipettes": [{"name": "p20_single_gen2"}]}, "no such pipette"),
        ({"pipettes": [{"name": "flex_1channel_50", "least": 0.2}]}, "1 to 50 µL"),
        ({"robot": "tecan"}, "give its capacity"),
        ({"csv": {"columns": {"Vol": "volme"}}}, "did you mean 'volume'"),
    ],
)
def test_a_fault_names_its_place_and_remedy(dosing, message):
    with pytest.raises(InputError, match=message) as caught:
        spec_of(dosing)
    assert all(fault.startswith("dosing") for fault in caught.value.faults)


@pytest.mark.parametrize(("key", "unit"), [("equivalents", "mol%"), ("volume", "mL")])
def test_a_factor_in_another_unit_is_refused(key, unit):
    factors = {**SMALL["factors"], "amount": {"values": [1, 2], "unit": unit}}
    with pytest.raises(InputError, match=f"amount is in {unit}"):
        spec_of(base(**{"equivalents": None, key: "amount"}), factors=factors)


@pytest.mark.parametrize(
    ("heading", "cell", "message"),
    [
        ("stock (mM)", "50", "another unit"),
        ("purity", "0.98", "percent"),
        ("MW", "1,018", "could be"),
    ],
)
def test_a_doubtful_cell_of_a_reagent_list_is_refused(tmp_path, heading, cell, message):
    (tmp_path / "b.csv").write_text(f'name,{heading}\nDBU,"{cell}"\n')
    with pytest.raises(InputError, match=f"DBU.*{message}"):
        spec_of({"steps": [BASE]}, tmp_path, factors={"base": {"substances": "b.csv"}})


def test_the_section_is_stored_and_read_back_unchanged():
    spec = spec_of(
        {"robot": "ot-2", "plate": {"slots": [1]}, "steps": [LIGAND, BASE, {"do": "seal"}]}
    )
    assert Spec.model_validate_json(spec.model_dump_json(by_alias=True)) == spec
