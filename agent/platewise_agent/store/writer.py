"""The changes that one transaction can make to a campaign."""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache, cached_property
from importlib import metadata
from itertools import zip_longest
from typing import Any, NamedTuple

from sqlalchemy import Connection, Insert, insert, select, update

from platewise_agent.core.conditions import Condition, Level
from platewise_agent.core.people import acting
from platewise_agent.domain.history import Outcome
from platewise_agent.domain.peaks import Chromatogram
from platewise_agent.domain.plates import Plate, PlateState, Well
from platewise_agent.spec import Spec
from platewise_agent.spec.edits import declarations
from platewise_agent.store.ledger import Action, Ledger, StoredPlate, StoredWell, Verdict
from platewise_agent.store.models import (
    Base,
    ChromatogramRow,
    EventRow,
    PlateRow,
    RerunRow,
    ResultRow,
    RulingRow,
    SourceRow,
    SpecRow,
    WellRow,
)

IMPORTED = "earlier-"
"""How the name of an imported experiment starts. Its number follows."""


class NewResult(NamedTuple):
    """A result to append to the well in row `well`."""

    well: int
    target: str
    action: Action
    outcome: Outcome
    value: float | None
    raw: str
    actuals: Mapping[str, Level] | None = None
    simulated: bool = False
    doubt: str = ""
    chromatograms: Sequence[Chromatogram] = ()


def spec_body(spec: Spec) -> str:
    """A spec as it is stored: whole, but for where the database is."""
    return spec.model_dump_json(by_alias=True, exclude={"database"})


_insert: Callable[[Any], Insert] = cache(insert)


@cache
def _release() -> str:
    return metadata.version("platewise")


def _storable(text: str) -> str:
    """A file's name may not be Unicode, and PostgreSQL stores no NUL."""
    return text.encode(errors="replace").decode().replace("\0", "")


