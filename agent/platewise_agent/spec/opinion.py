"""`prefer` and `avoid`: what the chemist expects of a factor's levels."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from platewise_agent.core.conditions import Level, level_text
from platewise_agent.core.wording import listed
from platewise_agent.spec.forbid import Clause, rule_faults, spelt_out
from platewise_agent.spec.section import Section

if TYPE_CHECKING:
    from platewise_agent.spec.factors import FactorSpec

Strength = Literal["weak", "moderate", "strong"]


class Opinion(Section):
    """The keys of a factor that state an opinion. Unlike `forbid`, it rules nothing out."""

    prefer: Clause | None = None
    avoid: Clause | None = None
    strength: Strength = "moderate"

    @property
    def opinions(self) -> dict[str, Clause]:
        """Those of `prefer` and `avoid` that are given."""
        stated = {"prefer": self.prefer, "avoid": self.avoid}
        return {key: clause for key, clause in stated.items() if clause is not None}


def leaning(factor: "FactorSpec", levels: tuple[Level, ...]) -> list[int]:
    """For each level, 1 if it is preferred, -1 if it is avoided, and else 0."""
    meant = {key: _meant(factor, one, levels) for key, one in factor.opinions.items()}
    preferred, avoided = (meant.get(key, set()) for key in ("prefer", "avoid"))
    return [(level in preferred) - (level in avoided) for level in levels]


def opinion_text(factor: "FactorSpec") -> str:
    """`prefers XPhos and SPhos, avoids PPh3`, or `prefers 60 to 80 °C`."""
    return ", ".join(f"{key}s {_text(factor, one)}" for key, one in factor.opinions.items())


def opinion_faults(name: str, factor: "FactorSpec") -> Iterator[str]:
    """Opinions on levels that the factor lacks, or that contradict each other."""
    meant = {}
    for key, clause in factor.opinions.items():
        faults = [] if _span(factor, clause) else [*rule_faults({name: clause}, {name: factor})]
        meant[key] = set() if faults else _meant(factor, clause, factor.levels)
        if not faults and not meant[key]:
            faults = [f"no level is {_text(factor, clause)}; widen it, or remove it"]
        yield from (f"factors.{name}.{key}: {fault}" for fault in faults)
    both = meant.get("prefer", set()) & meant.get("avoid", set())
    # A mixture of a preferred and an avoided solvent is neither.
    if names := [level_text(x) for x in factor.levels if x in both and len(factor.parts(x)) < 2]:
        yield f"factors.{name}: prefer and avoid both hold {listed(names, 5)}; keep one"
    if factor.strength != "moderate" and not factor.opinions:
        yield f"factors.{name}.strength: is that of an opinion; add prefer or avoid"


def _span(factor: "FactorSpec", clause: Clause) -> tuple[float, float] | None:
    """On a `range`, two numbers are the ends of a span, as in `range` itself."""
    ends = [level for level in clause.levels or () if isinstance(level, float)]
    if factor.range is None or not len(ends) == len(clause.levels or ()) == 2:
        return None
    return min(ends), max(ends)


def _meant(factor: "FactorSpec", clause: Clause, levels: tuple[Level, ...]) -> set[Level]:
    if span := _span(factor, clause):
        return {x for x in levels if isinstance(x, float) and span[0] <= x <= span[1]}
    return set(filter(spelt_out({"": clause}, {"": factor})[""].matches, levels))


def _text(factor: "FactorSpec", clause: Clause) -> str:
    limits = {"above": clause.above, "below": clause.below}
    words = [f"{side} {level_text(x)}" for side, x in limits.items() if x is not None]
    if span := _span(factor, clause):
        words = [" to ".join(map(level_text, span))]
    words = words or [*map(level_text, clause.levels or clause.classes)]
    return f"{listed(words, 4)} {factor.unit}".rstrip()
