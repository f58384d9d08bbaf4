"""`[[require]]`: a linear rule between numeric factors. It is parsed, and never run."""

import ast
import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from pydantic import Field

from platewise_agent.core.conditions import Condition
from platewise_agent.core.errors import nearest
from platewise_agent.spec.forbid import Clause, Rule
from platewise_agent.spec.section import Section

if TYPE_CHECKING:
    from platewise_agent.spec.factors import FactorSpec

MAX_REQUIREMENTS = 20
MAX_GROUPS = 2500  # enough for a sum of four ranges in twenty steps each
EXAMPLE = 'write it like "base >= 2 * acid + 0.5"'

_SPELLINGS = str.maketrans({"≥": ">=", "≤": "<=", "−": "-", "–": "-", "×": "*", "·": "*"})
_HOLDS: dict[type, Callable[[Any, Any], bool]] = {
    ast.GtE: operator.ge,
    ast.Gt: operator.gt,
    ast.LtE: operator.le,
    ast.Lt: operator.lt,
    ast.Eq: operator.eq,
}

Sum = dict[str, float]
"""The coefficient of each factor, and under the empty name a constant."""


class Requirement(Section):
    rule: str = Field(min_length=1, max_length=300)

    def comparisons(self, factors: Iterable[str]) -> "tuple[LinearConstraint, ...]":
        """Several for a chain such as `1 <= a + b <= 3`. A ValueError says what is wrong."""
        return _parsed(self.rule, tuple(factors))

    def met_by(self, condition: Condition) -> bool:
        return all(one.met_by(condition) for one in self.comparisons(condition))

    def rules(self, factors: Mapping[str, "FactorSpec"]) -> list[Rule]:
        """The same as `[[forbid]]` would say it, for the levels on offer."""
        rules: list[Rule] = []
        for comparison in self.comparisons(factors):
            for name in comparison.weights:
                if not factors[name].numeric:
                    raise ValueError(f"{name} is not a number; use [[forbid]] for its levels")
            names = sorted(comparison.weights, key=lambda name: len(factors[name].levels))
            levels = [(name, [*map(float, factors[name].levels)]) for name in names]
            for rule in comparison.breaking(levels, comparison.constant):
                rules.append(rule)
                if len(rules) > MAX_GROUPS:
                    cause = f"it rules out more than {MAX_GROUPS:,} groups of levels, the limit"
                    raise ValueError(f"{cause}; give its factors larger steps")
        return rules


@dataclass(frozen=True)
class LinearConstraint:
    """Of a weighted sum of levels, plus a `constant`, with zero."""

    weights: Mapping[str, float]
    constant: float
    relation: Callable[[Any, Any], bool]

    def _holds(self, total: float) -> bool:
        return self.relation(round(total, 9), 0)

    def met_by(self, condition: Mapping[str, Any]) -> bool:
        if not all(isinstance(condition[name], int | float) for name in self.weights):
            return False
        return self._holds(self.constant + sum(w * condition[n] for n, w in self.weights.items()))

    def breaking(self, levels: Sequence[tuple[str, list[float]]], total: float) -> Iterator[Rule]:
        """Groups of these factors' levels that break it, where the others add up to `total`."""
        (name, own), *rest = levels
        least, most = (
            sum(end(self.weights[n] * x for x in each) for n, each in rest) for end in (min, max)
        )
        hopeless = []
        for level in own:
            partial = total + self.weights[name] * level
            low, high = partial + least, partial + most
            if not (self._holds(low) or self._holds(high) or low < 0 < high):
                hopeless.append(level)
            elif not (self._holds(low) and self._holds(high)) and rest:
                one = {name: Clause(levels=(level,))}
                yield from (one | rule for rule in self.breaking(rest, partial))
        if hopeless:
            yield {name: Clause(levels=tuple(hopeless))}


def requirement_faults(
    requirements: Sequence[Requirement], factors: Mapping[str, "FactorSpec"]
) -> Iterator[str]:
    for number, requirement in enumerate(requirements, start=1):
        try:
            requirement.rules(factors)
        except ValueError as error:
            yield f"require (item {number}): {error}"


@lru_cache(maxsize=4 * MAX_REQUIREMENTS)
def _parsed(text: str, factors: tuple[str, ...]) -> tuple[LinearConstraint, ...]:
    # A factor's name may hold spaces and signs, so each is swapped for an identifier first.
    stand_ins = {name: f"_{number}_" for number, name in enumerate(factors)}
    names = "|".join(map(re.escape, sorted(factors, key=len, reverse=True)))
    text = re.sub(rf"(?<![\w.])({names})(?!\w)", lambda found: stand_ins[found[1]], text)
    text = re.sub(r"(?<![<>=!])=(?!=)", "==", " ".join(text.translate(_SPELLINGS).split()))
    try:
        tree = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError):
        raise ValueError(f"it cannot be read; {EXAMPLE}, without units") from None
    if not isinstance(tree, ast.Compare) or any(type(op) not in _HOLDS for op in tree.ops):
        raise ValueError(f"it is not one comparison by >=, <=, >, < or ==; {EXAMPLE}")
    meant = {stand_in: name for name, stand_in in stand_ins.items()}
    sides, found = [_sum(side, meant) for side in (tree.left, *tree.comparators)], []
    for (left, right), op in zip(pairwise(sides), tree.ops, strict=True):
        total = _added(left, right, -1)
        if not (weights := {name: x for name, x in total.items() if name and x}):
            raise ValueError(f"it depends on no factor; {EXAMPLE}")
        found.append(LinearConstraint(weights, total.get("", 0.0), _HOLDS[type(op)]))
    return tuple(found)


def _sum(node: ast.expr, factors: Mapping[str, str]) -> Sum:
    match node:
        case ast.Constant(value=int(number) | float(number)) if abs(number) <= 1e15:
            return {"": float(number)}
        case ast.Name(id=name):
            if name not in factors:
                raise ValueError(f"{name!r} is not a factor; {nearest(name, factors.values())}")
            return {factors[name]: 1.0}
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as op, operand=operand):
            return _added({}, _sum(operand, factors), -1 if isinstance(op, ast.USub) else 1)
        case ast.BinOp(op=op):
            left, right = _sum(node.left, factors), _sum(node.right, factors)
            if isinstance(op, ast.Add | ast.Sub):
                return _added(left, right, -1 if isinstance(op, ast.Sub) else 1)
            if isinstance(op, ast.Mult) and left.keys() == {""}:
                return _added({}, right, left[""])
            if isinstance(op, ast.Mult) and right.keys() == {""}:
                return _added({}, left, right[""])
            if isinstance(op, ast.Div) and right.keys() == {""} and right[""]:
                return _added({}, left, 1 / right[""])
    raise ValueError(f"it is not linear: factors are added, and multiplied by numbers; {EXAMPLE}")


def _added(left: Sum, right: Sum, times: float) -> Sum:
    total = defaultdict(float, left)
    for name, weight in right.items():
        total[name] += times * weight
    return dict(total)
