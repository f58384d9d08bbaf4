"""The manual's campaign files are valid and fill a plate, and its reference misses no key."""

import re
import tomllib
from pathlib import Path

import pytest

from platewise_agent.loop.loading import parse_spec
from platewise_agent.proposer.constraints.feasibility import feasibility_faults
from platewise_agent.spec import FactorSpec, MethodSpec, PlateSpec, TargetSpec

DOCS = Path(__file__).parents[3] / "docs"


def merged(base, more):
    if not isinstance(base, dict):
        return more
    return base | {key: merged(base.get(key), value) for key, value in more.items()}


@pytest.mark.parametrize("page", ["campaign-file.md", "plates.md", "goals.md"])
def test_each_example_adds_to_the_first_of_its_page(page):
    blocks = re.findall(r"```toml\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S)
    for block in blocks:
        spec = parse_spec(merged(tomllib.loads(blocks[0]), tomllib.loads(block)), Path())
        assert feasibility_faults(spec) == ([], []), block


def test_the_reference_names_every_key_of_its_own_tables():
    text = (DOCS / "campaign-file.md").read_text("utf-8")
    for section in (FactorSpec, TargetSpec, PlateSpec, MethodSpec):
        assert [key for key in section.model_fields if f"`{key}`" not in text] == []
