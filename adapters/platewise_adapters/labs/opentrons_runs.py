"""What an Opentrons' run has done, read from its status and its commands."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from platewise_adapters.labs.opentrons_api import Api, Json, line
from platewise_adapters.labs.robot import cut_short
from platewise_agent.core.formats import well_position
from platewise_agent.dosing.plan import Plan
from platewise_agent.dosing.transfers import Transfer
from platewise_agent.store.logbook import Progress, Run

ENDED = ("succeeded", "failed", "stopped")

_MOVING = ("running", "finishing", "stop-requested")
_RESUME = "then resume it there"


def played(run: Json) -> bool:
    return bool(run.get("startedAt")) or any(a["actionType"] == "play" for a in run["actions"])


def slot_of(labware: Json) -> str | None:
    return labware["location"].get("slotName") if isinstance(labware["location"], dict) else None


def progress_of(api: Api, plan: Plan, run: Run, now: Json) -> Run:
    """What has become of a run that was played. It began at transfer `run.done` of the plan."""
    status = now["status"]
    if status in _MOVING:
        return replace(run, note="the robot is dosing it", person=False)
    if status not in ENDED:
        return replace(run, note=f"the robot {_needs(api, run.key, status)}", person=True)
    if status == "succeeded" and not now.get("hasEverEnteredErrorRecovery"):
        return run.dosed(plan)
    # A robot that loses power never completes its run, and has kept few or none of its commands.
    lost = status == "stopped" and not (now["current"] or now.get("completedAt"))
    if lost or not ((commands := list(api.commands(run.key))) or now["errors"]):
        note = f"its run {status}, and the robot has no record of how far it got"
        return replace(run, progress=Progress.UNKNOWN, note=note, person=True)
    plates = {one["id"] for one in now["labware"] if slot_of(one) == plan.slot}
    why = "".join(f" ({line(error['detail'])})" for error in now["errors"][:1])
    note = f"the run {'skipped transfers' if status == 'succeeded' else status}{why}"
    tried = list(_by_well(_dispenses(commands, plates), plan.transfers[run.done :]))
    due = [(one.well, one.volume) for one in plan.transfers[run.done :]]
    # A run is gone on with only if it kept to the plan's order: a protocol may have been edited.
    if status != "succeeded" and [x[0] for x in tried] == [x[0] for x in due[: len(tried)]]:
        return cut_short(plan, run, run.done + len(tried), _unequal(due[: len(tried)], tried), note)
    if not (failed := _unequal(due, tried)):
        return run.dosed(plan)
    failed = sorted({*run.failed, *failed}, key=well_position)
    return Run(Progress.ABORTED, note, key=run.key, failed=tuple(failed))


def _needs(api: Api, key: str, status: str) -> str:
    if status.endswith("blocked-by-open-door"):
        return f"has paused because its door is open. Close it, {_RESUME}"
    if status != "paused":
        return f"needs help ({line(status)}). See its screen"
    last = api.last_command(key)
    if last and last["commandType"] == "waitForResume" and last["status"] == "running":
        asked = line(last["params"].get("message") or "").rstrip(".")
        return f"waits for a step by hand ({asked}). Do that, {_RESUME}"
    return f"is paused: its door was opened, or someone paused it. Check the deck, {_RESUME}"


def _dispenses(commands: Iterable[Json], plates: set[str]) -> Iterator[tuple[str, float]]:
    """The well and µL of each dispense that began. A person may have skipped an error."""
    full = False
    for command in commands:
        kind, params = command["commandType"], command["params"]
        succeeded = command["status"] == "succeeded"
        if kind == "aspirate":
            full = succeeded
        elif kind == "dispense" and params["labwareId"] in plates and command["status"] != "queued":
            yield params["wellName"], params["volume"] * (succeeded and full)


def _by_well(
    dispenses: Iterable[tuple[str, float]], transfers: list[Transfer]
) -> Iterator[tuple[str, float]]:
    """The robot names only the first well of a multichannel's stroke."""
    strokes = (transfers[n : n + one.channels] for n, one in enumerate(transfers) if one.channels)
    for well, volume in dispenses:
        wells = [one.well for one in next(strokes, [])]
        yield from ((one, volume) for one in (wells if wells[:1] == [well] else [well]))


def _unequal(due: list[tuple[str, float]], given: list[tuple[str, float]]) -> list[str]:
    """The wells that did not get exactly what was due."""
    missing: dict[str, float] = defaultdict(float)
    for well, volume in due:
        missing[well] += volume
    for well, volume in given:
        missing[well] -= volume
    return [well for well, volume in missing.items() if not math.isclose(volume, 0, abs_tol=0.005)]
