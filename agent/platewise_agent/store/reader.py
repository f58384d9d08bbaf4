"""Rows into a ledger, a query per table."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from sqlalchemy import Connection, FromClause, Row, Select, Text, bindparam, cast, select

from platewise_agent.core.conditions import Condition
from platewise_agent.domain.history import Outcome
from platewise_agent.domain.plates import PlateState, Role
from platewise_agent.spec import Spec
from platewise_agent.store.ledger import (
    Action,
    Ledger,
    Rerun,
    Result,
    StoredPlate,
    StoredSource,
    StoredWell,
    Verdict,
    Version,
)
from platewise_agent.store.models import (
    Base,
    ChromatogramRow,
    PlateRow,
    RerunRow,
    ResultRow,
    RulingRow,
    SourceRow,
    SpecRow,
    WellRow,
)

_PLATE_COLUMNS = "id number key state seed note release lab delivered verdict spec_id"
_WELL_COLUMNS = "id plate_id name condition role reason estimates spec_id"
_RESULT_COLUMNS = "id well_id source_id target action outcome value raw actuals doubt"
_PEAKS = (
    select(ChromatogramRow.well_id, ChromatogramRow.source_id, cast(ChromatogramRow.body, Text))
    .where(ChromatogramRow.campaign_id == bindparam("campaign"))
    .where(ChromatogramRow.source_id >= bindparam("first"))
    .order_by(ChromatogramRow.id)
)

# Looking a member up is several times faster than calling its enum.
_ROLES = {role.value: role for role in Role}
_ACTIONS = {action.value: action for action in Action}
_OUTCOMES = {outcome.value: outcome for outcome in Outcome}


def read_ledger(connection: Connection, campaign: int, revision: int, last: Ledger) -> Ledger:
    """Read a campaign, going on from its `last` reading, which is left as it is.

    Specs, wells and results are only ever added, so only the new ones are read. A plate without
    news keeps the very list of wells that it had.
    """

    def rows(model: type[Base], columns: str, after: int = 0) -> list[Row]:
        bounds = {"campaign": campaign, "after": after}
        return list(connection.execute(_query(model.__table__, columns), bounds).all())

    sources = {
        row: StoredSource(*rest)
        for row, *rest in rows(SourceRow, "id name sha256 simulated note at spec_id")
    }
    plates = rows(PlateRow, _PLATE_COLUMNS)
    if not _continues(last, list(sources.values()), plates):
        last = Ledger()
    versions = dict(last.versions)
    for row, body, simulated in rows(SpecRow, "id body simulated", max(versions, default=0)):
        versions[row] = Version(Spec.model_validate_json(body), body, simulated)
    numbers = {plate.id: plate.number for plate in plates}
    wells = dict(last.wells)
    changed: set[int | None] = set()
    for row, plate, name, levels, role, reason, estimates, version in rows(
        WellRow, _WELL_COLUMNS, next(reversed(wells), 0)
    ):
        number = numbers.get(plate)
        wells[row] = StoredWell(
            row, number, name, _levels(levels), _ROLES[role], reason, estimates, version, []
        )
        changed.add(number)
    latest = last.last_result
    peaks = _peaks(connection, campaign, list(sources)[len(last.sources) :])
    for latest, row, source, target, action, outcome, value, raw, actuals, doubt in rows(
        ResultRow, _RESULT_COLUMNS, last.last_result
    ):
        well = wells[row]
        if well is last.wells.get(row):
            well = wells[row] = well._replace(results=list(well.results))
        said = (
            _ACTIONS[action],
            _OUTCOMES[outcome],
            value and float(value),
            raw,
            _levels(actuals or {}),
        )
        behind = peaks.get((row, source), ())
        well.results.append(Result(latest, target, *said, sources[source], doubt, behind))
        changed.add(well.plate)
    groups: dict[int | None, list[StoredWell]] = {None: last.imported}
    groups |= {number: plate.wells for number, plate in last.plates.items()}
    groups |= {number: [] for number in changed}
    for well in wells.values() if changed else ():
        if well.plate in changed:
            groups[well.plate].append(well)
    stored = {plate.number: _plate(plate, groups.get(plate.number, [])) for plate in plates}
    rulings = {
        row: Verdict(verdict)
        for row, verdict, count in rows(RulingRow, "well_id verdict results")
        if all(result.action is not Action.CORRECTED for result in wells[row].results[count:])
    }
    known = groups[None], tuple(sources.values()), wells, latest
    reruns = {row: Rerun(*rest) for row, *rest in rows(RerunRow, "well_id times from_plate")}
    return Ledger(revision, versions, stored, *known, rulings=rulings, reruns=reruns)


@cache
def _query(table: FromClause, columns: str) -> Select:
    new = (table.c.campaign_id == bindparam("campaign")) & (table.c.id > bindparam("after"))
    return select(*(table.c[name] for name in columns.split())).where(new).order_by(table.c.id)


def _peaks(connection: Connection, campaign: int, sources: list[int]) -> dict[tuple, list[str]]:
    """The chromatograms that came with the newest `sources`, by well and source."""
    found: dict[tuple, list[str]] = {}
    bounds = {"campaign": campaign, "first": min(sources, default=0)}
    for well, source, body in connection.execute(_PEAKS, bounds) if sources else ():
        found.setdefault((well, source), []).append(body)
    return found


def _continues(last: Ledger, sources: list[StoredSource], plates: list[Row]) -> bool:
    """False if a backup has taken the database's place since the last reading."""
    known = [(plate.row, plate.id) for plate in last.plates.values()]
    same_plates = known == [(plate.id, plate.key) for plate in plates[: len(known)]]
    return same_plates and list(last.sources) == sources[: len(last.sources)]


def _plate(row: Row, wells: list[StoredWell]) -> StoredPlate:
    return StoredPlate(
        row=row.id,
        number=row.number,
        id=row.key,
        state=PlateState(row.state),
        seed=row.seed,
        note=row.note,
        release=row.release,
        lab=row.lab,
        delivered=row.delivered,
        verdict=row.verdict and Verdict(row.verdict),
        version=row.spec_id,
        wells=wells,
    )


def _levels(stored: Mapping[str, Any]) -> Condition:
    if list not in map(type, stored.values()):
        return stored
    return {name: tuple(x) if type(x) is list else x for name, x in stored.items()}
