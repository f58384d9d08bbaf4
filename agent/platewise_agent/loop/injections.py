"""Repeat injections that come in a later file than the first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from platewise_agent.intake import Reading
from platewise_agent.intake.injections import mean_of
from platewise_agent.loop.state import Snapshot
from platewise_agent.tables import Table


def with_stored(state: Snapshot, table: Table, readings: Sequence[Reading]) -> Iterator[Reading]:
    """Each reading, averaged with what another file gave its well. One file counts only once."""
    largest = {
        name: max((abs(r.value or 0) for r in readings if r.target == name), default=0)
        for name in state.spec.targets
    }
    for new in readings:
        past = state.by_well[new.plate, new.well].results.get(new.target) if new.well else None
        if not past or past[-1].value is None or not past[-1].source.sha256:
            yield new
        elif new.value is not None and all(r.source.sha256 != table.sha256 for r in past):
            last = past[-1]
            peaks = (
                x._replace(place=f"{x.place} of {last.source.name}") for x in last.chromatograms
            )
            old = replace(new, outcome=last.outcome, value=last.value, raw=last.raw)
            old = replace(old, doubt=last.doubt, chromatograms=tuple(peaks))
            mean = mean_of([old, new], state.spec.targets[new.target], largest[new.target])
            yield replace(mean, joins=True)
