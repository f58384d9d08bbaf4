"""An invented reaction whose truth is known, and a bench at which things go wrong."""

import numpy as np
import pandas as pd
from bs4 import BeautifulSoup

from tests.bench import start

FACTORS = """
[factors.ligand]
labels = ["L0", "L1", "L2", "L3", "L4", "L5", "L6", "L7"]
[factors.base]
labels = ["B0", "B1", "B2", "B3", "B4", "B5"]
[factors.solvent]
labels = ["S0", "S1", "S2", "S3", "S4"]
"""
YIELD = "[targets.yield]\n"
HEAT = '[factors.temperature]\nvalues = [60]\nunit = "°C"\n'


def begin(folder, rest=YIELD, size=24, seed=0):
    return start(folder, f"[plate]\nsize = {size}\n{FACTORS}{rest}", f"seed = {seed}")


def number(levels):
    return levels.str[1].astype(int)


def truth(wells):
    """From 50 to 90%."""
    return 50.0 + 3 * number(wells.ligand) + 3 * number(wells.base) + number(wells.solvent)


def measure(campaign, spoil=None, **targets):
    """Run a plate, and return its wells. `spoil(wells, yields)` gives what the bench reports."""
    plate = campaign.propose()
    wells = plate.to_frame()
    if not targets:
        noise = np.random.default_rng(plate.number).normal(0, 2, len(wells))
        yields = (truth(wells) + noise).round(1)
        targets = {"yield": lambda _: spoil(wells, yields) if spoil else yields}
    results = {name: read(wells) for name, read in targets.items()}
    campaign.ingest(pd.DataFrame({"well": wells.well, **results}), plate=plate.number)
    return wells


def reading(value, places=".*"):
    """The fault by which the wells whose names match a pattern read a value."""
    return lambda wells, yields: yields.astype(object).mask(wells.well.str.fullmatch(places), value)


def predicted(campaign, wells, target="yield"):
    return campaign.predict(wells[list(campaign.spec.factors)])[f"{target}_predicted"]


def report_text(campaign):
    soup = BeautifulSoup(campaign.report().read_text(encoding="utf-8"), "html.parser")
    return " ".join(soup.get_text(" ").split())
