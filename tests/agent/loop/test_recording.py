"""Results that come in parts, twice, wrong, or from before the campaign."""

import hashlib
import math

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from platewise import Campaign, PlatewiseError
from tests.bench import FACTORS, SMALL, Robot, conditions, learnt, run_plate, sheet, start, taken

NAN = math.nan


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    return start(tmp_path_factory.mktemp("spec")).spec


@pytest.fixture
def campaign(spec):
    return Campaign.in_memory(spec, Robot())


def earlier(yields, temperature=60):
    bases = ["DBU", "K3PO4", "None", "0012", "NA"][: len(yields)]
    frame = {"ligand": "PMe3", "base": bases, "temperature": temperature, "yield": yields}
    return pd.DataFrame(frame)


def test_partial_results_are_used_while_the_rest_stay_pending(campaign):
    plate = campaign.propose()
    assert campaign.ingest(sheet(plate, [30, 40, NAN])).completed == ()
    assert (learnt(campaign), taken(campaign)) == ([30, 40], conditions(plate))
    assert campaign.ingest(sheet(plate, [NAN, 40, *range(50, 56)])).completed == (1,)
    assert learnt(campaign) == [30, 40, *range(50, 56)]


def test_closing_frees_the_unmeasured_wells_and_late_results_still_join(campaign):
    plate = campaign.propose()
    campaign.ingest(sheet(plate, [30, 40]))
    with pytest.raises(PlatewiseError, match="platewise close"):
        campaign.cancel(1)
    campaign.close(1, "robot jammed")
    assert len(taken(campaign)) == 2
    campaign.ingest(sheet(plate, [30, 40, 50]), plate=1)
    assert len(taken(campaign)) == 3


def test_two_plates_in_flight_return_in_any_order(campaign):
    first, second = campaign.propose(), campaign.propose()
    with pytest.raises(PlatewiseError, match="plate 1 or 2"):
        campaign.ingest(sheet(second))
    campaign.ingest(sheet(second), plate=2)
    assert campaign.ingest(sheet(first)).completed == (1,)


def test_the_same_file_changes_nothing_even_while_another_plate_waits(campaign, tmp_path):
    file = tmp_path / "uplc.csv"
    sheet(campaign.propose(), [0] * 8).to_csv(file, index=False)
    campaign.ingest(file)
    campaign.propose()
    results, log = campaign.results(), campaign.log()
    assert not campaign.ingest(file).changed
    assert not campaign.ingest(file, plate=1).changed
    assert_frame_equal(campaign.results(), results)
    assert campaign.log() == log


def test_a_differing_value_is_a_correction_only_when_the_user_says_so(campaign, tmp_path):
    plate, file = campaign.propose(), tmp_path / "first.csv"
    sheet(plate, ["30%", "40%"]).to_csv(file, index=False)
    campaign.ingest(file)
    with pytest.raises(PlatewiseError, match=r"row 2.*A2 already has yield 40, not 45.*--correct"):
        campaign.ingest(sheet(plate, [30, 45, 50]), plate=1)
    assert learnt(campaign) == [30, 40]
    done = campaign.ingest(sheet(plate, [30, 45, 50]), plate=1, correct=True)
    assert (done.unchanged, done.corrected, done.recorded) == (1, 1, 1)
    assert not campaign.ingest(file, plate=1).changed
    assert learnt(campaign) == [30, 45, 50]
    first, second = campaign.log(1, "a02")
    assert (first.raw, first.sha256) == ("40%", hashlib.sha256(file.read_bytes()).hexdigest())
    assert second.detail == "yield 40 -> 45"


@given(
    st.lists(st.lists(st.sampled_from([NAN, 0.0, 20.0, 30.0]), min_size=1, max_size=3), max_size=4)
)
def test_no_sequence_of_files_changes_a_number_unasked(spec, files):
    campaign = Campaign.in_memory(spec, Robot())
    plate, first = campaign.propose(), {}
    for values in files:
        given = {i: value for i, value in enumerate(values) if not math.isnan(value)}
        if any(first.get(i, value) != value for i, value in given.items()):
            with pytest.raises(PlatewiseError):
                campaign.ingest(sheet(plate, values), plate=1)
        elif given:
            campaign.ingest(sheet(plate, values), plate=1)
            first |= given
        assert campaign.results()["yield"].dropna().to_dict() == first


def test_a_condition_that_fails_twice_is_not_tried_again(tmp_path):
    text = '[factors.base]\nlabels = ["a", "b", "c"]\n[targets.yield]'
    campaign = Campaign.in_memory(start(tmp_path, text).spec, Robot())
    first = run_plate(campaign, [NAN, NAN, 20])
    second = run_plate(campaign, [NAN, 30])
    assert conditions(second, ["base"]) == conditions(first.to_frame()[:2], ["base"])
    assert "measured" in campaign.step().finished


