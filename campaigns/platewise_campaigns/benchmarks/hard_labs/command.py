"""`platewise benchmark hard-labs`."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any

import typer

from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_agent.core.progress import track
from platewise_campaigns.benchmarks.hard_labs.labs import MADE_UP, MEASURED
from platewise_campaigns.benchmarks.hard_labs.playing import play
from platewise_campaigns.benchmarks.hard_labs.scoring import Run, figures, scores
from platewise_campaigns.benchmarks.kept import Kept, quietly
from platewise_campaigns.benchmarks.methods import BAYBE, OURS, check_method
from platewise_campaigns.benchmarks.report import Measurements
from platewise_campaigns.benchmarks.runs import method_version
from platewise_campaigns.benchmarks.sweep import Seeds, Workers, on_cores, parse_seeds

SUITES = {"made-up": tuple(MADE_UP), "measured": MEASURED}
RELEASE = "other release"


def hard_labs(
    lab: Annotated[
        list[str] | None, typer.Option(help="A lab, `made-up` or `measured`. Repeatable.")
    ] = None,
    method: Annotated[
        list[str] | None, typer.Option(help="platewise or baybe. Repeatable.")
    ] = None,
    release: Annotated[
        Path | None, typer.Option(metavar="PYTHON", help="Also play the platewise of this Python.")
    ] = None,
    seeds: Seeds = "100-109",
    plate_size: Annotated[int, typer.Option(min=4, max=96, help="Wells on a plate.")] = 24,
    plates: Annotated[int, typer.Option(min=1, max=60, help="Plates in a campaign.")] = 10,
    workers: Workers = None,
    out: Annotated[
        Path, typer.Option(metavar="FOLDER", help="For the figures, and the runs to resume from.")
    ] = Path("benchmark-hard-labs"),
) -> Measurements:
    """Run campaigns in labs with faults, and count hits, regret, wrong stops and false alarms."""
    names = list(
        dict.fromkeys(name for entry in lab or SUITES for name in SUITES.get(entry, [entry]))
    )
    known = [*SUITES, *MADE_UP, *MEASURED]
    if unknown := next((name for name in names if name not in known), None):
        raise PlatewiseError(f"there is no hard lab called {unknown!r}; {nearest(unknown, known)}")
    versions = {}
    for one in method or [OURS]:
        if one not in (OURS, BAYBE):
            raise PlatewiseError(f"--method {one}: give {OURS} or {BAYBE}")
        check_method(one)
        versions[one] = method_version(one)
    if release:
        versions[str(release.absolute())] = str(release.stat().st_mtime)
    jobs = [
        (n, m, s, plate_size, plates) for s in parse_seeds(seeds) for n in names for m in versions
    ]
    work = [(job, Kept(out, *job, versions[job[1]])) for job in jobs]
    runs: dict[str, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    done = dict(track(on_cores(_played, work, workers), "Campaigns", len(work)))
    for job in jobs:
        runs[job[1] if job[1] in (OURS, BAYBE) else RELEASE][job[0]].append(done[job])
    groups = {
        "made-up hard labs": [name for name in names if name in MADE_UP and MADE_UP[name][0]],
        "measured screens": [name for name in names if name in MEASURED],
    }
    parts = {name: [name] for name in names if name in MADE_UP} | groups
    data: dict[str, Any] = {
        part: {who: scores([by_lab[name] for name in labs]) for who, by_lab in runs.items()}
        for part, labs in parts.items()
        if labs
    }
    note = f"Seeds {seeds}; up to {plates} plates of {plate_size}. ± is a 95% interval."
    return Measurements(figures(data), [note], data)


def _played(job: tuple, kept: Kept) -> tuple[tuple, Run]:
    return job, kept.get(lambda: quietly(play, *job))
