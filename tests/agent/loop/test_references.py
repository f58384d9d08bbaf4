"""A plate whose reference failed, and what counts as the best result."""

import math
from dataclasses import replace

import pytest

from platewise import Campaign
from platewise_agent.domain.plates import Role
from platewise_agent.proposer import propose
from tests.bench import SMALL, Robot, conditions, learnt, run_plate, start, taken

OTHERS = [11, 12, 13, 14, 15, 16]


def after_a_hit(folder, hit=80, text=SMALL, **changed):
    """A campaign whose later plates repeat plate 1's first well in their first two."""

    def with_references(spec, history, offered):
        proposal = propose(spec, replace(history, repeats=()), offered)
        if not history.observations:
            return proposal
        repeat = {"condition": {**history.observations[0].condition, **changed}}
        wells = [replace(w, role=Role.REFERENCE, **repeat) for w in proposal.wells[:2]]
        return replace(proposal, wells=(*wells, *proposal.wells[2:]))

    campaign = Campaign.in_memory(start(folder, text).spec, Robot(), with_references)
    run_plate(campaign, [hit, 10, *OTHERS])
    return campaign


@pytest.mark.parametrize(
    ("hit", "references", "held"),
    [
        (80, [3, 5], True),
        (80, [math.nan, math.nan], True),
        (80, [3, math.nan], True),
        (80, [3, 75], False),
        (80, [62, 58], False),
        (12, [4, 5], False),
    ],
)
def test_a_plate_is_held_only_if_its_reference_collapses(tmp_path, hit, references, held):
    campaign = after_a_hit(tmp_path, hit)
    run_plate(campaign, [*references, *OTHERS])
    assert len(learnt(campaign)) == (8 if held else 16 - (references == [3, 75]))
    assert campaign.status().plates[1].set_aside == ("held" if held else "")


def test_a_reference_at_other_settings_is_not_judged(tmp_path):
    campaign = after_a_hit(tmp_path, temperature=25.0)
    run_plate(campaign, [3, 5, *OTHERS])
    assert len(learnt(campaign)) == 16


def test_a_target_to_minimize_collapses_upwards(tmp_path):
    campaign = after_a_hit(tmp_path, 2, SMALL + "goal = 'min'")
    run_plate(campaign, [40, 45, *OTHERS])
    assert campaign.status().plates[1].set_aside == "held"
    assert campaign.status().best[0].values == (2,)


def test_the_loop_pauses_on_a_held_plate_until_the_user_decides(tmp_path):
    campaign = after_a_hit(tmp_path)
    plate = run_plate(campaign, [3, 5, 99, *OTHERS[1:]])
    assert "(A1, A2) gave 3 and 5, against yield 80" in campaign.step().waiting
    assert (len(campaign.plates()), campaign.status().best[0].values) == (2, (80,))
    assert conditions(plate) <= taken(campaign)
    campaign.reject(2, "air leak")
    assert (len(learnt(campaign)), len(taken(campaign))) == (8, 8)
    assert set(campaign.results().set_aside[8:]) == {"rejected"}
    campaign.accept(2)
    assert (len(learnt(campaign)), campaign.status().best[0].values) == (15, (99,))
    assert (
        campaign.doubts()[0].text
        == "Plate 1 A1 is set aside: it gave yield 80%, and repeats 5% and 3%."
    )


def test_correcting_the_reference_lifts_the_hold(tmp_path):
    campaign = after_a_hit(tmp_path)
    run_plate(campaign, [7.8, 5, *OTHERS])
    campaign.correct("A1", 78, plate=2)
    assert (len(learnt(campaign)), [doubt.area for doubt in campaign.doubts(2)]) == (15, ["A2"])


def test_a_best_result_is_unconfirmed_until_it_is_repeated(tmp_path):
    campaign = after_a_hit(tmp_path)
    assert not campaign.status().best[0].confirmed
    run_plate(campaign, [76, 78, *OTHERS])
    best = campaign.status().best[0]
    assert (best.confirmed, best.mean) == (True, {"yield": 78})


def test_an_upper_bound_does_not_beat_a_measurement(tmp_path):
    campaign = start(tmp_path)
    run_plate(campaign, ["<20", "15"])
    assert [found.scores for found in campaign.status().best] == ["yield 15%", "yield <20%"]
