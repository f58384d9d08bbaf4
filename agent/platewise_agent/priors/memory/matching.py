"""A source in the campaign's terms: which factor is which, and which level."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from platewise_agent.chemistry.names import structure_of
from platewise_agent.chemistry.similarity import substructures
from platewise_agent.chemistry.structures import canonical
from platewise_agent.core.conditions import SET_JOINER, Level, level_text
from platewise_agent.core.units import same_unit
from platewise_agent.intake.drafting import vocabulary
from platewise_agent.intake.drafting.columns import NOTHING, read_number
from platewise_agent.intake.levels import LevelReader
from platewise_agent.priors.memory.source import APART, Source, Varied
from platewise_agent.priors.memory.substrates import is_substrate
from platewise_agent.spec import FactorSpec, Spec
from platewise_agent.spec.mixtures import JOINER, mixture_name, mixture_parts
from platewise_agent.tables import split_unit
from platewise_agent.tables.headings import Match, match

_ALIKE = {Match.NONE: 0.0, Match.WORD: 0.2, Match.SHORTENED: 1.0}
"""What two headings count towards a pair of factors. Any closer match counts 2."""

COMPARED = 30  # of the campaign's own levels


class Names:
    """Finds a factor's own name for a substance or a label from elsewhere."""

    def __init__(self, name: str, factor: FactorSpec) -> None:
        self.factor = factor
        labels = (*factor.names, *filter(None, [factor.absent]))
        self._reader = LevelReader(
            name, factor.model_construct(labels=labels, renamed=factor.renamed)
        )

    @cached_property
    def _by_structure(self) -> dict[str, str]:
        stated = {name: one.smiles for name, one in (self.factor.substances or {}).items()}
        found = {name: stated_structure(name, stated) for name in reversed(self.factor.names)}
        return {smiles: name for name, smiles in found.items() if smiles is not None}

    def find(self, name: str, structures: Mapping[str, str]) -> str | None:
        """By structure first. A name counts unless both sides state structures that differ."""
        smiles = stated_structure(name, structures)
        if smiles in self._by_structure:
            return self._by_structure[smiles]
        if name in structures and self.factor.substances:
            return None
        found = self._reader.matches(name)
        return found[0] if len(found) == 1 else None


def stated_structure(name: str, structures: Mapping[str, str]) -> str | None:
    """The stated structure, or else that which the name stands for."""
    return canonical(structures[name]) if name in structures else structure_of(name)


def matched(source: Source, spec: Spec, names: Mapping[str, Names]) -> Source:
    """The source with the campaign's names for its factors and levels, wherever it has them."""
    pairs, notes = _pairs(source, spec, names)
    factors = {
        ours: _translated(_in_kind(factor, pairs[ours], source.factors[pairs[ours]]), names[ours])
        for ours, factor in spec.factors.items()
        if ours in pairs
    }
    for theirs, varied in source.factors.items():
        if theirs not in pairs.values() and (len(set(varied.levels)) > 1 or varied.substrate):
            factors[APART + theirs] = _filled(varied) if varied.numeric else varied
    source = replace(source, factors=factors, columns=pairs, notes=(*source.notes, *notes))
    for name in pairs:
        if spec.factors[name].numeric:
            stated = np.isfinite(np.array(source.factors[name].levels, dtype=float))
            source = source.only(stated, f"they have no number for {name}")
    return source


def _filled(varied: Varied) -> Varied:
    """A setting that will be averaged over is not worth losing a well for."""
    numbers = np.array(varied.levels, dtype=float)
    stated = numbers[np.isfinite(numbers)]
    usual = np.median(stated) if len(stated) else 0.0
    return replace(varied, levels=np.nan_to_num(numbers, nan=usual).tolist())


def _pairs(source: Source, spec: Spec, names: Mapping[str, Names]) -> tuple[dict, list[str]]:
    """The source's factor for each of the campaign's that has one, likeliest pairs first."""
    scored, notes = [], []
    for ours, factor in spec.factors.items():
        for theirs, written in source.factors.items():
            alike = _ALIKE.get(max(match(name, theirs) for name in (ours, factor.was or ours)), 2.0)
            score = 10.0 if source.columns.get(ours) == theirs else alike
            varied = _in_kind(factor, theirs, written) if score >= 1 else written
            if score >= 1 and (why := _clash(factor, varied)):
                notes.append(f"its {theirs} is not taken for {ours}: {why}")
            if _clash(factor, varied):
                continue
            if not factor.numeric:
                score += 2.5 * _overlap(varied, names[ours])
                substrates = is_substrate(ours, spec) and (
                    varied.substrate or vocabulary.is_substrate(theirs)
                )
                if substrates or (_is_catalyst(ours) and _is_catalyst(theirs)):
                    score += 0.3 + max(likeness_to(varied, factor).values(), default=0)
            scored.append((score, ours, theirs))
    pairs: dict[str, str] = {}
    for score, ours, theirs in sorted(scored, key=lambda one: -one[0]):
        if score >= 0.5 and ours not in pairs and theirs not in pairs.values():
            pairs[ours] = theirs
    return pairs, notes


