"""A source's substrates: how like the campaign's they are, and how well one foretells another."""

import numpy as np

from platewise_agent.chemistry.similarity import substructures
from platewise_agent.intake.drafting import vocabulary
from platewise_agent.priors.memory.source import APART, Source
from platewise_agent.spec import FactorSpec, Spec, Substance

USUAL_SLOPE = 0.8  # for a source that has no second substrate to be tested on
USUAL_SKILLS = 0.2, 0.7  # its skill, on wholly unlike substrates and on the campaign's own
USUAL_WELLS = 20  # what those count for, beside the wells of a test
USUAL_LIKENESS = 0.25
FEW_WELLS = 3
COMPARED = 30


def with_substrates(spec: Spec) -> Spec:
    """The campaign with each substrate of `[reaction]` as a factor of one level."""
    fixed = {
        role: FactorSpec(substances={smiles: Substance(smiles=smiles)})
        for role, smiles in spec.reaction.substrates.items()
    }
    return spec.model_copy(update={"factors": {**fixed, **spec.factors}})


def is_substrate(name: str, spec: Spec) -> bool:
    """For a factor of the campaign, or of a source in its terms."""
    stated = (*spec.substrate_factors, *spec.reaction.substrates, APART + "source")
    return name in stated or vocabulary.is_substrate(name.removeprefix(APART))


def groups(source: Source, spec: Spec) -> np.ndarray:
    """A number for each well's substrates, from 0."""
    columns = [
        x.levels for name, x in source.factors.items() if _stands_for_substrate(source, name, spec)
    ]
    keys, numbers = [*zip(*columns, strict=True)] or [()] * len(source.values), dict[tuple, int]()
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _stands_for_substrate(source: Source, name: str, spec: Spec) -> bool:
    varied = source.factors[name]
    return not varied.numeric and (varied.substrate or is_substrate(name, spec))


def evened(scaled: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Results with the same spread on every substrate, so that a poor one has its say too."""
    counts = np.bincount(group)
    usual = (np.bincount(group, scaled) / counts)[group]
    if (pooled := np.mean((scaled - usual) ** 2)) < 1e-12:
        return scaled
    own = (np.bincount(group, (scaled - usual) ** 2) + FEW_WELLS * pooled) / (counts + FEW_WELLS)
    return usual + (scaled - usual) * np.sqrt(pooled / own)[group]


def cross_validated(
    covariance: np.ndarray, scaled: np.ndarray, group: np.ndarray, alike: float
) -> tuple[float, float]:
    """The slope and correlation of results on their predictions, each substrate left out in turn.

    Only differences within a substrate count. The predictions have a closed form (Rasmussen and
    Williams 2006, equation 5.12, by blocks). With few wells, both stay near what is usual for
    substrates so `alike`.
    """
    inverse, pairs = np.linalg.inv(covariance), [np.zeros((2, 0))]
    pull = inverse @ scaled
    for wells in (np.flatnonzero(group == number) for number in np.unique(group)):
        if 1 < len(wells) < len(group):
            miss = np.linalg.solve(inverse[np.ix_(wells, wells)], pull[wells])
            pair = np.array([scaled[wells] - miss, scaled[wells]])
            pairs.append(pair - pair.mean(axis=1, keepdims=True))
    predicted, results = np.hstack(pairs)
    usual = USUAL_SLOPE, float(np.interp(alike, (0, 1), USUAL_SKILLS))
    if min(predicted @ predicted, results @ results) < 1e-12:
        return usual
    slope = predicted @ results / (predicted @ predicted)
    skill = slope * np.sqrt(predicted @ predicted / (results @ results))
    tested = len(results) / (len(results) + USUAL_WELLS)
    found = tested * np.clip([slope, skill], 0, 1) + (1 - tested) * np.array(usual)
    return float(found[0]), float(found[1])


def likeness(source: Source, spec: Spec) -> float:
    """From 0 to 1: over the campaign's substrates, the mean likeness of the source's nearest."""
    ours = [
        substructures(one.smiles)
        for name, factor in spec.factors.items()
        if is_substrate(name, spec)
        for one in [*(factor.substances or {}).values()][:COMPARED]
    ]
    theirs = [
        substructures(smiles)
        for name, varied in source.factors.items()
        if _stands_for_substrate(source, name, spec)
        for level in varied.members
        if (smiles := _structure(level, name, source, spec))
    ]
    if not (ours and theirs):
        return USUAL_LIKENESS
    return float(np.mean([max(len(x & y) / len(x | y) for y in theirs) for x in ours]))


def _structure(level: object, name: str, source: Source, spec: Spec) -> str:
    """A level that was matched is known by the campaign's name for it."""
    ours = (spec.factors[name].substances or {}) if name in spec.factors else {}
    return (
        ours[str(level)].smiles
        if level in ours
        else source.factors[name].structures.get(str(level), "")
    )
