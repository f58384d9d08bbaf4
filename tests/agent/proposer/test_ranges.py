"""Tuning settings, after a screen or from the start."""

import numpy as np
import pytest

from platewise_campaigns.benchmarks.continuous.runs import run
from tests.bench import cli, edit, start

SCREEN = """
[plate]
size = 24
[factors.ligand]
labels = ["L1", "L2", "L3", "L4", "L5", "L6"]
[factors.base]
labels = ["B1", "B2", "B3", "B4", "B5"]
[targets.yield]
"""
OPENED = """
[factors.loading]
range = [0.5, 5]
step = 0.5
earlier = 5
[factors.time]
values = [1, 2, 4, 8, 16, 24]
unit = "h"
earlier = 18
{}
[cost]
prices = {{ loading = 1, time = 0.1 }}
"""


def measure(campaign):
    frame = (plate := campaign.propose()).to_frame()
    ligand, base = (frame[name].str[1].astype(int) for name in ("ligand", "base"))
    done = 1 - np.exp(-frame.get("loading", 5) * frame.get("time", 18) / 15)
    results = frame[["well"]].assign(**{"yield": (20 + 7 * ligand + 5 * base) * done})
    campaign.ingest(results, plate=plate.number)
    return frame


@pytest.mark.parametrize("per", ['per = "well"', ""])
def test_a_newly_opened_factor_gets_a_ladder_whatever_it_costs(tmp_path, per):
    measure(campaign := start(tmp_path, SCREEN))
    best = campaign.status().best[0].condition
    edit(tmp_path, "[targets.yield]", "[targets.yield]" + OPENED.format(per))
    frame = measure(campaign)
    ladder = frame[frame.reason.str.startswith("Ladder")]
    on_best = ladder[(ladder.ligand == best["ligand"]) & (ladder.base == best["base"])]
    assert on_best.loading.nunique() >= 4
    assert on_best.time.nunique() >= 4 if per else 2 <= frame.time[0] <= 8
    assert ((frame.loading <= 1) & (frame.time <= 2)).mean() < 0.5
    assert not campaign.propose().to_frame().reason.str.startswith("Ladder").any()


def test_a_narrow_optimum_is_found_in_ten_small_batches():
    regrets = [100 - max(run("hartmann-3", "platewise", 4, seed)["values"]) for seed in range(3)]
    assert np.median(regrets) < 1  # 40 conditions at random leave about 12


def test_the_benchmark_reports_a_problem():
    options = "--problem", "branin", "--seeds", "2", "--baybe-seeds", "none", "--workers", "1"
    assert "branin (held out)" in cli("benchmark", "continuous", *options)
