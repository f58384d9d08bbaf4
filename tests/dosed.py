"""Campaigns with `[dosing]`, and plates of chosen conditions for them."""

import copy
import os
from collections import Counter
from pathlib import Path

import tomlkit

from platewise import Campaign
from platewise_agent.core.formats import well_names
from platewise_agent.domain.plates import Plate, PlateState, Well
from platewise_agent.dosing.plan import plan_plate
from platewise_agent.loop.loading import parse_spec

# 10 µmol in 100 µL: 10 µL of ligand, 20 µL of base and 70 µL of DMSO, in 4 wells.
SMALL = {
    "name": "small",
    "plate": {"size": 4, "format": 96},
    "factors": {
        "ligand": {"substances": ["XPhos", "SPhos", "PPh3", "dppf"]},
        "base": {"substances": ["DBU", "Et3N", "DIPEA", "NMM", "TMG"]},
    },
    "targets": {"yield": {}},
    "dosing": {
        "robot": "flex",
        "scale": 10,
        "volume": 100,
        "solvent": "DMSO",
        "steps": [
            {"add": "ligand", "mol_percent": 5, "stock": 0.05},
            {"add": "base", "equivalents": 2, "stock": 1},
        ],
    },
}
EVAPORATING = [SMALL["dosing"]["steps"][0], {"do": "evaporate"}, SMALL["dosing"]["steps"][1]]


def tables(dosing=None, **others):
    """`SMALL`, with some keys of `[dosing]` and some whole tables replaced. None removes a key."""
    keys = {k: x for k, x in {**SMALL["dosing"], **(dosing or {})}.items() if x is not None}
    return copy.deepcopy({**SMALL, "dosing": keys, **others})


def spec_of(dosing=None, folder=Path(), **others):
    return parse_spec(tables(dosing, **others), folder)


def plan_of(spec, *conditions, deck=None):
    """The plan for these conditions in A1, A2 and so on."""
    wells = tuple(map(Well, well_names(spec.plate.format), conditions))
    return plan_plate(spec, Plate(1, "test-P001", PlateState.PROPOSED, spec, 0, wells), deck)


def campaign_in(folder, dosing=None, **others):
    """A campaign with its first plate proposed."""
    write(folder, dosing, **others)
    campaign = Campaign.open(folder)
    campaign.propose()
    return campaign


def write(folder, dosing=None, **others):
    folder.mkdir(exist_ok=True)
    (folder / "campaign.toml").write_text(tomlkit.dumps(tables(dosing, **others)), "utf-8")


def measure(folder, number):
    """Save a yield for every well of a plate where the lab looks for it."""
    wells = Campaign.open(folder).plate(number).wells
    path = folder / "results" / f"plate-{number:03}.csv"
    path.write_text(
        "well,yield\n" + "".join(f"{w.name},{30 + 5 * i + number}\n" for i, w in enumerate(wells))
    )
    os.utime(path, (1e9, 1e9))


def totals(plan):
    """The µL that the robot is to put in each well, by slot and name."""
    found = Counter()
    for transfer in plan.transfers:
        found[plan.slot, transfer.well] += transfer.volume
    return found
