from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewise import Campaign, PlatewiseError
from platewise_agent.spec.cron import cron_trigger
from platewise_agent.spec.durations import duration_text, seconds_in
from tests.unattended import csv_for, drop, start, yields

ZURICH = ZoneInfo("Europe/Zurich")


def turn(campaign, since=None, now=None, **later):
    """What a newly started server makes of the campaign, some time from now."""
    now = now or datetime.now(UTC) + timedelta(**later)
    while (done := Campaign.open(campaign.folder).take_turn(since or now, now)).again:
        pass
    return done.activity


def finish(campaign, values=None):
    plate = campaign.plates()[-1]
    drop(campaign, f"plate-{plate.number:03}.csv", csv_for(plate, values))


def fires(line, start, count):
    times, trigger = [start], cron_trigger(line, "Europe/Zurich")
    for _ in range(count):
        times.append(trigger.get_next_fire_time(None, times[-1] + timedelta(seconds=1)))
    return times[1:]


@pytest.mark.parametrize(
    ("field", "days"),
    [
        ("1", "Mon"),
        ("0", "Sun"),
        ("7", "Sun"),
        ("1-5", "Mon Tue Wed Thu Fri"),
        ("MON-fri", "Mon Tue Wed Thu Fri"),
        ("5-7", "Fri Sat Sun"),
        ("sat-mon,3", "Sat Sun Mon Wed"),
        ("*/2", "Sun Tue Thu Sat"),
    ],
)
def test_weekdays_count_as_in_cron(field, days):
    times = fires(f"0 8 * * {field}", datetime(2027, 1, 1, tzinfo=ZURICH), 8)
    assert {f"{time:%a}" for time in times} == set(days.split())


def test_a_day_and_a_weekday_each_count_and_the_hour_is_local():
    times = fires("0 8 1 * mon", datetime(2027, 3, 20, tzinfo=ZURICH), 3)
    assert [f"{time.astimezone(UTC):%d %H}" for time in times] == ["22 07", "29 06", "01 06"]


@pytest.mark.parametrize(
    ("line", "start", "utc"),
    [
        ("30 2 * * *", (10, 30, 12), "31 00:30, 01 01:30"),
        ("30 1-3 * * *", (10, 30, 12), "30 23:30, 31 00:30, 31 02:30"),
        ("*/30 2 * * *", (10, 30, 12), "31 00:00, 31 00:30, 31 01:00, 31 01:30, 01 01:00"),
        ("@hourly", (10, 31, 0), "31 01:00, 31 02:00"),
        ("15,30 2 * * *", (3, 27, 12), "28 01:00, 29 00:15"),
        ("*/30 2 * * *", (3, 27, 12), "29 00:00"),
        ("@Daily", (1, 1, 12), "01 23:00, 02 23:00"),
        ("@weekly", (1, 1, 12), "02 23:00, 09 23:00"),
        ("*/60 */24 */31 * */7", (1, 1, 12), "31 22:00"),
        ("10-50/90 8 * */12 *", (1, 30, 12), "31 07:10, 01 07:10"),
    ],
)
def test_clock_changes_nicknames_and_long_steps_are_as_in_cron(line, start, utc):
    times = fires(line, datetime(2027, *start, tzinfo=UTC), utc.count(",") + 1)
    assert ", ".join(f"{time.astimezone(UTC):%d %H:%M}" for time in times) == utc


@given(st.integers(0, 10**9))
def test_a_duration_survives_being_stored(milliseconds):
    assert seconds_in(duration_text(milliseconds / 1000)) == pytest.approx(milliseconds / 1000)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("every = 10", "with its unit"),
        ('every = "1,5 h"', "with its unit"),
        ('look = "0s"', "look is shorter"),
        ('cron = "0 8 * * *"', "timezone"),
        ('cron = "0 8 * * *"\ntimezone = "Europe/Zuerich"', "did you mean 'Europe/Zurich'"),
        ('cron = "0 25 * * *"\ntimezone = "UTC"', "cannot be read"),
        ('cron = "0 8 30 2 *"\ntimezone = "UTC"', "never comes"),
        ('cron = "0 8 * * *"\ntimezone = "UTC"\nevery = "1h"', "remove one"),
        ("goal = { yeild = 90 }", "did you mean 'yield'"),
        ("goal = { yield = 900 }", "from 0 to 100"),
        ('webhook_variable = "HOME"', "PLATEWISE_WEBHOOK_URL"),
    ],
)
def test_a_faulty_schedule_is_explained(tmp_path, text, fault):
    with pytest.raises(PlatewiseError, match=fault):
        start(tmp_path, f"[schedule]\n{text}")


