import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from platewise import Campaign
from platewise.cli import app


@pytest.mark.parametrize(("most", "at_once"), [(5, True), (4, False)])
def test_a_large_campaign_is_judged_when_asked(tmp_path, monkeypatch, most, at_once):
    monkeypatch.setattr("platewise_agent.loop.advice.JUDGED_AT_ONCE", most)
    text = "[factors.a]\nrange = [1, 9]\nstep = 1\n[targets.yield]"
    (tmp_path / "campaign.toml").write_text(text, encoding="utf-8")
    campaign = Campaign.open(tmp_path)
    campaign.ingest(pd.DataFrame({"a": range(1, 6), "yield": range(10, 60, 10)}))
    status = campaign.status()
    assert (status.outlook is not None) == at_once
    assert any("--advice" in note for note in status.notes) != at_once
    asked = CliRunner().invoke(app, ["status", str(tmp_path), "--advice", "--json"])
    assert json.loads(asked.stdout)["outlook"]["worthwhile"]
    assert campaign.status().outlook and not campaign.status().notes
