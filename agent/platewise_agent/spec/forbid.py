"""`[[forbid]]`: conditions that are never proposed."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

from pydantic import field_validator, model_validator

from platewise_agent.chemistry.solvents import Chem21, Ich
from platewise_agent.core.conditions import Condition, Level, level_text
from platewise_agent.core.errors import nearest
from platewise_agent.core.wording import listed
from platewise_agent.spec.section import Number, Section

if TYPE_CHECKING:
    from platewise_agent.spec.campaign import Spec
    from platewise_agent.spec.factors import FactorSpec

MAX_RULES = 2000


class Clause(Section):
    """One line of a rule: some levels, or the numbers strictly above and below limits.

    It may name solvents by their classes instead, and then matches once it is `spelt_out`.
    """

    levels: tuple[str | Number, ...] | None = None
    above: Number | None = None
    below: Number | None = None
    chem21: tuple[Chem21, ...] = ()
    ich: tuple[Ich, ...] = ()

    @property
    def classes(self) -> tuple[str, ...]:
        return (*self.chem21, *self.ich)

    def matches(self, level: Level) -> bool:
        """Whether a level meets this line. A set does if any of its members does."""
        if isinstance(level, tuple):
            return any(map(self.matches, level))
        if self.levels is not None or self.classes:
            return level in (self.levels or ())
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

    @field_validator("above", "below", mode="before")
    @classmethod
    def _no_factor(cls, limit: Any) -> Any:
        if isinstance(limit, str) and limit[:1].isalpha():
            raise ValueError(
                'should be a number; to compare two factors, write [[require]] rule = "a >= b"'
            )
        return limit

    @field_validator("chem21", "ich", mode="before")
    @classmethod
    def _short_classes(cls, classes: Any) -> Any:
        each = classes if isinstance(classes, list | tuple) else [classes]
        return [f"class {x}" if x in (1, 2, 3) else str(x).casefold() for x in each]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.classes:
            if self.levels or self.above is not None or self.below is not None:
                raise ValueError("give classes of solvents or levels, not both; write two rules")
            return self
        if bool(self.levels) == (self.above is not None or self.below is not None):
            raise ValueError("give a list of levels, or { above = ... } or { below = ... }")
        if self.above is not None and self.below is not None and self.above >= self.below:
            raise ValueError("no number is both above and below these; write two rules")
        return self


Rule = dict[str, Clause]


def breaks(rule: Rule, levels: Condition) -> bool:
    """Whether a condition, or a part of one, meets every line of a rule that is `spelt_out`."""
    return all(name in levels and clause.matches(levels[name]) for name, clause in rule.items())


def rule_faults(rule: Rule, factors: Mapping[str, "FactorSpec | None"]) -> Iterator[str]:
    """What a rule names that the factors lack. A factor given as None is not looked into."""
    if not rule:
        yield "is empty, so it would forbid everything; name a factor"
    for name, clause in rule.items():
        if name not in factors:
            yield f"{name!r} is not a factor; {nearest(name, factors)}"
        elif (factor := factors[name]) is not None:
            if clause.classes:
                if not factor.solvents:
                    yield f"{name} has no solvent whose classes are known; list its levels"
            elif clause.levels is None and not factor.numeric:
                yield f"{name} is not a number, so it has no above or below; list its levels"
            for level in clause.levels or ():
                if factor.numeric == isinstance(level, str):
                    how = "without" if factor.numeric else "in"
                    yield f"write {name}'s level {level_text(level)} {how} quotes"
                elif level not in factor.levels and not _mixtures_meant(level, factor):
                    remedy = nearest(level_text(level), map(level_text, factor.levels))
                    yield f"{level_text(level)!r} is not a level of {name}; {remedy}"


def spelt_out(rule: Rule, factors: Mapping[str, "FactorSpec"]) -> Rule:
    """A rule in which the name of a solvent stands for every mixture that holds it.

    A class stands for every solvent in it.
    """
    lines = dict(rule)
    for name, clause in rule.items():
        if clause.classes:
            factor = factors[name]
            held = {one for one in factor.names if {*factor.classes(one)} & {*clause.classes}}
            levels = tuple(level for level in factor.listed if held & factor.parts(level).keys())
            lines[name] = Clause.model_construct(levels=levels)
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


def unclassified(spec: "Spec") -> Iterator[str]:
    """Warnings of solvents that slip past a rule on classes, because they have none."""
    for number, rule in enumerate(spec.forbid, start=1):
        for name, clause in rule.items():
            factor = spec.factors[name]
            for classes, none in ((clause.chem21, "unranked"), (clause.ich, "unlisted")):
                found = [x for x in factor.names if none in factor.classes(x) and x != "water"]
                if classes and none not in classes and found:
                    allowed = f"forbid (item {number}) allows {listed(found)}, with no known class"
                    yield f'{allowed}; add "{none}" to the rule to leave such solvents out'


def _mixtures_meant(written: Level, factor: "FactorSpec") -> list[str | float]:
    if factor.mix is not None:
        with suppress(ValueError):
            meant = factor.level_of(written)
            return [x for x in factor.listed if x == meant or meant in factor.parts(x)]
    return []
