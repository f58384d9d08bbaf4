"""The best conditions for each substrate, and general ones."""

import json

import numpy as np
import pytest

from platewise import PlatewiseError
from tests.bench import cli, edit, start
from tests.earlier import HALIDES, campaign_file, old_wells, run, truth

SUBSTRATES = [f"S{n}" for n in range(8)]
LIGANDS = [f"L{n}" for n in range(8)]


def scope(folder, goal, more=""):
    text = f"""
[plate]
size = 16
[factors.halide]
labels = {SUBSTRATES}
[factors.ligand]
labels = {LIGANDS}
[factors.base]
labels = ["B0", "B1", "B2"]
[targets.yield]
[substrates]
factors = "halide"
goal = "{goal}"
{more}
"""
    return start(folder, text)


def measure(wells):
    """L0 has the best well, L1 the best average, and L2 the best worst case. B0 is best."""
    easy = wells["halide"].str[1].astype(int)
    by_ligand = {"L0": np.where(easy == 0, 99, 20), "L1": np.where(easy < 6, 90, 25), "L2": 55}
    value = np.select([wells["ligand"] == name for name in by_ligand], [*by_ligand.values()], 12)
    return value * wells["base"].map({"B0": 1.0, "B1": 0.7, "B2": 0.5})


@pytest.mark.parametrize(("goal", "ligand", "score"), [("average", "L1", 74), ("worst", "L2", 55)])
def test_general_conditions_are_named_without_running_every_pair(tmp_path, goal, ligand, score):
    campaign = scope(tmp_path, goal)
    wells = run(campaign, 4, measure)
    best = campaign.status().outlook.scope[0]
    assert best.conditions == {"ligand": ligand, "base": "B0"}
    assert best.estimate == pytest.approx(score, abs=8) and best.low <= best.estimate <= best.high
    assert wells["reason"].str.contains("general conditions|^Repeats").all()
    assert f"1. ligand {ligand}, base B0: about" in cli("status", tmp_path)
    assert "looks for the conditions that are best" in cli("check", tmp_path)


def test_every_substrate_gets_wells_and_its_own_best_conditions(tmp_path):
    campaign = scope(tmp_path, "each")
    run(campaign, 5, measure)
    results = campaign.results()
    assert results["halide"].value_counts().min() >= 5
    answers = json.loads(cli("status", tmp_path, "--json"))["outlook"]["scope"]
    best = {one["substrate"]["halide"]: one["conditions"]["ligand"] for one in answers}
    assert [best[name] for name in SUBSTRATES[1:]] == ["L1"] * 5 + ["L2"] * 2
    measured = results.groupby("halide")["yield"].max()
    assert [one["estimate"] for one in answers] == pytest.approx(measured.tolist())


def test_conditions_forbidden_for_a_substrate_are_not_general(tmp_path):
    rules = '[[forbid]]\nligand = ["L1"]\nhalide = ["S0", "S1", "S2"]\n[[forbid]]\nhalide = ["S7"]'
    campaign = scope(tmp_path, "average", rules)
    edit(tmp_path, "size = 16", 'size = 16\nsame = ["base"]')
    wells = run(campaign, 4, measure)
    assert len(wells) == 16 and wells["base"].nunique() == 1
    assert "S7" not in set(campaign.results()["halide"])
    assert campaign.status().outlook.scope[0].conditions["ligand"] == "L2"


@pytest.mark.parametrize("goal", ["each", "average"])
def test_a_scope_starts_from_memory(tmp_path, goal):
    old_wells(["tolyl"], 50).to_csv(tmp_path / "old.csv", index=False)
    more = f'[memory]\ntables = "old.csv"\n[substrates]\nfactors = "halide"\ngoal = "{goal}"'
    campaign = start(tmp_path, campaign_file("anisyl", "pyridyl", more=more))
    wells = run(campaign)
    assert truth(wells).mean() > 35 and wells["halide"].value_counts().min() >= 3
    run(campaign)
    best = {"ligand": "PCy3", "base": "B2", "equivalents": 3.0}
    assert campaign.status().outlook.scope[0].conditions == best


def test_general_conditions_are_found_in_a_space_too_large_to_list(tmp_path):
    names = ["ligand", "base", "solvent", "salt", "additive"]
    text = "".join(f"[factors.{name}]\nlabels = {LIGANDS[:6]}\n" for name in names)
    text += f"[factors.halide]\nlabels = {SUBSTRATES}\n[targets.yield]\n[plate]\nsize = 40\n"
    campaign = start(tmp_path, text + '[substrates]\nfactors = "halide"\ngoal = "average"')
    run(
        campaign, 2, lambda x: 15 * (x[names] == "L3").sum(axis=1) + 3 * x["halide"].str[1].map(int)
    )
    assert campaign.status().outlook.scope[0].conditions == dict.fromkeys(names, "L3")


@pytest.mark.parametrize(
    ("section", "fault"),
    [
        ('factors = "halid"', "did you mean 'halide'"),
        ('factors = ["halide", "ligand", "base", "equivalents"]', "no factor is left"),
        ('factors = "halide"\n[targets.purity]', "one goal"),
        ('factors = "halide"\ngoal = "mean"', "'average'"),
    ],
)
def test_a_scope_that_cannot_be_is_refused(tmp_path, section, fault):
    with pytest.raises(PlatewiseError, match=fault):
        start(tmp_path, campaign_file(*HALIDES, more=f"[substrates]\n{section}"))
