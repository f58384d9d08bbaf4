"""Who did what, and who needs a person."""

from datetime import UTC, datetime, timedelta

import pandas as pd
from typer.testing import CliRunner

from platewise.cli import app
from platewise_agent.core.people import acting_as
from platewise_agent.loop import Activity
from tests.bench import edit, run_plate
from tests.unattended import drop, start


def test_the_history_names_who_did_each_thing(tmp_path, monkeypatch):
    campaign = start(tmp_path)
    monkeypatch.setenv("PLATEWISE_USER", "first")
    run_plate(campaign, [10, 20, 30, 40])
    edit(campaign.folder, "60, 80", "50, 60, 80")
    with acting_as("second"):
        campaign.correct("A1", 11)
    assert [entry.person for entry in campaign.log(1, "A1")] == ["first", "second"]
    people = {entry.action: entry.person for entry in campaign.log()}
    assert (people["proposed"], people["corrected"], people["edited"]) == ("first", "second", "")
    assert "(second)" in CliRunner().invoke(app, ["history", str(tmp_path)]).output


def test_status_and_the_webhook_share_one_answer(tmp_path):
    campaign = start(tmp_path)

    def events(days=0):
        now = datetime.now(UTC) + timedelta(days=days)
        assert campaign.alerts(Activity("waiting"), now) == campaign.needs(now)
        assert days or campaign.status().needs == campaign.needs(now)
        return [need.event for need in campaign.needs(now)]

    assert events() == []
    campaign.step()
    assert (events(), events(days=4)) == (["ready"], ["ready", "overdue"])
    earlier = {"ligand": ["PMe3"], "base": ["DBU"], "temperature": [60], "yield": [12]}
    campaign.ingest(pd.DataFrame(earlier), earlier=True)
    drop(campaign, "plate-001.csv", b"well,yield\nA1,lots\n")
    campaign.step()
    assert events() == ["ready", "outdated", "set_aside"]
