"""The usual slots make way for a deck's trash and modules."""

import random

import pytest

from platewise import PlatewiseError
from platewise_agent.dosing.equipment import equipment_of
from tests.dosed import spec_of

FLEX = [f"{row}{column}" for row in "ABCD" for column in "123"]


def test_a_waste_chute_moves_one_plate_and_nothing_else():
    usual, chute = (equipment_of(spec_of(dosing)) for dosing in ({}, {"trash": "chute"}))
    assert chute.plate.slots == ("D1", "D2", "A3")
    assert (chute.racks, chute.pipettes) == (usual.racks, usual.pipettes)


@pytest.mark.parametrize("seed", range(20))
def test_any_deck_with_six_free_slots_holds_everything(seed):
    rng = random.Random(seed)
    trash = rng.choice([slot for slot in FLEX if slot[1] != "2"])
    occupied = rng.sample([slot for slot in FLEX if slot != trash], rng.randint(1, 5))
    equipment = equipment_of(spec_of({"trash": trash, "occupied": occupied}))
    assert sorted([*equipment.slots, trash, *occupied]) == FLEX
    assert [len(rack.slots) for rack in equipment.racks] == [2, 1]
    assert equipment.plate.slots and all(pipette.slots for pipette in equipment.pipettes)


@pytest.mark.parametrize(
    ("dosing", "message"),
    [
        ({"trash": "chute", "plate": {"slots": ["D3"]}}, "no free slot D3"),
        ({"occupied": FLEX[3:9]}, "no free slot"),
        ({"occupied": ["E1"]}, "no slot E1"),
        ({"trash": "B2"}, "dosing.trash"),
        ({"robot": "ot-2", "trash": "chute"}, "only a Flex"),
        ({"robot": "hamilton", "occupied": ["plate1"]}, "is for an Opentrons"),
    ],
)
def test_a_deck_that_cannot_be_is_refused(dosing, message):
    with pytest.raises(PlatewiseError, match=message):
        spec_of(dosing)
