"""Advice to stop, in labs where a model is sure of itself too early."""

import re

import pytest

from platewise import Campaign
from platewise_campaigns.benchmarks.hard_labs.playing import play
from tests.imperfect import begin, measure, number, predicted, reading, truth


@pytest.mark.parametrize("lab", ["sparse", "hitea-94-0", "ahneman-4", "impurity", "ee"])
def test_no_stop_is_advised_while_two_plates_gain_ten_points_or_a_half(lab):
    for seed in range(2):
        plates = play(lab, "platewise", seed, 24, 5)
        gains = [
            now["regret"] - later["regret"] for now, later in zip(plates, plates[2:], strict=False)
        ]
        assert not any(now["stop"] and gain >= 10 for now, gain in zip(plates, gains, strict=False))


def test_a_stop_states_the_gain_that_is_left(tmp_path):
    campaign = begin(tmp_path)
    for _ in range(4):
        measure(campaign)
    outlook = campaign.outlook()
    assert not outlook.worthwhile
    (points,) = re.findall(r"expected to raise it by about ([\d.]+) points", outlook.advice)
    assert float(points) == pytest.approx(10 * outlook.gain, abs=0.15) and float(points) < 4


def test_an_impossible_reading_is_repeated_and_no_basis_for_stopping(tmp_path):
    campaign = begin(tmp_path)
    measure(campaign, lambda wells, yields: reading(118.0, "A1")(wells, yields / 2))
    assert campaign.outlook().worthwhile and "unconfirmed" in campaign.outlook().advice
    assert campaign.outlook().best.estimate < 55
    wells = measure(campaign, lambda _, yields: yields / 2)
    assert wells.reason.str.startswith("Repeats plate 1 A1").sum() == 1
    assert campaign.doubts(1)[0].settled and campaign.status().best[0].mean["yield"] < 50


def test_a_condition_is_not_named_best_for_an_impossible_reading(tmp_path):
    campaign = begin(tmp_path)
    wells = campaign.propose().to_frame()
    odd = truth(wells).idxmax()
    wells["yield"] = (truth(wells) / 2).mask(wells.index == odd, 118.0)
    campaign.ingest(wells[["well", "yield"]], plate=1)
    named = campaign.outlook().best
    assert named.conditions != wells.loc[odd, list(named.conditions)].to_dict()
    assert named.estimate > 35 and campaign.status().best[0].mean["yield"] == 118


def plateau(wells):
    """Nearly level, so that little is left to gain."""
    return (70 + truth(wells) / 20).round(1)


def with_one_high_well(folder, value):
    campaign = begin(folder)
    measure(campaign, lambda wells, _: reading(value, "A1")(wells, plateau(wells)))
    assert not campaign.doubts()
    return campaign


def test_a_best_that_one_well_gave_is_repeated_before_a_stop(tmp_path):
    campaign, reasons = with_one_high_well(tmp_path, 79.0), []
    while campaign.outlook().worthwhile:
        assert len(reasons) < 5 * 24
        reasons += list(measure(campaign, lambda wells, _: plateau(wells)).reason)
    assert sum(reason.startswith("Repeats plate 1 A1, to confirm") for reason in reasons) == 1


def test_a_person_who_accepts_a_lone_best_may_stop_at_once(tmp_path):
    campaign = with_one_high_well(tmp_path, 79.0)
    assert "only plate 1 A1 gave yield 79" in campaign.outlook().advice
    campaign.accept(1, wells=["A1"])
    assert not campaign.outlook().worthwhile


def test_a_lone_best_whose_repeat_is_in_the_lab_is_awaited_and_not_run_a_third_time(tmp_path):
    campaign = with_one_high_well(tmp_path, 79.0)
    plates = [campaign.propose().to_frame(), campaign.propose().to_frame()]
    assert [wells.reason.str.startswith("Repeats").sum() for wells in plates] == [1, 0]
    assert campaign.outlook().worthwhile


def test_a_threshold_that_one_well_just_meets_is_not_yet_met(tmp_path):
    campaign = begin(tmp_path, '[targets.yield]\nat_least = 75\n[targets.purity]\nunit = "%"\n')
    level = {"yield": plateau, "purity": plateau}
    measure(campaign, **level | {"yield": lambda wells: reading(75.3, "A1")(wells, plateau(wells))})
    assert "no other well meets the thresholds" in campaign.outlook().advice
    assert measure(campaign, **level).reason.str.startswith("Repeats plate 1 A1").sum() == 1
    assert "no condition has yield at least 75%" in campaign.outlook().advice


def test_there_is_no_stop_short_of_a_threshold_that_may_be_met(tmp_path):
    campaign = begin(tmp_path, '[targets.impurity]\nunit = "%"\nat_most = 0.5\n')
    for _ in range(3):
        measure(campaign, impurity=lambda wells: 1 + (90 - truth(wells)) / 4)
    assert campaign.outlook().worthwhile
    assert "no condition has impurity at most 0.5% yet" in campaign.outlook().advice


def test_a_threshold_that_is_all_that_was_asked_ends_the_campaign_once_two_wells_meet_it(tmp_path):
    campaign = begin(tmp_path, "[targets.yield]\nat_least = 60\n")
    measure(campaign)
    assert not campaign.outlook().worthwhile
    assert "wells have yield at least 60%" in campaign.outlook().advice


def test_the_last_points_of_ee_count_most(tmp_path):
    """From 94.6 to 98.6% is four points, and a quarter of the minor enantiomer."""
    campaign = begin(tmp_path, "[targets.ee]\n")
    for top in (94.6, 98.6):
        measure(campaign, ee=lambda wells, top=top: top - (90 - truth(wells)) / 40)
    assert campaign.outlook().worthwhile


@pytest.mark.parametrize("scope", ["", "[substrates]\nfactors = ['solvent']\ngoal = 'average'\n"])
def test_an_amount_without_bounds_is_never_negative_and_its_campaign_ends(tmp_path, scope):
    campaign = begin(tmp_path, '[targets.palladium]\ngoal = "min"\nunit = "ppm"\n' + scope)
    for _ in range(2 if scope else 5):
        wells = measure(
            campaign, palladium=lambda w: 3000 / 1.8 ** (number(w.ligand) + number(w.base))
        )
        assert not (wells.palladium_low < 0).any() and not wells.reason.str.contains(r"-\d").any()
        assert all(answer.low >= 0 for answer in campaign.outlook().scope)
    assert predicted(campaign, wells, "palladium").min() >= 0
    assert scope or not campaign.outlook().worthwhile


def test_advice_stored_by_the_first_release_is_not_shown_as_current(tmp_path):
    from pathlib import Path
    from shutil import copytree

    folder = copytree(Path(__file__).parents[2] / "saved_campaigns/0.1.0", tmp_path / "old")
    campaign = Campaign.open(folder)
    assert campaign.status().outlook is None
    assert campaign._workspace().store.outlook()["advice"]
    assert campaign.outlook().best is not None
