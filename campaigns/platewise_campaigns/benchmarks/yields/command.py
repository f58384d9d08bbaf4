"""`platewise benchmark yield-models`."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated

import typer

from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_agent.core.progress import track
from platewise_campaigns.benchmarks.report import Figures, Measurements, machine
from platewise_campaigns.benchmarks.yields import scores
from platewise_campaigns.benchmarks.yields.patents import literature
from platewise_campaigns.benchmarks.yields.runs import MODELS, TASKS, Run, kept_run, run
from platewise_campaigns.benchmarks.yields.speed import speed

USUAL_MODELS = ("ensemble", "gnn", "log-rrim", "log-rrim-pretrained")
SPEED = "speed"


def yield_models(
    models: Annotated[
        list[str] | None, typer.Option("--model", help=f"Any of {', '.join(MODELS)}. Repeatable.")
    ] = None,
    tasks: Annotated[
        list[str] | None,
        typer.Option("--task", help=f"Any of {', '.join(TASKS)}, {SPEED}. Repeatable."),
    ] = None,
    splits: Annotated[
        int, typer.Option(min=0, max=10, help="Shuffles to run; 0 only reports what --out holds.")
    ] = 3,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Keep each run here, and report those kept before."),
    ] = None,
) -> Measurements:
    """Yield models on the published splits. In full it takes about an hour of one core."""
    models = _among("model", models or USUAL_MODELS, MODELS)
    tasks = _among("task", tasks or [*TASKS, SPEED], [*TASKS, SPEED])

    def wanted(task: str, model: str, number: int) -> bool:
        # Unseen additives have four splits that are no shuffles, and only their mean compares.
        asked = model in models and splits > 0 and (number <= splits or task == "additives")
        return asked or kept_run(task, model, number, out).load() is not None

    jobs = [
        (task, model, number)
        for task in TASKS
        if task in tasks
        for model in MODELS
        for number in range(1, TASKS[task].count + 1)
        if wanted(task, model, number)
    ]
    found: dict[tuple[str, str], list[Run]] = {}
    for task, model, number in track(jobs, "Fitting models"):
        found.setdefault((task, model), []).append(run(task, model, number, out))
    tables: list[Figures] = []
    if screens := {key: runs for key, runs in found.items() if key[0] != "patents"}:
        large = {key: runs for key, runs in screens.items() if key[0] in ("bh-70", "suzuki")}
        tables += [scores.accuracy(screens), scores.by_coverage(large), scores.by_range(large)]
    if patents := {model: runs[0] for (task, model), runs in found.items() if task == "patents"}:
        tables += literature(patents)
    if SPEED in tasks and splits:
        tables += speed()
    if not tables:
        raise PlatewiseError("there are no runs to report; give --splits 1 or more")
    data = {" ".join(key): list(map(scores.r_squared, runs)) for key, runs in screens.items()}
    return Measurements([table for table in tables if table.rows], [machine()], {"r_squared": data})


def _among(kind: str, names: Sequence[str], known: Collection[str]) -> list[str]:
    for name in names:
        if name not in known:
            raise PlatewiseError(f"there is no {kind} {name!r} here; {nearest(name, known)}")
    return list(names)
