import hashlib
import json
import os
import shutil
import subprocess
import zipfile
from datetime import datetime
from pathlib import Path

import jsonschema
import pytest
from typer.testing import CliRunner

from platewise import Campaign
from platewise.cli import app
from platewise_agent.tables import read_table
from tests.unattended import csv_for, drop, start

VENV = Path(os.environ.get("PLATEWISE_ROC_VENV", Path(__file__).parents[3] / ".venv-roc"))


@pytest.fixture(scope="module")
def crate(tmp_path_factory):
    """The top folder of an export, unpacked."""
    folder = tmp_path_factory.mktemp("eln")
    campaign = start(folder, 'name = "Pd: 1/2 | <i>\\"C–N\\""')
    drop(campaign, "plate-001.csv", csv_for(campaign.propose()))
    campaign.step()
    campaign.cancel(campaign.propose().number)
    command = ["export", str(folder), str(folder / "out.eln"), "--author", "A. Chemist"]
    assert "3 experiments" in CliRunner().invoke(app, command).stdout
    zipfile.ZipFile(folder / "out.eln").extractall(folder / "unpacked")
    (top,) = (folder / "unpacked").iterdir()
    return top


def listing(crate):
    return json.loads((crate / "ro-crate-metadata.json").read_bytes())


def test_every_file_is_listed_with_its_hash_under_an_experiment(crate):
    nodes = {node["@id"]: node for node in listing(crate)["@graph"]}
    experiments = [nodes[link["@id"]] for link in nodes["./"]["hasPart"]]
    files = [nodes[link["@id"]] for one in experiments for link in one["hasPart"]]
    assert {crate / file["@id"] for file in files} == set(crate.glob("*/*"))
    for file in files:
        data = (crate / file["@id"]).read_bytes()
        assert file["sha256"] == hashlib.sha256(data).hexdigest()
        assert file["contentSize"] == str(len(data))
    assert {one["genre"] for one in experiments} == {"experiment"}
    assert nodes[experiments[1]["author"]["@id"]]["name"] == "A. Chemist"
    assert "<td>41</td>" in experiments[1]["text"] and "<b>" not in experiments[1]["text"]
    table = read_table(next(crate.glob("*P001/*-results.csv")))
    assert table.column(table.require("yield")) == ("11", "21", "31", "41")


def test_an_entry_is_dated_as_elabftw_reads_it(crate):
    """src/Import/Eln.php takes the day of `temporal`, or else that of the import."""
    proposed = Campaign.open(crate.parents[1]).proposed_at()[1]
    (node,) = (x for x in listing(crate)["@graph"] if x.get("identifier", "").endswith("P001"))
    assert node["temporal"].startswith(proposed.astimezone().date().isoformat())
    assert datetime.fromisoformat(node["temporal"]) == proposed.replace(microsecond=0)


def test_it_fits_the_consortiums_schema(crate, shared_file):
    schema = json.loads(shared_file("specs/eln/schema.json").read_bytes())
    jsonschema.validate(listing(crate), schema)


@pytest.mark.parametrize("spoilt", [False, True])
def test_roc_validator_passes_it(crate, shared_file, tmp_path, spoilt):
    if not (validator := VENV / "bin" / "rocrate-validator").exists():
        pytest.skip("needs roc-validator; run `make .venv-roc`")
    saved = json.loads(shared_file("specs/eln/ro-crate-1.1-context.jsonld").read_bytes())
    copy, found = shutil.copytree(crate, tmp_path / "crate"), listing(crate)
    found["@context"] = saved["@context"] | found["@context"][1]  # it cannot fetch this offline
    if spoilt:
        del found["@graph"][1]["license"]
    (copy / "ro-crate-metadata.json").write_text(json.dumps(found), encoding="utf-8")
    command = [validator, "-y", "validate", "--offline", "-p", "ro-crate-1.1", "-f", "json", copy]
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | home)
    assert done.returncode == spoilt, done.stdout + done.stderr
    assert ("license" in done.stdout) == spoilt
