"""Every release opens the campaigns that earlier ones saved, finds all of them, and goes on."""

import hashlib
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from platewise import Campaign
from platewise_agent.store.database import Database
from platewise_agent.store.readonly import visit

TESTS = Path(__file__).parent
RELEASES = sorted(file.parent.name for file in TESTS.glob("saved_campaigns/*/campaign.db"))


@pytest.fixture(params=RELEASES)
def campaign(request, tmp_path):
    return Campaign.open(shutil.copytree(TESTS / "saved_campaigns" / request.param, tmp_path / "c"))


def test_nothing_saved_holds_a_path():
    files = [file for file in TESTS.glob("saved_*/*/**/*") if "__pycache__" not in file.parts]
    assert "0.1.0" in RELEASES and any(file.name == "model.json" for file in files)
    path = re.compile(rb"/(tmp|home|root|work|Users|var)/|[A-Z]:\\+[A-Z][a-z]{3}")
    assert [file for file in files if file.is_file() and path.search(file.read_bytes())] == []


def test_its_results(campaign):
    found = campaign.results()
    assert found["yield"].fillna(-1).tolist() == [
        *(41.5, 12, 5),  # imported
        *(72.5, 33.3, 2, -1, -1, 18),  # A2 is corrected, A4 failed and A5 is retracted
        *(81, 64, -1, -1, -1, -1),
        *[-1] * 6,
    ]
    assert found.index[found["yield_bound"] == "below"].tolist() == [2, 5]
    factors = list(campaign.spec.factors)
    assert found.loc[0, factors].tolist() == ["PPh3", "LiCl + water", "THF", 1.25, 60]
    assert found.loc[2, factors].tolist() == ["PPh3", "water", "γ-valerolactone", 1.1, 100]
    then = pd.read_csv(campaign.folder / "results.csv", dtype={"ligand": str}, na_filter=False)
    assert found[factors].to_numpy().tolist() == then[factors].to_numpy().tolist()


def test_its_plates_are_as_they_were_proposed(campaign):
    states = [plate.state for plate in campaign.plates()]
    assert states == ["complete", "cancelled", "submitted", "approved"]
    first = campaign.plate(1).to_frame()
    then = pd.read_csv(campaign.folder / "plates" / "plate-001.csv", dtype={"ligand": str})
    kept = ["well", "ligand", "solvent", "equivalents", "product_predicted", "reason"]
    assert first[kept].to_numpy().tolist() == then[kept].to_numpy().tolist()
    assert "TPP" in set(first["ligand"])


def test_its_history(campaign):
    read, corrected = campaign.log(1, "A2")
    digest = hashlib.sha256((campaign.folder / "first.csv").read_bytes()).hexdigest()
    assert (read.raw, read.source, read.sha256) == ("30", "first.csv", digest)
    assert (corrected.action, corrected.note) == ("corrected", "reintegrated")
    retracted = campaign.log(1, "A5")[-1]
    assert (retracted.action, retracted.note) == ("retracted", "vial cracked")


def test_it_goes_on(campaign):
    assert not campaign.ingest(campaign.folder / "third.csv", plate=3).changed
    rest = pd.DataFrame({"well": ["A3", "A4", "A5", "A6"], "yield": [10, 20, 30, 90]})
    assert campaign.ingest(rest, plate=3).completed == (3,)
    assert campaign.propose().number == 5
    assert campaign.status().best[0].values == (90,)


def test_another_campaign_can_learn_from_it_and_leaves_it_as_it_is(campaign):
    file = campaign.folder / "campaign.db"
    before = file.read_bytes()
    [(_, _, ledger)] = visit(Database.file(file))
    assert file.read_bytes() == before
    assert ledger.wells == campaign.state().ledger.wells
