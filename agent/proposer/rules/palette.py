"""Choosing the levels and stocks to spend a plate's caps on.

Stocks are worth something only together, so the search starts with all of them and keeps dropping
the one that the best candidates would miss least.
"""

from collections import Counter
from collections.abc import Set

import numpy as np

from agent.proposer.frontier import Frontier
from agent.proposer.judge import Judge
from agent.proposer.rules.book import Item, Rules
from agent.proposer.rules.candidates import Candidates, levels_used
from agent.proposer.rules.draft import Draft

DEPTH = 3  # plates' worth of candidates that count, so that there is still a choice at the end
FULLNESS = 10.0  # what filling a well is worth, in spreads of the results
FRESH = 600


def within_caps(
    draft: Draft, frontier: Frontier, judge: Judge, rng: np.random.Generator
) -> Frontier:
    """The part of a frontier in which any choice of wells keeps to the caps."""
    rules, wanted = draft.rules, draft.wanted
    found = Candidates.of(frontier, judge, rng)
    items = _items(rules, found.rows)
    kept = {item for row in items for item in row} | draft.items
    while over := _excess(rules, kept):
        choices = sorted(item for item in kept - draft.items if item[0] in over)
        column = {item: n for n, item in enumerate(choices)}
        uses = np.zeros((len(choices), len(items)), dtype=bool)
        for n, row in enumerate(items):
            uses[[column[item] for item in row if item in column], n] = True
        values = _values_without(uses, found.pool.promise, wanted)
        # While much is still to go, several go at a time, but never most of the candidates.
        alive, batch = np.ones(len(items), dtype=bool), 1 + over.total() // 8
        for n, index in enumerate(np.argsort(-values, kind="stable")[:batch]):
            if n and (not over[choices[index][0]] or 2 * (alive & ~uses[index]).sum() < len(alive)):
                break
            alive &= ~uses[index]
            kept.remove(choices[index])
            over[choices[index][0]] -= 1
        if not alive.any():
            return frontier
        found = found.only(alive)
        if not found.complete and len(found.rows) < max(DEPTH * wanted, FRESH):
            found = _refreshed(found, _narrowed(rules, frontier, found, kept), judge, wanted, rng)
        items = _items(rules, found.rows)
    return _narrowed(rules, frontier, found, kept)


def _items(rules: Rules, rows: np.ndarray) -> list[tuple[Item, ...]]:
    return [needs.items if needs else () for needs in rules.needs(rows)]


def _excess(rules: Rules, kept: Set[Item]) -> Counter[str]:
    return Counter(cap for cap, _ in kept) - Counter(rules.caps)


def _values_without(uses: np.ndarray, promise: np.ndarray, wanted: int) -> np.ndarray:
    """What the best candidates would be worth without each item. `uses` is (items, candidates)."""
    reward = (promise - promise.min(initial=0) + 1).astype(np.float32)
    ranks = np.cumsum(~uses, axis=1, dtype=np.int32)
    on_plate = (~uses & (ranks <= wanted)) @ (reward + FULLNESS)
    in_reserve = (~uses & (ranks <= DEPTH * wanted)) @ reward
    return on_plate + in_reserve / DEPTH - 1e-3 * (uses * reward).max(axis=1, initial=0)


def _narrowed(rules: Rules, frontier: Frontier, found: Candidates, kept: Set[Item]) -> Frontier:
    allowed = frozenset(kept)
    return frontier.narrowed(
        levels_used(frontier.layout, found.rows, rules.capped),
        lambda rows: [allowed.issuperset(items) for items in _items(rules, rows)],
    )


def _refreshed(
    found: Candidates, frontier: Frontier, judge: Judge, wanted: int, rng: np.random.Generator
) -> Candidates:
    if (rows := frontier.listing(rng)) is not None:
        return Candidates(judge.scored(rows), True)
    count = max(FRESH, DEPTH * wanted)
    near = frontier.neighbours(found.rows[: max(wanted, 20)], 3 * count, rng)
    return found.plus(np.vstack([near, frontier.sample(count, rng)]), judge)
