"""The cost of a well. It is worked out, never measured, so a new price needs no experiment."""

import math
import re
from collections.abc import Iterator

from platewise_agent.core.conditions import Condition, Level, snap
from platewise_agent.core.errors import nearest
from platewise_agent.spec import FactorSpec, Spec
from platewise_agent.spec.cost import COST
from platewise_agent.tables import heading_key, parse_number, split_unit
from platewise_agent.tables.numbers import decimal_marks

_CURRENCY = re.compile(r"^([$€£¥]|USD|EUR|GBP|CHF) ?| ?([$€£¥]|USD|EUR|GBP|CHF)$")


class Prices:
    """Today's prices: those in `[cost]`, and else those in a reagent list's `price` column."""

    def __init__(self, spec: Spec) -> None:
        assert spec.cost is not None
        self._factors, self._cost = spec.factors, spec.cost
        self.by_factor: dict[str, dict[str, float] | float] = {}
        self.faults: list[str] = []
        self.currencies: set[str] = set()
        for name, factor in spec.factors.items():
            stated = spec.cost.prices.get(name, {})
            if not isinstance(stated, dict):
                self.by_factor[name] = stated
            elif found := self._charged(name, self._listed(name, factor) | stated):
                self.by_factor[name] = found

    def of(self, condition: Condition) -> float:
        """The cost of one well, or NaN if it holds a retired level that has no price."""
        total = 0.0
        for name in self.by_factor:
            if price := self.price(name, condition[name]):
                by = self.scaled_by(name)
                total += price * (self.scale(name, condition[by]) if by else 1)
        return snap(total)

    def price(self, name: str, level: Level) -> float:
        """Of one level, before it is scaled. A mixture costs the sum of its shares."""
        prices, factor = self.by_factor[name], self._factors[name]
        if not isinstance(prices, dict):
            return prices * level if isinstance(level, float) else math.nan
        return sum(
            share * prices.get(part, math.nan if factor.adds(part) else 0.0)
            for part, share in factor.parts(level).items()
        )

    def scaled_by(self, name: str) -> str | None:
        """The numeric factor that says how much of this one a well takes."""
        return self._cost.times.get(name) or self._cost.over.get(name)

    def scale(self, name: str, amount: Level) -> float:
        if not isinstance(amount, float) or (name in self._cost.over and not amount):
            return math.nan
        return 1 / amount if name in self._cost.over else amount

    def _charged(self, name: str, prices: dict[str, float]) -> dict[str, float]:
        if not (charges := self._cost.classes.get(name)):
            return prices
        factor = self._factors[name]
        return {
            level: price + sum(x for key, x in charges.items() if key in factor.classes(level))
            for level, price in (prices or dict.fromkeys(factor.names, 0.0)).items()
        }

    def _listed(self, name: str, factor: FactorSpec) -> dict[str, float]:
        cells = {
            level: cell
            for level, substance in (factor.substances or {}).items()
            for heading, cell in substance.columns.items()
            if heading_key(split_unit(heading)[0]) == "price"
        }
        for level, cell in cells.items():
            if sign := _CURRENCY.search(cell):
                self.currencies.add(sign[1] or sign[2])
                cells[level] = _CURRENCY.sub("", cell, count=1)
        marks, prices = decimal_marks(cells.values()), {}
        for level, cell in cells.items():
            try:
                prices[level] = parse_number(cell, min(marks) if len(marks) == 1 else "")
                if prices[level] < 0:
                    raise ValueError("is negative; correct it")
            except ValueError as error:
                prices[level] = math.nan
                self.faults.append(f"factors.{name}: the price of {level}: {error}")
        return prices


def price_faults(spec: Spec) -> Iterator[str]:
    """Prices that are missing, or that name what the campaign lacks."""
    assert spec.cost is not None
    cost, factors, prices = spec.cost, spec.factors, Prices(spec)
    yield from prices.faults
    if len(prices.currencies) > 1:
        signs = " and ".join(sorted(prices.currencies))
        yield f"cost: the reagent lists have prices in {signs}; write them all in one currency"
    for name in (*factors, *spec.targets):
        if name.casefold() == COST:
            yield f"cost: it is worked out from prices, so rename or remove the other {name!r}"
    if not prices.by_factor:
        yield "cost: nothing has a price; add prices, or a column 'price' to a reagent list"
    for name in cost.prices.keys() - factors.keys():
        yield f"cost.prices: {name!r} is not a factor; {nearest(name, factors)}"
    for name in cost.classes:
        if name not in factors or not factors[name].solvents:
            remedy = nearest(name, [other for other in factors if factors[other].solvents])
            yield f"cost.classes: {name!r} is not a factor with known solvents; {remedy}"
    for name, found in prices.by_factor.items():
        factor = factors[name]
        if factor.numeric == isinstance(found, dict):
            form = "one number, the price of a unit" if factor.numeric else "{ name = price, ... }"
            yield f"cost.prices.{name}: write it as {form}"
        # A price for a name that is not a level is no fault: it may be of a retired one.
        known = found if isinstance(found, dict) else factor.names
        if missing := [x for x in factor.names if x not in known and factor.adds(x)]:
            yield f"cost.prices.{name}: no price for {', '.join(missing[:20])}; add one"
    numbers = [name for name, factor in factors.items() if factor.numeric]
    for key, scales in (("times", cost.times), ("over", cost.over)):
        for name, by in scales.items():
            if name not in prices.by_factor:
                yield f"cost.{key}: {name!r} has no prices; {nearest(name, prices.by_factor)}"
            elif by not in numbers or by == name:
                yield f"cost.{key}.{name}: name another numeric factor; {nearest(by, numbers)}"
            elif min(map(float, factors[by].levels)) < 0 or (
                key == "over" and 0 in factors[by].levels
            ):
                yield f"cost.{key}.{name}: {by} is no amount, as it is not above 0; remove the line"
            elif key == "over" and name in cost.times:
                yield f"cost.over: {name} is in times too; remove one of the two"
