import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from platewise import Campaign
from platewise.cli import app


@pytest.mark.parametrize(("limit", "size"), [("JUDGED_AT_ONCE", 5), ("LEVELS_AT_ONCE", 9)])
@pytest.mark.parametrize("at_once", [True, False])
def test_a_large_campaign_is_judged_when_asked(tmp_path, monkeypatch, limit, size, at_once):
    monkeypatch.setattr(f"platewise_agent.loop.advice.{limit}", size if at_once else size - 1)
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
