"""Our own exports, saved again as people and programs save them: the same, or a named cause."""

import gzip
import io
import zipfile

import pandas as pd
import pytest

from tests.bench import FACTORS, cli, run_plate, start


def zipped_again(data, rename=str, change=bytes):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out, "w") as new:
        for name in old.namelist():
            new.writestr(
                rename(name), change(old.read(name)) if name.endswith("csv") else old.read(name)
            )
    return out.getvalue()


def in_german(data, separator=","):
    frame = pd.read_csv(io.BytesIO(data), sep=separator, dtype=str, keep_default_na=False)
    frame = frame.replace(r"^(\d+)\.(\d+)$", r"\1,\2", regex=True)
    return frame.to_csv(sep=";", index=False, lineterminator="\r\n").encode("cp1252")


def halved(data):
    return data[: len(data) // 2]


WAYS = [
    ("eln", bytes, ""),
    ("eln", lambda data: zipped_again(data, lambda name: f"Downloads/{name}"), ""),
    ("eln", lambda data: zipped_again(data, change=in_german), ""),
    ("eln", lambda data: zipped_again(data, lambda x: x.replace("campaign/", "x/")), "unzip it"),
    ("eln", halved, "damaged"),
    ("pbtxt", lambda data: data.replace(b"\n", b"\r\n"), ""),
    ("pbtxt", lambda data: data.decode().encode("utf-16"), ""),
    ("pbtxt", lambda data: data.decode().encode("utf-8-sig"), ""),
    ("pbtxt", gzip.compress, ""),
    ("pbtxt", halved, "not an ORD dataset"),
    ("pb.gz", gzip.decompress, ""),
    ("pb.gz", halved, "not an ORD dataset"),
    ("pb", lambda data: data.replace(b"\n", b"\r\n"), "not an ORD dataset"),
    ("parquet", halved, "not an ORD dataset"),
    ("csv", in_german, ""),
    ("xlsx", lambda data: zipped_again(data), ""),
    ("xlsx", halved, "damaged"),
]


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    run_plate(campaign := start(tmp_path_factory.mktemp("first")))
    return campaign


@pytest.mark.parametrize(("suffix", "save", "cause"), WAYS)
def test_an_export_saved_again(campaign, tmp_path, suffix, save, cause):
    file, second = tmp_path / f"out.{suffix}", start(tmp_path / "second")
    cli("export", campaign.folder, file, "--author", "A", "--email", "a@example.org")
    file.write_bytes(save(file.read_bytes()))
    said = cli("ingest", second.folder, file, fails=bool(cause))
    assert cause in said
    columns = [*FACTORS, "yield"]
    assert cause or second.results()[columns].equals(campaign.results()[columns])
