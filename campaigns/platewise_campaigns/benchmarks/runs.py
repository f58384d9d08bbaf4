"""One replayed campaign of a sweep: its settings, and what is kept of it."""

from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version

from threadpoolctl import threadpool_limits

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.screen import Screen
from platewise_campaigns.benchmarks.kept import code_version, digest
from platewise_campaigns.benchmarks.methods import BAYBE, RANDOM, replay_options
from platewise_campaigns.replay import replay, replay_spec


@dataclass(frozen=True)
class ReplayJob:
    table: str
    method: str
    seed: int
    plate_size: int
    plates: int
    noise: float = 0.0
    failures: float = 0.0


@dataclass(frozen=True)
class ReplayRun:
    """By plate: the table's true values in the order measured, NaN if failed or repeated.

    `inside` counts the results within the 90% interval stated before they came, out of `scored`.
    `seconds` is the CPU time to refit and propose. Recorded runs have values only.
    """

    job: ReplayJob
    values: list[list[float]]
    inside: list[int] = field(default_factory=list)
    scored: list[int] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)

    def through(self, plates: int) -> list[float]:
        """The values of the first plates."""
        return [value for plate in self.values[:plates] for value in plate]


def run_job(job: ReplayJob, screen: Screen, expected_version: str) -> ReplayRun:
    """Run a campaign here, which may be a worker on another computer."""
    if method_version(job.method) != expected_version:
        raise PlatewiseError(
            f"a worker has another version of {job.method} than this sweep started with; "
            "install the same one everywhere, and run the sweep again"
        )
    options = {"noise": job.noise, "failures": job.failures, **replay_options(job.method)}
    with threadpool_limits(1):
        plates = replay(screen, job.plates, job.plate_size, job.seed, **options).plates
    checks = [
        [
            bool(estimate.low <= value <= estimate.high)
            for well, value in zip(one.plate.wells, one.measured, strict=True)
            if (estimate := well.estimates.get(screen.target)) and value == value
        ]
        for one in plates
    ]
    values, seconds = [one.found.tolist() for one in plates], [one.seconds for one in plates]
    return ReplayRun(job, values, [*map(sum, checks)], [*map(len, checks)], seconds)


@cache
def method_version(method: str) -> str:
    """Changes whenever the code behind a method does, so that old runs are not resumed."""
    if method in (BAYBE, RANDOM):
        return version("baybe" if method == BAYBE else "numpy")
    return code_version()


def table_version(screen: Screen) -> str:
    """Changes with a table's contents, and with the defaults of a campaign."""
    spec = replay_spec(screen, plate_size=1, seed=0).model_dump_json()
    return digest([spec, list(screen.conditions), screen.yields.tolist()])
