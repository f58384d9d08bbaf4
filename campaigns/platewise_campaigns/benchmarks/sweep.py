"""Many campaigns, on this computer's cores or a Dask cluster, each saved as it ends."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from dataclasses import asdict
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.extras import missing_extra
from platewise_agent.core.progress import shown_by, silent, track
from platewise_agent.domain.screen import Screen
from platewise_campaigns.benchmarks.kept import Kept
from platewise_campaigns.benchmarks.methods import check_method
from platewise_campaigns.benchmarks.runs import (
    ReplayJob,
    ReplayRun,
    method_version,
    run_job,
    table_version,
)

MAX_SEEDS = 10_000
CONNECT_SECONDS = 15

Seeds = Annotated[str, typer.Option(metavar="N|A-B", help="A count, or a range such as 100-119.")]
Workers = Annotated[int | None, typer.Option(min=1, help="Processes; by default, one for a core.")]
Dask = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]

Result = TypeVar("Result")
_Work = Sequence[tuple[ReplayJob, Screen, str]]


def parse_seeds(text: str) -> range:
    """`20` is 0 to 19, and `100-119` is those seeds."""
    seeds = range(0)
    if match := re.fullmatch(r"(?:(\d{1,9})-)?(\d{1,9})", text.strip(), re.A):
        seeds = range(int(match[1]), int(match[2]) + 1) if match[1] else range(int(match[2]))
    if not 0 < len(seeds) <= MAX_SEEDS:
        raise PlatewiseError(
            f"--seeds {text}: give a count up to {MAX_SEEDS:,}, or a range such as 100-119"
        )
    return seeds


def sweep(
    jobs: Sequence[ReplayJob],
    screens: Mapping[str, Screen],
    folder: Path | None = None,
    workers: int | None = None,
    dask: str | None = None,
) -> list[ReplayRun]:
    """A run for each job. Those that `folder` already holds, from the same code, are not rerun."""
    for method in {job.method for job in jobs}:
        check_method(method)
    versions = {name: table_version(screen) for name, screen in screens.items()}
    kept = {j: Kept(folder, asdict(j), versions[j.table], method_version(j.method)) for j in jobs}
    runs = {job: ReplayRun(**{**run, "job": job}) for job in jobs if (run := kept[job].load())}
    work = [(j, screens[j.table], method_version(j.method)) for j in jobs if j not in runs]
    if work:
        finished = _on_cluster(work, dask) if dask else on_cores(run_job, work, workers)
        resumed = f" ({len(runs)} done earlier)" if runs else ""
        for run in track(finished, f"Campaigns{resumed}", len(work)):
            runs[run.job] = run
            kept[run.job].save(asdict(run))
    return [runs[job] for job in jobs]


def on_cores(
    function: Callable[..., Result], work: Sequence[tuple], workers: int | None
) -> Iterator[Result]:
    """What `function` gives for each of the arguments, in the order that they finish."""
    workers = min(workers or os.cpu_count() or 1, len(work), 61)  # Windows allows 61
    if workers <= 1:
        for arguments in work:
            with shown_by(silent):
                run = function(*arguments)
            yield run
        return
    # Forking a process that has started torch's or BLAS's threads can hang. A worker has one.
    pool = ProcessPoolExecutor(workers, get_context("spawn"), os.putenv, ("OMP_NUM_THREADS", "1"))
    try:
        for future in as_completed([pool.submit(function, *arguments) for arguments in work]):
            yield future.result()
    except BrokenExecutor:
        raise PlatewiseError(
            "a worker was killed, perhaps for lack of memory; run again with fewer --workers"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _on_cluster(work: _Work, address: str) -> Iterator[ReplayRun]:
    try:
        import distributed
    except ImportError:
        raise missing_extra("--dask", "dask") from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PlatewiseError(f"no Dask scheduler at {address} ({error}); check it") from None
    with client:
        # Each table travels once, as a task, so that a worker that joins late gets it too.
        tables = {job.table: screen for job, screen, _ in work}
        sent = {name: client.submit(_same, screen, pure=False) for name, screen in tables.items()}
        futures = [
            client.submit(run_job, job, sent[job.table], v, pure=False) for job, _, v in work
        ]
        for future in distributed.as_completed(futures, loop=client.loop):
            yield future.result()


def _same(screen: Screen) -> Screen:
    return screen
