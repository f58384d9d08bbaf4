"""Plates, rows and columns that disagree with everything else.

A line is doubted only if chemistry is a poor explanation. Its wells often share a reagent, so each
poor well makes the next one with that reagent less of a surprise, and a good one elsewhere more.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from platewise_agent.core.conditions import level_text
from platewise_agent.core.formats import ROW_NAMES, well_position
from platewise_agent.core.wording import listed
from platewise_agent.domain.doubts import WHOLE_PLATE, DoubtKind
from platewise_agent.loop.account.evidence import Assay, Measurement, Suspicion
from platewise_agent.loop.experiments import Experiment

FEWEST_WELLS, SHORTEST_LINE = 4, 3
NEARLY_ALL = 0.87  # seven wells of eight
UNLIKELY = 0.01  # about the share of lines that a lab spoils
LEAST_CHANCE = 0.03  # of any well being poor, however sure its estimate
NEW_LEVEL_DEAD = 0.15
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

    def add(self, wells: Sequence[Measurement], assay: Assay) -> None:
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
        # A model smooths zeros over, and the last plate does not know what was learnt from it.
        chances = [assay.chance_dead(w.estimate) if w.estimate else past.dead for w in wells]
        # Any well that worked speaks for the plate, so more must then have been expected of it.
        needed = EXPECTED_TO_WORK if len(dead) == len(wells) else SURE_TO_WORK
        if 1 - (fmean(chances) + past.dead) / 2 < needed:
            return None
        reason = f"{_count(dead, wells)} gave next to no {assay.name}{_expected(dead, assay)}"
        if new:
            levels = listed([f"{name} {level_text(level)}" for name, level in new.items()])
            reason += f"; the cause may be {levels}, which is new, or a fault"
        elif len(dead) == len(wells) or all(assay.surprise(well) < 0 for well in wells):
            return _suspicion(DoubtKind.HELD, WHOLE_PLATE, wells, reason, assay)
        found = _suspicion(DoubtKind.LOW, WHOLE_PLATE, dead, reason, assay)
        found.new_settings = new
        return found
    below = [well for well in wells if assay.surprise(well) < -1]
    if new or len(below) < max(FAR_BELOW * len(wells), 2 * FEWEST_WELLS):
        return None
    reason = f"{_count(below, wells)} fell short of their 90% interval"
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


def doubted_lines(
    wells: Sequence[Measurement], failed: Sequence[Experiment], assay: Assay
) -> Iterator[Suspicion]:
    """The rows and columns that failed together, are dead, or fell short of their estimates."""
    by_row = {well.row: well for well in wells}
    left = [*(well.experiment for well in wells), *failed]

    def chance_dead(e: Experiment) -> float | None:
        estimate = by_row[e.well.row].estimate
        return assay.chance_dead(estimate) if estimate else None

    tests: list[tuple[str, set[int], Callable[[Experiment], float | None]]] = [
        ("failed", {e.well.row for e in failed}, lambda _: None),
        (f"gave next to no {assay.name}", {w.row for w in wells if assay.dead(w)}, chance_dead),
        (
            "fell short of their 90% interval",
            {well.row for well in wells if assay.surprise(well) < -1},
            lambda _: None,
        ),
    ]
    for what, poor, chance in tests:
        while len(poor) >= SHORTEST_LINE and (found := _least_likely(left, poor, chance)):
            name, line = found
            ours = [e for e in line if e.well.row in poor]
            measured = [by_row[e.well.row] for e in ours if e.well.row in by_row]
            reason = f"{_count(ours, line)} {what}{_expected(measured, assay)}"
            reason += ", and their reagents do not explain it"
            yield Suspicion(DoubtKind.LOW, name, ours, measured, reason, assay)
            gone = {e.well.row for e in ours}
            left = [e for e in left if e.well.row not in gone]
        left = [e for e in left if e.well.row in by_row]


def lines_of(name: str) -> tuple[str, str]:
    """`row B` and `column 3`, for B3."""
    row, column = well_position(name)
    return f"row {ROW_NAMES[row]}", f"column {column + 1}"


def _least_likely(
    wells: Sequence[Experiment], poor: Collection[int], chance: Callable[[Experiment], float | None]
) -> tuple[str, list[Experiment]] | None:
    lines: dict[str, list[Experiment]] = defaultdict(list)
    for well in wells:
        for name in lines_of(well.well.name):
            lines[name].append(well)
    chances = {
        name: _chance_of(line, wells, poor, chance)
        for name, line in lines.items()
        if SHORTEST_LINE <= len(line) <= len(wells) - FEWEST_WELLS
        and sum(e.well.row in poor for e in line) >= NEARLY_ALL * len(line)
    }
    least = min(chances, key=chances.__getitem__, default="")
    return (least, lines[least]) if least and chances[least] < UNLIKELY else None


def _chance_of(
    line: Sequence[Experiment],
    wells: Sequence[Experiment],
    poor: Collection[int],
    chance: Callable[[Experiment], float | None],
) -> float:
    """That a sound line is so poor, by a Pólya urn for each level. A well goes by its worst."""
    inside = {e.well.row for e in line}
    others = [e for e in wells if e.well.row not in inside]
    usual = max(fmean(e.well.row in poor for e in others), NEW_LEVEL_DEAD)
    excess: dict[tuple, float] = defaultdict(float)
    counts: Counter[tuple] = Counter()
    total = 1.0
    for well in (*others, *line):
        prior, levels = chance(well) or usual, well.condition.items()
        if well.well.row in inside:
            here = prior + max(excess[level] / (counts[level] + 1) for level in levels)
            total *= min(max(here, LEAST_CHANCE), 1) if well.well.row in poor else len(line)
        for level in levels:
            excess[level] += (well.well.row in poor) - prior
            counts[level] += 1
    return total


def _suspicion(
    kind: DoubtKind, area: str, wells: Sequence[Measurement], reason: str, assay: Assay
) -> Suspicion:
    return Suspicion(kind, area, [well.experiment for well in wells], wells, reason, assay)


def _count(some: Sequence[object], wells: Sequence[object]) -> str:
    return (
        f"all {len(wells)} wells"
        if len(some) == len(wells)
        else f"{len(some)} of {len(wells)} wells"
    )


def _expected(wells: Sequence[Measurement], assay: Assay) -> str:
    expected = [well.estimate.predicted for well in wells if well.estimate]
    text = assay.gauge.target.text
    return f", where about {text(median(expected))} was expected" if expected else ""
