"""From the plate that ignores effort to one within a budget of actions."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import ceil, prod

import numpy as np

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.formats import well_position
from platewise_agent.domain.plates import Role, Well
from platewise_agent.dosing.doses import Doser
from platewise_agent.dosing.effort import Effort
from platewise_agent.dosing.plan import effort_for
from platewise_agent.dosing.procedure import procedure_of
from platewise_agent.dosing.strokes import lines_of
from platewise_agent.proposer.acquisition.objective import Objective
from platewise_agent.proposer.bench.annealing import anneal
from platewise_agent.proposer.bench.energy import LayoutProblem, Pipetting
from platewise_agent.proposer.bench.menu import Menu, Work
from platewise_agent.proposer.constraints.draft import ChosenWell
from platewise_agent.proposer.selector import selector_of

ACTIONS_PER_WELL = 1.25
ABOVE_A_GRID = 1.4
STARTS = 4
CONTENDERS = 8  # plates' worth of candidates, whose spread is the unit of reward
FLOOR = 2.5  # a well is worth no less than this many spreads below the last that would be chosen
# The charges for levels and for pairs of levels, with results to go by and without.
INFORMED = 0.1, 0.005
BLIND = 1.0, 0.25

Arrangement = dict[str, ChosenWell]


@dataclass(frozen=True, eq=False)
class BenchPlanner:
    """`free` is a plate that keeps every other rule. Its wells, zones and fixed wells are kept."""

    objective: Objective
    free: Arrangement

    @cached_property
    def doser(self) -> Doser:
        return Doser(procedure_of(self.objective.now.spec))

    def effort(self, layout: Mapping[str, ChosenWell]) -> Effort:
        conditions = self.objective.now.space.decode(np.array([e.row for e in layout.values()]))
        return effort_for(self.doser, list(map(Well, layout, conditions)))

    @cached_property
    def grid_actions(self) -> int:
        """About the fewest that a full plate takes: those of a strict grid."""
        problem = self._problem
        return int(min(Pipetting.best_for(problem, x).energy(x).actions for x in self._grids))

    @property
    def usual_budget(self) -> int:
        """Enough for a plate that is well clear of a strict grid."""
        return ceil(max(ACTIONS_PER_WELL * len(self.free), ABOVE_A_GRID * self.grid_actions))

    def planned(self) -> Arrangement:
        """The plate that the campaign file asks for. Only a stated limit leaves wells empty."""
        dosing = self.doser.procedure.dosing
        if dosing.max_actions is not None:
            return self.within(dosing.max_actions)
        return self._annealed(self.usual_budget) if (dosing.channels or 1) > 1 else self.free

    def within(self, budget: int) -> Arrangement:
        """The best plate found that takes no more actions, with fewer wells if it must."""
        layout = self._annealed(budget)
        order = sorted(layout, key=lambda w: (not layout[w].fixed, well_position(w)[::-1]))
        replicated = {e.row.tobytes(): w for w, e in layout.items() if e.role is Role.EXPERIMENT}
        while (actions := self.effort(layout).actions) > budget:
            if len(order) == 1 or layout[order[-1]].fixed:
                least = f"the smallest plate takes {actions} actions, and max_actions is {budget}"
                raise PlatewiseError(f"{least}; raise it")
            gone = set(order[-max(1, (actions - budget) // 16) :][-(len(order) - 1) :])
            gone |= {w for w in order if replicated.get(layout[w].row.tobytes()) in gone}
            order = [well for well in order if well not in gone or layout[well].fixed]
            layout = {well: layout[well] for well in layout if well in order}
        return layout

    def _annealed(self, budget: int) -> Arrangement:
        actions = self.effort(self.free).actions
        if actions <= budget or not self._chosen or not self._problem.free:
            return self.free
        rng = np.random.default_rng(self.objective.now.seed)
        found = anneal(self._problem, self._grids, budget, rng)
        if found is None or found[0].actions >= actions:
            return self.free
        layout, problem = dict(self._placed), self._problem
        for n, well in enumerate(layout):
            if problem.movable[n]:
                role = Role.EXPERIMENT if problem.leader[n] == n else Role.REPLICATE
                layout[well] = ChosenWell(problem.menu.rows[found[1][n]], role=role)
        return layout

    @cached_property
    def _held(self) -> set[str]:
        """The free plate's fixed wells, and its best conditions if only those have replicates."""
        few = self.objective.now.spec.plate.replicated is not None
        copied = {e.row.tobytes() for e in self.free.values() if e.role is Role.REPLICATE and few}
        return {w for w, e in self.free.items() if e.fixed or e.row.tobytes() in copied}

    @cached_property
    def _placed(self) -> Arrangement:
        """The same with those wells last in their cells, where they break the fewest strokes."""
        cells = defaultdict(list)
        for well in sorted(self.free, key=lambda well: well_position(well)[::-1]):
            if not self.free[well].well:
                cells[self.free[well].cell].append(well)
        layout = dict(self.free)
        for wells in cells.values():
            entries = (self.free[well] for well in sorted(wells, key=self._held.__contains__))
            layout.update(zip(wells, entries, strict=True))
        return layout

    @cached_property
    def _chosen(self) -> list[int]:
        held = {id(self.free[well]) for well in self._held}
        return [n for n, entry in enumerate(self._placed.values()) if id(entry) not in held]

    @cached_property
    def _problem(self) -> LayoutProblem:
        now, entries = self.objective.now, list(self._placed.values())
        rows, movable = np.array([entry.row for entry in entries]), np.zeros(len(entries) + 1, bool)
        movable[self._chosen] = True
        selector, informed = selector_of(self.objective, ()), bool(self.objective.fitted.models)
        ideal = rows[movable[:-1]] if self._chosen else rows
        menu = Menu.of(now, selector, ideal, rows[~movable[:-1]])
        features, singles = menu.features(menu.options)
        wanted = menu.features(menu.numbered(np.unique(ideal, axis=0), now.space.layout.slots))[0]
        target = np.bincount(wanted.ravel(), minlength=features.max() + 1).astype(float)
        for_levels, for_pairs = INFORMED if informed and not now.spec.substrates else BLIND
        weight = for_levels / (target + 2)
        target[singles:], weight[singles:] = 0, for_pairs * 96 / max(96, len(ideal))
        index = {well: n for n, well in enumerate(self._placed)}
        lines = [
            np.array(
                [[index.get(w, len(index)) for w in line] for line in way if index.keys() & line]
            )
            for way in lines_of(now.spec.plate.format)
        ]
        return LayoutProblem(
            menu=menu,
            work=Work.of(now, menu, self.doser),
            channels=self.doser.procedure.dosing.channels or 1,
            lines=(lines[0], lines[1]),
            leader=self._leaders(),
            movable=movable,
            free=[f for f, size in enumerate(menu.sizes) if size > 1 and f not in now.rules.zoned],
            reward=_reward(menu, len(ideal), informed),
            features=features,
            target=target,
            weight=weight,
        )

    def _leaders(self) -> np.ndarray:
        """Replicates stand below each other, within their cell."""
        plate, wells = self.objective.now.spec.plate, list(self._placed)
        copies = plate.replicates if plate.replicated is None else 1
        leader, cells = np.arange(len(wells) + 1), defaultdict(list)
        for n in sorted(self._chosen, key=lambda n: well_position(wells[n])[::-1]):
            cells[self._placed[wells[n]].cell].append(n)
        for members in cells.values():
            leader[members] = np.repeat(members[::copies], copies)[: len(members)]
        return leader

    @cached_property
    def _grids(self) -> list[np.ndarray]:
        """States in which each free factor is constant down the columns, or along half rows."""
        now, problem, menu = self.objective.now, self._problem, self._problem.menu
        rng = np.random.default_rng(now.seed)
        options = menu.numbered(
            np.array([e.row for e in self._placed.values()]), now.space.layout.slots
        )
        counts = {
            f: np.bincount(options[self._chosen, f], minlength=menu.sizes[f])[: menu.sizes[f]]
            for f in problem.free
        }
        fixed = prod(menu.sizes) + np.cumsum(~problem.movable) - 1
        states = []
        for ways in _directions(counts, rng):
            for f, way in ways.items():
                lines = problem.lines[way]
                lines = lines.reshape(-1, lines.shape[1] // 2) if lines.shape[1] > 8 else lines
                shares = np.cumsum(counts[f] + 1e-3)
                levels = np.searchsorted(
                    shares, (np.arange(len(lines)) + 0.5) / len(lines) * shares[-1]
                )
                spread = np.zeros(len(problem.leader), dtype=int)
                spread[lines] = rng.permutation(levels)[:, None]
                options[:, f] = spread[:-1]
            state = np.append(options.clip(max=np.array(menu.sizes) - 1) @ menu.strides, 0)
            states.append(np.where(problem.movable, state, fixed)[problem.leader])
        return states


def _directions(
    counts: Mapping[int, np.ndarray], rng: np.random.Generator
) -> Iterator[dict[int, int]]:
    """Ways to share the factors between columns and rows, with about as much in each."""
    variety = {f: np.log((n.sum() + 1e-9) ** 2 / (n @ n + 1e-9)) for f, n in counts.items()}
    for start in range(STARTS):
        load, ways = Counter({start % 2: -1e-6, 1 - start % 2: 0.0}), {}
        luck = {f: rng.random() * (start > 1) for f in variety}
        for f in sorted(variety, key=lambda f: -variety[f] - 2 * luck[f]):
            ways[f] = min(load, key=load.__getitem__)
            load[ways[f]] += variety[f]
        yield ways


def _reward(menu: Menu, wells: int, informed: bool) -> np.ndarray:
    """Scores from that of the ideal plate's last well, in spreads of the contenders."""
    best = np.sort(menu.score[menu.open])[::-1][: CONTENDERS * wells]
    if not len(best):
        return np.zeros(len(menu.score))
    gap = np.where(menu.open, menu.score - best[min(wells, len(best)) - 1], 0)
    if not informed:  # the ideal plate leans towards any prior already
        return (0.3 * gap).clip(-10 * FLOOR)
    return (gap / (best.std() + 1e-9)).clip(-FLOOR)
