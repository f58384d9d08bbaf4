"""A sequence's reports, which reach a watched folder one injection at a time."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from platewise_agent.tables import Table
from platewise_agent.tables.reports import sheet_of
from platewise_agent.tables.sheet import Unreadable

if TYPE_CHECKING:
    from platewise_agent.intake.inbox import Arrival

PATIENCE = 30
"""How many times longer than a file a sequence may pause, as an injection takes minutes."""


def samples_in(arrival: Arrival) -> int:
    """The number of different samples in a report, and 0 for any other file."""
    report = arrival.table and arrival.table.sheet.report
    return len({(one.sample, one.position) for one in report.injections}) if report else 0


def gathered(arrivals: Iterable[Arrival]) -> Iterator[Arrival]:
    """The reports of single samples become one for each plate, so that wells can be compared."""
    plates: dict[object, list[Arrival]] = {}
    for arrival in arrivals:
        if arrival.table and samples_in(arrival) == 1 and (arrival.number or arrival.ids):
            plates.setdefault(arrival.number or arrival.ids, []).append(arrival)
        else:
            yield arrival
    for parts in plates.values():
        with suppress(Unreadable):
            parts = [_as_one(parts)] if len(parts) > 1 else parts
        yield from parts


def _as_one(parts: list[Arrival]) -> Arrival:
    tables = {part.file.name: part.table for part in parts if part.table}
    sheet = sheet_of({name: t.sheet.report for name, t in tables.items() if t.sheet.report})
    digest = hashlib.sha256("".join(table.sha256 for table in tables.values()).encode())
    table = Table(f"{parts[0].file} and {len(parts) - 1} more", digest.hexdigest(), (sheet,), sheet)
    stale = all(part.stale for part in parts)
    return replace(parts[0], table=table, stale=stale, others=tuple(parts[1:]))
