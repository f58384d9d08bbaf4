"""The manual's examples work, and give the figures that it shows."""

import re
import tomllib
from pathlib import Path

import pytest

from platewise_agent.loop.loading import parse_spec
from tests.dosed import SMALL, plan_of, tables

DOCS = Path(__file__).parents[3] / "docs"


def example(page, heading=""):
    text = (DOCS / page).read_text("utf-8")
    text = text[text.index(f"# {heading}") :]
    return tomllib.loads(re.search(r"```toml\n(.*?)```", text, re.S)[1]), text


def test_the_worked_well():
    raw, text = example("dosing.md")
    well = {"palladium": "Pd2(dba)3", "ligand": "XPhos", "base": "Cs2CO3", "solvent": "toluene"}
    doses = [dose for step in plan_of(parse_spec(raw, DOCS), well).steps for _, dose in step.doses]
    shown = [float(figure) for figure in re.findall(r"\| ([\d.]+) (?:µL|mg) \|\n", text)]
    assert [round(dose.volume or dose.mass, 2) for dose in doses] == shown


@pytest.mark.parametrize("robot", ["Tecan", "Echo", "CSV"])
def test_a_robots_example(robot):
    dosing = example("integrations/worklists.md", robot)[0]["dosing"]
    factors = {"base": SMALL["factors"]["base"]} if "steps" in dosing else SMALL["factors"]
    spec = parse_spec(tables(dosing, factors=factors), DOCS)
    plan = plan_of(spec, {"ligand": "XPhos", "base": "DBU"})
    assert sum(transfer.volume for transfer in plan.transfers) == pytest.approx(spec.dosing.volume)
