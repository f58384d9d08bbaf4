"""`[[forbid]]`: conditions that are never proposed."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

from pydantic import model_validator

from platewise_agent.core.conditions import Level, level_text
from platewise_agent.core.errors import nearest
from platewise_agent.spec.section import Number, Section

if TYPE_CHECKING:
    from platewise_agent.spec.factors import FactorSpec

MAX_RULES = 2000


class Clause(Section):
    """One line of a rule: some levels, or the numbers strictly above and below limits."""

    levels: tuple[str | Number, ...] | None = None
    above: Number | None = None
    below: Number | None = None

    def matches(self, level: Level) -> bool:
        """Whether a level meets this line. A set does if any of its members does."""
        if isinstance(level, tuple):
            return any(map(self.matches, level))
        if self.levels is not None:
            return level in self.levels
        return (
            not isinstance(level, str)
            and (self.above is None or level > self.above)
            and (self.below is None or level < self.below)
        )

    @model_validator(mode="before")
    @classmethod
    def _from_levels(cls, data: Any) -> Any:
        if isinstance(data, dict | Clause):
            return data
        return {"levels": data if isinstance(data, list | tuple) else [data]}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.levels) == (self.above is not None or self.below is not None):
            raise ValueError("give a list of levels, or { above = ... } or { below = ... }")
        if self.above is not None and self.below is not None and self.above >= self.below:
            raise ValueError("no number is both above and below these; write two rules")
        return self


Rule = dict[str, Clause]


def rule_faults(rule: Rule, factors: Mapping[str, "FactorSpec | None"]) -> Iterator[str]:
    """What a rule names that the factors lack. A factor given as None is not looked into."""
    if not rule:
        yield "is empty, so it would forbid everything; name a factor"
    for name, clause in rule.items():
        if name not in factors:
            yield f"{name!r} is not a factor; {nearest(name, factors)}"
        elif (factor := factors[name]) is not None:
            if clause.levels is None and not factor.numeric:
                yield f"{name} is not a number, so it has no above or below; list its levels"
            for level in clause.levels or ():
                if factor.numeric == isinstance(level, str):
                    how = "without" if factor.numeric else "in"
                    yield f"write {name}'s level {level_text(level)} {how} quotes"
                elif level not in factor.levels and not _mixtures_meant(level, factor):
                    remedy = nearest(level_text(level), map(level_text, factor.levels))
                    yield f"{level_text(level)!r} is not a level of {name}; {remedy}"


def spelt_out(rule: Rule, factors: Mapping[str, "FactorSpec"]) -> Rule:
    """A rule in which the name of a solvent stands for every mixture that holds it."""
    lines = dict(rule)
    for name, clause in rule.items():
        if factors[name].mix is not None and clause.levels is not None:
            meant = [x for level in clause.levels for x in _mixtures_meant(level, factors[name])]
            lines[name] = Clause(levels=(*clause.levels, *meant))
    return lines


def implied_rules(name: str, factors: Mapping[str, "FactorSpec"]) -> Iterator[Rule]:
    """A factor's `only_with` as rules: absent where it does not apply, and only there."""
    factor = factors[name]
    if not factor.only_with:
        return
    applies = spelt_out(factor.only_with, factors)
    present = tuple(level for level in factor.levels if level != factor.absent)
    for other, clause in applies.items():
        unmet = tuple(level for level in factors[other].levels if not clause.matches(level))
        if unmet and present:
            yield {other: Clause(levels=unmet), name: Clause(levels=present)}
    if factor.absent is not None and factor.absent not in factor.listed:
        yield {**applies, name: Clause(levels=(factor.absent,))}


def _mixtures_meant(written: Level, factor: "FactorSpec") -> list[str | float]:
    if factor.mix is not None:
        with suppress(ValueError):
            meant = factor.level_of(written)
            return [x for x in factor.listed if x == meant or meant in factor.parts(x)]
    return []
