"""What the store and the loop cost as a campaign grows, apart from choosing plates."""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Annotated

import tomlkit
import typer

from agent import progress
from agent.formats import well_names
from agent.history import History
from agent.loop import Campaign, proposing
from agent.loop.recording import record
from agent.plates import Estimate, Well
from agent.proposer import Proposal
from agent.spec import Spec
from agent.spec.campaign import FILE_NAME
from agent.tables import read_table
from campaigns.benchmarks.report import Figures, Report, machine

WELLS = 250
_SUBSTANCES = {f"C{n}": "C" * n + "O" for n in range(1, 13)}
_FILE = {
    "plate": {"size": WELLS},
    "factors": {f"factor {i}": {"substances": _SUBSTANCES} for i in range(6)},
    "targets": {"yield": {}},
}


def store(
    results: Annotated[int, typer.Option(min=25_000, help="Results at the end.")] = 50_000,
    repeats: Annotated[int, typer.Option(min=1, help="Times that each command is run.")] = 3,
) -> Report:
    """Fill a SQLite campaign with random plates, and time it at three sizes."""
    sizes = {size // WELLS for size in (results // 100, results // 10, results)}
    rows, data, seconds = [], {}, []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / FILE_NAME).write_text(tomlkit.dumps(_FILE), encoding="utf-8")
        campaign = Campaign.open(folder)
        for plates in progress.track(range(1, max(sizes) + 1), "Filling the campaign"):
            seconds.append(_add_plate(campaign))
            if plates in sizes:
                times = {
                    "plate": min(seconds[-repeats:]),
                    "status": _command(repeats, "status", folder),
                    "export": _command(repeats, "export", folder, folder / "out.csv"),
                }
                data[str(plates * WELLS)] = times
                rows.append([f"{plates * WELLS:,}", *(f"{x:.2f}" for x in times.values())])
    header = ["results", f"store {WELLS} wells and their results", "`status`", "`export` to CSV"]
    title = f"CPU seconds: the least of the last plates, and the median of {repeats} commands"
    return Report([Figures(title, header, rows)], [machine()], data)


def _at_random(spec: Spec, history: History, offered: object) -> Proposal:
    choose = random.Random(history.next_plate).choice
    estimates = {"yield": Estimate(50, 30, 70)}
    wells = [
        Well(well, {name: choose(list(_SUBSTANCES)) for name in spec.factors}, "random", estimates)
        for well in well_names(spec.plate.format)[:WELLS]
    ]
    return Proposal(tuple(wells), seed=history.next_plate, note="")


def _add_plate(campaign: Campaign) -> float:
    work, start = campaign.workspace(), time.process_time()
    work.proposer = _at_random
    with work.locked() as state:
        plate = proposing.propose(work, state)
        draw = random.Random(plate.number).uniform
        yields = {"yield": [round(draw(0, 100), 1) for _ in plate.wells]}
        record(
            work, work.read(), read_table(plate.to_frame()[["well"]].assign(**yields)), plate.number
        )
    return time.process_time() - start


def _command(repeats: int, *arguments: object) -> float:
    """A new process each time. Windows counts no child's CPU time, so there it is the clock's."""
    times = []
    for _ in range(repeats):
        before, start = os.times(), time.perf_counter()
        command = [sys.executable, "-m", "platewise", *map(str, arguments)]
        subprocess.run(command, check=True, capture_output=True)
        times.append(sum(os.times()[2:4]) - sum(before[2:4]) or time.perf_counter() - start)
    return median(times)