def _is_catalyst(heading: str) -> bool:
    """One lab lists a ligand, and another the precatalyst that holds it."""
    return re.search("ligand|catalyst|phosphine", heading, re.I) is not None


def _in_kind(factor: FactorSpec, heading: str, varied: Varied) -> Varied:
    """Numbers as the factor's names, such as ligands 1 to 8; or names, bar a few, as numbers."""
    if factor.numeric == varied.numeric:
        return varied
    if varied.numeric:
        texts = {x: level_text(x) for x in varied.different if np.isfinite(float(str(x)))}
        named = Varied([texts.get(level, NOTHING) for level in varied.levels])
        return varied if named.different.isdisjoint(factor.names) else named
    read: dict[Level, tuple[float | None, str]] = {}
    for level in varied.different:
        with suppress(ValueError):
            read[level] = read_number(level_text(level), "")
    numbers = {level: number for level, (number, _) in read.items() if number is not None}
    units = {unit for _, unit in read.values() if unit}
    if not same_unit(*units) or 2 * sum(x in numbers for x in varied.levels) <= len(varied.levels):
        return varied
    unit = max(units, default=split_unit(heading)[1])
    return Varied([numbers.get(level, np.nan) for level in varied.levels], unit=unit)


def _clash(factor: FactorSpec, varied: Varied) -> str:
    if factor.numeric != varied.numeric:
        return "one has numbers, and the other names"
    if factor.numeric and not same_unit(factor.unit, varied.unit):
        return f"it is in {varied.unit}, not {factor.unit}"
    return ""


def _overlap(varied: Varied, names: Names) -> float:
    """The share of the shorter list of levels that is in the other. `None` is in every list."""
    members = [str(member) for member in varied.members]
    found = {names.find(member, varied.structures) for member in members}
    shared = sum(name is not None and names.factor.adds(name) for name in found)
    if shared == 1 < len(names.factor.names):  # water is a solvent here, and an additive there
        return 0.15
    return shared / max(min(len(members), len(names.factor.names)), 1)


def _translated(varied: Varied, names: Names) -> Varied:
    factor, structures = names.factor, dict[str, str]()
    if factor.numeric:
        return varied

    def member(name: str) -> str:
        if found := names.find(name, varied.structures):
            return found
        new = f"{name} (another)" if name in factor.levels or name in factor.names else name
        new = new.replace(JOINER, "|") if factor.mix else new
        if (smiles := stated_structure(name, varied.structures)) is not None:
            structures[new] = smiles
        return new

    def level(old: Level) -> Level:
        if factor.mix and isinstance(old, str) and not names.find(old, varied.structures):
            with suppress(ValueError):
                return mixture_name(mixture_parts(old, member))
        if factor.choose is None:
            if isinstance(old, tuple) and len(old) > 1:
                return member(SET_JOINER.join(old))
            return member(str(old[0] if old else "None") if isinstance(old, tuple) else str(old))
        parts = old if isinstance(old, tuple) else str(old).split(SET_JOINER)
        found = (member(part) for part in parts)
        return tuple(sorted({x for x in found if x in factor.names or structures.get(x) != ""}))

    new = {old: level(old) for old in dict.fromkeys(varied.levels)}
    return Varied([new[old] for old in varied.levels], structures, substrate=varied.substrate)


def likeness_to(varied: Varied, factor: FactorSpec | None) -> dict[str, float]:
    """From 0 to 1, for each of the source's names: how like the nearest of the campaign's it is."""
    names = [str(member) for member in varied.members]
    if factor is None:
        return dict.fromkeys(names, 0.0)
    ours = [substructures(one.smiles) for one in [*(factor.substances or {}).values()][:COMPARED]]
    found, offered = {}, {*factor.levels}
    for name in names:
        pieces = substructures(varied.structures.get(name, "")) if ours else frozenset()
        shares = (len(pieces & other) / max(len(pieces | other), 1) for other in ours)
        found[name] = 1.0 if name in offered else max(shares, default=0.0)
    return found
