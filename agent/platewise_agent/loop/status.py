"""Where a campaign stands. It fits no model, so it is quick at any size."""

from dataclasses import dataclass
from statistics import fmean

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.doubts import Doubt
from platewise_agent.domain.plates import PlateState
from platewise_agent.loop import advice
from platewise_agent.loop.arrivals import inbox_notes
from platewise_agent.loop.edits import likely_renames, outdated_notes
from platewise_agent.loop.experiments import numbers
from platewise_agent.loop.ranking import Ranked, front, ranked
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.unattended.alerts import Alert, needs
from platewise_agent.loop.workspace import Workspace
from platewise_agent.store import StoredPlate

BEST_SHOWN = 5


@dataclass(frozen=True)
class PlateSummary:
    """Counts of wells, and the `mean` and `best` of each target that has a result.

    A target that is only recorded has no best.
    `set_aside` is "held" or "rejected" if the plate's results are not learnt from.
    """

    number: int
    id: str
    state: PlateState
    wells: int
    measured: int
    failed: int
    pending: int
    mean: dict[str, float]
    best: dict[str, float]
    set_aside: str
    note: str


@dataclass(frozen=True)
class Status:
    """`targets` gives each target's label, and `measured` counts the wells that are learnt from.

    `set_aside` counts the other wells with a result: the held, rejected and doubted ones.
    `front` is the Pareto front, if there are several goals.
    `outlook` is None until it has been worked out for today's results and campaign file.
    `doubts` and `failing`, which says where wells fail, are also among the `notes`.
    `needs` is all that waits for a person.
    """

    name: str
    lab: str
    simulated: bool
    targets: dict[str, str]
    measured: int
    set_aside: int
    imported: int
    plates: list[PlateSummary]
    plates_left: int | None
    best: list[Ranked]
    front: list[Ranked]
    outlook: advice.Outlook | None
    doubts: list[Doubt]
    failing: list[str]
    notes: list[str]
    next: str
    needs: list[Alert]


def status(work: Workspace, best: int = BEST_SHOWN) -> Status:
    state, spec = work.read(), work.spec
    outlook = advice.stored_outlook(work, state)
    try:
        work.check_lab(state)
        simulated, move = (
            state.simulated or work.lab.simulated,
            advice.next_move(work, state, outlook),
        )
    except PlatewiseError as error:
        simulated, move = state.simulated, str(error)
    waiting = needs(work)
    return Status(
        name=spec.name,
        lab=spec.lab.kind,
        simulated=simulated,
        targets={name: target.label(name) for name, target in spec.targets.items()},
        measured=len(state.trusted),
        set_aside=sum(bool(e.values) for e in state.experiments) - len(state.trusted),
        imported=len(state.imported),
        plates=[summary(state, plate) for plate in state.ledger.plates.values()],
        plates_left=state.plates_left,
        best=ranked(state, best),
        front=front(state),
        outlook=outlook,
        doubts=state.account.doubts,
        failing=state.account.failing,
        notes=[
            *advice.doubt_notes(work, state),
            *state.account.remarks,
            *outdated_notes(state),
            *likely_renames(state),
            *inbox_notes(work),
            *advice.outlook_notes(work, state, outlook),
        ],
        next=move,
        needs=waiting,
    )


def summary(state: Snapshot, plate: StoredPlate) -> PlateSummary:
    wells, targets = state.on_plate.get(plate.number, []), state.spec.targets
    steering = state.spec.steering
    values = {name: found for name in targets if (found := numbers(wells, name))}
    return PlateSummary(
        number=plate.number,
        id=plate.id,
        state=plate.state,
        wells=len(plate.wells),
        measured=sum(bool(experiment.values) for experiment in wells),
        failed=sum(experiment.failed for experiment in wells),
        pending=sum(plate.open and not experiment.settled(state.spec) for experiment in wells),
        mean={name: fmean(found) for name, found in values.items()},
        best={n: max(x, key=targets[n].merit) for n, x in values.items() if n in steering},
        set_aside=state.set_aside(plate.number),
        note=plate.note,
    )
