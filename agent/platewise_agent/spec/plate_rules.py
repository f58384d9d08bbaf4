"""Which part of a plate has one level of a factor, and rules that contradict each other."""

from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from platewise_agent.core.conditions import Level, level_text
from platewise_agent.core.errors import nearest
from platewise_agent.spec.forbid import rule_faults
from platewise_agent.spec.plate import Pin

if TYPE_CHECKING:
    from platewise_agent.spec.campaign import Spec


def stated_levels(spec: "Spec", pin: Pin) -> dict[str, Level]:
    """The levels that a control or a pinned condition states, as they are stored."""
    return {name: spec.factors[name].level_of(level) for name, level in pin.condition.items()}


def unknown_factors(plate: Mapping[str, Any], factors: Collection[str]) -> Iterator[str]:
    """The names in `[plate]`, as it was written, that are no factors."""
    for key in ("same", "max_levels", "stocks"):
        names = plate.get(key) or ()
        for name in names if isinstance(names, list | tuple | dict) else [names]:
            if isinstance(name, str) and name not in factors:
                yield f"plate.{key}: {name!r} is not a factor; {nearest(name, factors)}"


def plate_faults(spec: "Spec") -> Iterator[str]:
    """What the file alone shows to be wrong with its rules for plates."""
    plate, factors = spec.plate, spec.factors
    for name in factors:
        yield from _factor_faults(spec, name)
    scopes = {spec.scope(name) for name in factors}
    if plate.replicates > 1 and {"row", "column"} <= scopes:
        yield (
            "plate.replicates: with one factor per row and another per column, a well has no"
            " place for its replicate; remove one of the three"
        )
    for key, pins in (("controls", plate.controls), ("pinned", plate.pinned)):
        for number, pin in enumerate(pins, start=1):
            for name, level in pin.condition.items():
                if fault := level_fault(spec, name, level):
                    yield f"plate.{key} (item {number}): {fault}"


def _factor_faults(spec: "Spec", name: str) -> Iterator[str]:
    factor, plate = spec.factors[name], spec.plate
    if name in plate.same and factor.per not in (None, "plate"):
        yield f'plate.same: {name} is also per = "{factor.per}"; remove one of the two'
    if factor.per == "block" and not plate.blocks:
        yield f'factors.{name}.per: say where the blocks are, as plate.blocks = ["A1:H6", "A7:H12"]'
    if factor.numeric and name in (plate.stocks or ()):
        yield f"plate.stocks: {name} is a number, and has no stocks; remove it"
    fewest = (factor.choose or factor.mix or (1,))[0]
    if fewest > plate.max_levels.get(name, fewest):
        yield (
            f"plate.max_levels: a well takes {fewest} levels of {name}, and a plate may hold"
            f" {plate.max_levels[name]}; change one"
        )
    if factor.only_with:
        faults = list(rule_faults(factor.only_with, spec.factors))
        for other in factor.only_with:
            if other == name:
                faults.append("names the factor itself; name the one that it depends on")
            elif other in spec.factors and spec.factors[other].choose:
                faults.append(f"{other} is a set; use [[forbid]], or a factor without choose")
        yield from (f"factors.{name}.only_with: {fault}" for fault in faults)


def level_fault(spec: "Spec", name: str, written: Level) -> str:
    """Why a factor does not offer this level, or the empty text."""
    if (factor := spec.factors.get(name)) is None:
        return f"{name!r} is not a factor; {nearest(name, spec.factors)}"
    try:
        level = factor.level_of(written)
    except ValueError as error:
        return str(error)
    if isinstance(level, tuple) and factor.choose is None:
        return f"give one level of {name}, without square brackets"
    members = level if isinstance(level, tuple) else (level,)
    for member in members:
        if factor.numeric == isinstance(member, str):
            how = "without" if factor.numeric else "in"
            return f"write {name}'s level {level_text(member)} {how} quotes"
        if member not in factor.levels:
            remedy = nearest(level_text(member), map(level_text, factor.levels))
            return f"{level_text(member)!r} is not a level of {name}; {remedy}"
    fewest, most = factor.choose or (1, 1)
    return "" if fewest <= len(members) <= most else f"give {fewest} to {most} levels of {name}"
