"""One campaign on a problem, by platewise or by BayBE."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from platewise_agent.domain.history import History, Observation
from platewise_agent.proposer import propose
from platewise_agent.spec import Spec
from platewise_campaigns.benchmarks.continuous.problems import PROBLEMS, Problem, records
from platewise_campaigns.benchmarks.kept import Kept, quietly
from platewise_campaigns.benchmarks.methods import BAYBE
from platewise_campaigns.benchmarks.runs import method_version

NOISE = 1.0
PLATES = {4: 10, 12: 4}  # by the size of a batch
TARGET = "score"

Proposer = Callable[[pd.DataFrame, int], pd.DataFrame]
"""From the results so far and a plate's number to its conditions."""


def kept_run(folder: Path | None, *job: object) -> tuple[tuple, dict[str, list]]:
    """The `job` and its `run`. BayBE's runs outlast changes to this code."""
    name, method, *_ = job
    key = PROBLEMS[str(name)].factors, method_version(str(method))
    return job, Kept(folder, "continuous", job, key).get(lambda: quietly(run, *job))


def run(name: str, method: str, batch: int, seed: int) -> dict[str, list]:
    """The true `values` in the order they were tried, and the CPU `seconds` for each plate."""
    problem, rng = PROBLEMS[name], np.random.default_rng([seed, batch])
    proposer = (_baybe if method == BAYBE else _platewise)(problem, batch, seed)
    measured, values, seconds = pd.DataFrame(), [], []
    for number in range(1, PLATES[batch] + 1):
        start = time.process_time()
        plate = proposer(measured, number)
        seconds.append(time.process_time() - start)
        values += (true := problem(plate)).tolist()
        noisy = true + rng.normal(0, NOISE, len(true))
        measured = pd.concat([measured, plate.assign(**{TARGET: noisy})], ignore_index=True)
    return {"values": values, "seconds": seconds}


def _platewise(problem: Problem, batch: int, seed: int) -> Proposer:
    targets = {TARGET: {"unit": "%"} if problem.percent else {}}
    spec = Spec.model_validate(
        {"seed": seed, "plate": {"size": batch}, "factors": problem.factors, "targets": targets}
    )

    def proposer(measured: pd.DataFrame, number: int) -> pd.DataFrame:
        taken = records(measured)
        seen = [Observation(one, TARGET, one.pop(TARGET)) for one in taken]
        wells = propose(spec, History(seen, taken, next_plate=number)).wells
        return pd.DataFrame([well.condition for well in wells])

    return proposer


def _baybe(problem: Problem, batch: int, seed: int) -> Proposer:
    """With its default recommender, and each range a continuous parameter."""
    import botorch  # noqa: F401 (BayBE imports it late, and that is not to be timed)
    from baybe import Campaign, Settings
    from baybe.parameters import CategoricalParameter, NumericalContinuousParameter
    from baybe.searchspace import SearchSpace
    from baybe.targets import NumericalTarget

    space = SearchSpace.from_product(
        [CategoricalParameter(name, levels) for name, levels in (problem.labels or {}).items()]
        + [NumericalContinuousParameter(name, ends) for name, ends in problem.ranges.items()]
    )

    def proposer(measured: pd.DataFrame, number: int) -> pd.DataFrame:
        campaign = Campaign(space, NumericalTarget(TARGET).to_objective())
        if len(measured):
            campaign.add_measurements(measured)
        with Settings(random_seed=int(np.random.SeedSequence([seed, number]).generate_state(1)[0])):
            return campaign.recommend(batch).reset_index(drop=True)

    return proposer
