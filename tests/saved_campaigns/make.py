"""`python -m tests.saved_campaigns.make` saves a small campaign that later releases must open.

Run it once for each release that changes what is stored. It replaces nothing.
"""

import os
import shutil
import tempfile
from pathlib import Path

import platewise
from platewise import Campaign

BEFORE = """\
name = "saved"

[plate]
size = 6
format = 24

[factors.ligand]
substances = "ligands.csv"

[factors.additives]
substances = { LiCl = "[Li+].[Cl-]", water = "O" }
choose = [0, 2]

[factors.solvent]
labels = ["THF", "γ-valerolactone"]
mix = 2
step = 50

[factors.equivalents]
range = [1.0, 2.0]
step = 0.25

[factors.temperature]
values = [60, 80]
unit = "°C"

[targets.product]
unit = "%"
measure = "assay yield"

[[forbid]]
solvent = ["THF"]
temperature = { above = 66 }

[cost]
prices.equivalents = 0.5

[dosing]
robot = "flex"
scale = 10
volume = 200
solvent = "solvent"
steps = [
    { add = "ligand", mol_percent = 5, stock = 0.05, solvent = "toluene" },
    { add = "additives", equivalents = "equivalents", stock = 1, solvent = "MeOH" },
]

[lab]
approval = true
"""
AFTER = BEFORE.replace("[targets.product]", '[targets.yield]\nwas = "product"').replace(
    '"ligands.csv"', '"ligands.csv"\nrenamed = { TPP = "PPh3" }'
)
LIGANDS = "name,smiles\n{},c1ccc(P(c2ccccc2)c2ccccc2)cc1\n0012,CP(C)C\n"
EARLIER = """\
ligand,additives,solvent,equivalents,temperature,product
TPP,LiCl + water,THF,1.25,60,41.5
0012,none,THF/γ-valerolactone 50:50,2,60,12
TPP,water,γ-valerolactone,1.1,100,<5
"""


def saved(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def make():
    saved("campaign.toml", BEFORE)
    saved("ligands.csv", LIGANDS.format("TPP"))
    campaign = Campaign.open(".")
    campaign.ingest(saved("earlier.csv", EARLIER))
    campaign.propose()
    first = "well;product\nA1;72,5\nA2;30\nA3;<2\nA4;#DIV/0!\nA5;55\nA6;18\n"
    campaign.ingest(saved("first.csv", first), plate=1)
    campaign.correct("A2", 33.3, plate=1, note="reintegrated")
    campaign.retract("A5", plate=1, note="vial cracked")
    campaign.cancel(campaign.propose().number, note="out of stock")
    saved("campaign.toml", AFTER)
    saved("ligands.csv", LIGANDS.format("PPh3"))
    campaign.propose()
    campaign.ingest(saved("third.csv", "well,yield\nA1,81\nA2,64\n"), plate=3)
    campaign.approve(campaign.propose().number)
    campaign.results().to_csv("results.csv", index=False)


if __name__ == "__main__":
    out = Path(__file__).resolve().parent / platewise.__version__
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)  # so that no path of this computer is stored
        make()
        os.chdir(out.parent)
        shutil.copytree(scratch, out, ignore=shutil.ignore_patterns(".*"))
