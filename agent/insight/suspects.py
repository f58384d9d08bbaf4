"""Wells, rows, columns and edges whose results may say more about the plate than the chemistry."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist, median

import numpy as np

from agent.formats import FORMATS, ROW_NAMES, well_position
from agent.insight.checks import estimate_before, exact
from agent.loop.experiments import Experiment
from agent.loop.state import State
from agent.plates import Estimate

FALSE_ALARMS = 0.02
"""The chance that a whole campaign without a fault has some area flagged."""

FAR = 2.0  # times as far from the estimate as the end of its 90% interval: 3.3 deviations
USUAL_REACH = 0.41  # the median of that ratio for normal errors
WELL_GAP, AREA_GAP = 0.2, 0.08  # of the results' range: less is not worth a chemist's time
FEWEST_WELLS = 4
MOSTLY = 0.75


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
    """`row B`, `column 3` or `the edge`, whose `wells` are off by `shift`, or failed if None."""

    plate: int
    name: str
    wells: int
    shift: float | None


def odd_wells(state: State, target: str, today: Mapping[int, Estimate]) -> list[OddWell]:
    """The furthest first. `today` has the model's present estimates, by `StoredWell.row`.

    Where the model misjudged a whole plate, a well must stand out from that plate's other misses.
    """
    least = WELL_GAP * _range(exact(state.trusted, target))
    found: dict[int, OddWell] = {}
    for number, wells in state.on_plate.items():
        known = [] if state.set_aside(number) else exact(wells, target)
        then = [
            OddWell(e, value, estimate, True)
            for e, value in known
            if (estimate := estimate_before(state, e, target)) and e.nominal == e.condition
        ]
        now = [OddWell(e, x, today[e.well.row], False) for e, x in known if e.well.row in today]
        for group in filter(None, (now, then)):
            bar = FAR * max(1.0, median(one.reaches for one in group) / USUAL_REACH)
            found |= {o.experiment.well.row: o for o in group if o.reaches > bar and o.gap > least}
    return sorted(found.values(), key=lambda odd: -odd.gap)


def odd_areas(state: State, target: str, today: Mapping[int, Estimate]) -> list[OddArea]:
    """Areas that failed together, or that stand apart by a rank-sum test of the residuals.

    Neighbours often share a reagent. So the test is on what today's model leaves unexplained,
    and only the size of the shift is taken from the predictions made beforehand.
    """
    found, tested = [], []
    least = AREA_GAP * _range(exact(state.trusted, target))
    for number, wells in state.on_plate.items():
        if state.set_aside(number):
            continue
        plate_format = state.ledger.plate(number).spec.plate.format
        failed = np.array([experiment.failed for experiment in wells])
        found += [
            OddArea(number, name, int(failed[inside].sum()), None)
            for name, inside in _areas(wells, plate_format)
            if failed[inside].mean() >= MOSTLY and failed[~inside].mean() < 1 - MOSTLY
        ]
        known = [(e, value) for e, value in exact(wells, target) if e.well.row in today]
        now = np.array([value - today[e.well.row].predicted for e, value in known])
        before = [estimate_before(state, e, target) or today[e.well.row] for e, _ in known]
        miss = np.array([x - one.predicted for (_, x), one in zip(known, before, strict=True)])
        for name, inside in _areas([e for e, _ in known], plate_format):
            shift = float(miss[inside].mean() - miss[~inside].mean())
            evidence = np.sign(shift) * _rank_sum(now, inside)
            tested.append((evidence, OddArea(number, name, int(inside.sum()), shift)))
    bar = -NormalDist().inv_cdf(FALSE_ALARMS / (2 * len(tested) or 1))
    found += [area for z, area in tested if z > bar and abs(area.shift or 0) > least]
    return sorted(found, key=lambda area: area.plate)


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
        if min(inside.sum(), (~inside).sum()) >= FEWEST_WELLS:
            yield name, inside


def _rank_sum(values: np.ndarray, inside: np.ndarray) -> float:
    """Mann and Whitney's statistic, in standard deviations."""
    ordered, count, others = np.sort(values[~inside]), inside.sum(), (~inside).sum()
    below, up_to = (
        ordered.searchsorted(values[inside]),
        ordered.searchsorted(values[inside], "right"),
    )
    beaten = (below + up_to).sum() / 2
    return float((beaten - count * others / 2) / np.sqrt(count * others * (len(values) + 1) / 12))
