"""Filling a short plate, by taking out a level, a stock or a zone and trying something else."""

from collections import defaultdict

import numpy as np

from platewise_agent.domain.plates import Role
from platewise_agent.proposer.constraints.candidates import Candidates
from platewise_agent.proposer.constraints.draft import PartialPlate
from platewise_agent.proposer.selector import Selector
from platewise_agent.space import row_keys
from platewise_agent.space.feasible import FeasibleSet

EFFORT = 150_000  # wells offered to a draft, which bounds the time without looking at a clock
PATIENCE = 150
NEAR = 3000


def repaired(
    draft: PartialPlate, feasible: FeasibleSet, selector: Selector, rng: np.random.Generator
) -> PartialPlate:
    """The fullest plate found, which is the draft with more wells if that is enough."""
    rules = draft.rules
    start = Candidates.of(feasible, selector, rng)
    best = now = draft.keeping(draft.entries[draft.fixed :])
    found, effort, idle = start, EFFORT, 0
    while effort > 0 and idle < PATIENCE:
        if not idle:
            if not start.complete and len(best):
                found = start.plus(
                    feasible.neighbours(best.rows, max(NEAR, 8 * len(best)), rng), selector
                )
            needs, keys = rules.needs(found.rows), row_keys(found.rows)
        first = effort == EFFORT
        trial = now if first else _ruined(now, rng)
        # Some random wells first, to open a new level, and then the best that go with them.
        order = np.arange(len(keys)) if first else rng.permutation(len(keys))
        at_random = int(rng.choice([1, 3, len(keys)]))
        present = set(row_keys(trial.rows))
        for tried, n in enumerate([*order.tolist(), *range(len(keys))]):
            if not trial.free or (tried >= len(keys) and at_random > 0):
                break
            if (at_random > 0 or tried >= len(keys)) and keys[n] not in present:
                effort -= 1
                if trial.add_experiment(found.rows[n], needs[n]):
                    present.add(keys[n])
                    at_random -= 1
        effort -= len(trial) + 1
        idle = 0 if len(trial) > len(best) else idle + 1
        best = trial if not idle else best
        now = trial if len(trial) >= len(now) or rng.random() < 0.05 else now
        if is_full(best) or (start.complete and present.issuperset(keys)):
            break
    return best


def is_full(draft: PartialPlate) -> bool:
    """Whether the plate is known to have no room for another condition."""
    conditions = {entry.row.tobytes() for entry in draft.entries if entry.role is not Role.CONTROL}
    return not draft.free or len(conditions) >= draft.rules.most_conditions


def _ruined(draft: PartialPlate, rng: np.random.Generator) -> PartialPlate:
    """The draft without the experiments that use some items, amounts or zones."""
    experiments = draft.entries[draft.fixed :]
    users: dict[object, set[bytes]] = defaultdict(set)
    for entry in experiments:
        zones = draft.grid.zones[entry.cell].tolist()
        for thing in (*entry.needs.items, *(name for name, *_ in entry.needs.amounts), *zones):
            users[thing].add(entry.row.tobytes())
    groups = sorted(users.values(), key=len)
    # What few wells use goes most often.
    picks = (rng.random(rng.geometric(0.5) if groups else 0) ** 2 * len(groups)).astype(int)
    gone = set().union(*(groups[n] for n in picks))
    return draft.keeping(entry for entry in experiments if entry.row.tobytes() not in gone)
