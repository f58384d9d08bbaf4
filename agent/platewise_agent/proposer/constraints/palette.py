"""Choosing the levels and stocks to spend a plate's caps on.

Stocks are worth something only together, so the search starts with all of them and keeps dropping
the one that the best candidates would miss least.
"""

from collections import Counter
from collections.abc import Set

import numpy as np

from platewise_agent.proposer.constraints.candidates import Candidates, levels_used
from platewise_agent.proposer.constraints.draft import PartialPlate
from platewise_agent.proposer.constraints.rules import Item, Rules
from platewise_agent.proposer.selector import Selector
from platewise_agent.space.feasible import FeasibleSet

DEPTH = 3  # plates' worth of candidates that count, so that there is still a choice at the end
FULLNESS = 10.0  # what filling a well is worth, in spreads of the results
FRESH = 600


def within_caps(
    draft: PartialPlate, feasible: FeasibleSet, selector: Selector, rng: np.random.Generator
) -> FeasibleSet:
    """The part of a feasible in which any choice of wells keeps to the caps."""
    rules, wanted = draft.rules, draft.wanted
    found = Candidates.of(feasible, selector, rng)
    items = _items(rules, found.rows)
    kept = {item for row in items for item in row} | draft.items
    while over := _excess(rules, kept):
        choices = sorted(item for item in kept - draft.items if item[0] in over)
        column = {item: n for n, item in enumerate(choices)}
        uses = np.zeros((len(choices), len(items)), dtype=bool)
        for n, row in enumerate(items):
            uses[[column[item] for item in row if item in column], n] = True
        values = _values_without(uses, found.pool.score, wanted)
        # While much is still to go, several go at a time, but never most of the candidates.
        alive, batch = np.ones(len(items), dtype=bool), 1 + over.total() // 8
        for n, index in enumerate(np.argsort(-values, kind="stable")[:batch]):
            if n and (not over[choices[index][0]] or 2 * (alive & ~uses[index]).sum() < len(alive)):
                break
            alive &= ~uses[index]
            kept.remove(choices[index])
            over[choices[index][0]] -= 1
        if not alive.any():
            return feasible
        found = found.only(alive)
        if not found.complete and len(found.rows) < max(DEPTH * wanted, FRESH):
            found = _refreshed(
                found, _narrowed(rules, feasible, found, kept), selector, wanted, rng
            )
        items = _items(rules, found.rows)
    return _narrowed(rules, feasible, found, kept)


def _items(rules: Rules, rows: np.ndarray) -> list[tuple[Item, ...]]:
    return [needs.items if needs else () for needs in rules.needs(rows)]


def _excess(rules: Rules, kept: Set[Item]) -> Counter[str]:
    return Counter(cap for cap, _ in kept) - Counter(rules.caps)


def _values_without(uses: np.ndarray, score: np.ndarray, wanted: int) -> np.ndarray:
    """What the best candidates would be worth without each item. `uses` is (items, candidates)."""
    reward = (score - score.min(initial=0) + 1).astype(np.float32)
    ranks = np.cumsum(~uses, axis=1, dtype=np.int32)
    on_plate = (~uses & (ranks <= wanted)) @ (reward + FULLNESS)
    in_reserve = (~uses & (ranks <= DEPTH * wanted)) @ reward
    return on_plate + in_reserve / DEPTH - 1e-3 * (uses * reward).max(axis=1, initial=0)


def _narrowed(
    rules: Rules, feasible: FeasibleSet, found: Candidates, kept: Set[Item]
) -> FeasibleSet:
    allowed = frozenset(kept)
    return feasible.narrowed(
        levels_used(feasible.layout, found.rows, rules.capped),
        lambda rows: [allowed.issuperset(items) for items in _items(rules, rows)],
    )


def _refreshed(
    found: Candidates,
    feasible: FeasibleSet,
    selector: Selector,
    wanted: int,
    rng: np.random.Generator,
) -> Candidates:
    if (rows := feasible.listing(rng)) is not None:
        return Candidates(selector.scored(rows), True)
    count = max(FRESH, DEPTH * wanted)
    near = feasible.neighbours(found.rows[: max(wanted, 20)], 3 * count, rng)
    return found.plus(np.vstack([near, feasible.sample(count, rng)]), selector)
