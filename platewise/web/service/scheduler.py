"""Many campaigns on one APScheduler. Its jobs are only clocks: all state is in the campaigns."""

import os
import random
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sized
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from platewise.web.service import webhooks
from platewise.web.service.roster import MAX_CAMPAIGNS, Roster
from platewise.web.service.runner import Runner
from platewise.web.service.served import Served
from platewise_agent.core.people import SCHEDULER, acting_as

HUNG_AFTER = timedelta(minutes=30)
RESCAN_SECONDS = 10
IDLE_SHARE = 0.1  # of one core
IDLE_COST = 0.03  # seconds; a look that takes longer had work to do


class _Job:
    """A task that says when it is next due, can be woken, and never overlaps itself."""

    def __init__(self, scheduler: BackgroundScheduler, task: Callable[[], datetime]) -> None:
        self._scheduler = scheduler
        self._task = task
        self._lock = threading.Lock()
        self._woken = self.ended = False
        self.running_since: datetime | None = None

    def wake(self) -> None:
        with self._lock:
            self._woken = True
            if self.running_since is None:
                self._plan(datetime.now(UTC))

    def _plan(self, due: datetime) -> None:
        self._scheduler.add_job(
            self._run, "date", run_date=due, id=str(id(self)), replace_existing=True
        )

    def _run(self) -> None:
        with self._lock:
            if self.running_since is not None or self.ended:
                return
            self._woken, self.running_since = False, datetime.now(UTC)
        due = datetime.now(UTC) + timedelta(minutes=1)
        try:
            with acting_as(SCHEDULER):
                due = self._task()
        finally:
            with self._lock:
                self.running_since = None
                self._plan(datetime.now(UTC) if self._woken else due)


@contextmanager
def scheduled(campaigns: Roster, heartbeat: float = 300) -> Iterator[None]:
    """Run the campaigns for as long as this lasts. `heartbeat` is in seconds."""
    stopping = threading.Event()
    pool = ThreadPoolExecutor(2 * MAX_CAMPAIGNS + 2)  # up to a thread a job, so that none waits
    scheduler = BackgroundScheduler(
        executors={"default": pool},
        # By default a job that is a second late, as after the computer slept, is dropped.
        # `_Job` keeps runs apart itself, and plans the next before the last has quite ended.
        job_defaults={"misfire_grace_time": None, "max_instances": 1000},
        timezone=UTC,
    )
    jobs: dict[Served, tuple[_Job, _Job]] = {}

    def follow(served: Collection[Served]) -> None:
        """Start the campaigns that are new, and stop those whose folder has gone."""
        for one in jobs.keys() - set(served):
            for job in jobs.pop(one):
                job.ended = True
        for one in served:
            if one not in jobs:
                jobs[one] = _jobs(scheduler, Runner(one, stopping), campaigns)
                for job in jobs[one]:
                    job.wake()

    def beat() -> None:
        now = datetime.now(UTC)
        running = [job for pair in list(jobs.values()) for job in pair]
        if not any(now - (job.running_since or now) > HUNG_AFTER for job in running):
            states = {name: served.activity.state for name, served in campaigns.items()}
            webhooks.post(webhooks.HEARTBEAT_VARIABLE, {"event": "heartbeat", "campaigns": states})

    if os.environ.get(webhooks.HEARTBEAT_VARIABLE):
        first = datetime.now(UTC)
        scheduler.add_job(beat, "interval", seconds=heartbeat, next_run_time=first, max_instances=1)
    if campaigns.roots:
        scheduler.add_job(campaigns.refresh, "interval", seconds=RESCAN_SECONDS)
    campaigns.watch(follow)
    scheduler.start()
    try:
        yield
    finally:
        stopping.set()
        # Waiting inside `shutdown` would hold the lock that a job needs to plan its next run.
        scheduler.shutdown(wait=False)
        pool.shutdown(wait=True)


def _jobs(scheduler: BackgroundScheduler, runner: Runner, others: Sized) -> tuple[_Job, _Job]:
    notebook = _Job(scheduler, runner.write_up)
    costs: deque[float] = deque(maxlen=3)

    def look() -> datetime:
        began = time.thread_time()
        due = runner.look()
        runner.served.keep_glance()
        costs.append(time.thread_time() - began)
        # So that many idle campaigns leave the processor to the pages, and do not look in step.
        rest = min(*costs, IDLE_COST) * (len(others) - 1) / IDLE_SHARE * random.uniform(0.5, 1.5)
        due = max(due, datetime.now(UTC) + timedelta(seconds=rest))
        if runner.has_news():
            notebook.wake()
        return due

    loop = _Job(scheduler, look)
    runner.served.wake = loop.wake
    return loop, notebook
