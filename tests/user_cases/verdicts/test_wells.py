"""Wells that do not say what the chemistry does."""

import numpy as np
import pandas as pd
import pytest

from platewise import PlatewiseError
from tests.bench import cli, conditions, edit, start, taken
from tests.imperfect import (
    HEAT,
    YIELD,
    begin,
    measure,
    number,
    predicted,
    reading,
    report_text,
    truth,
)

NAMES = ["ligand", "base", "solvent"]
IMPURITY = '[targets.impurity]\ngoal = "min"\nunit = "%"\n'


def areas(campaign):
    return [(d.plate, d.area, str(d.kind), d.settled) for d in campaign.doubts()]


def repeats(wells):
    return wells[wells.reason.str.startswith("Repeats")]


@pytest.mark.parametrize(("results", "limit"), [("", 0.3), ("[results]\ntrace = 0.05\n", 0.05)])
def test_below_the_limit_of_quantitation_is_the_best_impurity(tmp_path, results, limit):
    def impurity(wells):
        return (0.3 + number(wells.base) * 0.12).astype(object).mask(wells.ligand == "L2", "<LOQ")

    campaign = begin(tmp_path, IMPURITY + results)
    wells = measure(campaign, impurity=impurity)
    best = campaign.status().best[0]
    assert (best.condition["ligand"], best.scores) == ("L2", f"impurity <{limit}%")
    assert predicted(campaign, wells[wells.ligand == "L2"], "impurity").max() < 1.2 * limit
    assert campaign.propose().to_frame().ligand.value_counts().idxmax() == "L2"


def test_a_bound_trains_as_a_bound(tmp_path):
    """As 25, the middle of what it leaves possible, a loose bound would look like a hit."""
    campaign = begin(tmp_path)
    wells = measure(campaign, lambda w, y: (y / 15).astype(object).mask(w.ligand == "L2", "<50"))
    assert predicted(campaign, wells[wells.ligand == "L2"]).max() < 12


def test_solvents_that_always_fail_are_learnt_avoided_and_named(tmp_path):
    campaign, failing = begin(tmp_path), ["S3", "S4"]
    plates = [measure(campaign, lambda w, y: y.mask(w.solvent.isin(failing))) for _ in range(4)]
    assert pd.concat(plates[2:]).solvent.isin(failing).mean() < 0.15
    assert "Wells with solvent S3 or S4 fail" in cli("status", tmp_path)
    assert "Wells with solvent S3 or S4 fail" in report_text(campaign)


@pytest.mark.parametrize("seed", range(2))
def test_a_concentration_that_clogs_is_avoided_though_yield_rises_towards_it(tmp_path, seed):
    text = """plate.size = 12
    factors.concentration = { range = [0.1, 1.0], step = 0.05, unit = "M" }
    factors.equivalents = { range = [1.0, 3.0], step = 0.25 }
    factors.base.labels = ["DBU", "Et3N", "DIPEA", "TMG"]
    targets.yield = {}"""
    campaign, blocked = start(tmp_path, text, f"seed = {seed}"), []
    for _ in range(6):
        wells = measure(
            campaign,
            **{
                "yield": lambda w: 90 * w.concentration + 6 * w.equivalents,
                "status": lambda w: np.where(w.concentration > 0.61, "clogged", "ok"),
            },
        )
        blocked.append((wells.concentration > 0.61).mean())
    assert np.mean(blocked[2:]) < 0.15
    assert campaign.status().best[0].condition["concentration"] >= 0.55
    assert "Wells with concentration 0." in campaign.status().failing[0]


def test_wells_that_fail_at_random_blame_no_condition(tmp_path):
    campaign, rng = begin(tmp_path), np.random.default_rng(0)
    for _ in range(3):
        measure(campaign, lambda _, yields: yields.mask(rng.random(24) < 0.15))
    assert (campaign.status().failing, campaign.doubts()) == ([], [])