def test_plates_start_an_interval_apart_and_results_are_read_meanwhile(tmp_path):
    campaign = start(tmp_path, '[schedule]\nevery = "1h 30 min"')
    turn(campaign)
    finish(campaign)
    assert "The next plate starts at" in turn(campaign, minutes=89).detail
    assert len(campaign.plates()) == 1 and len(yields(campaign)) == 4
    turn(campaign, minutes=91)
    assert len(campaign.plates()) == 2


def test_a_cron_time_is_made_up_for_after_downtime_but_not_after_a_slow_plate(tmp_path):
    campaign = start(tmp_path, '[schedule]\ncron = "0 8 * * *"\ntimezone = "Europe/Zurich"')
    now, hour = datetime.now(UTC), timedelta(hours=1)
    first, second, _, _, fifth = fires("0 8 * * *", now + hour, 5)
    turn(campaign, now=first - hour / 2)
    assert not campaign.plates()
    turn(campaign, since=first - hour / 2, now=first)
    turn(campaign, now=second)  # plate 1 is still running, so this time passes
    finish(campaign)
    assert "08:00:00 CE" in turn(campaign, now=second + 7 * hour).detail
    assert len(campaign.plates()) == 1
    turn(campaign, now=fifth + hour)
    assert len(campaign.plates()) == 2


def test_a_plate_closes_at_its_deadline_and_late_results_join_it(tmp_path):
    campaign = start(tmp_path, '[schedule]\ndeadline = "2h"\nevery = "1d"')
    turn(campaign)
    finish(campaign, [10, 20])
    turn(campaign, minutes=119)
    assert campaign.plate(1).state == "submitted"
    turn(campaign, minutes=121)
    assert campaign.plate(1).state == "complete" and campaign.status().plates[0].failed == 0
    drop(campaign, "plate-001 late.csv", csv_for(campaign.plate(1), [10, 20, 30, 40]))
    turn(campaign, hours=3)
    assert yields(campaign, 1) == [10, 20, 30, 40]


def test_a_lab_that_gives_nothing_is_not_fed_plate_after_plate(tmp_path):
    campaign = start(tmp_path, '[schedule]\ndeadline = "2h"')
    turn(campaign)
    paused = turn(campaign, hours=3)
    assert paused.state == "paused" and "without a single result" in paused.detail
    assert [plate.state for plate in campaign.plates()] == ["complete"]
    campaign.cancel(1)
    assert turn(campaign).state == "waiting" and len(campaign.plates()) == 2


def test_it_stops_at_the_budget(tmp_path):
    campaign = start(tmp_path, 'plates = 2\n[lab]\nkind = "virtual"')
    assert turn(campaign).state == "finished" and len(campaign.plates()) == 2


@pytest.mark.parametrize(
    ("values", "met"),
    [
        ([95], False),
        ([95, 91], True),
        ([100, 85], False),
        ([95, "<95"], False),
        ([91, 92, 5], False),
    ],
)
def test_only_a_confirmed_goal_stops_it(tmp_path, values, met):
    campaign = start(tmp_path, "[schedule]\ngoal = { yield = 90 }")
    rows = "".join(f"PMe3,DBU,80,{value}\n" for value in values)
    (tmp_path / "earlier.csv").write_text(f"ligand,base,temperature,yield\n{rows}", "utf-8")
    campaign.ingest(tmp_path / "earlier.csv")
    assert (turn(campaign).state == "finished") == met
    assert len(campaign.plates()) == (not met)


def test_a_single_hit_is_run_again_and_then_meets_the_goal(tmp_path):
    campaign = start(tmp_path, "[schedule]\ngoal = { yield = 90 }")
    turn(campaign)
    hit = campaign.plate(1).wells[0].condition
    finish(campaign, [95, 20, 30, 40])
    turn(campaign)
    finish(campaign, [93 if well.condition == hit else 10 for well in campaign.plate(2).wells])
    assert "The goal is confirmed" in turn(campaign).detail and len(campaign.plates()) == 2


def test_a_failed_reference_pauses_it_until_a_person_decides(tmp_path):
    campaign = start(tmp_path, plate="reference = 2")
    turn(campaign)
    finish(campaign, [80, 20, 30, 40])
    turn(campaign)
    finish(campaign, [1, 2, 1, 2])
    assert turn(campaign).state == "paused" and len(campaign.plates()) == 2
    campaign.reject(2)
    assert turn(campaign).state == "waiting" and len(campaign.plates()) == 3
