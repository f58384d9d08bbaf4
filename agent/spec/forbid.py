"""`[[forbid]]`: conditions that are never proposed."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

from pydantic import model_validator

from agent.conditions import Level, level_text
from agent.errors import nearest
from agent.spec.factors import FactorSpec
from agent.spec.section import Number, Section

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


def rule_faults(rule: Rule, factors: Mapping[str, FactorSpec | None]) -> Iterator[str]:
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
                elif level not in factor.levels:
                    remedy = nearest(level_text(level), map(level_text, factor.levels))
                    yield f"{level_text(level)!r} is not a level of {name}; {remedy}"
