"""The Python calls, one after another in a process that has done nothing else."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

from platewise.campaign import Campaign
from platewise.cli.benchmarks.speed.meter import Cost, Timed, cost_of, run_python
from platewise_campaigns.benchmarks.filled import VARIED, Bench, add_plate


def calls(bench: Bench) -> Timed:
    given = bench.copy("calls"), bench.yields, bench.own_plate, bench.next_plate
    printed = run_python(sys.executable, "-m", __name__, *given)
    return ((f"`{name}`", Cost(*cost)) for name, cost in json.loads(printed))


def _in_this_process(folder: Path, yields: Path, own_plate: Path, number: int) -> Timed:
    yield "Campaign.open", cost_of(lambda: Campaign.open(folder).state())
    campaign = Campaign.open(folder)
    asked = campaign.results().head(96)
    steps: dict[str, Callable[[], object]] = {
        "status": campaign.status,
        "results": campaign.results,
        "plates": campaign.plates,
        "log": campaign.log,
        "doubts": campaign.doubts,
        "needs": campaign.needs,
        "files": campaign.files,
        "peaks": campaign.peaks,
        "backup": campaign.backup,
        "predict": lambda: campaign.predict(asked),
        "outlook": campaign.outlook,
        "qubo": campaign.qubo,
        "recommend": campaign.recommend,
        "report": campaign.report,
        "propose": campaign.propose,
        "approve": campaign.approve,
        "step": campaign.step,
        "ingest": lambda: campaign.ingest(yields, number),
        "correct": lambda: campaign.correct("A1", 12.5, number),
        "rerun": lambda: campaign.rerun("A1", number),
        "undo": campaign.undo,
        "cancel": lambda: campaign.cancel(number + 1),
        "propose(table=)": lambda: campaign.propose(table=own_plate),
        "swap": lambda: campaign.swap(number + 2, "A1"),
        "robustness": lambda: campaign.robustness("A1", 1, VARIED),
        "studies": campaign.studies,
    }
    for name, step in steps.items():
        if name == "cancel":
            add_plate(folder)
        yield name, cost_of(step)


if __name__ == "__main__":
    folder, yields, own_plate = map(Path, sys.argv[1:4])
    print(json.dumps([*_in_this_process(folder, yields, own_plate, int(sys.argv[4]))]))
