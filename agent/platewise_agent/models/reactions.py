"""A column of reaction SMILES, as factors that do not depend on the order of its molecules."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from platewise_agent.chemistry.fingerprints import fingerprint
from platewise_agent.chemistry.structures import canonical
from platewise_agent.intake.drafting.columns import NOTHING, is_absent
from platewise_agent.models.schema import Input, Side
from platewise_agent.tables import Table

MAX_ROLES = 16
MAX_MOLECULES_FOR_ROLES = 1000
MAX_MOLECULES = 64

_ARROW = re.compile(r"(?<!-)>")  # `->` is a dative bond
_MAPPED = re.compile(r":\d+]")


class Reaction(NamedTuple):
    """Sorted canonical SMILES."""

    reactants: tuple[str, ...]
    agents: tuple[str, ...]
    product: str


def is_reaction(text: str) -> bool:
    return len(_ARROW.findall(text)) == 2


def is_mapped(text: str) -> bool:
    return _MAPPED.search(text) is not None


def sides_of(text: str) -> list[list[str]]:
    """The reactants, agents and products as written. `~` joins the parts of one substance."""
    parts = _ARROW.split(text.split(" |")[0])
    if len(parts) != 3 or not parts[0].strip():
        raise ValueError(f"{text[:80]!r} is not a reaction SMILES, as reactants>agents>product")
    return [[one.replace("~", ".") for one in part.strip().split(".") if one] for part in parts]


def parse_reaction(text: str) -> Reaction:
    """With atom maps, an unmapped reactant is an agent."""
    left, middle, right = (list(map(_molecule, side)) for side in sides_of(text))
    if len(left) + len(middle) + len(right) > MAX_MOLECULES:
        raise ValueError(f"has more than {MAX_MOLECULES} molecules")
    reactants = {smiles for smiles, mapped in left if mapped} or {smiles for smiles, _ in left}
    agents = {smiles for smiles, _ in left + middle} - reactants
    product = canonical(".".join(sorted(smiles for smiles, _ in right)))
    return Reaction(tuple(sorted(reactants)), tuple(sorted(agents)), product)


@lru_cache(maxsize=65536)
def _molecule(text: str) -> tuple[str, bool]:
    return canonical(text), is_mapped(text)


def with_agents(text: str, agents: Sequence[str]) -> str:
    """A reaction SMILES with more agents."""
    left, middle, right = _ARROW.split(text.split(" |")[0])
    added = (smiles.replace(".", "~") for smiles in agents)
    return f"{left}>{'.'.join(filter(None, [middle, *added]))}>{right}"


def read_reactions(table: Table, headings: Sequence[str]) -> tuple[tuple[str, ...], list[Reaction]]:
    """Every row's reaction SMILES and its meaning, from one column or from one for each part."""
    first = table.require(headings[0])
    found = [table.find(heading) if heading else None for heading in headings]
    parts = [("",) * len(table.rows) if i is None else table.column(i) for i in found]
    texts = tuple(
        ">".join("" if is_absent(p) else p for p in row) for row in zip(*parts, strict=True)
    )
    reactions, faults = [], []
    for row, text in enumerate(texts):
        try:
            reactions.append(parse_reaction(text))
        except ValueError as error:
            place = table.place(row, first if len(headings) == 1 else None)
            faults.append(f"{place}: {error}; correct it")
    if faults:
        raise table.error(faults)
    return texts, reactions


def reaction_inputs(reactions: Sequence[Reaction]) -> list[Input]:
    return [
        *_side_inputs("reactants", [reaction.reactants for reaction in reactions]),
        *_side_inputs("agents", [reaction.agents for reaction in reactions]),
    ]


def _side_inputs(side: Side, rows: Sequence[tuple[str, ...]]) -> list[Input]:
    """A factor for each role if the rows are a screen of a few molecules, or else one set."""

    def factor(name: str, smiles: Sequence[str], choose: tuple[int, int] | None) -> Input:
        return Input(
            name=name,
            kind="substances",
            levels=tuple(one or NOTHING for one in smiles),
            smiles=tuple(smiles),
            side=side,
            choose=choose,
            substrate=side == "reactants",
        )

    counts = Counter(smiles for row in rows for smiles in row)
    few = len(counts) <= min(len(rows) / 2, MAX_MOLECULES_FOR_ROLES)
    if not counts:
        return []
    if not few or len(roles := _roles(rows, counts)) > MAX_ROLES:
        sizes = [len(row) for row in rows]
        return [factor(side, sorted(counts), (min(sizes), max(sizes)))]
    inputs = []
    for number, role in enumerate(roles, start=1):
        optional = [""] * (sum(counts[smiles] for smiles in role) < len(rows))
        inputs.append(factor(f"{side[:-1]} {number}", sorted(optional + role), None))
    return inputs


def _roles(rows: Sequence[tuple[str, ...]], counts: Counter[str]) -> list[list[str]]:
    """Groups of molecules that stand in for each other: no two of a group are in one row."""
    met: defaultdict[str, set[str]] = defaultdict(set)
    for row in set(rows):
        for smiles in row:
            met[smiles].update(row)
    roles: list[list[str]] = []
    for smiles in sorted(counts, key=lambda smiles: (-counts[smiles], smiles)):
        if vacant := [role for role in roles if met[smiles].isdisjoint(role)]:
            max(vacant, key=lambda role: likeness(smiles, tuple(role))).append(smiles)
        else:
            roles.append([smiles])
    return roles


@lru_cache(maxsize=65536)
def likeness(smiles: str, others: tuple[str, ...]) -> float:
    """The similarity of a molecule to the nearest of some others."""
    one, *rest = (fingerprint(each, "ecfp4", 1024) for each in (smiles, *others))
    return max((one & other).sum() / max((one | other).sum(), 1) for other in rest)


class Sorter:
    """Gives each molecule of a reaction to one of the `inputs`."""

    def __init__(self, inputs: Sequence[Input]) -> None:
        self._inputs = inputs
        self._homes = {
            side: {
                smiles: number
                for same in (False, True)
                for number, one in enumerate(inputs)
                if (one.side == side) == same
                for smiles in one.smiles
            }
            for side in ("reactants", "agents")
        }

    def __call__(self, reaction: Reaction) -> list[list[str]]:
        held: list[list[str]] = [[] for _ in self._inputs]
        new = []
        for side, homes in self._homes.items():
            for smiles in getattr(reaction, side):
                if smiles in homes:
                    held[homes[smiles]].append(smiles)
                else:
                    new.append((side, smiles))
        while new:
            # A role that is always filled, and is still empty, most needs a new molecule.
            *_, molecule, number = max(
                (
                    one.side == side,
                    not held[number],
                    "" not in one.smiles,
                    0.0 if one.choose else likeness(smiles, tuple(filter(None, one.smiles))),
                    (side, smiles),
                    number,
                )
                for side, smiles in new
                for number, one in enumerate(self._inputs)
            )
            held[number].append(molecule[1])
            new.remove(molecule)
        return held
