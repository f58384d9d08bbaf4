"""What an Opentrons really has and is doing, and how that differs from a plan."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from platewise_adapters.labs.opentrons_api import Api, Json, line
from platewise_adapters.labs.opentrons_offsets import (
    Offsets,
    labware_uris,
    newest_offsets,
    uncalibrated,
)
from platewise_agent.dosing.equipment import CHUTE, USUAL_TRASH, Equipment
from platewise_agent.dosing.plan import Plan
from platewise_agent.dosing.robot import Fixtures

ESTOP_ERRORS = {
    "EstopEngaged": "physicallyEngaged",
    "EstopNotAcknowledged": "logicallyEngaged",
    "EstopNotAttached": "notPresent",
}
RESTARTED = "the robot has been restarted"

_ESTOPS = {
    "physicallyEngaged": "was pressed. Release it, and acknowledge that on the robot's screen",
    "logicallyEngaged": "was pressed. Acknowledge its release on the robot's screen",
    "notPresent": "was unplugged. Plug it in",
}
_MODELS = {"flex": "OT-3 Standard", "ot-2": "OT-2 Standard"}
_CHECK = "import a plate's protocol in the Opentrons App, and do a Labware Position Check"
# The fixtures that leave a slot free for labware.
_SLOTS = (
    *("singleLeftSlot", "singleCenterSlot", "singleRightSlot"),
    *("stagingAreaRightSlot", "flexStackerModuleV1"),
)


@dataclass(frozen=True)
class RobotSurvey:
    """`deck` names what fills each slot that can hold no labware. An OT-2 does not say.

    `stop` is why the robot must be left alone. `calibration` changes with any offset or pipette.
    """

    access_control: bool = False
    model: str = ""
    pipettes: dict[str, str | None] = field(default_factory=dict)
    deck: dict[str, str] | None = None
    offsets: Offsets = field(default_factory=dict)
    runs: list[Json] = field(default_factory=list)
    stop: str = ""
    door_open: bool = False
    boot: str = ""
    calibration: str = ""

    @property
    def trashes(self) -> list[str]:
        """The bins' slots, the usual one first, and then the chute."""
        deck = self.deck or {}
        bins = [slot for slot, fixture in deck.items() if fixture == "trashBinAdapter"]
        chute = any("wastechute" in fixture.casefold() for fixture in deck.values())
        return [*sorted(bins, key=lambda slot: (slot != USUAL_TRASH, slot)), *[CHUTE] * chute]

    @property
    def fixtures(self) -> Fixtures | None:
        return Fixtures(self.trashes[0], self.deck) if self.deck and self.trashes else None


def take_survey(api: Api) -> RobotSurvey:
    if api.access_control():  # the rest may need a login
        return RobotSurvey(access_control=True)
    flex = (model := api.model()) == _MODELS["flex"]
    mounted, runs, deck = api.pipettes(flex), api.runs(), None
    if flex:
        deck = {slot: line(one) for slot, one in api.cutouts().items() if one not in _SLOTS}
    stored = api.stored_offsets() if flex else []
    marks = [
        sorted(offset["id"] for offset in stored),
        {
            mount: [
                one.get("serialNumber"),
                one.get("id"),
                one.get("data", {}).get("calibratedOffset"),
            ]
            for mount, one in mounted.items()
        },
    ]
    return RobotSurvey(
        model=model,
        pipettes={
            mount: one.get("instrumentName", one.get("name")) for mount, one in mounted.items()
        },
        deck=deck,
        offsets=newest_offsets(stored, runs),
        runs=runs,
        stop=stop_of(api, model),
        door_open=api.door_open(),
        boot=api.boot(),
        calibration=hashlib.sha256(json.dumps(marks, sort_keys=True).encode()).hexdigest(),
    )


def stop_of(api: Api, model: str) -> str:
    """An emergency stop, or someone's calibration, which playing a run would cut short."""
    flex = model == _MODELS["flex"]
    if flex and (state := api.estop()) != "disengaged":
        return estop_text(state)
    if api.in_maintenance() or (not flex and api.in_session()):
        return "someone began a calibration or other maintenance on the robot. Finish that there"
    return ""


def estop_text(state: str) -> str:
    return f"the robot's emergency stop {_ESTOPS.get(state, f'is {line(state)}')}"


def differences(survey: RobotSurvey, equipment: Equipment, plan: Plan | None) -> Iterator[str]:
    """What keeps the robot from dosing a plate, or without a `plan` any plate."""
    if survey.access_control:
        yield (
            "the robot has access control on, which platewise does not support; import each"
            ' protocol in the Opentrons App, with lab.kind = "folder"'
        )
        return
    if survey.model != _MODELS.get(equipment.robot):
        model = line(survey.model)
        yield f"the robot is an {model}, and [dosing] says {equipment.robot}; correct one"
        return
    used = {one.pipette for one in plan.transfers} if plan else range(len(equipment.pipettes))
    for pipette in (equipment.pipettes[index] for index in sorted(used)):
        if (found := survey.pipettes.get(pipette.mount)) not in _names(pipette.name):
            has = line(found or "nothing")
            yield f"the {pipette.mount} mount has {has}, and [dosing] says {pipette.name}"
    if survey.deck is not None and equipment.trash not in survey.trashes:
        real = f"its trash is {_trash(survey.trashes[0])}" if survey.trashes else "it has no trash"
        yield f"the robot's deck configuration says that {real}, not {_trash(equipment.trash)}"
    slots = plan.slots if plan else equipment.slots
    for slot in sorted((survey.deck or {}).keys() & slots):
        yield f"the robot's deck configuration has {(survey.deck or {})[slot]} in slot {slot}"
    for uri, other in uncalibrated(survey.offsets, labware_uris(equipment, slots)).items():
        if other:
            yield f"the robot's offset for {line(other)} does not apply to {uri}; {_CHECK}"


def cautions(survey: RobotSurvey, equipment: Equipment, plan: Plan | None) -> Iterator[str]:
    """What a person should know on approving."""
    if survey.stop:
        yield f"No plate starts without a further answer, because {survey.stop}."
    labware = labware_uris(equipment, plan.slots if plan else equipment.slots)
    if names := [uri.split("/")[1] for uri in uncalibrated(survey.offsets, labware)]:
        yield f"The robot has no offsets for {', '.join(names)}; to measure them, {_CHECK}."


def _names(pipette: str) -> tuple[str, str]:
    """A Flex reports `flex_1channel_50` as `p50_single_flex`."""
    size = pipette.rpartition("_")[2]
    return pipette, f"p{size}_{'multi' if '8channel' in pipette else 'single'}_flex"


def _trash(trash: str) -> str:
    return "the waste chute" if trash == CHUTE else f"a bin in {trash}"
