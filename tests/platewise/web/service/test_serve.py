"""The command itself, in a process of its own."""

import os
import re
import socket
import subprocess
import sys
import zipfile

import httpx

from platewise import export_eln
from platewise.web.service.guards import MAX_RESULTS_BYTES
from tests.adapters.notebooks.fake_elabftw import KEY
from tests.bench import cli
from tests.unattended import TOKEN, csv_for, start, until, yields


def test_serve_alone_runs_three_plates_through_the_folder_and_the_notebook(tmp_path, elab, webhook):
    folder, log = tmp_path / "amination", tmp_path / "log"
    quick = 'plates = 3\n[lab]\nsettle = "0.1s"\n[schedule]\nlook = "0.2s"\n'
    campaign = start(folder, quick + elab.section('look = "0.2s"'))
    environment = {k: v for k, v in os.environ.items() if k != "PLATEWISE_TOKEN"}
    environment |= dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "APPDATA"), str(tmp_path))
    command = [sys.executable, "-m", "platewise", "serve", folder, "--port", "0"]
    with log.open("wb") as out:
        server = subprocess.Popen(command, stdout=out, stderr=out, env=environment)
    try:
        url = until(lambda: re.search(r"http://127\.0\.0\.1:\d+", log.read_text("utf-8")))[0]
        for number in (1, 2, 3):
            until(lambda n=number: ("ready", n) in webhook.events())
            plate = campaign.plate(number)
            (folder / "results" / f"plate-{number:03}.csv").write_bytes(csv_for(plate))
        until(lambda: ("finished", 3) in webhook.events())
        until(lambda: sum("is complete" in e["body"] for e in list(elab.entries.values())) == 3)

        token = next(tmp_path.rglob("token")).read_text("ascii").strip()
        assert httpx.get(f"{url}/api/campaigns?token={token}").status_code == 401
        with httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}) as api:
            assert api.get("/api/campaigns").json()[0]["state"] == "finished"
            chunks = (bytes(1 << 20) for _ in range((MAX_RESULTS_BYTES >> 20) + 1))
            reply = api.post("/api/campaigns/amination/plates/1/results", content=chunks)
            assert reply.status_code == 413
        server.terminate()
        server.wait(60)
    finally:
        server.kill()
    assert len(elab.entries) == len(campaign.plates()) == 3 and len(yields(campaign)) == 12
    for plate in campaign.plates():
        assert f"<td>{40 + plate.number}</td>" in elab.entry(plate.id)["body"]
    assert "Traceback" not in log.read_text("utf-8")
    export_eln(campaign, tmp_path / "out.eln")
    zipfile.ZipFile(tmp_path / "out.eln").extractall(folder / "export")
    for file in (log, *(path for path in folder.rglob("*") if path.is_file())):
        assert not any(word.encode() in file.read_bytes() for word in (token, KEY, webhook.url)), (
            file
        )


def test_a_server_that_cannot_start_says_why_and_proposes_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("PLATEWISE_TOKEN", TOKEN)
    campaign = start(tmp_path / "one" / "a")
    start(tmp_path / "two" / "a")
    (tmp_path / "bad.pem").write_bytes(b"no certificate")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        serve = ("serve", "--port", taken.getsockname()[1], campaign.folder)
        assert "--port" in cli(*serve, fails=True)
        assert "no campaign.toml" in cli(*serve, tmp_path / "typo", fails=True)
        assert "share a name" in cli(*serve, tmp_path / "two" / "a", fails=True)
        assert "PEM" in cli(*serve, "--certificate", tmp_path / "bad.pem", fails=True)
    assert not campaign.plates()
