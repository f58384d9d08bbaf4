"""The next plate under several budgets: the work that each takes, against what it may find."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from platewise_agent.core import progress
from platewise_agent.core.conditions import Condition
from platewise_agent.core.errors import SpaceExhaustedError
from platewise_agent.domain.history import History
from platewise_agent.dosing.effort import BEST, Option
from platewise_agent.proposer.acquisition.objective import Objective
from platewise_agent.proposer.acquisition.rule import EXPLORATION
from platewise_agent.proposer.bench.budget import Arrangement, BenchPlanner
from platewise_agent.proposer.constraints.arrangement import arranged
from platewise_agent.proposer.constraints.candidates import groups_of
from platewise_agent.proposer.constraints.kits import in_best_kit
from platewise_agent.proposer.fitting import fit
from platewise_agent.proposer.situation import situation
from platewise_agent.space import distinct, row_keys
from platewise_agent.spec import Spec

RIVALS = 1000
DRAWS = 400


def options(spec: Spec, history: History, offered: Sequence[Condition] | None) -> list[Option]:
    """From the fewest actions to the most. Each is the very plate that its limit would give."""
    with situation(spec, history, offered) as now:
        objective, filled = in_best_kit(now, fit(now))
        if not filled.worth_running:
            raise SpaceExhaustedError("no condition is left for a plate; add levels to go on")
        bench = BenchPlanner(objective, arranged(objective.now.rules, filled.entries))
        most, stated = bench.effort(bench.free).actions, bench.doser.procedure.dosing.max_actions
        plates: list[tuple[int | None, Arrangement]] = [(stated, bench.planned())]
        seen, usual = {bench.effort(plates[0][1]).actions}, bench.usual_budget
        limits = [5 * round(x / 5) for x in (1.1 * bench.grid_actions, usual, 1.5 * usual)]
        for limit in progress.track([*dict.fromkeys([*limits, most])], "Comparing budgets"):
            if limit != stated and (0 < limit < 0.9 * most or limit == most):
                layout = bench.within(limit)
                if (actions := bench.effort(layout).actions) not in seen:
                    plates.append((limit, layout))
                    seen.add(actions)
        rows = [np.array([entry.row for entry in layout.values()]) for _, layout in plates]
        finds = _finds(objective, rows) if objective.fitted.models else [None] * len(rows)
        found = [
            Option(
                limit,
                bench.effort(layout),
                len(layout),
                finds[n],
                _pairs(objective, rows[n]),
                not n,
            )
            for n, (limit, layout) in enumerate(plates)
        ]
    return sorted(found, key=lambda option: option.effort.actions)


def _finds(objective: Objective, plates: list[np.ndarray]) -> list[float | None]:
    """How many of the best untried conditions each plate holds, on average over the posterior."""
    now = objective.now
    rivals = Objective.pool(objective, now.feasible).rows[:RIVALS]
    rows = distinct(np.vstack([rivals, now.feasible.keep(np.vstack(plates))]))
    if not len(rows):
        return [0.0] * len(plates)
    scores = objective.scores(rows)
    covariance = scores.covariance(np.arange(len(rows))).astype(float)
    spread = np.sqrt(covariance.diagonal().clip(1e-12))
    values, vectors = np.linalg.eigh(covariance / np.outer(spread, spread))
    noise = now.rng.standard_normal((DRAWS, len(rows))) * np.sqrt(values.clip(0)) @ vectors.T
    draws = scores.expected + scores.bonus / EXPLORATION * noise
    best = np.argsort(-draws, axis=1)[:, :BEST]
    chance = dict(zip(row_keys(rows), np.bincount(best.ravel(), minlength=len(rows)), strict=True))
    return [sum(int(chance.get(key, 0)) for key in set(row_keys(x))) / DRAWS for x in plates]


def _pairs(objective: Objective, rows: np.ndarray) -> int:
    """How many pairs of levels of two factors meet on a plate."""
    layout = objective.now.space.layout
    varied = [f for f in range(len(layout.sizes)) if len(groups_of(layout, rows, [f])) > 1]
    return sum(len(groups_of(layout, rows, pair)) for pair in combinations(varied, 2))
