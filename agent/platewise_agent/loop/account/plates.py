"""Whole plates that disagree with those before them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean, median

from platewise_agent.core.conditions import level_text
from platewise_agent.core.wording import listed
from platewise_agent.domain.doubts import WHOLE_PLATE, DoubtKind
from platewise_agent.loop.account.evidence import Assay, Measurement, Suspicion
from platewise_agent.loop.experiments import Experiment

FEWEST_WELLS = 4
NEARLY_ALL = 0.87  # seven wells of eight
EXPECTED_TO_WORK, SURE_TO_WORK = 0.5, 0.75  # of a plate's wells
FAR_BELOW = 0.85  # of a plate's wells, below their intervals
LOW_SHARE = 0.72


@dataclass
class Precedents:
    """What the sound wells before a plate have shown: the levels that `worked`, by factor and
    level, and the share of the latest wells that were `dead`, if there were any.
    """

    worked: set[tuple]
    dead: float | None = None
    measured: Counter[tuple] = field(default_factory=Counter)
    failed: Counter[tuple] = field(default_factory=Counter)

    def chance_to_fail(self, well: Experiment) -> float:
        """By the record of its worst level."""
        levels = well.nominal.items()
        return max(self.failed[x] / (self.failed[x] + self.measured[x] + 1) for x in levels)

    def add(self, wells: Sequence[Measurement], failed: Sequence[Experiment], assay: Assay) -> None:
        self.measured.update(level for well in wells for level in well.key)
        self.failed.update(level for well in failed for level in well.nominal.items())
        alive = [well for well in wells if not assay.dead(well)] if assay.nothing >= 0 else []
        self.worked.update(level for well in alive for level in well.key)
        if len(wells) >= FEWEST_WELLS:
            self.dead = 1 - len(alive) / len(wells)


def doubted_plate(wells: Sequence[Measurement], assay: Assay, past: Precedents) -> Suspicion | None:
    """A plate that was expected to work and is dead, or that is far below its estimates."""
    if len(wells) < FEWEST_WELLS or past.dead is None:
        return None
    dead = [well for well in wells if assay.dead(well)]
    shared = set(wells[0].key).intersection(*(well.key for well in wells))
    new = dict(sorted(shared - past.worked))
    if len(dead) >= NEARLY_ALL * len(wells):
        if not assay.gauge.product and past.dead:  # none of an impurity may be what was sought
            return None
        # A model smooths zeros over, and the last plate does not know what was learnt from it.
        chances = [assay.chance_dead(w.estimate) if w.estimate else past.dead for w in wells]
        # Any well that worked speaks for the plate, so more must then have been expected of it.
        needed = EXPECTED_TO_WORK if len(dead) == len(wells) else SURE_TO_WORK
        if 1 - (fmean(chances) + past.dead) / 2 < needed:
            return None
        reason = (
            f"{share_of(dead, wells)} gave next to no {assay.name}{what_was_expected(dead, assay)}"
        )
        if new:
            levels = listed([f"{name} {level_text(level)}" for name, level in new.items()])
            reason += f"; the cause may be {levels}, which is new, or a fault"
        elif len(dead) == len(wells) or all(assay.surprise(well) < 0 for well in wells):
            return _suspicion(DoubtKind.HELD, WHOLE_PLATE, wells, reason, assay)
        found = _suspicion(DoubtKind.LOW, WHOLE_PLATE, dead, reason, assay)
        found.new_settings = new
        return found
    below = [well for well in wells if assay.fell_short(well)]
    if new or len(below) < max(FAR_BELOW * len(wells), 2 * FEWEST_WELLS):
        return None
    reason = f"{share_of(below, wells)} fell short of their 90% interval"
    return _suspicion(DoubtKind.LOW, WHOLE_PLATE, below, reason, assay)


def reads_low(wells: Sequence[Measurement], assay: Assay) -> bool:
    """Whether a plate's wells work, and nearly all fall short by a share: too little to doubt them,
    since a model hopes for too much, but enough to look for an offset.
    """
    ratios = sorted(
        well.value / well.estimate.predicted
        for well in wells
        if well.estimate
        and well.estimate.predicted > 2 * assay.nothing > 0
        and not assay.dead(well)
    )
    if not assay.gauge.product or len(ratios) < max(2 * FEWEST_WELLS, len(wells) / 2):
        return False
    return median(ratios) < LOW_SHARE and ratios[int(FAR_BELOW * len(ratios))] < 1


def _suspicion(
    kind: DoubtKind, area: str, wells: Sequence[Measurement], reason: str, assay: Assay
) -> Suspicion:
    return Suspicion(kind, area, [well.experiment for well in wells], wells, reason, assay)


def share_of(some: Sequence[object], wells: Sequence[object]) -> str:
    return (
        f"all {len(wells)} wells"
        if len(some) == len(wells)
        else f"{len(some)} of {len(wells)} wells"
    )


def what_was_expected(wells: Sequence[Measurement], assay: Assay) -> str:
    expected = [well.estimate.predicted for well in wells if well.estimate]
    text = assay.gauge.target.text
    return f", where about {text(median(expected))} was expected" if expected else ""
