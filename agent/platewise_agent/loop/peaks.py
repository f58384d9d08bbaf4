"""What stored peaks add to the reading of a report, and what to say of that reading."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from platewise_agent.core.wording import counted, listed
from platewise_agent.domain.peaks import Kind
from platewise_agent.intake import Reading
from platewise_agent.intake.peaks.compounds import scope_of
from platewise_agent.loop.state import Snapshot
from platewise_agent.tables import Table

_WELLS_ASKED = 400


def earlier_times(state: Snapshot) -> dict[tuple[tuple, str], float]:
    """Where each compound eluted on the last plate that had it, by reaction and name.

    They keep a plate on which an isomer prevails from taking that for the product.
    """
    analysed = [
        (experiment, result)
        for experiment in state.experiments
        for result in list(experiment.values.values())[:1]
        if result.peaks and not result.doubt
    ]
    times: dict[tuple[tuple, str], dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for experiment, result in analysed[-_WELLS_ASKED:]:
        reaction = scope_of(state.spec, experiment.condition)
        for peak in result.chromatograms[0].peaks:
            if peak.aligned and peak.kind is not Kind.UNKNOWN:
                times[reaction, peak.compound][experiment.well.plate or 0].append(peak.aligned)
    return {key: median(by_plate[max(by_plate)]) for key, by_plate in times.items()}


def notes_on_peaks(table: Table, readings: Sequence[Reading]) -> Iterator[str]:
    """The choices that were made without asking: of a detector, and among isomers."""
    found = {one for reading in readings for one in reading.chromatograms}
    if found and table.sheet.report:
        used = next(iter(found)).detector
        signals = (item for one in table.sheet.report.injections for item in one.signals.items())
        if others := [*dict.fromkeys(name for name, peaks in signals if peaks and name != used)]:
            yield (
                f"Areas are those of {used!r}, not of {listed(list(map(repr, others)), 4)}; "
                "`detector` in [results] chooses."
            )
    isomers = Counter(
        peak.basis
        for one in found
        for peak in one.peaks
        if peak.kind is Kind.UNKNOWN and peak.basis and (one.share(peak) or 0) >= 5
    )
    for basis, count in sorted(isomers.items()):
        yield (
            f"In {counted(count, 'injection')}, a peak at another time {basis}, and is not counted"
            " as that. If it is the right one, give its time under [results.compounds]."
        )
