"""The campaigns that are timed: a coupling screen with made-up yields, at a chosen size."""

import random
import shutil
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, islice, product
from pathlib import Path
from string import Template

import pandas as pd

from platewise_agent.core.conditions import Condition, Level
from platewise_agent.core.formats import well_names
from platewise_agent.domain.history import History
from platewise_agent.domain.plates import Estimate, Plate, Well
from platewise_agent.loop import Campaign, proposing
from platewise_agent.loop.workspace import Workspace
from platewise_agent.proposer import Proposal
from platewise_agent.spec import Spec
from platewise_agent.spec.campaign import FILE_NAME
from platewise_agent.tables import write_table

EARLIER_PLATE = 250
"""The wells of each plate that the campaign has already run."""

VARIED = {"equivalents": "10%", "loading": "10%"}
"""For a robustness study."""


@dataclass(frozen=True)
class Size:
    results: int = 500
    wells: int = 96
    levels: int = 50
    campaigns: int = 5


_GROUPS = (
    *("C", "CC", "C(C)C", "C(C)(C)C", "CCCC", "C2CCCCC2", "C2CCCC2", "Cc2ccccc2", "c2ccco2"),
    *("c2ccccc2", "c2ccccc2C", "c2ccc(OC)cc2", "c2ccc(F)cc2", "c2ccccc2-c3ccccc3", "N(C)C"),
)
_FILE = Template("""
[plate]
size = $wells
[factors.ligand]
substances = "ligands.csv"
[factors.base]
substances = ["K3PO4", "K2CO3", "Cs2CO3", "CsF", "DBU", "DIPEA", "NaOtBu", "KOH"]
[factors.solvent]
substances = ["dioxane", "DMF", "nBuOH", "toluene", "DMAc", "DMSO"]
[factors.loading]
values = [1, 2, 5]
unit = "mol%"
[factors.equivalents]
range = [1.0, 3.0]
step = 0.25
[factors.temperature]
values = [60, 80, 100]
unit = "°C"
[targets.yield]
[lab]
approval = true
[schedule]
every = "1d"
[dosing]
robot = "echo"
scale = 0.1
volume = 4
solvent = "solvent"
plate = { capacity = 10 }
stocks = { slots = ["Stocks1", "Stocks2", "Stocks3"] }
steps = [
    { add = "ligand", mol_percent = "loading", stock = 0.02, solvent = "DMSO" },
    { add = "base", equivalents = "equivalents", stock = 0.5, solvent = "DMSO" },
]
[dosing.liquid_classes]  # made-up plate types
dioxane = "384PP_dioxane"
DMF = "384PP_DMF"
nBuOH = "384PP_nBuOH"
toluene = "384PP_toluene"
DMAc = "384PP_DMAc"
""")
_WIDEST = Template("""
[plate]
size = 96
[factors.ligand]
substances = "ligands.csv"
[factors.additive]
labels = $labels
[factors.minutes]
range = [1, 2000]
step = 1
[targets.yield]
""")


class Bench:
    """A campaign that has `size.results` and no open plate. Each part works on a copy of it."""

    def __init__(self, root: Path, size: Size) -> None:
        self.root, self.size = root, size
        self.empty, self.filled = root / "empty", root / "filled"
        self.next_plate = size.results // EARLIER_PLATE + 1
        self.yields, self.table = root / "yields.csv", root / "earlier.csv"
        self.own_plate = root / "own-plate.csv"

    def build(self) -> None:
        """Also write a `table` of the campaign's results, an `own_plate` and its `yields`."""
        _write_ligands(self.empty, self.size.levels)
        text = _FILE.substitute(wells=self.size.wells)
        (self.empty / FILE_NAME).write_text(text, encoding="utf-8")
        shutil.copytree(self.empty, self.filled)
        first = _FILE.substitute(wells=EARLIER_PLATE)
        (self.filled / FILE_NAME).write_text(first, encoding="utf-8")
        campaign = Campaign.open(self.filled)
        campaign.refits = False
        for _ in range(1, self.next_plate):
            plate = add_plate(self.filled)
            yields = [(well.name, made_up_yield(well.condition)) for well in plate.wells]
            campaign.approve(plate.number)
            campaign.ingest(pd.DataFrame(yields, columns=["well", "yield"]), plate.number)
        (self.filled / FILE_NAME).write_text(text, encoding="utf-8")
        campaign = Campaign.open(self.filled)
        earlier = campaign.results().drop(columns=["plate", "well"])
        for suffix in (".csv", ".xlsx"):
            write_table(earlier, self.table.with_suffix(suffix))
        wells = well_names(campaign.spec.plate.format)[: self.size.wells]
        measured = [round(random.Random(well).uniform(30, 90), 1) for well in wells]
        write_table(pd.DataFrame({"well": wells, "yield": measured}), self.yields)
        own = add_plate(self.copy("own")).to_frame()
        write_table(own[["well", *campaign.spec.factors]], self.own_plate)

    def copy(self, name: str, empty: bool = False) -> Path:
        shutil.rmtree(self.root / name, ignore_errors=True)
        return Path(shutil.copytree(self.empty if empty else self.filled, self.root / name))


def write_widest(folder: Path) -> None:
    """A new campaign with the most levels there may be: 2,000 substances, labels and numbers."""
    _write_ligands(folder, 2000)
    labels = [f"additive {n}" for n in range(2000)]
    (folder / FILE_NAME).write_text(_WIDEST.substitute(labels=labels), encoding="utf-8")


def _write_ligands(folder: Path, count: int) -> None:
    kinds = product(("P", "O=P", "S=P"), combinations_with_replacement(_GROUPS, 3))
    smiles = ["{}({})({}){}".format(atom, *three) for atom, three in islice(kinds, count)]
    names = [f"L{n}" for n in range(1, count + 1)]
    write_table(pd.DataFrame({"name": names, "smiles": smiles}), folder / "ligands.csv")


def add_plate(folder: Path) -> Plate:
    """Store a plate of random conditions, which takes no model."""
    work = Workspace.open(folder)
    work.proposer = _at_random
    with work.locked() as state:
        return proposing.propose(work, state)


def _at_random(spec: Spec, history: History, offered: object) -> Proposal:
    choose = random.Random(history.next_plate).choice
    levels: dict[str, Sequence[Level]] = {name: x.levels for name, x in spec.factors.items()}
    levels["temperature"] = (choose(levels["temperature"]),)
    estimates = {"yield": Estimate(50, 30, 70)}
    wells = [
        Well(well, {name: choose(some) for name, some in levels.items()}, "At random.", estimates)
        for well in well_names(spec.plate.format)[: spec.plate.size]
    ]
    return Proposal(tuple(wells), seed=history.next_plate)


def made_up_yield(condition: Condition) -> float:
    """An effect for each level, one for each pair of the first two factors, and noise."""
    causes = [*condition.items(), tuple(condition.values())[:2], condition]
    return round(sum(zlib.crc32(repr(one).encode()) % 100 for one in causes) / len(causes), 1)
