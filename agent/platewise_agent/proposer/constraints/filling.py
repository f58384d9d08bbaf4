"""From the rules and the surrogates to the wells of a plate."""

from dataclasses import dataclass, replace

import numpy as np

from platewise_agent.annealer import SlotAnnealer
from platewise_agent.domain.plates import Role
from platewise_agent.proposer.acquisition.compose import objective_of
from platewise_agent.proposer.acquisition.objective import Objective
from platewise_agent.proposer.constraints.candidates import Candidates, Levels, held_at
from platewise_agent.proposer.constraints.draft import ChosenWell, PartialPlate
from platewise_agent.proposer.constraints.fixed import Fixed
from platewise_agent.proposer.constraints.palette import within_caps
from platewise_agent.proposer.constraints.repair import is_full, repaired
from platewise_agent.proposer.constraints.settings import ranked_settings
from platewise_agent.proposer.constraints.zones import plan_zones
from platewise_agent.proposer.pool import Pool
from platewise_agent.proposer.selector import Selector, selector_of
from platewise_agent.proposer.situation import Situation
from platewise_agent.space.feasible import FeasibleSet

SETTINGS_TRIED = 4  # where the space is too large to know how much each has left
REFUSALS_READ = 300
CHEAPEST = 64


@dataclass(frozen=True)
class Filled:
    """`binding` names the rules that keep a plate short. `faults` are the fixed wells left out.

    A plate that was `searched` for is short of what was found, which may not be all there is.
    """

    entries: list[ChosenWell]
    binding: list[str]
    faults: list[str]
    searched: bool = False

    @property
    def culprits(self) -> str:
        return " and ".join(self.binding[:6])

    @property
    def worth_running(self) -> bool:
        """Whether there is more on it than controls and references."""
        return any(entry.role not in (Role.CONTROL, Role.REFERENCE) for entry in self.entries)


def fill_plate(objective: Objective) -> Filled:
    """The best plate that keeps every rule, and among such plates a full one if there is one."""
    now, filled = objective.now, _best_plate(objective)
    if len(filled.entries) == now.spec.plate.size or filled.binding or not now.feasible.sifted:
        return filled
    # Random conditions seldom keep to a tight limit, but those beside one that does often do.
    known = [entry.row for entry in filled.entries]
    if now.costs:
        known += [*SlotAnnealer()(now.feasible.layout, now.costs.qubo(), CHEAPEST, now.rng)[0]]
    near = now.feasible.around(np.vstack([now.feasible.taken[:0], *known]), now.rng)
    again = _best_plate(objective_of(replace(now, feasible=near), objective.fitted))
    return replace(max(filled, again, key=lambda one: len(one.entries)), searched=True)


def _best_plate(objective: Objective) -> Filled:
    now = objective.now
    rules, fixed = now.rules, Fixed(now, now.rules)
    selector = selector_of(objective, sorted({*rules.zoned, *rules.capped}))
    limited = rules.kit or rules.zoned or rules.caps or rules.left or rules.supplies
    if not limited and not fixed.wanted and rules.plate.replicates == 1:
        rows = selector.plate(now.feasible, rules.plate.size)
        return Filled([ChosenWell(row, cell=0) for row in rows], [], [])

    best: tuple[PartialPlate, list[str]] | None = None
    for tried, (setting, count) in enumerate(_settings(now, fixed, selector)):
        if best is not None:
            if is_full(best[0]) or (count is None and tried >= SETTINGS_TRIED):
                break
            if count is not None and count * rules.plate.replicates <= len(best[0]) - best[0].fixed:
                continue
            if tried >= 3 * SETTINGS_TRIED:
                break
        attempt = _plate_at(setting, now, fixed, selector)
        if best is None or len(attempt[0]) > len(best[0]):
            best = attempt
    assert best is not None
    draft, faults = best
    return Filled(draft.entries, _binding(draft, now) if draft.free else [], faults)


def _settings(now: Situation, fixed: Fixed, selector: Selector) -> list[tuple[Levels, int | None]]:
    """Plate-wide levels that suit the controls, then the pins, then the reruns, if they agree."""
    demanded: Levels = {}
    if not now.rules.wide:
        return [(demanded, None)]
    for levels, new in fixed.demands():
        shared = {f: slots for f, slots in levels.items() if f in now.rules.wide}
        if not shared.keys() - demanded.keys() or {**shared, **demanded} != {**demanded, **shared}:
            continue
        if not new or len(held_at(now.feasible, {**demanded, **levels}).sample(1, now.rng)):
            demanded = {**demanded, **shared}
    feasible = held_at(now.feasible, demanded)
    found = ranked_settings(now.rules, feasible, selector, not now.last_plate, now.rng)
    return found or [(demanded, None)]


def _plate_at(
    setting: Levels, now: Situation, fixed: Fixed, selector: Selector
) -> tuple[PartialPlate, list[str]]:
    rules, feasible = now.rules, held_at(now.feasible, setting)
    draft, faults = PartialPlate(rules), list[str]()
    if fixed.wanted:
        open_rows = feasible.taken[:0]
        if rules.plate.controls or fixed.pins:
            open_rows = Candidates.of(feasible, selector, now.rng, 1).rows
        draft, faults = fixed.draft(setting, open_rows)
        feasible = feasible.besides(draft.rows)
    if draft.free:
        _fill(
            draft,
            within_caps(draft, feasible, selector, now.rng) if rules.caps else feasible,
            selector,
            now.rng,
        )
    if not is_full(draft):
        draft = repaired(draft, feasible, selector, now.rng)
    return draft, faults


def _fill(
    draft: PartialPlate, feasible: FeasibleSet, selector: Selector, rng: np.random.Generator
) -> None:
    """Take the plate that ignores zones and amounts as far as it fits, and the best beside it."""
    rules = draft.rules
    ideal = selector.scored(selector.plate(feasible, draft.wanted)).rows
    if not len(ideal):
        return
    zoned = len(rules.zoned) > len(rules.wide)
    shortlist = plan_zones(draft, feasible, selector, ideal, rng) if zoned else None
    for row, needs in zip(ideal, rules.needs(ideal), strict=True):
        draft.add_experiment(row, needs)
    while draft.free:
        feasible = feasible.besides(draft.rows)
        if shortlist is None:
            fitting = feasible.narrowed({}, draft.fits)
            pool = Candidates.of(fitting, selector, rng, draft.free).pool
        else:
            pool = selector.scored(feasible.keep(shortlist.rows))
        if not _top_up(draft, pool, feasible, selector):
            break


def _top_up(draft: PartialPlate, pool: Pool, feasible: FeasibleSet, selector: Selector) -> bool:
    if not len(pool.rows):
        return False
    before = len(draft)
    selection = selector.selection(pool, feasible, draft.rules.plate.size)
    needs = draft.rules.needs(pool.rows[: len(selection.reward)])
    selection.offer(lambda n: draft.add_experiment(pool.rows[n], needs[n]), lambda: not draft.free)
    return len(draft) > before


def _binding(draft: PartialPlate, now: Situation) -> list[str]:
    """The rules that open conditions would break."""
    left = now.feasible.besides(draft.rows)
    every = draft.rules.needs(left.sample(REFUSALS_READ, now.rng))
    return sorted({name for needs in every if needs for name in draft.broken(needs)})
