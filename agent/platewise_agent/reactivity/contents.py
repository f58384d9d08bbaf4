"""The substances of a campaign, and which of them can meet in a well."""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from platewise_agent.chemistry.names import reagent_named
from platewise_agent.chemistry.reagents import means_nothing
from platewise_agent.core.conditions import Level
from platewise_agent.spec import Spec
from platewise_agent.spec.reactivity import in_every_well


class Content(NamedTuple):
    """A substance of a `factor`, or of none if it is in every well. `smiles` may be unknown."""

    factor: str
    name: str
    smiles: str | None

    def __str__(self) -> str:
        return f"{self.name} ({self.factor})" if self.factor else self.name


def contents_of(spec: Spec) -> list[Content]:
    """Labels count as substances in a factor where any of them is a built-in reagent."""
    found = [
        Content("", name, _built_in(name) if smiles is None else smiles)
        for name, smiles in in_every_well(spec).items()
    ]
    for key, factor in spec.factors.items():
        if factor.substances:
            found += [Content(key, name, factor.substances[name].smiles) for name in factor.names]
        elif any(map(_built_in, factor.names)):
            found += [Content(key, name, _built_in(name)) for name in factor.names]
    return [one for one in found if one.smiles != ""]


def holding(
    spec: Spec, contents: Sequence[Content], factor: str, levels: Sequence[Level]
) -> csr_array:
    """Which contents each level of a factor brings, shape (levels, contents)."""
    index = {one.name: i for i, one in enumerate(contents) if one.factor == factor}
    places = [
        (row, index[name])
        for row, level in enumerate(levels)
        for name in spec.factors[factor].parts(level)
        if name in index
    ]
    rows, columns = np.array(places, dtype=int).reshape(-1, 2).T
    ones = np.ones(len(places), np.float32)
    return csr_array((ones, (rows, columns)), shape=(len(levels), len(contents)))


def sharing(spec: Spec, contents: Sequence[Content]) -> np.ndarray:
    """Shape (contents, contents). A rule about three or more factors is not taken to part two."""
    factors, rules = list(dict.fromkeys(one.factor for one in contents if one.factor)), spec.rules

    def matching(name: str, rule: dict) -> np.ndarray:
        return np.array([rule[name].matches(level) for level in spec.factors[name].levels])

    held = {}
    for name in factors:
        banned = sum(matching(name, rule) for rule in rules if rule.keys() == {name})
        levels = spec.factors[name].levels
        offered = np.ones(len(levels)) * (banned == 0)
        held[name] = csr_array(holding(spec, contents, name, levels) * offered[:, None])
    fixed = np.array([not one.factor for one in contents], dtype=bool)
    used = fixed | (sum(one.sum(axis=0) for one in held.values()) > 0)
    shares = np.outer(fixed, used)
    for first, second in combinations_with_replacement(factors, 2):
        together = np.ones((held[first].shape[0], held[second].shape[0]), dtype=np.float32)
        if first == second and (spec.factors[first].choose or (1, 1))[1] == 1:
            together = np.eye(len(together), dtype=np.float32)
        for rule in rules:
            if first != second and rule.keys() == {first, second}:
                together[np.ix_(matching(first, rule), matching(second, rule))] = 0
        shares[(held[first].T @ csr_array(together) @ held[second]).nonzero()] = True
    return (shares | shares.T) & ~np.eye(len(contents), dtype=bool)


def intended(spec: Spec, contents: Sequence[Content]) -> np.ndarray:
    """The pairs that are meant to react, shape (contents, contents)."""
    meant = np.zeros((len(contents), len(contents)), dtype=bool)
    factors, names = np.array([one[:2] for one in contents], dtype=str).reshape(-1, 2).T
    for group in spec.reactivity.intended if spec.reactivity else ():
        members = [np.flatnonzero((factors == name) | (names == name)) for name in group]
        for index, first in enumerate(members):
            for second in members[:index]:
                meant[np.ix_(first, second)] = meant[np.ix_(second, first)] = True
    return meant


def _built_in(name: str) -> str | None:
    if means_nothing(name):
        return ""
    return reagent.smiles if (reagent := reagent_named(name)) else None
