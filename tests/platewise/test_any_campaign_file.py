"""Whatever is changed in a campaign file, the commands give a result or a short message."""

import copy
import os
import random
import tomllib

import pytest
import tomlkit
from typer.testing import CliRunner

from platewise import Campaign
from platewise.cli import app
from platewise_agent.spec import Spec

TRIALS = int(os.environ.get("PLATEWISE_FUZZ_TRIALS", "24"))

EVERY_SECTION = """
name = "all"
seed = 1
plates = 2
dropped = []
changed = [{ what = "dosing.scale", was = "5 µmol", now = "10 µmol", earlier = "pooled" }]

[reaction]
kind = "buchwald-hartwig"
substrates = { halide = "Brc1cccnc1", amine = "C1CCNCC1" }
product = "c1cncc(N2CCCCC2)c1"

[plate]
size = 12
format = 24
empty = ["A1"]
blocks = ["A1:D3", "A4:D6"]
max_levels = { ligand = 2 }
max_stocks = 12
replicates = 2
replicated = 1
reference = 1
confirm = 1
controls = [{ name = "none", condition = { ligand = "None" }, wells = 1 }]
pinned = [{ name = "usual", condition = { ligand = "PPh3" } }]

[factors]
ligand = { substances = ["PPh3", "dppf", "None"], max_wells.dppf = 9, renamed.P = "PPh3" }
salts = { substances = { LiCl = "[Li+].[Cl-]", water = "O" }, choose = [0, 2] }
solvent = { substances = ["DMF", "DMSO"], mix = 2, step = 50 }
vial = { labels = ["glass", "steel"], descriptors = {glass = [1], steel = [2]}, earlier = "glass" }
loading = { range = [1, 5], step = 2, unit = "mol%" }
stirring = { values = [300, 600], only_with = { vial = ["glass"] } }
temperature = { values = [60, 80], unit = "°C", per = "block" }

[targets]
yield = { goal = "max", measure = "assay yield", bounds = [0, 100] }
impurity = { goal = "min", at_most = 50, unit = "%", optimize = false }

[[forbid]]
ligand = ["dppf"]
temperature = { above = 70 }

[[require]]
rule = "10 * loading <= temperature"

[cost]
unit = "EUR"
prices = { ligand = { PPh3 = 0.1, dppf = 1 }, loading = 0.2 }
times = { ligand = "loading" }
at_most = 100

[results]
columns = { yield = "yield" }
nd = "zero"

[dosing]
robot = "flex"
scale = 10
volume = 400
solvent = "solvent"
excess = 10
plate = { capacity = 1000, slots = ["D1"] }
stocks = { rows = 4, columns = 6, dead = 50 }
steps = [
    { add = "ligand", mol_percent = "loading", stock = 0.02, solvent = "toluene" },
    { add = "salts", equivalents = 1, stock = 0.5, solvent = "MeOH", levels.water.purity = 99 },
    { add = "amine", smiles = "C1CCNCC1", equivalents = 1, form = "neat", density = 0.8 },
    { do = "seal", note = "Stir." },
]

[reactivity]
action = "warn"
always = { acrylate = "C=CC(=O)OC" }
intended = [["amine", "acrylate"]]
threshold = -6

[lab]
kind = "folder"
settle = "1s"
approval = true

[schedule]
cron = "0 8 * * mon-fri"
timezone = "Europe/Zurich"
deadline = "2d"
goal = { yield = 90 }

[notebook]
look = "1m"

[method]
surrogate = "gp"
surrogate_options = {}
annealer = "slots"
sampler_options = {}
"""
# Several goals and a scope exclude each other.
WITH_A_SCOPE = (
    EVERY_SECTION.replace("impurity = ", "# ").replace("[cost]", "[cost]\noptimize = false")
    + """
[substrates]
factors = ["vial"]
goal = "average"

[memory]
tables = [{ file = "old.csv", target = "yield", unit = "percent", columns.ligand = "L" }]
"""
)
OLD = "L,loading,yield\n" + "".join(f"PPh3,{n},{n}0\ndppf,{n},{n}\n" for n in range(1, 8))

NUMBERS = [0, 1, -1, 2, 3, 0.5, 24, 100, 1e-9, 1e15, 1e300, 2**63 - 1, float("nan"), float("inf")]
WORDS = ["", " ", "n/a", "None", "A1", "A1:Z99", "[b]µ{}%s", "a + b", "\x00", "row", "neal", "min"]
SHAPES = [True, [], {}, [[]], [{}], [0, 0], [2, 1], {"above": 1}]


def places(value):
    """Every table or list, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def changed(seed):
    """One to three edits. Most keep the type of a value, so that they get past its first check."""
    chance, raw = random.Random(seed), tomllib.loads((EVERY_SECTION, WITH_A_SCOPE)[seed % 2])
    keys = [key for _, key in places(raw) if isinstance(key, str)]
    values = [*NUMBERS, *WORDS, *SHAPES, *keys, *(copy.deepcopy(t[k]) for t, k in places(raw))]
    for _ in range(chance.choice([1, 1, 2, 3])):
        table, key = chance.choice(list(places(raw)))
        numeric = type(table[key]) in (int, float)
        alike = NUMBERS if numeric else [x for x in values if type(x) is type(table[key])]
        match chance.randrange(8):
            case 0 | 1:
                del table[key]
            case 2 if isinstance(table, dict):
                table[chance.choice(keys)] = table.pop(key)
            case 3:
                table[key] = copy.deepcopy(chance.choice(values))
            case _:
                table[key] = copy.deepcopy(chance.choice(alike))
    return tomlkit.dumps(raw)


def succeeds(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0 or result.stderr.count("Error: ") == 1
    return result.exit_code == 0


def plates_made(folder, text):
    (folder / "campaign.toml").write_text(text, encoding="utf-8")
    (folder / "old.csv").write_text(OLD, encoding="utf-8")
    succeeds("check", folder)
    if not succeeds("propose", folder):
        return 0
    campaign = Campaign.open(folder)
    wells = campaign.plate(1).to_frame()[["well"]]
    results = wells.assign(**dict.fromkeys(campaign.spec.targets, wells.index * 7 % 60 + 2))
    results.to_csv(folder / "results.csv", index=False)
    succeeds("worklist", folder, "--plate", 1)
    succeeds("approve", folder)
    succeeds("ingest", folder, folder / "results.csv", "--plate", 1)
    return 1 + succeeds("propose", folder)


def test_every_section_is_changed():
    assert Spec.model_fields.keys() - tomllib.loads(WITH_A_SCOPE).keys() == {"database"}


@pytest.mark.parametrize("text", [EVERY_SECTION, WITH_A_SCOPE], ids=["goals", "scope"])
def test_the_files_run_unchanged(tmp_path, text):
    assert plates_made(tmp_path, text) == 2
    assert len(Campaign.open(tmp_path).state().trusted) == 12


@pytest.mark.parametrize("seed", range(TRIALS))
def test_a_changed_file_gives_no_traceback(tmp_path, seed):
    plates_made(tmp_path, changed(seed))
