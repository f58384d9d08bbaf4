"""A plate in the making, which takes a well only if every rule still holds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from platewise_agent.domain.plates import Role
from platewise_agent.proposer.constraints.grid import FREE, Grid
from platewise_agent.proposer.constraints.rules import Item, Needs, Rules


def exempt(needs: Needs, grid: Grid) -> Needs:
    """A control's needs: it is dosed by itself, whatever its row and column hold."""
    pairs = zip(needs.levels, grid.scopes, strict=True)
    return needs._replace(levels=tuple(FREE if per in ("row", "column") else x for x, per in pairs))


@dataclass(frozen=True, eq=False)
class ChosenWell:
    """One well: its row, and the `cell` or even the `well` that it goes in."""

    row: np.ndarray
    needs: Needs = Needs((), (), ())  # noqa: RUF009 (a tuple)
    role: Role = Role.EXPERIMENT
    reason: str = ""
    cell: int | None = None
    well: str | None = None

    @property
    def fixed(self) -> bool:
        """Whether it is on the plate for a reason of its own, and not the optimizer's."""
        return bool(self.reason)


class PartialPlate:
    """The first `fixed` entries are not the optimizer's to take back.

    Only a `wide` draft uses wells beyond the first `size`, as when rows cannot all be filled.
    """

    def __init__(self, rules: Rules, wide: bool = False) -> None:
        self.rules, self.grid = rules, rules.grid
        self.entries: list[ChosenWell] = []
        self.fixed = 0
        self.room = self.grid.room(None if wide else rules.plate.size)
        self.levels = self.grid.given.copy()
        self.items: set[Item] = set()
        self._counts: Counter[str] = Counter()
        self._taken: dict[str, float] = defaultdict(float)
        self._replicated = 0

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def free(self) -> int:
        return self.rules.plate.size - len(self)

    @property
    def rows(self) -> np.ndarray:
        slots = sum(self.rules.space.layout.widths)
        return np.array([entry.row for entry in self.entries], dtype=int).reshape(-1, slots)

    @property
    def wanted(self) -> int:
        """How many more conditions would fill the plate, with their replicates."""
        plate = self.rules.plate
        groups = -(-self.free // plate.replicates)
        if plate.replicated is None:
            return groups
        extra = (plate.replicated - self._replicated) * (plate.replicates - 1)
        return max(groups, self.free - extra)

    def broken(self, needs: Needs, well: str | None = None) -> Iterator[str]:
        """The names of the rules that one more well would break, anywhere or in this place."""
        yield from self._beyond_limits(needs)
        if self._cell(needs, only := self.grid.cell_of[well] if well else None) is None:
            clashes = self._clashes(needs)[self.room > 0 if only is None else [only]].any(axis=0)
            yield from map(self.rules.zone_rule, np.flatnonzero(clashes).tolist())

    def fits(self, rows: np.ndarray) -> list[bool]:
        """Which rows would each keep to the caps and amounts."""
        return [n is not None and not any(self._beyond_limits(n)) for n in self.rules.needs(rows)]

    def add(self, entry: ChosenWell) -> bool:
        """Take a well if it fits."""
        if not self.free or any(self._beyond_limits(entry.needs)):
            return False
        cell = self._cell(entry.needs, self.grid.cell_of[entry.well] if entry.well else entry.cell)
        if cell is None:
            return False
        self.room[cell] -= 1
        for zone, level in zip(self.grid.zones[cell].tolist(), entry.needs.levels, strict=True):
            if level != FREE:
                self.levels[zone] = level
        for item in entry.needs.items:
            self._counts[item[0]] += item not in self.items
            self.items.add(item)
        for name, amount, _ in entry.needs.amounts:
            self._taken[name] += amount
        self.entries.append(replace(entry, cell=cell))
        return True

    def add_all(self, entries: Sequence[ChosenWell]) -> list[str]:
        """Take all of some wells or none, and name the rules that stand in the way."""
        trial = copy(self)
        for name in ("entries", "room", "levels", "items", "_counts", "_taken"):
            setattr(trial, name, copy(getattr(self, name)))
        for entry in entries:
            if not trial.add(entry):
                broken = trial.broken(entry.needs, entry.well)
                return [*dict.fromkeys(broken)] or ["the plate's other wells"]
        vars(self).update(vars(trial))
        return []

    def add_experiment(self, row: np.ndarray, needs: Needs | None) -> bool:
        """Take a new condition if it fits, with as many of its replicates as do."""
        if needs is None or not self.add(ChosenWell(row, needs)):
            return False
        plate = self.rules.plate
        if plate.replicated is None or self._replicated < plate.replicated:
            copies = [
                self.add(ChosenWell(row, needs, Role.REPLICATE)) for _ in range(1, plate.replicates)
            ]
            self._replicated += any(copies)
        return True

    def keeping(self, experiments: Iterable[ChosenWell]) -> "PartialPlate":
        """A wide draft with the fixed wells, and these others, where they are now."""
        draft = PartialPlate(self.rules, wide=True)
        draft.fixed = self.fixed
        for entry in (*self.entries[: self.fixed], *experiments):
            draft.add(entry)
        copies = (e for e in draft.entries[self.fixed :] if e.role is Role.REPLICATE)
        draft._replicated = len({entry.row.tobytes() for entry in copies})
        return draft

    def _beyond_limits(self, needs: Needs) -> Iterator[str]:
        new = [item[0] for item in needs.items if item not in self.items]
        for cap in new:
            if self._counts[cap] + new.count(cap) > self.rules.caps[cap]:
                yield cap
        for name, amount, available in needs.amounts:
            if self._taken[name] + amount > available + 1e-9:
                yield name

    def _clashes(self, needs: Needs) -> np.ndarray:
        held, levels = self.levels[self.grid.zones], np.array(needs.levels, dtype=int)
        return (held != levels) & (held != FREE) & (levels != FREE)

    def _cell(self, needs: Needs, only: int | None) -> int | None:
        """The cell with room that binds the fewest zones to a level."""
        fits = np.flatnonzero((self.room > 0) & ~self._clashes(needs).any(axis=1))
        if only is not None:
            return only if only in fits else None
        if len(fits) < 2:
            return int(fits[0]) if len(fits) else None
        return int(fits[(self.levels[self.grid.zones[fits]] == FREE).sum(axis=1).argmin()])