@pytest.mark.parametrize("nothing", [0.0, "<5"])
def test_a_dead_plate_that_was_expected_to_work_is_held(tmp_path, nothing):
    campaign = begin(tmp_path)
    measure(campaign)
    before = predicted(campaign, campaign.propose(preview=True).to_frame())
    wells = measure(campaign, reading(nothing))
    assert areas(campaign) == [(2, "the plate", "held", False)]
    assert (predicted(campaign, wells) - before).abs().max() < 12
    assert "all 24 wells gave next to no yield" in campaign.step().waiting
    assert "Plate 2 is held" in report_text(campaign)
    campaign.accept(2)
    assert predicted(campaign, wells).mean() < before.mean() - 30


def test_a_first_plate_of_zeros_is_only_a_result(tmp_path):
    campaign = begin(tmp_path)
    for _ in range(2):
        measure(campaign, reading(0.0))
    assert (campaign.doubts(), campaign.status().measured) == ([], 48)


@pytest.mark.parametrize("real", [True, False])
def test_a_dead_plate_at_a_new_temperature_is_doubted_until_a_repeat(tmp_path, real):
    campaign = begin(tmp_path, HEAT + YIELD)
    measure(campaign)
    edit(tmp_path, "values = [60]", "values = [100]")
    measure(campaign, reading(0.0))
    edit(tmp_path, "values = [100]", "values = [60, 100]")
    assert areas(campaign) == [(2, "the plate", "low", False)]
    text = report_text(campaign)
    assert "temperature matters most" not in text and "temperature 100, which is new" in text
    wells = measure(campaign, reading(0.0) if real else None)
    assert len(repeats(wells)) == 3
    assert areas(campaign) == ([] if real else [(2, "the plate", "low", True)])
    assert campaign.status().measured == (72 if real else 48)


def test_a_blocked_tip_is_doubted_named_everywhere_and_settled(tmp_path):
    campaign = begin(tmp_path, YIELD + IMPURITY)

    def sound():
        return measure(campaign, **{"yield": truth, "impurity": lambda w: truth(w) / 20})

    sound()
    wells = campaign.propose().to_frame()
    dead, before = wells.well.str.endswith("3"), predicted(campaign, wells)
    read = {"yield": truth(wells).mask(dead, 0), "impurity": (truth(wells) / 20).mask(dead, 0)}
    pd.DataFrame({"well": wells.well, **read}).to_csv(file := tmp_path / "r.csv", index=False)
    said = "Plate 2 column 3 is doubted"
    assert said in cli("ingest", tmp_path, file, "--plate", 2)
    assert said in cli("status", tmp_path) and said in report_text(campaign)
    assert any(need.event == "doubt" and said in need.text for need in campaign.needs())
    assert (predicted(campaign, wells) - before)[dead].abs().max() < 12
    assert min(one.mean["yield"] for one in campaign.status().front) > 0
    assert list(campaign.results().set_aside[24:] == "doubted") == list(dead)
    assert len(repeats(sound())) == 2
    assert areas(campaign) == [(2, "column 3", "low", True)]
    assert not any(need.event == "doubt" for need in campaign.needs())
    assert len(conditions(wells[dead], NAMES) - taken(campaign, NAMES)) == 2


def test_a_column_that_holds_a_dead_reagent_is_chemistry(tmp_path):
    text = "plate.size = 24\nfactors.base = { labels = ['B0', 'B1', 'B2', 'B3', 'B4', 'B5'],"
    text += (
        " per = 'column' }\nfactors.ligand.labels = ['L0', 'L1', 'L2', 'L3']\ntargets.yield = {}"
    )
    campaign = start(tmp_path, text)
    measure(campaign, **{"yield": lambda w: (60 + number(w.ligand)).mask(w.base == "B2", 0)})
    assert (campaign.doubts(), campaign.status().measured) == ([], 24)


def test_a_cliff_that_repeats_confirm_is_learnt(tmp_path):
    campaign = begin(tmp_path)
    measure(campaign)
    wells = measure(campaign, reading(0.0, ".3"))
    dead = conditions(wells[wells.well.str.endswith("3")], NAMES)
    for _ in range(2):
        measure(
            campaign, lambda w, y: y.mask([key in dead for key in map(tuple, w[NAMES].values)], 0)
        )
    assert campaign.doubts(2) == []


