"""From the rules and the surrogates to the wells of a plate."""

from dataclasses import dataclass, replace

import numpy as np

from agent.annealer import SlotAnnealer
from agent.plates import Role
from agent.proposer.frontier import Frontier
from agent.proposer.judge import Judge, judge_of
from agent.proposer.pool import Pool
from agent.proposer.rules.candidates import Candidates, Levels, held_at
from agent.proposer.rules.draft import Draft, Entry
from agent.proposer.rules.fixed import Fixed
from agent.proposer.rules.palette import within_caps
from agent.proposer.rules.repair import is_full, repaired
from agent.proposer.rules.settings import ranked_settings
from agent.proposer.rules.zones import plan_zones
from agent.proposer.situation import Situation

SETTINGS_TRIED = 4  # where the space is too large to know how much each has left
REFUSALS_READ = 300
CHEAPEST = 64


@dataclass(frozen=True)
class Filled:
    """`binding` names the rules that keep a plate short. `faults` are the fixed wells left out.

    A plate that was `searched` for is short of what was found, which may not be all there is.
    """

    entries: list[Entry]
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


def fill_plate(now: Situation) -> Filled:
    """The best plate that keeps every rule, and among such plates a full one if there is one."""
    filled = _best_plate(now)
    if len(filled.entries) == now.spec.plate.size or filled.binding or not now.frontier.sifted:
        return filled
    # Random conditions seldom keep to a tight limit, but those beside one that does often do.
    known = [entry.row for entry in filled.entries]
    if now.costs:
        known += [*SlotAnnealer()(now.frontier.layout, now.costs.qubo(), CHEAPEST, now.rng)[0]]
    near = now.frontier.around(np.vstack([now.frontier.taken[:0], *known]), now.rng)
    again = _best_plate(replace(now, frontier=near))
    return replace(max(filled, again, key=lambda one: len(one.entries)), searched=True)


def _best_plate(now: Situation) -> Filled:
    rules, fixed = now.rules, Fixed(now, now.rules)
    judge = judge_of(now, sorted({*rules.zoned, *rules.capped}))
    limited = rules.zoned or rules.caps or rules.left or rules.supplies
    if not limited and not fixed.wanted and rules.plate.replicates == 1:
        rows = judge.plate(now.frontier, rules.plate.size)
        return Filled([Entry(row, cell=0) for row in rows], [], [])

    best: tuple[Draft, list[str]] | None = None
    for tried, (setting, count) in enumerate(_settings(now, fixed, judge)):
        if best is not None:
            if is_full(best[0]) or (count is None and tried >= SETTINGS_TRIED):
                break
            if count is not None and count * rules.plate.replicates <= len(best[0]) - best[0].fixed:
                continue
            if tried >= 3 * SETTINGS_TRIED:
                break
        attempt = _plate_at(setting, now, fixed, judge)
        if best is None or len(attempt[0]) > len(best[0]):
            best = attempt
    assert best is not None
    draft, faults = best
    return Filled(draft.entries, _binding(draft, now) if draft.free else [], faults)


def _settings(now: Situation, fixed: Fixed, judge: Judge) -> list[tuple[Levels, int | None]]:
    """Those that suit the controls, then the pins, then the reruns, as far as they agree."""
    demanded: Levels = {}
    if not now.rules.wide:
        return [(demanded, None)]
    for levels, new in fixed.demands():
        shared = {f: slots for f, slots in levels.items() if f in now.rules.wide}
        if not shared.keys() - demanded.keys() or {**shared, **demanded} != {**demanded, **shared}:
            continue
        if not new or len(held_at(now.frontier, {**demanded, **levels}).sample(1, now.rng)):
            demanded = {**demanded, **shared}
    frontier = held_at(now.frontier, demanded)
    found = ranked_settings(now.rules, frontier, judge, not now.last_plate, now.rng)
    return found or [(demanded, None)]


def _plate_at(
    setting: Levels, now: Situation, fixed: Fixed, judge: Judge
) -> tuple[Draft, list[str]]:
    rules, frontier = now.rules, held_at(now.frontier, setting)
    draft, faults = Draft(rules), list[str]()
    if fixed.wanted:
        open_rows = frontier.taken[:0]
        if rules.plate.controls or fixed.pins:
            open_rows = Candidates.of(frontier, judge, now.rng, 1).rows
        draft, faults = fixed.draft(setting, open_rows)
        frontier = frontier.besides(draft.rows)
    if draft.free:
        _fill(
            draft,
            within_caps(draft, frontier, judge, now.rng) if rules.caps else frontier,
            judge,
            now.rng,
        )
    if not is_full(draft):
        draft = repaired(draft, frontier, judge, now.rng)
    return draft, faults


def _fill(draft: Draft, frontier: Frontier, judge: Judge, rng: np.random.Generator) -> None:
    """Take the plate that ignores zones and amounts as far as it fits, and the best beside it."""
    rules = draft.rules
    ideal = judge.scored(judge.plate(frontier, draft.wanted)).rows
    if not len(ideal):
        return
    zoned = len(rules.zoned) > len(rules.wide)
    shortlist = plan_zones(draft, frontier, judge, ideal, rng) if zoned else None
    for row, needs in zip(ideal, rules.needs(ideal), strict=True):
        draft.add_experiment(row, needs)
    while draft.free:
        frontier = frontier.besides(draft.rows)
        if shortlist is None:
            fitting = frontier.narrowed({}, draft.fits)
            pool = Candidates.of(fitting, judge, rng, draft.free).pool
        else:
            pool = judge.scored(frontier.keep(shortlist.rows))
        if not _top_up(draft, pool, frontier, judge):
            break


def _top_up(draft: Draft, pool: Pool, frontier: Frontier, judge: Judge) -> bool:
    if not len(pool.rows):
        return False
    before = len(draft)
    selection = judge.selection(pool, frontier, draft.rules.plate.size)
    needs = draft.rules.needs(pool.rows[: len(selection.reward)])
    selection.offer(lambda n: draft.add_experiment(pool.rows[n], needs[n]), lambda: not draft.free)
    return len(draft) > before


def _binding(draft: Draft, now: Situation) -> list[str]:
    """The rules that open conditions would break."""
    left = now.frontier.besides(draft.rows)
    every = draft.rules.needs(left.sample(REFUSALS_READ, now.rng))
    return sorted({name for needs in every if needs for name in draft.broken(needs)})
