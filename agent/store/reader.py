"""Rows into a ledger, a query per table."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, CursorResult, select

from agent.conditions import Condition
from agent.history import Outcome
from agent.plates import PlateState, Role
from agent.spec import Spec
from agent.store.ledger import (
    Action,
    Ledger,
    Result,
    Source,
    StoredPlate,
    StoredWell,
    Verdict,
    Version,
)
from agent.store.models import Base, PlateRow, ResultRow, SourceRow, SpecRow, WellRow


def read_ledger(
    connection: Connection, campaign: int, revision: int, known: Mapping[int, Version]
) -> Ledger:
    """Read a campaign. The `known` versions of its file are not parsed again."""

    def rows(model: type[Base], columns: str) -> CursorResult:
        table = model.__table__.c
        query = select(*(table[name] for name in columns.split()))
        return connection.execute(query.where(table.campaign_id == campaign).order_by(table.id))

    versions = {
        row: known.get(row) or Version(Spec.model_validate_json(body), body, simulated)
        for row, body, simulated in rows(SpecRow, "id body simulated")
    }
    sources = {
        row: Source(*rest)
        for row, *rest in rows(SourceRow, "id name sha256 simulated note at spec_id")
    }
    plates = {
        p.id: StoredPlate(
            row=p.id,
            number=p.number,
            id=p.key,
            state=PlateState(p.state),
            seed=p.seed,
            note=p.note,
            release=p.release,
            lab=p.lab,
            delivered=p.delivered,
            verdict=p.verdict and Verdict(p.verdict),
            version=p.spec_id,
            wells=[],
        )
        for p in rows(
            PlateRow, "id number key state seed note release lab delivered verdict spec_id"
        )
    }
    imported: list[StoredWell] = []
    results: dict[int, list[Result]] = {}
    for row, plate_row, name, levels, role, reason, estimates, version in rows(
        WellRow, "id plate_id name condition role reason estimates spec_id"
    ):
        plate = plates.get(plate_row)
        number = plate.number if plate else None
        results[row] = []
        well = StoredWell(
            row, number, name, _levels(levels), Role(role), reason, estimates, version, results[row]
        )
        (plate.wells if plate else imported).append(well)
    for row, well_row, source, target, action, outcome, value, raw, actuals in rows(
        ResultRow, "id well_id source_id target action outcome value raw actuals"
    ):
        logged = _levels(actuals) if actuals else {}
        results[well_row].append(
            Result(
                row, target, Action(action), Outcome(outcome), value, raw, logged, sources[source]
            )
        )
    by_number = {plate.number: plate for plate in plates.values()}
    return Ledger(revision, versions, by_number, imported, tuple(sources.values()))


def _levels(stored: Mapping[str, Any]) -> Condition:
    return {name: tuple(x) if type(x) is list else x for name, x in stored.items()}
