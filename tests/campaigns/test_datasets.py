import csv
import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from platewise_agent.core.errors import PlatewiseError
from platewise_campaigns.datasets import DatasetUnavailableError, files, hitea, load
from platewise_campaigns.datasets.columns import read
from platewise_campaigns.datasets.files import download  # the real one, which the fixtures replace

ROWS = {
    "buchwald-hartwig": 3955,
    "suzuki-3696": 3696,
    "direct-arylation": 1728,
    "ch-arylation": 1536,
    "amide-coupling": 960,
    "deoxyfluorination": 740,
    "suzuki-miyaura": 5760,
    "cn-coupling": 3600,
    "arylation-cost": 1728,
}


@pytest.mark.parametrize(("name", "rows"), ROWS.items())
def test_every_published_row_is_a_condition_of_its_own(dataset, name, rows):
    screen = dataset(name)
    assert len(screen.conditions) == len(screen.yields) == rows
    assert np.isfinite(screen.yields).all() and 90 < screen.yields.max() < 111


def test_none_is_a_level_and_there_are_four_solvents(dataset):
    factors = dataset("suzuki-miyaura").spec.factors
    assert {"None", "P(Ph)3"} <= set(factors["ligand"].levels)
    assert sorted(factors["solvent"].levels) == ["DMF", "MeCN", "MeOH", "THF"]


@pytest.mark.parametrize("file", hitea.SCREENS)
def test_the_held_out_screens_are_those_that_the_size_rule_gives(file):
    rows = read(f"hitea/{file}.csv")
    counts = rows["SCREEN_ID"].value_counts()
    numbers = [int(name.removeprefix("SCRN_")) for name in counts.index[counts >= 150]]
    yields = {n: hitea.large_screen(f"screen-{n}", rows).yields for n in numbers}
    large = [n for n, y in yields.items() if len(y) >= 150 and (y > 0).sum() >= 20]
    assert tuple(sorted(large)) == hitea.SCREENS[file]


def test_the_pins_are_those_of_the_manifest(shared_file):
    def rows(folder):
        lines = shared_file(f"{folder}/manifest.csv").read_text("utf-8").splitlines()
        return {row["file"]: row for row in csv.DictReader(lines)}

    assert rows("data").items() <= files.sources().items()
    assert files.sources().items() <= (rows("data") | rows("more-data")).items()


def test_an_unknown_name_gets_the_nearest():
    with pytest.raises(PlatewiseError, match="did you mean 'suzuki-3696'"):
        load("suzuki3696")


@pytest.fixture
def published(tmp_path, monkeypatch):
    """The file that a server on this computer gives for `toy/a.csv`."""
    served = tmp_path / "site/owner/repo/abc/a=1.csv"
    served.parent.mkdir(parents=True)
    served.write_bytes(b"x,yield\n")
    pin = {"repository": "owner/repo", "commit": "abc", "path": "a=1.csv"}
    pin["sha256"] = hashlib.sha256(served.read_bytes()).hexdigest()
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(files, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(files, "sources", lambda: {"toy/a.csv": pin})
        monkeypatch.setattr(files, "download", download)
        monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
        monkeypatch.setenv("PLATEWISE_DATA", str(tmp_path / "own"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield served
        server.shutdown()


def test_a_file_is_downloaded_once(published):
    assert files.fetch("toy/a.csv").read_bytes() == b"x,yield\n"
    published.unlink()
    assert files.fetch("toy/a.csv").read_bytes() == b"x,yield\n"


def test_a_failed_or_altered_download_is_not_kept(published):
    published.write_bytes(b"other")
    with pytest.raises(DatasetUnavailableError, match="checksum"):
        files.fetch("toy/a.csv")
    published.unlink()
    with pytest.raises(DatasetUnavailableError, match="PLATEWISE_DATA"):
        files.fetch("toy/a.csv")
    assert files.local_copy("toy/a.csv") is None


def test_the_users_folder_comes_first_and_is_checked(published, tmp_path):
    own = tmp_path / "own/toy/a.csv"
    own.parent.mkdir(parents=True)
    own.write_bytes(published.read_bytes())
    assert files.fetch("toy/a.csv") == own
    own.write_bytes(b"edited")
    with pytest.raises(PlatewiseError, match="differs from the published file"):
        files.fetch("toy/a.csv")
