"""A made-up coupling with known yields, and campaigns and tables that have run it."""

from itertools import product

import numpy as np
import pandas as pd

from tests.bench import start

LIGANDS = {
    "PMe3": ("CP(C)C", 0.2),
    "PEt3": ("CCP(CC)CC", 0.35),
    "PPh3": ("c1ccccc1P(c1ccccc1)c1ccccc1", 0.15),
    "PCy3": ("C1CCCCC1P(C1CCCCC1)C1CCCCC1", 1.0),
    "PtBu3": ("CC(C)(C)P(C(C)(C)C)C(C)(C)C", 0.5),
    "TFP": ("c1coc(c1)P(c1ccco1)c1ccco1", 0.1),
}
BASES = {"B1": 0.3, "B2": 1.0, "B3": 0.55, "B4": 0.2}
EQUIVALENTS = {1.0: 0.6, 2.0: 0.8, 3.0: 1.0}
HALIDES = {"tolyl": ("Brc1ccc(C)cc1", 90), "anisyl": ("Brc1ccc(OC)cc1", 70)}
HALIDES |= {"pyridyl": ("Brc1cccnc1", 80)}


def substances(levels):
    return "{ " + ", ".join(f'{name} = "{smiles}"' for name, (smiles, _) in levels.items()) + " }"


def campaign_file(*halides, more=""):
    return f"""
[plate]
size = 8
[factors.halide]
substances = {substances({name: HALIDES[name] for name in halides})}
[factors.ligand]
substances = {substances(LIGANDS)}
[factors.base]
labels = {list(BASES)}
[factors.equivalents]
values = {list(EQUIVALENTS)}
[targets.yield]
{more}
"""


def truth(frame):
    """The yield of each row."""
    effects = [
        frame["halide"].map(lambda name: HALIDES[name][1]),
        frame["ligand"].map(lambda name: LIGANDS[name][1]),
        frame["base"].map(BASES),
        frame["equivalents"].map(EQUIVALENTS),
    ]
    return np.prod(effects, axis=0).round(2)


def old_wells(halides=("tolyl", "anisyl"), count=70, seed=0):
    """Some conditions at random, with their yields."""
    every = product(halides, LIGANDS, BASES, EQUIVALENTS)
    frame = pd.DataFrame(every, columns=["halide", "ligand", "base", "equivalents"])
    frame = frame.sample(count, random_state=seed).reset_index(drop=True)
    return frame.assign(**{"yield": truth(frame)})


def old_campaign(folder, top="", wells=None):
    campaign = start(folder, campaign_file("tolyl", "anisyl"), top)
    campaign.ingest(old_wells() if wells is None else wells)
    return campaign


def new_campaign(folder, memory, more="", top=""):
    """The campaign on a new halide, with these lines under `[memory]`."""
    return start(folder, campaign_file("pyridyl", more=f"[memory]\n{memory}\n{more}"), top)


def run(campaign, plates=1, measure=truth):
    """Run plates, and return the last one's frame with its yields."""
    for _ in range(plates):
        plate = campaign.propose()
        wells = plate.to_frame()
        wells["yield"] = measure(wells)
        campaign.ingest(wells[["well", "yield"]], plate=plate.number)
    return wells
