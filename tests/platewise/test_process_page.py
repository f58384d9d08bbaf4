"""The manual's way from a screen to a recommendation runs as written."""

import re
import shlex
from pathlib import Path

from platewise import Campaign
from platewise_adapters.labs.amination import true_yield
from tests.bench import cli

PAGE = Path(__file__).parents[2] / "docs" / "process.md"


def test_from_a_screen_to_a_recommendation(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (file := Path("amination/campaign.toml")).parent.mkdir()
    said = ""
    for kind, body in re.findall(r"```(\w+)\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.S):
        if kind == "toml":
            with file.open("a", encoding="utf-8") as opened:
                opened.write(body)
        else:
            said += "".join(cli(*shlex.split(line)[1:]) for line in body.splitlines())
    assert "Recommended, without dioxane:" in said and "Operating window" in said
    campaign = Campaign.open("amination")
    assert any(well.reason.startswith("Ladder") for well in campaign.plate(3).wells)
    (study,) = campaign.studies()
    screened = max(true_yield(well.condition) for well in campaign.plate(2).wells)
    assert true_yield(study.centre) > max(screened, 70)
    found = campaign.recommend().recommended
    assert found.confirmed and found.condition == study.centre
    first_page = Path("amination/report.html").read_text("utf-8").partition('id="answer"')[0]
    assert all(x in first_page for x in ("ligand × base", "What to do next", "Operating window"))
    contours = [figure.svg for name, figure in campaign.figures().items() if "robustness" in name]
    assert len(contours) == 1 and "url(#no-data)" in contours[0]
