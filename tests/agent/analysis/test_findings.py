"""Effects and faults that were planted, and whether they are found."""

import numpy as np
import pandas as pd
import pytest

from platewise_agent.analysis import checks
from platewise_agent.analysis.findings import find
from platewise_agent.analysis.shifts import shifted
from platewise_agent.analysis.suspects import odd_areas
from platewise_agent.core.formats import well_names, well_position
from tests.bench import sheet, start

PLANTED = """
[plate]
size = 48
confirm = 0

[factors.ligand]
labels = ["L1", "L2", "L3", "L4"]

[factors.base]
labels = ["B1", "B2", "B3", "B4"]

[factors.solvent]
labels = ["S1", "S2", "S3"]

[factors.stirring]
values = [100, 200, 300, 400, 500]

[targets.rate]
"""
LIGAND = {"L1": 0, "L2": 10, "L3": 20, "L4": 40}
BASE = {"B1": 0, "B2": 0, "B3": 5, "B4": 10}


def rate(frame, rng, together=0):
    pair = (frame.base == "B2") & (frame.solvent == "S3")
    mean = 20 + frame.ligand.map(LIGAND) + frame.base.map(BASE) + together * pair
    return (mean + rng.normal(0, 1.5, len(frame))).round(1)


def imported(folder, text=PLANTED, together=0, count=120):
    rng, campaign = np.random.default_rng(0), start(folder, text)
    factors = campaign.spec.factors
    frame = pd.DataFrame({name: rng.choice(f.levels, count) for name, f in factors.items()})
    campaign.ingest(frame.assign(rate=rate(frame, rng, together)))
    return find(campaign.state())


def run(campaign, spoil=None, seed=0):
    plate = campaign.propose()
    frame = plate.to_frame()
    values = rate(frame, np.random.default_rng(seed))
    campaign.ingest(
        sheet(plate, rate=list(spoil(frame, values) if spoil else values)), plate.number
    )


@pytest.mark.parametrize("surrogate", ["blend", "qubo-ml"])
def test_planted_effects_are_recovered_in_order_with_any_surrogate(tmp_path, surrogate):
    text = f'{PLANTED}\n[method]\nsurrogate = "{surrogate}"'
    found = imported(tmp_path, text).targets["rate"]
    ligand, base, *idle = found.effects
    assert (ligand.name, ligand.worst, ligand.best, base.best) == ("ligand", "L1", "L4", "B4")
    assert [one.level for one in ligand.levels] == ["L4", "L3", "L2", "L1"]
    assert sum(one.wells for one in ligand.levels) == 120
    for effect, true in ((ligand, 40), (base, 10)):
        assert effect.swing.predicted == pytest.approx(true, abs=2)
        assert 0.2 < effect.swing.high - effect.swing.predicted < 4
    assert all(effect.swing.predicted < 2.5 for effect in idle)
    assert not found.pairs


def test_the_best_level_of_a_target_to_minimize_is_the_lowest(tmp_path):
    ligand = imported(tmp_path, PLANTED + 'goal = "min"').targets["rate"].effects[0]
    assert (ligand.best, ligand.levels[0].level) == ("L1", "L1")
    assert ligand.swing.predicted == pytest.approx(40, abs=2)


def test_a_planted_pair_is_found(tmp_path):
    (pair,) = imported(tmp_path, together=30).targets["rate"].pairs
    assert set(pair.strongest) == {"B2", "S3"}
    # Of one cell's 30 in a grid of 4 by 3, the two levels' own effects take half.
    assert pair.extra.predicted == pytest.approx(15, abs=2)


def test_a_level_is_not_blamed_for_the_company_that_a_rule_keeps_it_in(tmp_path):
    text = PLANTED + '[[forbid]]\nsolvent = ["S1"]\nligand = ["L3", "L4"]'
    effects = {effect.name: effect for effect in imported(tmp_path, text).targets["rate"].effects}
    assert effects["solvent"].swing.predicted < 2.5


def test_what_was_never_tried_is_listed(tmp_path):
    campaign = start(tmp_path, PLANTED)
    rows = [("L1", "B1", 10), ("L1", "B2", 12), ("L2", "B1", 60), ("L2", "B1", 62)]
    frame = pd.DataFrame(rows, columns=["ligand", "base", "rate"]).assign(
        solvent="S1", stirring=100
    )
    campaign.ingest(frame)
    found = find(campaign.state())
    ligand, base, *_ = found.explored
    assert (found.measured, found.size, found.anchor) == (3, 240, ("ligand", "L2"))
    assert (ligand.untried, base.once, base.apart) == (["L3", "L4"], ["B2"], ["B2"])
    assert checks.noise(checks.replicates(campaign.state(), "rate")) == pytest.approx(2**0.5)


def test_forecasts_are_those_stored_beforehand_and_one_wild_well_is_named(tmp_path):
    campaign = start(tmp_path, PLANTED)
    run(campaign)
    run(campaign, lambda frame, values: values.mask(frame.well == "C3", 1.0), seed=1)
    state, planned = campaign.state(), campaign.plate(2).to_frame()
    found = checks.forecasts(state, "rate")
    measured = campaign.results().query("plate == 2").rate.to_numpy()
    record = checks.accuracy(found, checks.naive_guesses(state, "rate"))
    assert record.wells == 48
    assert record.error == pytest.approx((planned.rate_predicted - measured).abs().mean())
    assert (
        record.inside == ((planned.rate_low <= measured) & (planned.rate_high >= measured)).mean()
    )
    first = campaign.results().query("plate == 1").rate.mean()
    assert record.naive == pytest.approx(np.abs(measured - first).mean())
    suspects = find(state).targets["rate"]
    assert [(doubt.plate, doubt.area) for doubt in campaign.doubts()] == [(2, "C3")]
    assert not suspects.odd_areas and not suspects.odd_wells


@pytest.mark.parametrize(
    ("area", "wells", "by"),
    [
        ("row B", r"B\d", 0.0),
        ("column 3", r".3", 0.5),
        ("the edge", r"[AF]\d|.[18]", 0.6),
        ("row D", r"D\d", np.nan),
    ],
)
def test_a_spoiled_area_is_found_even_on_the_first_plate(tmp_path, area, wells, by):
    campaign = start(tmp_path, PLANTED)
    run(campaign, lambda frame, values: values.mask(frame.well.str.fullmatch(wells), values * by))
    shifts = [
        (one.plate, one.name) for one in odd_areas(campaign.state(), "rate") if one.shift < -10
    ]
    doubts = [(one.plate, one.area) for one in campaign.doubts()]
    assert (shifts, doubts) == (([(1, area)], []) if by > 0 else ([], [(1, area)]))


def test_a_row_that_holds_a_poor_ligand_is_no_fault():
    rng, places = np.random.default_rng(0), list(map(well_position, well_names(96)))
    conditions = [{"ligand": f"L{row}", "base": f"B{rng.integers(4)}"} for row, _ in places]
    rows = np.array([row for row, _ in places])
    values = np.array([5, 70, 30, 50, 90, 60, 40, 80])[rows] + rng.normal(0, 2, 96)
    assert not list(shifted(conditions, values, {f"row {n}": rows == n for n in range(8)}, 3))
