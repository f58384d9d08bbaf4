"""A lab PC: awkward folder names, a Western code page, and none of POSIX."""

import json
import os
import subprocess
import sys

CAMPAIGN = """
[plate]
size = 6
[factors."Lösung"]
labels = ["α-pinene", "水", "Cs₂CO₃", "THF"]
[factors.temperature]
values = [60]
unit = "°C"
[factors.amount]
values = [1, 2, 3]
unit = "µL"
[targets.yield]
"""

# One process runs every command, since each would take a second to start.
SCRIPT = """
import json, os, sys
for name in ("fork", "getuid", "chown", "killpg", "setsid", "wait4"):
    vars(os).pop(name, None)
from platewise.cli import main
for sys.argv[1:] in json.loads(sys.argv[1]):
    try:
        main()
    except SystemExit as end:
        assert not end.code, sys.argv
"""


def test_a_campaign_in_an_awkward_folder_on_a_cp1252_console(tmp_path):
    folder = tmp_path / "Zoë's 实验 #1 (50% & more) [a]"
    folder.mkdir()
    (folder / "campaign.toml").write_text(CAMPAIGN, encoding="utf-8-sig", newline="\r\n")
    rows = "".join(f"A{n};{n}1,5\r\n" for n in range(1, 7))
    (results := folder / "résultats 1.csv").write_bytes(f"Well;Yield\r\n{rows}".encode("cp1252"))
    made = [folder / f"größe {name}" for name in ("a.csv", "b.xlsx", "c.eln", "d.html", "e.zip")]
    commands = [
        ["check", folder],
        ["propose", folder, "--preview"],
        ["propose", folder, "--json"],
        ["ingest", folder, results, "--note", "δ 7.26"],
        ["status", folder, "--plate", "1"],
        ["history", folder, "A1", "--plate", "1"],
        *(["export", folder, file] for file in made[:3]),
        ["report", folder, "--out", made[3], "--figures", folder / "fig ü"],
        ["backup", folder, made[4]],
        ["model", "fit", made[0], "--out", folder / "mod èle", "--model", "gp"],
        ["model", "search", folder / "mod èle"],
    ]
    # A file of ours that is opened in the computer's own encoding is an error here.
    ours = ("agent", "adapters", "campaigns", "platewise")
    strict = f"import warnings; warnings.filterwarnings('error', module={'|'.join(ours)!r})"
    listed = json.dumps(commands, default=str)
    done = subprocess.run(
        [sys.executable, "-X", "warn_default_encoding", "-c", strict + SCRIPT, listed],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr.decode("cp1252")
    assert "61.5" in done.stdout.decode("cp1252") and "°C" in done.stdout.decode("cp1252")
    assert all(file.stat().st_size for file in made)
    assert "Cs₂CO₃" in made[0].read_text("utf-8-sig")
    names = [file.name for file in folder.rglob("*")]
    assert [name for name in names if set(name) & set('<>:"|?*') or name[-1] in ". "] == []
