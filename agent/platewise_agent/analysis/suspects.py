"""Wells, rows, columns and edges that are learnt from, but are worth a second look."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist, median

import numpy as np

from platewise_agent.analysis.checks import exact, nearest_possible
from platewise_agent.analysis.shifts import divides, shifted
from platewise_agent.core.formats import FORMATS, ROW_NAMES, well_position
from platewise_agent.domain.plates import Estimate
from platewise_agent.loop.account.singles import USUAL_SURPRISE
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.state import Snapshot

FALSE_ALARMS = 0.02
"""The nominal chance that a whole campaign without a fault has some area flagged."""

FAR = 2.0  # times as far from the estimate as the end of its 90% interval: 3.3 deviations
WELL_GAP, AREA_GAP = 0.2, 0.08  # of the results' range: less is not worth a chemist's time


@dataclass(frozen=True)
class OddWell:
    """A `value` far from what was `expected`, `beforehand` or else by today's model."""

    experiment: Experiment
    value: float
    expected: Estimate
    beforehand: bool

    @property
    def gap(self) -> float:
        return abs(self.value - self.expected.predicted)

    @property
    def reaches(self) -> float:
        """The gap, in distances from the estimate to the end of its interval on that side."""
        end = self.expected.high if self.value > self.expected.predicted else self.expected.low
        return self.gap / max(abs(end - self.expected.predicted), 1e-9)


@dataclass(frozen=True)
class OddArea:
    """`row B`, `column 3` or `the edge`, whose `wells` are off by `shift`."""

    plate: int
    name: str
    wells: int
    shift: float


def odd_wells(state: Snapshot, target: str, today: Mapping[int, Estimate]) -> list[OddWell]:
    """The furthest first. `today` has the model's present estimates, by `StoredWell.row`.

    Where the model misjudged a whole plate, a well must stand out from that plate's other misses.
    """
    least = WELL_GAP * _range(exact(state.trusted, target))
    found: dict[int, OddWell] = {}
    for wells in state.on_plate.values():
        known = [e for e in wells if target in e.values and not state.account.set_aside(e)]
        then = [
            OddWell(e, nearest_possible(e.values[target], estimate), estimate, True)
            for e in known
            if (estimate := state.estimate(e, target)) and e.nominal == e.condition
        ]
        now = [
            OddWell(e, nearest_possible(e.values[target], estimate), estimate, False)
            for e in known
            if (estimate := today.get(e.well.row))
        ]
        for group in filter(None, (now, then)):
            bar = FAR * max(1.0, median(one.reaches for one in group) / USUAL_SURPRISE)
            found |= {o.experiment.well.row: o for o in group if o.reaches > bar and o.gap > least}
    return sorted(found.values(), key=lambda odd: -odd.gap)


def odd_areas(state: Snapshot, target: str) -> list[OddArea]:
    """Areas whose results stand apart from the rest of their plate, by too little to be doubted."""
    plates = {
        n: [e for e in wells if not state.account.set_aside(e)]
        for n, wells in state.on_plate.items()
    }
    formats = {number: state.ledger.plate(number).spec.plate.format for number in plates}
    known = {
        n: [(e, x) for e in wells if (x := e.number(target)) is not None]
        for n, wells in plates.items()
    }
    areas = {n: dict(_areas([e for e, _ in known[n]], formats[n])) for n in plates}
    bar = -NormalDist().inv_cdf(FALSE_ALARMS / (2 * sum(map(len, areas.values())) or 1))
    least, found = AREA_GAP * _range(exact(state.trusted, target)), []
    for number in plates:
        if not areas[number]:
            continue
        values = np.array([value for _, value in known[number]])
        before = list(filter(None, (state.estimate(e, target) for e, _ in known[number])))
        if len(before) == len(values):
            values -= [estimate.predicted for estimate in before]
        conditions = [experiment.nominal for experiment, _ in known[number]]
        found += [
            OddArea(number, name, int(areas[number][name].sum()), shift)
            for name, shift in shifted(conditions, values, areas[number], bar)
            if abs(shift) > least
        ]
    return found


def _range(known: Sequence[tuple[Experiment, float]]) -> float:
    return float(np.ptp([value for _, value in known])) if known else 0.0


def _areas(wells: Sequence[Experiment], plate_format: int) -> Iterator[tuple[str, np.ndarray]]:
    """Each area's name and mask, if there are enough wells both in it and outside."""
    height, width = FORMATS[plate_format]
    rows, columns = np.reshape([well_position(e.well.name) for e in wells], (-1, 2)).T
    areas = {f"row {ROW_NAMES[row]}": rows == row for row in range(height)}
    areas |= {f"column {column + 1}": columns == column for column in range(width)}
    areas["the edge"] = np.isin(rows, (0, height - 1)) | np.isin(columns, (0, width - 1))
    for name, inside in areas.items():
        if divides(inside):
            yield name, inside
