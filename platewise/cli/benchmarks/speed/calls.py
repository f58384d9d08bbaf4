"""The Python calls, one after another in a process that has done nothing else."""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from platewise.campaign import Campaign
from platewise.cli.benchmarks.speed.commands import Timed
from platewise.cli.benchmarks.speed.meter import Cost, cost_of, run_module
from platewise_campaigns.benchmarks.filled import Bench, Size, add_plate


def calls(bench: Bench) -> Timed:
    printed = run_module(__name__, bench.copy("calls"), bench.yields, bench.next_plate)
    return ((f"`{name}`", Cost(*cost)) for name, cost in json.loads(printed))


def _in_this_process(folder: Path, yields: Path, number: int) -> Timed:
    yield "Campaign.open", cost_of(lambda: Campaign.open(folder).state())
    campaign = Campaign.open(folder)
    asked = campaign.results().head(96)
    steps: dict[str, Callable[[], object]] = {
        "status": campaign.status,
        "results": campaign.results,
        "plates": campaign.plates,
        "log": campaign.log,
        "backup": campaign.backup,
        "predict": lambda: campaign.predict(asked),
        "outlook": campaign.outlook,
        "qubo": campaign.qubo,
        "report": campaign.report,
        "propose": campaign.propose,
        "approve": campaign.approve,
        "step": campaign.step,
        "ingest": lambda: campaign.ingest(yields, number),
        "correct": lambda: campaign.correct("A1", 12.5, number),
    }
    if len(campaign.state().trusted) > Size.results:
        del steps["report"]  # the slowest of all, and timed as a command and as a page
    for name, step in steps.items():
        yield name, cost_of(step)
    yield "cancel", cost_of(partial(campaign.cancel, add_plate(folder).number))


if __name__ == "__main__":
    print(json.dumps([*_in_this_process(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))]))