def test_a_second_target_joins_the_same_well(tmp_path):
    campaign = Campaign.in_memory(start(tmp_path, SMALL + "[targets.ee]").spec, Robot())
    plate = run_plate(campaign, [NAN, *range(20, 27)])
    assert (len(learnt(campaign)), campaign.status().plates[0].pending) == (7, 7)
    assert campaign.ingest(sheet(plate, ee=range(90, 98))[1:]).completed == (1,)
    assert list(campaign.results().loc[1, ["yield", "ee"]]) == [20, 91]


def test_a_logged_value_is_kept_beside_the_plan_and_learnt_from(campaign):
    plate = campaign.propose()
    planned = plate.to_frame().temperature
    campaign.ingest(sheet(plate).assign(temperature=planned + 1.2), plate=1)
    results = campaign.results()
    assert list(results.temperature) == list(planned)
    assert list(results.temperature_actual) == pytest.approx(planned + 1.2)
    assert campaign.history().observations[0].condition["temperature"] == planned[0] + 1.2
    assert taken(campaign) == conditions(plate)


def test_a_sheet_that_grew_adds_only_its_new_rows(campaign):
    campaign.ingest(earlier([10, 20, 30]))
    assert campaign.ingest(earlier([10, 20, 30, 40])[::-1]).imported == 1
    assert learnt(campaign) == [10, 20, 30, 40]
    assert set(campaign.results().base) == {"DBU", "K3PO4", "None", "0012"}


def test_a_mended_sheet_needs_the_users_word(campaign):
    campaign.ingest(earlier([10, 20, 30]))
    with pytest.raises(PlatewiseError, match=r"earlier-3 already has yield 30.*--replicates"):
        campaign.ingest(earlier([10, 20, 33]))
    campaign.ingest(earlier([10, 20, 33]), correct=True)
    assert learnt(campaign) == [10, 20, 33]


@pytest.mark.parametrize("again", [[10, 22, 33], [11, 22, 33], [11]])
def test_a_sheet_that_may_be_mended_or_of_replicates_is_asked_about(campaign, again):
    campaign.ingest(earlier([10, 20, 30]))
    with pytest.raises(PlatewiseError, match=r"--correct.*--replicates"):
        campaign.ingest(earlier(again))
    assert learnt(campaign) == [10, 20, 30]
    assert campaign.ingest(earlier(again), replicates=True).imported == len(again)


@pytest.mark.parametrize(("first", "second", "new"), [(0, 0, 4), (10, 12, 4), (10, 10, 3)])
def test_another_sheet_that_shares_a_condition_loses_no_experiment(campaign, first, second, new):
    campaign.ingest(earlier([first, 20, 30]))
    other = pd.concat([earlier([second]), earlier([40, 50, 60], 80)])
    assert campaign.ingest(other).imported == new


def test_all_that_came_from_a_wrong_file_can_be_retracted(campaign, tmp_path):
    campaign.ingest(earlier([10, 20]))
    earlier([30, 40], 80).to_csv(tmp_path / "wrong.csv", index=False)
    campaign.ingest(tmp_path / "wrong.csv")
    assert campaign.retract(file="wrong.csv") == 2
    campaign.correct("earlier-1", "<5")
    assert learnt(campaign) == [5, 20]
    assert campaign.results().yield_bound[0] == "below"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: c.correct("A1", 600), "outside -10 to 125"),
        (lambda c: c.correct("A1", "lots"), "lots"),
        (lambda c: c.correct("H12", 50), "not a filled well of plate 1"),
        (lambda c: c.correct("A1", 50, plate=4), "there is no plate 4"),
        (lambda c: c.correct("A1", 50, target="yeild"), "did you mean 'yield'"),
        (lambda c: c.retract(["A1", "A3"]), "A3 has no result"),
        (lambda c: c.retract(), "name the wells"),
        (lambda c: c.retract(file="x.csv"), "no current result came from"),
    ],
)
def test_a_mistaken_change_is_refused_whole(campaign, call, message):
    campaign.ingest(sheet(campaign.propose(), [30, 40]))
    with pytest.raises(PlatewiseError, match=message):
        call(campaign)
    assert learnt(campaign) == [30, 40]


def test_the_frames_have_the_documented_columns(campaign):
    assert list(campaign.results()) == ["plate", "well", *FACTORS, "yield"]
    run_plate(campaign)
    pending = campaign.propose().to_frame()
    results = campaign.results()
    assert list(results) == ["plate", "well", *FACTORS, "yield"]
    assert list(results["yield"].isna()) == [False] * 8 + [True] * 8
    asked = pending[FACTORS].set_axis(range(70, 62, -1)).assign(mine="kept")
    predicted = campaign.predict(asked)
    assert_frame_equal(predicted[list(asked)], asked)
    assert list(predicted.yield_predicted) == pytest.approx(list(pending.yield_predicted), abs=0.1)


def test_a_plates_results_without_their_wells_are_pointed_out(campaign):
    wells = campaign.propose().to_frame()[FACTORS]
    (note,) = campaign.ingest(wells.assign(**{"yield": range(20, 28)})).notes
    assert "Plate 1 still waits for 8" in note
