"""Plates that read a share of what the others do, as their repeats show.

Only a low plate is blamed: evaporation, a weak stock or a poor seal cannot be told from luck by two
plates alone, and a plate can fail by accident but cannot succeed by one.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, median, stdev

from platewise_agent.loop.account.evidence import Assay, Measurement

NOTABLE = 0.8
CLEARLY_ALIVE = 2.0  # times what a dead well reads: below this a ratio is mostly noise
LEAST_SD = 0.12  # of a log ratio, however well a few of them agree
DEVIATIONS = 3.0


@dataclass(frozen=True)
class Offset:
    """A plate reads this `share` of what other plates gave for the same `conditions`."""

    share: float
    conditions: int


def offsets(groups: Iterable[Sequence[Measurement]], assay: Assay) -> dict[int, Offset]:
    """By plate. A condition counts twice at most, since its wells share their comparison."""
    if not assay.gauge.product or assay.nothing < 0:
        return {}
    ratios: dict[int, list[tuple[float, int]]] = defaultdict(list)
    for group in groups:
        if len(group) < 2:
            continue
        plates: dict[int, list[float]] = defaultdict(list)
        for well in group:
            if well.experiment.well.plate and not assay.dead(well):
                plates[well.experiment.well.plate].append(math.log(well.value))
        for number, own in plates.items():
            others = [x for other, logs in plates.items() if other != number for x in logs]
            if others and median(others) > math.log(CLEARLY_ALIVE * assay.nothing):
                ratios[number].append((fmean(own) - median(others), min(len(own), len(others), 2)))
    found = {}
    for number, pairs in ratios.items():
        logs = [ratio for ratio, wells in pairs for _ in range(wells)]
        if len(logs) > 1 and (mean := fmean(logs)) < math.log(NOTABLE):
            error = max(stdev(logs), LEAST_SD) / math.sqrt(len(logs))
            if -mean > DEVIATIONS * error:
                found[number] = Offset(math.exp(mean), len(pairs))
    return found
