"""A campaign's rules for plates, as what each condition needs and what a plate can give."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from math import comb, prod
from typing import NamedTuple

import numpy as np

from platewise_agent.core.conditions import Condition, Level, level_text
from platewise_agent.domain.history import History
from platewise_agent.dosing.supplies import supplies_of
from platewise_agent.proposer.constraints.grid import Grid
from platewise_agent.space import Space, row_keys
from platewise_agent.space.feasible import FeasibleSet
from platewise_agent.spec import Spec
from platewise_agent.spec.kits import Kit

Item = tuple[str, str]
"""One of the things that a cap counts: the cap's name, and a level or a stock."""


class Needs(NamedTuple):
    """`levels` numbers the level of each zoned factor. `amounts` are (name, taken, available)."""

    levels: tuple[int, ...]
    items: tuple[Item, ...]
    amounts: tuple[tuple[str, float, float], ...]


class Rules:
    """`zoned` are the factors with one level in some part of the plate, and `wide` those of them
    with one in all of it. `caps` gives the most items of each kind, under the rule's own name.
    """

    def __init__(self, spec: Spec, space: Space, history: History) -> None:
        self.spec, self.plate, self.space = spec, spec.plate, space
        self.names = list(spec.factors)
        self._numbers: dict[Level, int] = {}
        self.kit = kit = self.plate.kit[0] if len(self.plate.kit) == 1 else None
        mapped = kit.factors if kit and kit.at else ()
        scopes: dict[int, str] = {self.names.index(name): "kit" for name in mapped}
        scopes |= {
            f: per
            for f, name in enumerate(self.names)
            if (per := spec.scope(name)) != "well" and self._choices(f, None) > 1
        }
        self.zoned = list(scopes)
        self.wide = [f for f, per in scopes.items() if per == "plate"]
        numbers = {
            n: {well: self._number(vials.levels[name]) for well, vials in kit.at.items()}
            for n, name in enumerate(mapped)
            if kit
        }
        self.supplies = supplies_of(spec, history.deck)
        by_column = bool(self.supplies and self.supplies.by_column)
        self.grid = Grid(spec.plate, list(scopes.values()), numbers, by_column)
        self._vials_left = _vials_left(kit, history) if kit and not kit.at else {}
        self._level_caps = {
            name: f"max_levels ({name} = {most})" for name, most in self.plate.max_levels.items()
        }
        self.caps = {cap: self.plate.max_levels[name] for name, cap in self._level_caps.items()}
        self._stock_cap = f"max_stocks = {self.plate.max_stocks}"
        self._stocked: list[str] = []
        if self.plate.max_stocks is not None:
            self.caps[self._stock_cap] = self.plate.max_stocks
            self._stocked = [*(self.plate.stocks or self._named)]
        racks = self.supplies.racks if self.supplies else {}
        self._rack_caps = {rack: f"the {most} places in {rack}" for rack, most in racks.items()}
        self.caps |= {cap: racks[rack] for rack, cap in self._rack_caps.items()}
        self.left = {name: _wells_left(spec, name, history) for name in self._limited}
        self._needs: dict[bytes, Needs | None] = {}

    @property
    def _named(self) -> list[str]:
        return [name for name, factor in self.spec.factors.items() if not factor.numeric]

    @property
    def _limited(self) -> list[str]:
        return [name for name, factor in self.spec.factors.items() if factor.max_wells]

    @cached_property
    def capped(self) -> list[int]:
        """The factors whose levels may bring items."""
        stocked = self._named if self.supplies and self.caps else self._stocked
        return [f for f, name in enumerate(self.names) if name in (*self._level_caps, *stocked)]

    def encoded(self, levels: Condition) -> dict[int, tuple[int, ...]]:
        """The slots of some factors' levels."""
        stated = {self.names.index(name): level for name, level in levels.items()}
        widths = self.space.layout.widths
        return {f: tuple(self.space.factors[f].encode(x, widths[f])) for f, x in stated.items()}

    @cached_property
    def vials(self) -> list[dict[int, tuple[int, ...]]]:
        """The slots that each kind of vial in the kits fixes."""
        return [self.encoded(vials.levels) for kit in self.plate.kit for vials in kit.vials]

    def within(self, feasible: FeasibleSet) -> FeasibleSet:
        """A feasible without the reagents that are used up and what cannot be dosed."""
        keep = {}
        for name, left in self.left.items():
            factor = self.space.factors[self.names.index(name)]
            parts = map(factor.spec.parts, factor.levels[: factor.offered])
            keep[self.names.index(name)] = np.array([all(left.get(x, 1) for x in p) for p in parts])
        for f in self.vials[0] if self.vials else ():
            held = np.isin(np.arange(feasible.layout.sizes[f]), [v[f] for v in self.vials])
            keep[f] = held & keep.get(f, True)
        if self.supplies is None and not self.vials:
            return feasible.narrowed(keep)
        return feasible.narrowed(keep, lambda rows: [n is not None for n in self.needs(rows)])

    def needs(self, rows: np.ndarray) -> list[Needs | None]:
        """What each row needs, or None if it cannot be set up."""
        keys = row_keys(rows)
        new = [index for index, key in enumerate(keys) if key not in self._needs]
        for index, condition in zip(new, self.space.decode(rows[new]), strict=True):
            self._needs[keys[index]] = self._needs_of(condition)
        return [self._needs[key] for key in keys]

    def _needs_of(self, condition: Condition) -> Needs | None:
        items = [
            (cap, part)
            for name, cap in self._level_caps.items()
            for part in self._counted(name, condition[name])
        ]
        amounts = [
            (f"max_wells ({name} {part})", 1.0, float(left[part]))
            for name, left in self.left.items()
            for part in self.spec.factors[name].parts(condition[name])
            if part in left
        ]
        if self.plate.kit:
            vials = next(filter(None, (kit.vials_for(condition) for kit in self.plate.kit)), None)
            if vials is None or not (left_over := self._vials_left.get(vials.name, 1)):
                return None
            if self._vials_left:
                amounts.append((f"the kit's vials of {vials.name}", 1.0, float(left_over)))
        if self.supplies is None:
            items += [(self._stock_cap, stock) for stock in self._stocks(condition)]
        elif (draws := self.supplies.draws(condition)) is None:
            return None
        else:
            taken: dict[str, float] = {}
            for draw in draws:
                taken[draw.stock] = taken.get(draw.stock, 0) + draw.amount
            for stock, draw in {draw.stock: draw for draw in draws}.items():
                amounts.append((f"the volume of {stock}", taken[stock], draw.capacity))
                items += [(self._stock_cap, stock)] * (self._stock_cap in self.caps)
                if draw.rack in self._rack_caps:
                    items.append((self._rack_caps[draw.rack], stock))
        numbers = tuple(self._number(condition[self.names[f]]) for f in self.zoned)
        return Needs(numbers, tuple(items), tuple(amounts))

    def _number(self, level: Level) -> int:
        return self._numbers.setdefault(level, len(self._numbers))

    def _counted(self, name: str, level: Level) -> list[str]:
        factor = self.spec.factors[name]
        return [level_text(level)] if factor.numeric else [*factor.parts(level)]

    def _stocks(self, condition: Condition) -> Iterator[str]:
        for name in self._stocked:
            factor = self.spec.factors[name]
            yield from (f"{name} {x}" for x in factor.parts(condition[name]) if factor.adds(x))

    def zone_rule(self, index: int) -> str:
        """The name of the rule for the `index`th zoned factor."""
        name, per = self.names[self.zoned[index]], self.grid.scopes[index]
        if per == "kit":
            return "the kit's map"
        return f"same ({name})" if name in self.plate.same else f"one {name} per {per}"

    @cached_property
    def most_conditions(self) -> int:
        """No plate can hold more different conditions than this."""
        zones = {f: len(set(self.grid.zones[:, n].tolist())) for n, f in enumerate(self.zoned)}
        counts = [self._choices(f, self.plate.max_levels.get(n)) for f, n in enumerate(self.names)]
        return prod(min(count, zones.get(f, count)) for f, count in enumerate(counts))

    def _choices(self, f: int, cap: int | None) -> int:
        factor = self.space.factors[f]
        levels = factor.offered
        if cap is not None and factor.spec.mix is None:
            levels = min(levels, cap + (factor.spec.absent is not None))
        return sum(comb(levels, n) for n in range(factor.choose[0], factor.choose[1] + 1))


def _wells_left(spec: Spec, name: str, history: History) -> dict[str, int]:
    factor = spec.factors[name]
    used = Counter(part for one in history.dosed for part in factor.parts(one.get(name, ())))
    return {part: max(0, most - used[part]) for part, most in factor.max_wells.items()}


def _vials_left(kit: Kit, history: History) -> dict[str, int]:
    found = (kit.vials_for(one) for plate in history.kit_plates.get(kit.name, ()) for one in plate)
    used = Counter(vials.name for vials in found if vials)
    copies = 1 if kit.copies is None else kit.copies
    return {vials.name: max(0, copies * vials.count - used[vials.name]) for vials in kit.vials}
