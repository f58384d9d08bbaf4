"""The manual's links lead somewhere, and its tutorial and extensions run as written."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
import typer

import platewise
from platewise import Campaign
from platewise.cli import app
from platewise_agent.core import plugins
from platewise_agent.spec import Spec
from tests.bench import cli

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def text_of(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", text_of(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(
        r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text_of(page))
    ):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_reference_names_every_command_public_name_and_section():
    groups = typer.main.get_command(app).commands
    commands = [*groups, *(f"model {name}" for name in groups["model"].commands)]
    for page, names in (
        ("commands.md", commands),
        ("python.md", platewise.__all__),
        ("campaign-file.md", Spec.model_fields),
    ):
        missing = [name for name in names if not re.search(rf"`\[*{name}[] .`]", text_of(page))]
        assert missing == [], page


def test_the_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("amination").mkdir()
    page = text_of("tutorial.md")
    for name, body in re.findall(r"This is `([^`]+)`[^`]*```\w+\n(.*?)```", page, re.S):
        Path(name).write_text(body, encoding="utf-8")
    for line in re.findall(r"^platewise (.+)$", page, re.M):
        cli(*shlex.split(line))
    results = Campaign.open("amination").results().set_index(["plate", "well"])["yield"]
    assert (results[1, "A2"], results[1, "B6"]) == (0, 46)
    assert pd.isna(results[1, "B3"])
    assert pd.read_csv("amination/plates/plate-002.csv")["yield_predicted"].count() == 12


def test_a_sites_own_lab_and_surrogate(tmp_path, monkeypatch):
    site = {}
    for code in re.findall(r"```python\n(.*?)```", text_of("extending.md"), re.S):
        exec(code, site)
    own, names, load = (
        {"lims": site["Lims"], "cautious": site["Cautious"]},
        plugins.names,
        plugins.load,
    )
    monkeypatch.setattr(plugins, "names", lambda kind: [*names(kind), *own])
    monkeypatch.setattr(plugins, "load", lambda kind, name: own.get(name) or load(kind, name))
    (tmp_path / "campaign.toml").write_text(
        "factors.t.range = [0, 100]\ntargets.yield = {}\nplate.size = 6\n"
        'lab = { kind = "lims", queue = "fast" }\nmethod.surrogate = "cautious"\n'
    )
    campaign = Campaign.open(tmp_path)
    campaign.run(2)
    assert campaign.results()["yield"].tolist() == [*range(6)] * 2
