"""`platewise reactivity`, and `check` with its screen."""

import csv
import json
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from platewise.cli import app

CAMPAIGN = """
targets.yield = {}
plate.size = 2
factors.base.substances = ["DBU", "K2CO3"]
factors.acceptor.substances = { "[b]acrylate" = "C=CC(=O)OC", enone = "CC1=CC(=O)CCC1" }
"""


def run(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)])


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_a_table_gains_predictions(tmp_path):
    table, out = tmp_path / "pairs.csv", tmp_path / "out.csv"
    table.write_text(
        "id;nucleophile;electrophile\n007;C1CCNCC1;C=CC(=O)OC\n8;CCCC;C=CC#N\n", "utf-8"
    )
    assert "1 may react, 1 out of domain" in run("reactivity", table, "--out", out).output
    first, second = rows_of(out)
    assert (first["id"], first["in_domain"], second["in_domain"]) == ("007", "true", "false")
    assert float(first["log_k_low"]) < float(first["log_k"]) < float(first["log_k_high"])


def test_two_smiles_get_a_verdict_and_a_picture(tmp_path):
    result = run("reactivity", "COc1ccccc1", "C=CC(=O)OC", "--attention", tmp_path / "a.svg")
    assert "Compatible: log k = -24.02" in result.output and "(measured)" in result.output
    assert ElementTree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")
    assert json.loads(run("reactivity", "CCCC", "C=CC#N", "--json").stdout)["in_domain"] is False
    assert "log k" not in run("reactivity", "CCCC", "C=CC#N").output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["CCN"], "a nucleophile and an electrophile"),
        (["CCN", "C=C("], "the electrophile: 'C=C(' is not a SMILES"),
        (["missing.csv", "--json"], "does not exist"),
        (["CCN", "C=CC#N", "--attention", "a.png"], "ending in .svg"),
    ],
)
def test_mistakes_are_explained(arguments, message):
    result = run("reactivity", *arguments)
    assert result.exit_code == 1 and message in result.stderr


def test_check_screens_only_when_asked(tmp_path):
    (tmp_path / "campaign.toml").write_text(CAMPAIGN, "utf-8")
    assert "react" not in run("check", tmp_path).output
    output = run("check", tmp_path, "--matrix", tmp_path / "matrix.csv").output
    assert "DBU (base) may react with [b]acrylate (acceptor)" in output
    assert "3 could not be judged" in output
    assert rows_of(tmp_path / "matrix.csv")[0]["[b]acrylate (acceptor)"] == "may react"
    found = json.loads(run("check", tmp_path, "--reactivity", "--json").stdout)
    assert (found["size"], found["reactivity"]["may_react"]) == (4, 1)


def test_check_counts_a_ban_and_explains_one_that_leaves_nothing(tmp_path):
    text = CAMPAIGN + 'reactivity.action = "forbid"\n'
    (tmp_path / "campaign.toml").write_text(text, "utf-8")
    assert json.loads(run("check", tmp_path, "--json").stdout)["size"] == 3
    text += 'reactivity.always = { malononitrile = "N#C[CH-]C#N" }\nreactivity.threshold = -15'
    (tmp_path / "campaign.toml").write_text(text, "utf-8")
    assert "every condition holds a pair that may react" in run("check", tmp_path).stderr
