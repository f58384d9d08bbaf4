"""An unattended weekend on the fake robot, in which everything goes wrong and the clocks change."""

from datetime import UTC, datetime, timedelta

import pytest

from platewise import Campaign
from tests.bench import cli
from tests.dosed import campaign_in, measure
from tests.fake_opentrons import FakeRobot, serving

PLATES = 6
SLOTS = ["D1", "D2", "D3", "C2", "B3", "B2"]
DOSING = {"plate": {"slots": SLOTS}, "stocks": {"slots": ["C1"]}, "new_tip": "stock"}
DOSING |= {
    "pipettes": [{"name": "flex_1channel_50", "slots": ["B1"]}, {"name": "flex_1channel_1000"}]
}


SCHEDULE = {"cron": "30 2,8,14,20 * * *", "timezone": "Europe/Zurich"}
HOUR = timedelta(hours=1)


def saturday():
    """02:30 in Zurich, a day before the clocks next go back."""
    last = datetime(datetime.now(UTC).year + 1, 10, 31, 0, 30, tzinfo=UTC)
    return last - timedelta(days=last.isoweekday() % 7 + 1)


class Weekend:
    """Each look is by a new process, and sends what a webhook has not been sent."""

    def __init__(self, folder, robot):
        self.folder, self.robot, self.sent, self.now = folder, robot, set(), saturday()

    def look(self):
        campaign = Campaign.open(self.folder)
        while (turn := campaign.take_turn(saturday(), self.now)).again:
            pass
        alerts = {alert.key: alert for alert in campaign.alerts(turn.activity, self.now)}
        new, self.sent = alerts.keys() - self.sent, set(alerts)
        return " ".join(alerts[key].text for key in new if alerts[key].event in ("robot", "clocks"))

    def measure(self, number, hours=6):
        """Its results are there by the next time at which a plate may start."""
        measure(self.folder, number)
        self.now += hours * HOUR

    def stands_still(self):
        before = self.robot.plays, self.robot.dispensed.total()
        self.look()
        self.look()
        return (self.robot.plays, self.robot.dispensed.total()) == before

    def finish(self, number):
        self.look()
        self.robot.work()
        self.look()
        assert "is dosed" in Campaign.open(self.folder).robot_news(number)

    def answer(self, number):
        cli("answer", self.folder, "ready", "--plate", number)


@pytest.fixture
def weekend(tmp_path):
    with serving(FakeRobot()) as robot:
        campaign_in(
            tmp_path,
            DOSING,
            lab={"kind": "opentrons", "url": robot.url},
            plates=PLATES,
            schedule=SCHEDULE,
        )
        cli("deck", tmp_path, "--draft", "--plates", PLATES)
        cli("approve", tmp_path, "--plates", PLATES)
        yield Weekend(tmp_path, robot)


def test_no_well_is_dosed_twice_or_lost_and_a_person_is_told_each_time(weekend):
    robot, folder = weekend.robot, weekend.folder

    assert not weekend.look()
    robot.press_estop(after=2)
    assert "E-stop activated" in weekend.look()
    robot.estop = "disengaged"
    assert weekend.stands_still()
    weekend.answer(1)
    weekend.finish(1)

    robot.estop = "physicallyEngaged"  # while plate 1 is being analysed
    assert "emergency stop" in weekend.look()
    robot.estop = "disengaged"
    weekend.measure(1)
    assert weekend.stands_still()
    weekend.answer(2)

    weekend.look()
    robot.work(stop_after=5, status="running")
    robot.door(True)
    assert "door is open" in weekend.look()
    robot.door(False)
    assert "door was opened" in weekend.look() and weekend.stands_still()
    robot.current["status"] = "running"  # a person resumes it there
    weekend.finish(2)

    robot.calibrating = True
    assert "calibration" in weekend.look()
    robot.calibrating = False
    cli("approve", folder, "--plates", PLATES - 2)
    weekend.measure(2)
    weekend.finish(3)

    robot.store_offset("opentrons/nest_12_reservoir_15ml/1", 0.3)  # all between two looks
    weekend.measure(3)
    assert "has been calibrated" in weekend.look() and weekend.stands_still()
    weekend.answer(4)
    weekend.finish(4)

    robot.restart()
    assert "restarted" in weekend.look()
    weekend.measure(4)
    assert weekend.stands_still()
    weekend.answer(5)

    weekend.look()
    robot.restart()  # as plate 5 starts
    assert "no record of how far it got" in weekend.look() and weekend.stands_still()
    weekend.answer(5)
    weekend.finish(5)
    # Plate 5 was Sunday's first, at 02:30. An hour later it is 02:30 again.
    weekend.measure(5, hours=1)
    assert "The clocks in Europe/Zurich have changed" in weekend.look() and weekend.stands_still()
    assert len(Campaign.open(folder).plates()) == 5
    weekend.now += 6 * HOUR
    weekend.finish(6)
    weekend.measure(6)
    weekend.look()

    campaign = Campaign.open(folder)
    due = {
        (slot, well.name): 100
        for n, slot in enumerate(SLOTS, 1)
        for well in campaign.plate(n).wells
    }
    assert robot.dispensed == due and campaign.status().measured == len(due) >= 20


def test_a_stop_that_only_the_robots_records_show_holds_the_next_plate(weekend):
    robot = weekend.robot
    weekend.finish(1)
    robot.create({"data": {"labwareOffsets": []}})  # someone opens a run in the App
    robot.press_estop()
    robot.estop = "disengaged"  # all between two looks
    weekend.measure(1)
    assert "E-stop activated" in weekend.look()
    assert robot.plays == 1 and weekend.stands_still()
    weekend.answer(2)
    weekend.finish(2)
    weekend.measure(2)
    weekend.finish(3)
