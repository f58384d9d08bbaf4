"""For a plate that a person designs or edits: its estimates, its faults, and wells to swap in."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from platewise_agent.core.conditions import Condition
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.history import History
from platewise_agent.domain.plates import Role, Well
from platewise_agent.proposer.acquisition.compose import objective_of
from platewise_agent.proposer.constraints.candidates import (
    Candidates,
    held_at,
    levels_in,
    levels_used,
)
from platewise_agent.proposer.constraints.draft import ChosenWell, PartialPlate, exempt
from platewise_agent.proposer.constraints.kits import in_kit
from platewise_agent.proposer.fitting import fit
from platewise_agent.proposer.proposal import Proposal, estimates
from platewise_agent.proposer.selector import selector_of
from platewise_agent.proposer.situation import Situation, situation
from platewise_agent.spec import Spec
from platewise_agent.spec.kits import kit_of


def assessed(spec: Spec, history: History, wells: Sequence[Well]) -> Proposal:
    """The wells with their estimates. The note names the rules of `[plate]` that they break."""
    conditions = [well.condition for well in wells]
    with situation(spec, history, asked=conditions) as now:
        found = estimates(fit(now), now.space.encode(conditions))
        now = _in_its_kit(now, wells)
        broken = dict.fromkeys(_fill(PartialPlate(now.rules, wide=True), now, wells))
    note = f"It does not keep to {' and '.join(list(broken)[:6])}." * bool(broken)
    wells = [replace(well, estimates=x) for well, x in zip(wells, found, strict=True)]
    return Proposal(tuple(wells), now.seed, note)


def swapped(
    spec: Spec,
    history: History,
    offered: Sequence[Condition] | None,
    wells: Sequence[Well],
    names: Collection[str],
) -> list[Well]:
    """The plate with the best other condition in each named well, if it can of its own reagents."""
    conditions = [well.condition for well in wells]
    with situation(spec, history, offered, conditions) as now:
        now = _in_its_kit(now, wells)
        objective, layout, rules = objective_of(now, fit(now)), now.space.layout, now.rules
        selector, draft = selector_of(objective, ()), PartialPlate(rules, wide=True)
        list(_fill(draft, now, [well for well in wells if well.name not in names]))
        rows, result = now.space.encode(conditions), []
        feasible = now.feasible.besides(rows).narrowed({}, draft.fits)
        at_hand = levels_used(layout, rows, range(len(spec.factors)))
        for well, row in zip(wells, rows, strict=True):
            if well.name not in names:
                result.append(well)
                continue
            here = held_at(feasible, levels_in(layout, row, rules.zoned))
            for among in (here.narrowed(at_hand), here):
                if len(best := Candidates.of(among, selector, now.rng, 1).rows[:1]):
                    break
            else:
                raise PlatewiseError(f"no other condition fits {well.name}; give the one you want")
            reason = objective.reasons(best)[0] if selector.informed else "Swapped in."
            result.append(Well(well.name, now.space.decode(best)[0], reason))
            list(_fill(draft, now, result[-1:]))
            feasible = feasible.besides(best)
    return result


def _in_its_kit(now: Situation, wells: Sequence[Well]) -> Situation:
    kit = kit_of(now.spec.plate.kit, {well.name: well.condition for well in wells})
    return in_kit(now, kit) if kit else now


def _fill(draft: PartialPlate, now: Situation, wells: Sequence[Well]) -> Iterator[str]:
    """Put each well in its place, and name the rules that keep any out."""
    rows = now.space.encode([well.condition for well in wells])
    for well, row, needs in zip(wells, rows, draft.rules.needs(rows), strict=True):
        if well.name not in draft.grid.cell_of:
            yield "the wells that plate.empty and plate.blocks leave"
        elif needs is None:
            yield "the vials and stocks that are left"
        elif draft.free:
            needs = exempt(needs, draft.grid) if well.role is Role.CONTROL else needs
            yield from draft.add_all([ChosenWell(row, needs, well.role, well=well.name)])