def test_a_person_overrules_either_way_and_a_correction_ends_that(tmp_path):
    campaign = begin(tmp_path)
    measure(campaign)
    measure(campaign, reading(0.0, ".3"))
    cli("accept", tmp_path, "A3:D3", "--plate", 2, "--note", "it is real")
    assert (campaign.doubts(), campaign.status().measured) == ([], 48)
    cli("reject", tmp_path, "A3", "A4", "--plate", 2)
    assert campaign.status().measured == 46
    assert list(campaign.results().query("set_aside == 'rejected'").well) == ["A3", "A4"]
    assert "A3, B3, C3, D3; it is real" in cli("history", tmp_path)
    campaign.correct("A3", 77, plate=2)
    assert campaign.status().measured == 47
    campaign.reject(2)
    with pytest.raises(PlatewiseError, match="rejected as a whole"):
        campaign.accept(2, wells=["A1"])
    assert "say which plate" in cli("accept", tmp_path, fails=True)


def test_a_lone_hit_stays_listed_and_is_repeated(tmp_path):
    campaign = begin(tmp_path)
    wells = measure(campaign, lambda w, y: (0 * y).mask(w.well == "B4", 70.0))
    hit = tuple(wells.set_index("well").loc["B4", NAMES])
    assert areas(campaign) == [(1, "B4", "high", False)]
    assert campaign.status().best[0].values == (70,)
    again = measure(campaign, lambda w, y: (0 * y).mask((w[NAMES] == list(hit)).all(axis=1), 66.0))
    assert conditions(repeats(again), NAMES) == {hit}
    assert (campaign.doubts(), campaign.status().best[0].values) == ([], (70, 66))


def test_a_plate_that_reads_low_gets_an_offset_from_its_repeats(tmp_path):
    campaign = begin(tmp_path)
    measure(campaign)
    wells = measure(campaign, lambda _, yields: 0.6 * yields)
    measure(campaign)
    (note,) = (note for note in campaign.status().notes if note.startswith("Plate 2 reads"))
    assert float(note.split()[3]) == pytest.approx(0.6, abs=0.04)
    assert (predicted(campaign, wells) - truth(wells)).abs().mean() < 4
    assert campaign.status().measured == 72


@pytest.mark.parametrize("seed", range(4))
def test_a_sound_lab_is_not_doubted(tmp_path, seed):
    campaign = begin(tmp_path, seed=seed)
    for _ in range(3):
        measure(campaign)
    assert (campaign.doubts(), campaign.status().notes) == ([], [])


def test_half_a_sheet_is_not_taken_for_reagents_that_fail(tmp_path):
    campaign = begin(tmp_path)
    measure(campaign, reading(np.nan, "[CD]."))
    assert (campaign.status().failing, campaign.history().failures) == ([], [])


@pytest.mark.parametrize("real", [True, False])
def test_a_column_that_failed_is_doubted_until_it_is_run_again(tmp_path, real):
    campaign = begin(tmp_path)
    measure(campaign)
    measure(campaign, reading(np.nan, ".3"))
    assert (areas(campaign), campaign.history().failures) == ([(2, "column 3", "low", False)], [])
    measure(campaign, lambda w, yields: yields.mask(w.reason.str.startswith("Repeats") & real))
    assert areas(campaign) == ([] if real else [(2, "column 3", "low", True)])
    assert len(campaign.history().failures) == 6 * real


def test_a_plate_free_of_the_impurity_is_a_success(tmp_path):
    campaign = begin(tmp_path, IMPURITY)
    measure(campaign, impurity=lambda w: (2.0 + number(w.base)).mask(w.ligand == "L2", 0.0))
    measure(campaign, impurity=lambda wells: 0.0 * truth(wells))
    assert campaign.status().measured == 48
