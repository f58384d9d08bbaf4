"""Finding the rules that cannot all hold, by drafting a first plate."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from platewise_agent.core.conditions import Condition
from platewise_agent.core.wording import listed
from platewise_agent.domain.history import History
from platewise_agent.proposer.acquisition.objective import Objective
from platewise_agent.proposer.bench.budget import BenchPlanner
from platewise_agent.proposer.constraints.arrangement import arranged
from platewise_agent.proposer.constraints.filling import fill_plate
from platewise_agent.proposer.constraints.fixed import PINNED
from platewise_agent.proposer.constraints.kits import in_kit
from platewise_agent.proposer.constraints.rules import Rules
from platewise_agent.proposer.fitting import Fit
from platewise_agent.proposer.situation import Situation, situation
from platewise_agent.spec import Spec


def feasibility_faults(
    spec: Spec, offered: Sequence[Condition] | None = None
) -> tuple[list[str], list[str]]:
    """The rules that can never all hold, and warnings."""
    with situation(spec, History(), offered) as now:
        found = [_faults(in_kit(now, kit)) for kit in spec.plate.kit] or [_faults(now)]
    # What one kit has no vial for can wait for another.
    faults, warnings = min(found, key=lambda one: len(one[0]))
    kits = spec.plate.kit
    for name in kits[0].factors if kits else ():
        held = {vials.levels[name] for kit in kits for vials in kit.vials}
        if lost := [x for x in spec.factors[name].names if x not in held and (x,) not in held]:
            warnings.append(f"no kit has a vial of {name} {listed(lost, 8)}, so no plate will")
    return faults, warnings


def _faults(now: Situation) -> tuple[list[str], list[str]]:
    spec, filled = now.spec, fill_plate(Objective(now, Fit({}, {})))
    # Pins may wait for a later plate, so each must only fit on one by itself.
    faults = [fault for fault in filled.faults if not fault.startswith(PINNED)]
    waiting = [fault for fault in filled.faults if fault.startswith(PINNED)]
    faults += _lone_pin_faults(now, waiting)
    if not filled.worth_running and not faults:
        together = filled.culprits or "max_wells, cost.at_most, dosing and the lab"
        faults.append(f"plate: no condition keeps to {together}")
    short = f"a plate can fill only {len(filled.entries)} of its {spec.plate.size} wells under"
    warnings = [f"{short} {filled.culprits}; loosen one, or lower size"] if filled.binding else []
    if spec.dosing and (most := spec.dosing.max_actions) and filled.worth_running:
        bench = BenchPlanner(Objective(now, Fit({}, {})), arranged(now.rules, filled.entries))
        if (least := min(bench.grid_actions, bench.effort(bench.free).actions)) > most:
            warnings.append(
                f"a full plate takes about {least} actions, and max_actions is {most}, so plates"
                " may be short; raise it, or give solids as slurries, and the pipette's channels"
            )
    for number, control in enumerate(spec.plate.controls, start=1):
        warnings += [
            f"plate.controls (item {number}) holds every plate at one {name}; leave that out of"
            " its condition, and it will follow the plate"
            for name in (now.rules.names[f] for f in now.rules.wide)
            if name in control.condition
        ]
    return [f"{fault}; change one" for fault in faults], warnings


def _lone_pin_faults(now: Situation, waiting: Sequence[str]) -> Iterator[str]:
    plate = now.spec.plate
    for number, pin in enumerate(plate.pinned, start=1):
        place = f"{PINNED} (item {number})"
        if any(fault.startswith(place) for fault in waiting):
            size = 1 + plate.reference + sum(len(control.places) for control in plate.controls)
            alone = plate.model_copy(update={"pinned": (pin,), "size": size})
            spec = now.spec.model_copy(update={"plate": alone})
            only = replace(now, spec=spec, rules=Rules(spec, now.space, now.history))
            for fault in fill_plate(Objective(only, Fit({}, {}))).faults:
                if fault.startswith(PINNED):
                    yield fault.replace(f"{PINNED} (item 1)", place)
