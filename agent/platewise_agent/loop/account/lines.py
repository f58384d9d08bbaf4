"""Rows and columns that disagree with the rest of their plate.

A line is doubted only if chemistry is a poor explanation. Its wells often share a reagent, so each
poor well makes the next one with that reagent less of a surprise, and a good one elsewhere more.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from platewise_agent.core.formats import ROW_NAMES, well_position
from platewise_agent.domain.doubts import DoubtKind
from platewise_agent.loop.account.evidence import Assay, Measurement, Suspicion
from platewise_agent.loop.account.plates import (
    FEWEST_WELLS,
    NEARLY_ALL,
    Precedents,
    share_of,
    what_was_expected,
)
from platewise_agent.loop.experiments import Experiment

SHORTEST_LINE = 3
UNLIKELY = 0.1  # shared among a plate's lines: about the share of plates with a spoilt one
MOSTLY_POOR = 0.75  # of a plate, on which no line stands out
LEAST_CHANCE = 0.03  # of any well being poor, however sure its estimate
NEW_LEVEL_POOR = 0.15


def doubted_lines(
    wells: Sequence[Measurement], failed: Sequence[Experiment], assay: Assay, past: Precedents
) -> Iterator[Suspicion]:
    """The rows and columns that failed together, are dead, or fell short of their estimates."""
    by_row = {well.row: well for well in wells}
    left = [*(well.experiment for well in wells), *failed]
    dead = {well.row for well in wells if assay.dead(well)}
    short = {well.row for well in wells if assay.fell_short(well)}
    chances = {w.row: assay.chance_dead(w.estimate) for w in wells if dead and w.estimate}
    risks = {e.well.row: past.chance_to_fail(e) for e in left if failed}
    risky = {row: risk for row, risk in risks.items() if risk > NEW_LEVEL_POOR}
    # A line without any impurity may be dead, or may be the find.
    empty = DoubtKind.LOW if assay.gauge.product else DoubtKind.HIGH
    for kind, what, poor, expected in (
        (DoubtKind.LOW, "failed", {e.well.row for e in failed}, risky),
        (empty, f"gave next to no {assay.name}", dead, chances),
        (DoubtKind.LOW, "fell short of their 90% interval", short, {}),
    ):
        while len(poor) >= SHORTEST_LINE and (found := _least_likely(left, poor, expected)):
            name, line = found
            ours = [e for e in line if e.well.row in poor]
            measured = [by_row[e.well.row] for e in ours if e.well.row in by_row]
            reason = f"{share_of(ours, line)} {what}{what_was_expected(measured, assay)}"
            reason += ", and their reagents do not explain it"
            yield Suspicion(kind, name, ours, measured, reason, assay)
            gone = {e.well.row for e in ours}
            left = [e for e in left if e.well.row not in gone]
        left = [e for e in left if e.well.row in by_row]


def row_and_column(name: str) -> tuple[str, str]:
    """`row B` and `column 3`, for B3."""
    row, column = well_position(name)
    return f"row {ROW_NAMES[row]}", f"column {column + 1}"


def _least_likely(
    wells: Sequence[Experiment], poor: Collection[int], chances: Mapping[int, float]
) -> tuple[str, list[Experiment]] | None:
    """`poor` wells, and the `chances` that estimates gave them to be, are by their rows."""
    if sum(e.well.row in poor for e in wells) > MOSTLY_POOR * len(wells):
        return None
    lines: dict[str, list[Experiment]] = defaultdict(list)
    for well in wells:
        for name in row_and_column(well.well.name):
            lines[name].append(well)
    bar = UNLIKELY / max(len(lines), 10)
    lines = {
        name: line
        for name, line in lines.items()
        if SHORTEST_LINE <= len(line) <= len(wells) - FEWEST_WELLS
        and sum(e.well.row in poor for e in line) >= NEARLY_ALL * len(line)
    }
    if not lines:
        return None
    urns = _Urns(wells, poor, chances)
    chance, name = min((urns.chance_of(line), name) for name, line in lines.items())
    return (name, lines[name]) if chance < bar else None


class _Urns:
    """A Pólya urn for each level, filled by the wells that have it."""

    def __init__(
        self, wells: Sequence[Experiment], poor: Collection[int], chances: Mapping[int, float]
    ) -> None:
        self._poor, self._chances = poor, chances
        self._wells: Counter[object] = Counter()
        self._unestimated: Counter[object] = Counter()
        self._excess: dict[object, float] = defaultdict(float)
        self._plate = len(wells), sum(e.well.row in poor for e in wells)
        for well in wells:
            self._add(well, 1)

    def _add(self, well: Experiment, count: int) -> None:
        row = well.well.row
        excess = count * ((row in self._poor) - self._chances.get(row, 0.0))
        for level in well.condition.items():
            self._wells[level] += count
            self._unestimated[level] += count * (row not in self._chances)
            self._excess[level] += excess

    def chance_of(self, line: Sequence[Experiment]) -> float:
        """The chance that a sound line is so poor. A well goes by the worst of its levels."""
        (wells, poor), total = self._plate, 1.0
        poor -= sum(e.well.row in self._poor for e in line)
        usual = max(poor / (wells - len(line)), NEW_LEVEL_POOR)
        for well in line:
            self._add(well, -1)
        for well in line:
            here = self._chances.get(well.well.row, usual) + max(
                (self._excess[level] - usual * self._unestimated[level]) / (self._wells[level] + 1)
                for level in well.condition.items()
            )
            total *= min(max(here, LEAST_CHANCE), 1) if well.well.row in self._poor else len(line)
            self._add(well, 1)
        return total
