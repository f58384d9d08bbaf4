"""Annealing a plate's wells and places together, with the price of an action set by the budget.

A move gives a stretch of one line a new level of one factor. All such moves are estimated at once,
one is drawn for each line, and the exact energy decides on it (Metropolis).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from platewise_agent.proposer.bench.energy import Energy, LayoutProblem, Pipetting

TRIAL_SWEEPS = 6
SWEEPS = 40
HOT, COLD = 0.8, 0.05
LEAST_PRICE = 0.15  # an action that gains less is not worth its trouble, whatever the budget
PENALTY = 1.2  # of a fault, in prices of an action, at the start


@dataclass(eq=False)
class Chain:
    """`best` is the faultless state seen so far that is least over budget, and then worth most."""

    problem: LayoutProblem
    budget: int
    state: np.ndarray
    price: float = 1.0
    best: tuple[Energy, np.ndarray] | None = None

    def __post_init__(self) -> None:
        self.pipetting = Pipetting.best_for(self.problem, self.state)
        self.energy = self.pipetting.energy(self.state)
        self._remember()

    def rank(self, energy: Energy) -> tuple[float, float]:
        return max(energy.actions, self.budget), energy.total(LEAST_PRICE, 0)

    def sweep(self, heat: float, strictness: float, rng: np.random.Generator) -> None:
        penalty = strictness * (1 + self.price)
        heat *= max(
            1, self.price / 2
        )  # or a tight budget would freeze the strokes where they start
        for f in rng.permutation(self.problem.free):
            for direction in rng.permutation(2):
                for wells, entries in self._moves(f, direction, heat, penalty, rng):
                    self._try(f, wells, entries, penalty, heat * rng.standard_exponential())
        over = (self.energy.actions - self.budget + 0.5) / self.budget
        self.price = float(
            np.clip(self.price * np.exp(np.clip(6 * over, -0.3, 0.3)), LEAST_PRICE, 200)
        )
        self.pipetting = Pipetting.best_for(self.problem, self.state)
        self.energy = self.pipetting.energy(self.state)

    def mend(self) -> None:
        """Move each closed or repeated well to the best entry near it, however many levels away."""
        problem, menu, state = self.problem, self.problem.menu, self.state.copy()
        zoned = [f for f in range(len(menu.sizes)) if f not in problem.free]
        for well in problem.chosen:
            held = np.bincount(state[problem.chosen], minlength=len(menu.open))
            if menu.open[state[well]] and held[state[well]] == 1:
                continue
            differs = menu.options != menu.options[state[well]]
            merit = problem.reward - 2 * (1 + self.price) * differs.sum(axis=1)
            if (allowed := menu.open & (held == 0) & ~differs[:, zoned].any(axis=1)).any():
                state[well] = np.where(allowed, merit, -np.inf).argmax()
        self.state = state[problem.leader]
        self.energy = self.pipetting.energy(self.state)
        self._remember()

    def _try(self, f: int, wells: np.ndarray, option: int, penalty: float, slack: float) -> None:
        problem, state = self.problem, self.state.copy()
        wells = problem.leader[wells[problem.movable[wells]]]
        state[wells] += (option - problem.menu.options[state[wells], f]) * problem.menu.strides[f]
        state = state[problem.leader]
        energy = self.pipetting.energy(state)
        if energy.total(self.price, penalty) < self.energy.total(self.price, penalty) + slack:
            self.state, self.energy = state, energy
            self._remember()

    def _remember(self) -> None:
        if not self.energy.faults and (
            self.best is None or self.rank(self.energy) < self.rank(self.best[0])
        ):
            self.best = self.energy, self.state

    def _moves(
        self, f: int, direction: int, heat: float, penalty: float, rng: np.random.Generator
    ) -> list[tuple[np.ndarray, int]]:
        """For each line, a stretch of wells and its new level, drawn by their estimated gain."""
        problem, state, menu = self.problem, self.state, self.problem.menu
        options = np.arange(menu.sizes[f])
        shift = (options - menu.options[state, f, None]) * menu.strides[f]
        entries = state[:, None] + shift * problem.movable[:, None]  # (wells + 1, options)
        lines = problem.lines[direction]
        first, inner, last, alone = self._gains(entries, direction, penalty)
        # Wells that differ in this factor alone would become one condition.
        others = np.where(problem.movable, entries[:, 0], -1 - problem.leader)[lines]
        leaders, places = problem.leader[lines], np.arange(lines.shape[1])
        twins = (others[:, :, None] == others[:, None]) & (leaders[:, :, None] != leaders[:, None])
        twin = np.where(twins & (places[:, None] > places), places, -1).max(axis=2)
        within = places >= places[:, None]  # (start, end)
        doubled = np.cumsum(within & (twin[:, None] >= places[:, None]), axis=2)
        summed = np.cumsum((alone + inner)[lines], axis=1)
        changed = np.cumsum((entries != state[:, None])[lines], axis=1)
        start = (first + alone)[lines] - summed
        penalty += problem.reward[state].clip(0).mean()
        gain = start[:, :, None] + (summed + last[lines])[:, None] - penalty * doubled[..., None]
        # Each stretch counts once: it starts and ends at a well that changes.
        ends = np.diff(changed, axis=1, prepend=0) > 0
        valid = ends[:, :, None] & ends[:, None] & within[..., None]
        gain = np.where(valid, gain, -np.inf).reshape(len(lines), -1)
        best = gain.max(axis=1, keepdims=True)
        hopeful = np.flatnonzero(best[:, 0] > -4 * heat - self.price)
        odds = np.cumsum(np.exp(((gain[hopeful] - best[hopeful]) / heat).clip(-30)), axis=1)
        drawn = (odds < rng.random((len(odds), 1)) * odds[:, -1:]).sum(axis=1)
        moves = zip(hopeful, *np.unravel_index(drawn, valid.shape[1:]), strict=True)
        return [(lines[line, a : b + 1], int(option)) for line, a, b, option in moves]

    def _gains(self, entries: np.ndarray, direction: int, penalty: float) -> list[np.ndarray]:
        """What each well gains by each new entry: at its link to the well before, if that stays
        and if it changes too; at its link to the well after, if that stays; and by itself.
        """
        problem, state, work = self.problem, self.state, self.problem.work
        own = state[problem.chosen]
        gap = problem.gap(own)
        users = np.bincount(work.stocks[state].ravel(), minlength=len(work.preparations))
        held = np.bincount(own, minlength=len(problem.reward))
        both = np.column_stack([entries, state])
        stays = both == state[:, None]
        worth = problem.reward[both] - (2 * problem.weight * gap)[problem.features[both]].sum(
            axis=2
        )
        moved = problem.features[both] != problem.features[state, None]
        worth -= 2 * (problem.weight[problem.features[both]] * moved).sum(axis=2)
        shares = (work.preparations / (users + 2))[work.stocks[both]].sum(axis=2)
        worth -= self.price * (shares + work.weighings[both])
        faulty = ~problem.menu.open[both] | (held[both] > stays)
        worth -= faulty * (penalty + problem.reward[both].clip(0))
        if work.available.size:
            spare = work.available - work.takes[state].sum(axis=0)
            extra = work.takes[both] - work.takes[state, None]
            worth -= penalty * (extra - spare - 1e-9).clip(0).sum(axis=2)
        first, inner, last = np.zeros((3, *both.shape))
        for liquids, strokes, way in zip(
            work.liquids, work.strokes, self.pipetting.directions, strict=True
        ):
            before, after = problem.neighbours[way]
            new, cost = liquids[both], self.price * strokes[both]
            opening = cost * (new != new[before, -1:])
            closing = cost[after, -1:] * (new != new[after, -1:])
            if way == direction:
                first -= opening
                inner -= cost * (new != new[before])
                last -= closing
            else:
                worth -= opening + closing
        return [part[:, :-1] - part[:, -1:] for part in (first, inner, last, worth)]


def anneal(
    problem: LayoutProblem, starts: Sequence[np.ndarray], budget: int, rng: np.random.Generator
) -> tuple[Energy, np.ndarray] | None:
    """The best faultless state found. Each start gets a short trial, and the best one goes on."""
    chains = [Chain(problem, budget, start) for start in starts]
    for chain in chains:
        for heat in np.geomspace(HOT, COLD, TRIAL_SWEEPS):
            chain.sweep(heat, PENALTY, rng)
    price = float(np.median([chain.price for chain in chains]))
    chain = min(chains, key=lambda one: one.energy.total(price, PENALTY * (1 + price)))
    for n, heat in enumerate(np.geomspace(HOT, COLD, SWEEPS)):
        chain.sweep(heat, PENALTY * (1 + 2 * n / SWEEPS), rng)
    for n in range(SWEEPS):
        if not chain.energy.faults and chain.energy.actions <= budget:
            break
        chain.mend()
        chain.price *= 1.3 if chain.energy.actions > budget else 1
        chain.sweep(4 * COLD, 10 * PENALTY + n, rng)
    found = [one.best for one in chains if one.best]
    return min(found, key=lambda best: chain.rank(best[0]), default=None)
