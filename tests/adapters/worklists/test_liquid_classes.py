"""A setting that a worklist cannot honour is refused, and one that it can reaches the file."""

import csv

import pytest

from platewise import PlatewiseError
from platewise_adapters.worklists import worklist
from tests.bench import cli
from tests.dosed import SMALL, campaign_in, write

LIGAND, BASE = SMALL["dosing"]["steps"]
ECHO = {"robot": "echo", "scale": 0.1, "volume": 1, "plate": {"capacity": 5}}
TECAN = {"robot": "tecan", "plate": {"capacity": 300}}
SHARED = {**TECAN, "new_tip": "stock"}
OTHER = {"robot": "other", "plate": {"capacity": 300}}
WET = {"steps": [LIGAND, {**BASE, "solvent": "water"}]}
SLURRY = {"steps": [LIGAND, {**BASE, "form": "slurry"}]}


def classes(name):
    return {"liquid_classes": {"DMSO": name}}


@pytest.mark.parametrize(
    ("dosing", "message"),
    [
        (ECHO | WET, "384PP_DMSO2 is calibrated for DMSO, not for water"),
        (ECHO | {"solvent": "toluene"}, "not for toluene"),
        (ECHO | classes("384PP_AQ_BP2"), "is calibrated for water, not for DMSO"),
        (ECHO | SLURRY, "cannot stir"),
        (SHARED, "name a free-dispense class"),
        (SHARED | classes("DMSO Contact Wet Single"), "list it in dosing.free_dispense"),
        (SHARED | classes("Serum-free medium"), "list it in dosing.free_dispense"),
        (TECAN | SLURRY, "only a liquid class stirs base"),
        (TECAN | {"liquid_classes": {"DSMO": "x"}}, "did you mean 'DMSO'"),
        ({"steps": [LIGAND, {**BASE, "liquid_class": "viscous"}]}, "has no liquid classes"),
        (OTHER | classes("x") | {"csv": {"columns": {"V": "volume"}}}, "not hold liquid_class"),
        (OTHER | {"new_tip": "stock", "csv": {"rows": "vials"}}, "not hold new_tip"),
    ],
)
def test_check_refuses_what_would_be_dropped(tmp_path, dosing, message):
    write(tmp_path, dosing)
    assert message in cli("check", tmp_path, fails=True)


@pytest.mark.parametrize(("dosing", "format"), [(ECHO | WET, "echo"), (SHARED, "tecan")])
def test_nor_is_its_worklist_written(tmp_path, dosing, format):
    with pytest.raises(PlatewiseError, match="liquid_class"):
        worklist(campaign_in(tmp_path, dosing), 1, format)


def rows(campaign, format):
    campaign.check()
    return list(csv.DictReader(worklist(campaign, 1, format).data.decode().splitlines()))


def test_each_fluid_gets_its_own_plate_type_on_an_echo(tmp_path):
    campaign = campaign_in(tmp_path, ECHO | WET | {"liquid_classes": {"H2O": "384PP_AQ_BP2"}})
    found = {(x["Sample Name"].split()[-1], x["Source Plate Type"]) for x in rows(campaign, "echo")}
    assert found == {("DMSO", "384PP_DMSO2"), ("water", "384PP_AQ_BP2")}


def test_a_tecan_shares_tips_with_classes_that_dispense_from_above(tmp_path):
    named = {"liquid_classes": {"DMSO": "DMSO Free Single", "water": "Ours"}}
    campaign = campaign_in(tmp_path, SHARED | WET | named | {"free_dispense": ["Ours"]})
    campaign.check()
    records = worklist(campaign, 1, "tecan").data.decode("latin-1").splitlines()
    found = [record.split(";")[7] for record in records if record.startswith("D;")]
    assert found == ["DMSO Free Single"] * 4 + ["Ours"] * 4 + ["DMSO Free Single"] * 4


def test_a_csv_says_when_to_change_a_shared_tip(tmp_path):
    campaign = campaign_in(tmp_path, OTHER | {"new_tip": "stock"})
    assert [row["new_tip"] for row in rows(campaign, "csv")][-4:] == ["1", "0", "0", "0"]
