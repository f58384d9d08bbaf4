"""Stored peaks: as a table, as a guide to the next report, and what to say of its reading."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median
from typing import TYPE_CHECKING

from platewise_agent.core.wording import counted, listed
from platewise_agent.domain.peaks import Kind
from platewise_agent.intake import Reading
from platewise_agent.intake.peaks.compounds import scope_of
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.wells import find_wells
from platewise_agent.spec import Spec
from platewise_agent.store import Result
from platewise_agent.tables import Table

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = (
    "plate well injection time area area_percent mz compound kind by detector sample file place"
)
_WELLS_ASKED = 400


def earlier_times(state: Snapshot) -> dict[tuple[tuple, str], float]:
    """Where each compound eluted on the last plate that had it, by reaction and name.

    They keep a plate on which an isomer prevails from taking that for the product.
    """
    analysed = [
        (experiment, result)
        for experiment in state.experiments
        if (result := analysis_of(experiment, state.spec)) and not result.doubt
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
        if others := [name for name in table.sheet.report.detectors if name != used]:
            yield (
                f"Areas are those of {used!r}, not of {listed(list(map(repr, others)), 4)}; "
                "give --detector for another."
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


def analysis_of(experiment: Experiment, spec: Spec) -> Result | None:
    """A current result that came from peaks: the leading target's, if it did."""
    names = (name for name in (spec.leading, *spec.targets) if name in experiment.results)
    return next((last for name in names if (last := experiment.results[name][-1]).peaks), None)


def peak_table(state: Snapshot, wells: Sequence[str], plate: int | None) -> pd.DataFrame:
    """A row for each peak behind the current results of some wells, a plate, or everything."""
    import pandas as pd

    if wells:
        experiments = find_wells(state, plate, wells)
    else:
        experiments = state.experiments if plate is None else state.wells(plate)
    rows = []
    for experiment in experiments:
        current = {past[-1].source: past[-1] for past in experiment.results.values()}
        found = ((source, one) for source, last in current.items() for one in last.chromatograms)
        for number, (source, one) in enumerate(found, start=1):
            rows += [
                (
                    *(experiment.well.plate, experiment.well.name, number, peak.time, peak.area),
                    *(one.share(peak), peak.mz, peak.compound or peak.kind.value, peak.kind.value),
                    *(peak.basis, one.detector, one.sample, source.name, one.place),
                )
                for peak in one.peaks
            ]
    frame = pd.DataFrame(rows, columns=_COLUMNS.split())
    return frame.astype(dict.fromkeys(("time", "area", "area_percent", "mz"), float))
