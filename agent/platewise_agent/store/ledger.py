"""All that is stored about one campaign, read at one moment."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from platewise_agent.core.conditions import Condition, Level
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.history import Outcome
from platewise_agent.domain.peaks import Chromatogram
from platewise_agent.domain.plates import Estimate, Plate, PlateState, Role, Well
from platewise_agent.spec import Spec


class Action(StrEnum):
    """What a result does to the one before it."""

    RECORDED = "recorded"
    CORRECTED = "corrected"
    RETRACTED = "retracted"
    UNDONE = "undone"
    """Takes back the result whose place in the well's history, from 0, is its raw text."""


class Verdict(StrEnum):
    """A person's word on whether a plate's or a well's results are to be learnt from."""

    ACCEPTED = "accepted"
    REJECTED = "rejected"


class Version(NamedTuple):
    """The campaign file as it once was, and whether its lab was simulated."""

    spec: Spec
    body: str
    simulated: bool


class StoredSource(NamedTuple):
    """Where some results came from, and under which version of the campaign file."""

    name: str
    sha256: str | None
    simulated: bool
    note: str
    at: datetime
    version: int


class Result(NamedTuple):
    """One statement about a well. `value` is None if it failed or is retracted.

    `doubt` says why the analysis may have given a wrong value, if it may have.
    `peaks` has each injection behind it as JSON, which is parsed only for `chromatograms`.
    """

    id: int
    target: str
    action: Action
    outcome: Outcome
    value: float | None
    raw: str
    actuals: Mapping[str, Level]
    source: StoredSource
    doubt: str = ""
    peaks: Sequence[str] = ()

    @property
    def chromatograms(self) -> list[Chromatogram]:
        return [Chromatogram.from_json(json.loads(body)) for body in self.peaks]


class StoredWell(NamedTuple):
    """A well in the names of its `version`, with its results, oldest first."""

    row: int
    plate: int | None
    name: str
    condition: Condition
    role: Role
    reason: str
    estimates: Mapping[str, Sequence[float]]
    version: int
    results: list[Result]


class StoredPlate(NamedTuple):
    """`release` is the version of platewise that proposed it."""

    row: int
    number: int
    id: str
    state: PlateState
    seed: int
    note: str
    release: str
    lab: str | None
    delivered: bool
    verdict: Verdict | None
    version: int
    wells: list[StoredWell]

    @property
    def open(self) -> bool:
        """Whether results are still expected."""
        return self.state not in (PlateState.COMPLETE, PlateState.CANCELLED)


class Rerun(NamedTuple):
    """A request to repeat a well so many `times`, on plate `from_plate` or later."""

    times: int
    from_plate: int


class Event(NamedTuple):
    at: datetime
    plate: int | None
    kind: str
    detail: str
    person: str


@dataclass(frozen=True)
class Ledger:
    """`versions` and `plates` are oldest first. `imported` wells are on no plate.

    `wells` holds them all by row, and `last_result` is the id of the newest result.
    `key` is what the campaign is known by in any database.
    `rulings` are people's verdicts on single wells, by row. A correction ends one.
    """

    revision: int = 0
    versions: Mapping[int, Version] = field(default_factory=dict)
    plates: Mapping[int, StoredPlate] = field(default_factory=dict)
    imported: list[StoredWell] = field(default_factory=list)
    sources: Sequence[StoredSource] = ()
    wells: Mapping[int, StoredWell] = field(default_factory=dict)
    last_result: int = 0
    key: str | None = None
    reruns: Mapping[int, Rerun] = field(default_factory=dict)
    rulings: Mapping[int, Verdict] = field(default_factory=dict)

    def find(self, number: int) -> StoredPlate:
        """The plate that a user named."""
        if number not in self.plates:
            remedy = f"choose from 1 to {max(self.plates)}" if self.plates else "propose one first"
            raise PlatewiseError(f"there is no plate {number}; {remedy}")
        return self.plates[number]

    def plate(self, number: int) -> Plate:
        """A plate as it was proposed, in its present state."""
        plate = self.find(number)
        wells = tuple(
            Well(
                well.name,
                well.condition,
                well.reason,
                {target: Estimate(*parts) for target, parts in well.estimates.items()},
                well.role,
            )
            for well in plate.wells
        )
        spec, _, simulated = self.versions[plate.version]
        return Plate(number, plate.id, plate.state, spec, plate.seed, wells, plate.note, simulated)
