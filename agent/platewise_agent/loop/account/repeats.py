"""Settling doubts by running a few of their wells again."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from heapq import nlargest

from platewise_agent.core.conditions import condition_key
from platewise_agent.domain.doubts import WHOLE_PLATE, DoubtKind
from platewise_agent.domain.history import Repeat
from platewise_agent.loop.account.evidence import Measurement, Suspicion
from platewise_agent.loop.account.lines import row_and_column
from platewise_agent.loop.account.singles import APART, Groups

FOR_A_LINE, FOR_A_PLATE = 2, 3
OF_A_PLATE = 0.25  # at most
MOST_HIGHS = 3
MOST_RUNS = 4  # of one condition, after which only a person can settle it
RECOVERED = 0.4  # of the way from a low reading to its estimate
WELLS_FOR_A_SINGLE = 48  # a plate repeats one low well for so many of its own


def borne_out(suspicion: Suspicion, groups: Groups) -> bool:
    """Whether repeats show that the readings were right. If they show them wrong, it is settled."""
    other: list[Measurement] = []
    same: list[Measurement] = []
    for well in suspicion.measured:
        for repeat in _repeats(suspicion, well, groups):
            (other if _contradicts(suspicion, well, repeat) else same).append(repeat)
    if other and len(other) >= len(same):
        text = suspicion.assay.text(other)
        suspicion.settled = True
        suspicion.reason += f"; {'repeats' if len(other) > 1 else 'a repeat'} gave {text}"
        return False
    return len(same) >= min(FOR_A_LINE, max(len(suspicion.measured), 1))


def failed_again(
    suspicion: Suspicion, keys: Sequence[tuple], groups: Groups, failures: Counter[tuple]
) -> bool:
    """As `borne_out`, for a line of failed wells with these `keys`. `failures` are not doubted."""
    worked = [well for key in keys for well in groups.get(key, ())]
    again = sum(failures[key] for key in keys)
    if len(worked) > again:
        suspicion.settled = True
        suspicion.reason += f"; run again, they gave {suspicion.assay.text(worked)}"
    return not suspicion.settled and again >= FOR_A_LINE


def wanted(
    suspicions: Sequence[Suspicion],
    groups: Groups,
    runs: Counter[tuple],
    pending: Collection[tuple],
    plate_size: int,
) -> Iterator[Repeat]:
    """The repeats that would settle the open doubts: highs, then areas, then the widest lows.

    `runs` counts the wells of each condition, and `pending` are those that await a result.
    """
    singles = {DoubtKind.LOW: -(-plate_size // WELLS_FOR_A_SINGLE), DoubtKind.HIGH: MOST_HIGHS}
    areas = Counter(suspicion.area for suspicion in suspicions)
    unsettled = [s for s in suspicions if not s.settled and s.kind is not DoubtKind.HELD]
    for suspicion in sorted(unsettled, key=_urgency):
        keys = {condition_key(well.nominal): well for well in suspicion.wells}
        if any(key in pending for key in keys):
            continue
        if not suspicion.measured:
            for one in [well for key, well in keys.items() if runs[key] == 1][:FOR_A_LINE]:
                reason = f"Repeats {one.place}, to see whether it fails again."
                yield Repeat(one.nominal, reason, urgent=False)
        wells = sorted(suspicion.measured, key=lambda well: -_promise(suspicion, well))
        if suspicion.kind is DoubtKind.LOW or len(wells) > 1:
            wells = [well for well in wells if not any(_repeats(suspicion, well, groups))]
        wells = [well for well in wells if runs[well.key] < MOST_RUNS]
        if wells and len(suspicion.wells) == 1:
            singles[suspicion.kind] -= 1
            wells = wells if singles[suspicion.kind] >= 0 else []
        # A line that is always poor must not tie every plate to the same temperature.
        line = len(suspicion.wells) > 1 and areas[suspicion.area] == 1
        urgent = line or suspicion.kind is DoubtKind.HIGH or suspicion.area == WHOLE_PLATE
        for well in wells[: FOR_A_PLATE if suspicion.area == WHOLE_PLATE else FOR_A_LINE]:
            high, shown = suspicion.kind is DoubtKind.HIGH, suspicion.assay.text([well])
            why = f"to {'confirm' if high else 'settle the doubt about'} its {shown}"
            yield Repeat(
                well.experiment.nominal, f"Repeats {well.experiment.place}, {why}.", 1, urgent
            )


def for_an_offset(wells: Sequence[Measurement], runs: Counter[tuple]) -> Iterator[Repeat]:
    """The best wells of a plate that reads low."""
    for well in nlargest(FOR_A_PLATE, wells, key=lambda well: well.value):
        if runs[well.key] == 1:
            reason = f"Repeats {well.experiment.place}, to see whether that whole plate read low."
            yield Repeat(well.experiment.nominal, reason, urgent=False)


def _repeats(suspicion: Suspicion, well: Measurement, groups: Groups) -> Sequence[Measurement]:
    """A tip that was blocked may be blocked still, so a well in the same line proves nothing."""
    return [
        other
        for other in groups.get(well.key, ())
        if (other.experiment.well.plate or 0) >= (suspicion.plate or 0)
        and (
            other.experiment.well.plate is None
            or suspicion.area not in row_and_column(other.experiment.well.name)
            or _contradicts(suspicion, well, other)
        )
    ]


def _contradicts(suspicion: Suspicion, well: Measurement, repeat: Measurement) -> bool:
    assay, steps = suspicion.assay, suspicion.assay.gauge.steps
    if assay.dead(well) and not assay.gauge.product:
        return not assay.dead(repeat)
    if len(suspicion.wells) == 1 and steps(well.value) - steps(repeat.value) >= APART:
        return True
    shortfall = steps(well.estimate.predicted) - steps(well.value) if well.estimate else 0.0
    return steps(repeat.value) - steps(well.value) >= max(1.0, RECOVERED * shortfall)


def _promise(suspicion: Suspicion, well: Measurement) -> float:
    return suspicion.assay.gauge.steps(well.estimate.predicted if well.estimate else well.value)


def _urgency(suspicion: Suspicion) -> tuple[bool, int, float]:
    promise = max((_promise(suspicion, well) for well in suspicion.measured), default=0.0)
    return suspicion.kind is not DoubtKind.HIGH, -len(suspicion.wells), -promise
