import re
import sys
import tomllib
from pathlib import Path

import pytest

from platewise import Campaign
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.extras import missing_extra

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


@pytest.mark.parametrize("extra", sorted(PROJECT["optional-dependencies"].keys() - {"dev"}))
def test_the_remedy_installs_what_the_extra_holds(extra):
    in_a_clone, anywhere = re.findall(r"`pip install (.*?)`", str(missing_extra("it", extra)))
    assert in_a_clone == f'".[{extra}]"'
    assert sorted(re.findall('"(.*?)"', anywhere)) == sorted(
        PROJECT["optional-dependencies"][extra]
    )


def test_a_missing_driver_is_named_with_its_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    text = 'name = "x"\ndatabase = "postgresql:///x"\n[factors.a]\nvalues = [1]\n[targets.yield]\n'
    (tmp_path / "campaign.toml").write_text(text, encoding="utf-8")
    with pytest.raises(PlatewiseError, match=r'pip install "\.\[postgresql\]"'):
        Campaign.open(tmp_path)


def test_nothing_sends_people_to_a_package_index_for_platewise():
    folders = ("docs", "platewise", "campaigns", "adapters", "agent")
    files = [f for d in folders for f in (ROOT / d).rglob("*") if f.suffix in (".py", ".md")]
    asking = re.compile(r"pip install .?platewise\b")
    assert [f for f in [*files, ROOT / "README.md"] if asking.search(f.read_text("utf-8"))] == []