class Writer:
    """Adds to what `ledger` holds, in the names of `spec`, whose lab may be `simulated`."""

    def __init__(
        self, connection: Connection, campaign: int, ledger: Ledger, spec: Spec, simulated: bool
    ) -> None:
        self._connection = connection
        self._campaign = campaign
        self._ledger = ledger
        self._spec = spec
        self._simulated = simulated
        self._now = datetime.now(UTC)

    def add_plate(self, plate: Plate) -> None:
        row = self._add(
            PlateRow,
            spec_id=self._version,
            number=plate.number,
            key=plate.id,
            state=plate.state,
            seed=int(plate.seed),
            note=plate.note,
            release=_release(),
            delivered=False,
        )
        self._add_wells(row, plate.wells)
        self._log(row, plate.state, f"{len(plate.wells)} wells")

    def add_imported(
        self, conditions: Sequence[Condition], own_numbers: Sequence[str] = ()
    ) -> Sequence[int]:
        """Add experiments that were on no plate, and return their rows.

        Their own numbers are kept as their `reason`, for which they have no other use.
        """
        known = len(self._ledger.imported)
        numbered = enumerate(zip_longest(conditions, own_numbers), start=known + 1)
        self._add_wells(None, [Well(f"{IMPORTED}{n}", x, own or "") for n, (x, own) in numbered])
        ours = (WellRow.campaign_id == self._campaign) & WellRow.plate_id.is_(None)
        query = select(WellRow.id).where(ours).order_by(WellRow.id).offset(known)
        return self._connection.scalars(query).all()

    def add_results(
        self,
        results: Sequence[NewResult],
        source: str,
        sha256: str | None = None,
        simulated: bool = False,
        note: str = "",
    ) -> None:
        """With `simulated` all are so. A file of both kinds is stored as two sources."""
        for label in sorted({simulated or result.simulated for result in results}):
            group = [result for result in results if (simulated or result.simulated) == label]
            self._add_results(group, source, sha256, label, note)

    def _add_results(
        self,
        results: Sequence[NewResult],
        source: str,
        sha256: str | None,
        simulated: bool,
        note: str,
    ) -> None:
        origin = self._add(
            SourceRow,
            spec_id=self._version,
            name=source,
            sha256=sha256,
            simulated=simulated,
            note=note,
            at=self._now,
        )
        labels = {name: (t.unit, t.measure) for name, t in self._spec.targets.items()}
        rows = [
            {
                "campaign_id": self._campaign,
                "well_id": result.well,
                "source_id": origin,
                "target": result.target,
                "action": result.action,
                "outcome": result.outcome,
                "value": result.value,
                "unit": labels[result.target][0],
                "measure": labels[result.target][1],
                "raw": _storable(result.raw),
                "actuals": dict(result.actuals) if result.actuals else None,
                "doubt": result.doubt,
            }
            for result in results
        ]
        self._add_many(ResultRow, rows)
        shared = dict.fromkeys((r.well, found) for r in results for found in r.chromatograms)
        links = {"campaign_id": self._campaign, "source_id": origin}
        self._add_many(
            ChromatogramRow,
            [{**links, "well_id": well, "body": found.to_json()} for well, found in shared],
        )

    def add_reruns(self, wells: Sequence[int], times: int, from_plate: int) -> None:
        asked = {"campaign_id": self._campaign, "times": times, "from_plate": from_plate}
        self._add_many(RerunRow, [{**asked, "well_id": well} for well in wells])

    def move(
        self, plate: StoredPlate, state: PlateState, detail: str = "", lab: str | None = None
    ) -> None:
        """Put a plate in another state. `lab` is the kind it is about to be given to."""
        if state in (PlateState.APPROVED, PlateState.SUBMITTED):
            _ = self._version  # the recipe that it is dosed by
        self._update(plate, state=state, lab=lab or plate.lab)
        self._log(plate.row, state, detail)

    def mark_delivered(self, plate: StoredPlate) -> None:
        self._update(plate, delivered=True)

    def judge(self, plate: StoredPlate, verdict: Verdict, detail: str = "") -> None:
        self._update(plate, verdict=verdict)
        self._log(plate.row, verdict, detail)

    def rule(self, wells: Sequence[StoredWell], verdict: Verdict) -> None:
        """Give a verdict on single wells."""
        said = {"campaign_id": self._campaign, "verdict": verdict}
        self._add_many(
            RulingRow, [{**said, "well_id": w.row, "results": len(w.results)} for w in wells]
        )

    def log(self, plate: StoredPlate | None, kind: str, detail: str = "") -> None:
        """Add a line to the history of a plate, or of the whole campaign."""
        self._log(plate.row if plate else None, kind, detail)

    @cached_property
    def _version(self) -> int:
        """The row of the spec, which is added if the file has changed."""
        body = spec_body(self._spec)
        versions = self._ledger.versions
        if versions:
            last = max(versions)
            if body in (versions[last].body, spec_body(before := versions[last].spec)):
                return last
            self._log(None, "edited", "the campaign file changed", known=False)
            known = set(declarations(before))
            for text in declarations(self._spec):
                if text not in known:
                    self._log(None, "declared", text)
        return self._add(SpecRow, body=body, simulated=self._simulated, at=self._now)

    def _add_wells(self, plate: int | None, wells: Sequence[Well]) -> None:
        rows = [
            {
                "campaign_id": self._campaign,
                "spec_id": self._version,
                "plate_id": plate,
                "name": well.name,
                "condition": dict(well.condition),
                "role": well.role,
                "reason": well.reason,
                "estimates": {
                    target: [float(e.predicted), float(e.low), float(e.high)]
                    for target, e in well.estimates.items()
                    if math.isfinite(e.predicted + e.low + e.high)
                },
            }
            for well in wells
        ]
        self._add_many(WellRow, rows)

    def _log(self, plate: int | None, kind: str, detail: str, known: bool = True) -> None:
        """Unless its author is `known`, the event bears no name."""
        person = acting() if known else ""
        self._add(EventRow, plate_id=plate, kind=kind, detail=detail, at=self._now, person=person)

    def _add(self, model: type[Base], **values: Any) -> int:
        values = {name: _storable(x) if type(x) is str else x for name, x in values.items()}
        done = self._connection.execute(
            _insert(model.__table__), {"campaign_id": self._campaign, **values}
        )
        assert done.inserted_primary_key is not None
        return done.inserted_primary_key[0]

    def _add_many(self, model: type[Base], rows: list[dict[str, Any]]) -> None:
        if rows:
            self._connection.execute(_insert(model.__table__), rows)

    def _update(self, plate: StoredPlate, **values: Any) -> None:
        self._connection.execute(update(PlateRow).where(PlateRow.id == plate.row).values(values))
