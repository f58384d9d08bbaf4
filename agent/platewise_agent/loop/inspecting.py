"""Holding the campaign file against what its robot has and can do."""

from platewise_agent.core.errors import InputError
from platewise_agent.dosing.equipment import Equipment, equipment_of
from platewise_agent.dosing.liquid_classes import require_honoured
from platewise_agent.dosing.plan import Plan
from platewise_agent.dosing.robot import Fixtures, Robot
from platewise_agent.loop.workspace import Workspace
from platewise_agent.spec import Spec
from platewise_agent.store.logbook import Logbook


def check_robot(work: Workspace) -> list[str]:
    """Warnings. Raises the settings that the robot, its worklist or its lab would drop."""
    if work.spec.dosing is None:
        return []
    if isinstance(work.lab, Robot):
        return work.lab.check()
    require_honoured(work.spec)
    return []


def inspect(work: Workspace, equipment: Equipment, plan: Plan | None) -> None:
    """Take a person's word that the robot may dose a plan, or any. Raises why it cannot."""
    assert isinstance(work.lab, Robot)
    work.lab.inspect(equipment, plan)


def fitted(work: Workspace) -> Spec:
    """The campaign file, with the trash and modules that its robot was last seen to have."""
    fixtures = Logbook(work.store).fixtures() if isinstance(work.lab, Robot) else None
    return _with(work.spec, fixtures)


def refit_deck(work: Workspace) -> Spec:
    """As `fitted`, after asking the robot. The lock is held."""
    fixtures = work.lab.fixtures() if isinstance(work.lab, Robot) else None
    if fixtures is None:
        return fitted(work)
    try:
        equipment_of(spec := _with(work.spec, fixtures))
    except InputError as error:
        found = ", ".join(f"{what} in {slot}" for slot, what in sorted(fixtures.occupied.items()))
        faults = [f"the robot's deck configuration has {found}", *error.faults]
        raise InputError(work.file, faults) from None
    if work.read().ledger.plates:
        Logbook(work.store).keep_newest(fixtures)
    return spec


def _with(spec: Spec, fixtures: Fixtures | None) -> Spec:
    if fixtures is None or (dosing := spec.dosing) is None or dosing.robot != "flex":
        return spec
    keys = {
        "trash": dosing.trash or fixtures.trash,
        "occupied": (*dosing.occupied, *fixtures.occupied),
    }
    return spec.model_copy(update={"dosing": dosing.model_copy(update=keys)})
