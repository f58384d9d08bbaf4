"""Just past each limit of docs/limits.md comes a refusal, within a cap on memory and CPU time.

The server's limits are tested with the server. A few that are slow to reach are lowered.
"""

import gzip
import io
import json
import signal
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

from platewise import Campaign, PlatewiseError, YieldModel, predict_reactivity, read_table
from platewise.cli import app
from platewise.web.dashboard.jobs import Transient
from tests.couplings import couplings

MORE_MEMORY = 1 << 30
CPU_SECONDS = 20


@pytest.fixture(autouse=True)
def capped():
    if sys.platform != "linux":
        yield
        return
    import resource

    def overrun(*_):
        pytest.fail(f"no refusal within {CPU_SECONDS} CPU seconds")

    held = int(Path("/proc/self/statm").read_bytes().split()[5]) * resource.getpagesize()
    before = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (held + MORE_MEMORY, before[1]))
    signal.signal(signal.SIGPROF, overrun)
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    yield
    signal.setitimer(signal.ITIMER_PROF, 0)
    resource.setrlimit(resource.RLIMIT_DATA, before)


def refusal(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 1
    return result.stderr


def names(count):
    return [f"n{i}" for i in range(count)]


def labels(count, **more):
    return {"labels": names(count), **more}


def dosing(**more):
    step = {"add": "DBU", "equivalents": 1, "stock": 1, "solvent": "DMSO"}
    return {"dosing": {"scale": 10, "robot": "flex", "steps": [step], **more}}


WEAK = {"add": "DBU", "equivalents": 1, "stock": 0.000499, "solvent": "DMSO"}
CAMPAIGNS = {
    "size": ({"name": "x" * 2_000_001}, "2 MB"),
    "factors": ({"factors": dict.fromkeys(names(51), labels(2))}, "50 entries"),
    "levels": ({"factors": {"a": labels(2002)}}, "2,001"),
    "steps": ({"factors": {"a": {"range": [0, 2001], "step": 1}}}, "2,001"),
    "all levels": ({"factors": dict.fromkeys("abc", labels(2000)) | {"d": labels(1)}}, "6,000"),
    "set": ({"factors": {"a": labels(20, choose=9)}}, "1 to 8"),
    "targets": ({"targets": {name: {} for name in names(9)}}, "8 entries"),
    "forbid": ({"forbid": [{"a": ["n0"]}] * 2001}, "more than 2,000"),
    "name": ({"factors": {"a": {"labels": ["x" * 2001]}}}, "more than 2,000"),
    "SMILES": ({"factors": {"a": {"substances": {"x": "C" * 2001}}}}, "2,000"),
    "wells": ({"plate": {"size": 1537}}, "1536"),
    "controls": ({"plate": {"controls": [{"condition": {"a": "n0"}}] * 97}}, "96 entries"),
    "pinned": ({"plate": {"pinned": [{"condition": {"a": "n0"}}] * 1537}}, "1,536 entries"),
    "parts": ({"factors": {"a": labels(5, mix=5)}}, "2 to 4"),
    "mixtures": ({"factors": {"a": labels(2000, mix=4, step=1)}}, "2,001"),
    "dosing steps": (dosing(steps=[{"do": "wait"}] * 51), "50 entries"),
    "pipettes": (dosing(pipettes=[{"name": "flex_1channel_50"}] * 9), "8 entries"),
    "slots": (dosing(stocks={"slots": names(101)}), "100 entries"),
    "strokes": (dosing(steps=[WEAK]), "100 strokes"),
    "intended": ({"reactivity": {"intended": [["n0", "n1"]] * 2001}}, "more than 2,000"),
    "always": ({"reactivity": {"always": dict.fromkeys(names(101), "O")}}, "100 entries"),
    "substrates": (
        {
            "factors": {"a": labels(41), "b": labels(61), "c": labels(2)},
            "substrates": {"factors": ["a", "b"]},
        },
        "2,501 substrates",
    ),
    "memory": ({"memory": {"tables": names(1001)}}, "1,000 entries"),
    "schedule": ({"schedule": {"every": "367d"}}, "a year"),
    "notebook": ({"notebook": {"look": "367d"}}, "a year"),
    "folder lab": ({"lab": {"settle": "367d"}}, "a year"),
}


def inline(value):
    """As TOML, without the minutes that tomlkit takes over long lists."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {inline(x)}" for k, x in value.items()) + "}"
    return f"[{', '.join(map(inline, value))}]" if isinstance(value, list) else json.dumps(value)


def campaign(folder, tables):
    tables = {"factors": {"a": labels(3)}, "targets": {"yield": {}}, **tables}
    lines = [f"{key} = {inline(value)}" for key, value in tables.items()]
    (folder / "campaign.toml").write_text("\n".join(lines), encoding="utf-8")
    return folder


@pytest.mark.parametrize("what", CAMPAIGNS)
def test_a_campaign_file(tmp_path, what):
    tables, limit = CAMPAIGNS[what]
    message = refusal("check", campaign(tmp_path, tables)).replace(str(tmp_path), "")
    assert limit in message and len(message) < 1000


def test_a_labware_definition(tmp_path):
    (tmp_path / "vials.json").write_bytes(b" " * 2_000_001)
    assert "2 MB" in refusal(
        "check", campaign(tmp_path, dosing(plate={"definition": "vials.json"}))
    )


def test_waiting_for_another_process(tmp_path, monkeypatch):
    from filelock import FileLock

    monkeypatch.setattr("platewise_agent.loop.workspace.LOCK_SECONDS", 0.01)
    with FileLock(campaign(tmp_path, {}) / ".campaign.lock"):
        assert "busy in another process" in refusal("propose", tmp_path)


def test_seeds():
    assert "10,000" in refusal("benchmark", "campaigns", "--seeds", 10_001)


def workbook(sheets=1, padding=0):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for _ in range(sheets - 1):
        book.create_sheet()
    book.save(out)
    with zipfile.ZipFile(out, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/media/padding", bytes(padding))
    return out.getvalue()


TABLES = {
    "size": (lambda: bytes((100 << 20) + 1), "100 MB"),
    "unpacked": (lambda: workbook(padding=250 << 20), "250 MB"),
    "sheets": (lambda: workbook(sheets=101), "100 sheets"),
    "rows": (lambda: b"a,1\n" * 1_000_001, "1,000,000 rows"),
    "columns": (lambda: b"a," * 5000 + b"a\n", "5,000 columns"),
    "cells": (lambda: (b"10," * 4999 + b"10\n") * 4001, "20,000,000 cells"),
    "cell": (lambda: b"a,b\n1," + b"x" * 131_073, "128 kB"),
}


@pytest.mark.parametrize("what", TABLES)
def test_a_table(tmp_path, what):
    make, limit = TABLES[what]
    (file := tmp_path / "table").write_bytes(make())
    with pytest.raises(PlatewiseError, match=limit):
        read_table(file)
    file.unlink()


@pytest.mark.parametrize(
    ("name", "make", "limit"),
    [
        ("a.pb.gz", lambda: bytes((256 << 20) + 1), "256 MB"),
        ("a.pbtxt.gz", lambda: b" " * ((32 << 20) + 1), "32 MB"),
        ("a.pb.gz", lambda: b"\x1a\x00" * 100_001, "100,000"),
    ],
    ids=["binary", "text", "reactions"],
)
def test_an_ord_dataset(tmp_path, name, make, limit):
    pytest.importorskip("ord_schema")
    (tmp_path / name).write_bytes(gzip.compress(make(), 1))
    assert limit in refusal("ord", tmp_path / name, "--out", tmp_path / "out.csv")


@pytest.mark.parametrize(("count", "limit"), [(20_001, "20,000"), (1001, "1,000,000")])
def test_a_table_of_molecules(count, limit):
    chains = ["".join("CN"[i >> bit & 1] for bit in range(15)) + "O" for i in range(count)]
    frame = pd.DataFrame({"nucleophile": chains, "electrophile": chains})
    with pytest.raises(PlatewiseError, match=limit):
        predict_reactivity(frame, all_pairs=True)


def table(rows, *levels):
    """A column for each number of levels, all of which occur."""
    random = np.random.default_rng(0)
    columns = {
        f"f{i}": random.permutation(np.resize(names(count), rows)) for i, count in enumerate(levels)
    }
    return pd.DataFrame({**columns, "yield": random.uniform(0, 100, rows).round(1)})


def long_reactions():
    many = ".".join("C" * n for n in range(1, 65))
    return pd.DataFrame({"reaction": [f"{many}>>O", f"{many}>>N"] * 10, "yield": range(20)})


MODELS = {
    "factors": (lambda: table(40, *[3] * 101), "gp", {}, "limit is 100"),
    "molecules": (long_reactions, "gp", {}, "64 molecules"),
    "levels": (lambda: table(12_002, 6001, 3), "gp", {}, "6,001 levels"),
    "bits": (lambda: table(6000, 3000, 2999, 2), "qubo-ml", {}, "6,001 bits"),
    "bits by rows": (lambda: table(33_334, 3000, 3000), "qubo-ml", {}, "200,000,000"),
    "paper": (lambda: table(1200, 599, 2), "qubo-ml", {"recipe": "paper"}, "600 bits"),
    "work": (lambda: table(10_001, 2234, 2), "qubo-ml", {}, "10,000 rows"),
    "coefficients": (lambda: table(2000, *[200] * 8), "qubo-annealed", {}, "qubo-ml"),
}


@pytest.mark.parametrize("what", MODELS)
def test_a_table_for_a_model(what):
    make, model, options, limit = MODELS[what]
    with pytest.raises(PlatewiseError, match=limit):
        YieldModel.fit(make(), "yield", model, options=options)


def test_a_search():
    frame = couplings()
    model = YieldModel.fit(frame, "yield", "qubo-ml")
    with pytest.raises(PlatewiseError, match="1,000 conditions"):
        model.search({}, top=1001)
    with pytest.raises(PlatewiseError, match="1,001 rows"):
        model.search(frame[["halide"]].sample(1001, replace=True, random_state=0))


def test_the_levels_of_a_search(monkeypatch):
    monkeypatch.setattr("platewise_agent.models.search.MAX_FREE_LEVELS", 11)
    with pytest.raises(PlatewiseError, match="12 levels"):
        YieldModel.fit(couplings(), "yield", "qubo-ml").search({})


def test_the_wells_of_a_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("platewise_agent.loop.memory.reading.MAX_WELLS", 2)
    (tmp_path / "old.csv").write_text("a,yield\nn0,10\nn1,20\nn2,30\n", encoding="utf-8")
    assert "2 wells in all" in refusal(
        "check", campaign(tmp_path, {"memory": {"tables": "old.csv"}})
    )


@pytest.mark.parametrize(
    ("rows", "table"),
    [(200, "well,yield\nA1,50\nA2,60\nA3,70\n"), (5000, ",1,2,3\nA,50,60,70\nB,,,\n")],
    ids=["header", "grid"],
)
def test_results_below_the_rows_searched_are_not_misread(tmp_path, rows, table):
    Campaign.open(campaign(tmp_path, {})).propose()
    file = tmp_path / "read.csv"
    file.write_text("a remark\n" * rows + table, encoding="utf-8")
    assert "read.csv" in refusal("ingest", tmp_path, file, "--plate", 1)
    file.write_text("a remark\n" * (rows - 3) + table, encoding="utf-8")
    assert Campaign.open(tmp_path).ingest(file, 1).recorded == 3


def test_a_report_draws_the_latest_plates_that_fit(tmp_path, monkeypatch):
    opened = Campaign.open(campaign(tmp_path, {"plate": {"size": 1}}))
    for _ in range(2):
        plate = opened.propose()
        opened.ingest(plate.to_frame()[["well"]].assign(**{"yield": 50}), plate.number)
    every = opened.figures().keys()
    monkeypatch.setattr("platewise.views.report.MOST_WELLS_DRAWN", 1)
    assert every - opened.figures().keys() == {"plate-001-yield"}


def test_the_dashboard_keeps_the_latest_uploads():
    uploads = Transient().uploads
    keys = [uploads.put(("a.csv", b"")) for _ in range(9)]
    assert [uploads.get(key) is not None for key in keys] == [False, *[True] * 8]
