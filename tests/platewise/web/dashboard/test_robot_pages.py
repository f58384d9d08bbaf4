"""The states that only a robot or a notebook produces, in Chromium, against their fakes."""

from playwright.sync_api import expect

from tests.dosed import campaign_in
from tests.fake_opentrons import FakeRobot, serving
from tests.platewise.web.dashboard.chromium import signed_in
from tests.unattended import csv_for, elab, start, until, yields  # noqa: F401

QUICK = {"look": "0.2s"}


def test_a_robot_is_approved_stopped_asked_about_and_answered(browser, tmp_path):
    with serving(FakeRobot()) as robot:
        lab = {"kind": "opentrons", "url": robot.url}
        campaign = campaign_in(tmp_path / "robot", lab=lab, schedule=QUICK)
        with signed_in(browser, tmp_path) as page:
            page.get_by_role("link", name="Review it").click()
            robot.trouble = lambda name: name == "act" and setattr(robot, "estop", "notPresent")
            page.get_by_label("The deck is set").check()
            page.get_by_role("button", name="Approve plate 1").click()
            expect(page.locator(".note.caution")).to_contain_text("emergency stop")
            expect(page.get_by_role("status").last).to_contain_text("Plate 1 is approved")
            expect(page.get_by_role("radio")).to_have_count(1)
            robot.trouble, robot.estop = lambda name: None, "disengaged"
            assert not robot.plays
            page.get_by_label("Ready: go on").check()
            page.get_by_role("button", name="Tell the robot").click()
            until(lambda: robot.plays)

            robot.work(stop_after=2, status="running")
            robot.door(True)
            expect(page.locator(".note.caution")).to_contain_text("door")
            expect(page.get_by_role("radio")).to_have_count(0)  # it is resumed at the robot
            robot.door(False)
            robot.restart()
            page.get_by_label("It is spoiled").check()
            assert "platewise " not in page.locator("main").inner_text()
            page.get_by_role("button", name="Tell the robot").click()
            until(lambda: all(well.failed for well in campaign.state().wells(1)))
            assert robot.plays == 1


def test_a_notebook_that_is_down_and_then_brings_results(browser, tmp_path, elab):  # noqa: F811
    campaign = start(tmp_path / "c", '[schedule]\nlook = "0.2s"\n' + elab.section('look = "0.2s"'))
    elab.trouble = lambda method, path: 503
    with signed_in(browser, tmp_path) as page:
        behind = page.locator(".wait.caution", has_text="The notebook is behind")
        expect(behind).to_be_visible()
        elab.trouble = lambda method, path: None
        plate = until(campaign.plates)[0]
        (entry,) = until(lambda: elab.titled(plate.id))
        elab.attach(entry, "lcms.csv", csv_for(plate))
        expect(page.locator(".campaign")).to_contain_text("4 results")
        expect(behind).to_have_count(0)
        page.get_by_role("link", name="c", exact=True).click()
        page.get_by_role("link", name="Plate 1", exact=True).click()
        expect(page.locator("details.file")).to_contain_text("lcms.csv")
