"""A Gaussian process on a source's own factors, reduced to a summary for the campaign's.

A large source is fitted through a subset of regressors (Quiñonero-Candela and Rasmussen, JMLR 2005,
equation 16), so that every well counts and the time grows with their number.
"""

from collections.abc import Mapping

import numpy as np

from platewise_agent.core.conditions import Level, level_text
from platewise_agent.domain.gauge import Shape
from platewise_agent.domain.precedent import Part, Summary
from platewise_agent.priors.memory import substrates
from platewise_agent.priors.memory.source import APART, Source, Varied
from platewise_agent.space import Factor, Layout, Space
from platewise_agent.spec import FactorSpec, Spec, Substance
from platewise_agent.surrogates.blend import forgiving
from platewise_agent.surrogates.explained import CHUNK
from platewise_agent.surrogates.hyperparameters import KernelFamily
from platewise_agent.surrogates.kernel import Kernel
from platewise_agent.surrogates.process import Process, subset
from platewise_agent.surrogates.scale import Scale

FOR_WEIGHTS = 320
PRECEDENT_LENGTH = 400


def summarize(source: Source, spec: Spec, regressors: int) -> Summary:
    """For a source in the campaign's terms. The summary rests on at most so many `regressors`."""
    space, rng = _space(source, spec), np.random.default_rng(0)
    conditions = [*zip(*(varied.levels for varied in source.factors.values()), strict=True)]
    rows = space.encode([dict(zip(source.factors, row, strict=True)) for row in conditions])
    order = np.lexsort((source.values, *rows.T))  # not the order in the file
    scale = Scale.of(source.target, source.values)
    results, group = scale.forward(source.values[order]), substrates.groups(source, spec)[order]
    rows, results = rows[order], -results if source.opposed else results
    scaled = substrates.evened(results, group)
    sign, family = spec.targets[spec.leading].sign, KernelFamily(space)
    some = np.sort(rng.permutation(len(rows))[:FOR_WEIGHTS])
    kernel = family.kernel(learnt := family.fit(rows[some], scaled[some]))
    covariance = kernel.between(rows[some], rows[some]) + kernel.noise * np.eye(len(some))
    alike = substrates.likeness(source, spec)
    tested = substrates.cross_validated(covariance, scaled[some], group[some], alike)
    kept = subset(sign * scaled, regressors, rng)
    if len(kept) < len(rows):
        weights = kernel.variance * _through(kernel, rows, scaled, kept)
    else:
        fitted = forgiving(Process(space.layout, scale, kernel, rows, scaled), sign)
        weights = kernel.variance * fitted.root.solve(scaled)
    parts = []
    for term, place in zip(kernel.terms, family.places, strict=True):
        factor, wells = space.factors[term.factor], rows[kept]
        if factor.name.startswith(APART):  # the campaign's level is unknown, so take the average
            weights = weights * term.between(rows[some], wells).mean(axis=0)
            continue
        _, first, kinds = np.unique(
            wells[:, term.slots], axis=0, return_index=True, return_inverse=True
        )
        towards = term.towards(wells[first])[: factor.offered]
        levels = factor.levels[: factor.offered]
        own = np.atleast_2d(learnt).mean(axis=0)[place].tolist()
        parts.append(Part(factor.name, levels, float(term.constant), towards, kinds.ravel(), own))
    precedents = [_precedent(source, spec, well) for well in order[kept].tolist()]
    spread = scale.spread if scale.shape is Shape.SHARE and not source.opposed else None
    known = source.name, len(rows), parts, weights, spread, results[kept], precedents
    return Summary(*known, *tested, alike)


def _through(kernel: Kernel, rows: np.ndarray, scaled: np.ndarray, kept: np.ndarray) -> np.ndarray:
    regressors = rows[kept]
    prior = kernel.between(regressors, regressors)
    # What the regressors cannot express acts as noise, however precise the source is.
    gram = max(kernel.noise, 0.1) * prior + 1e-6 * np.eye(len(kept))
    pull = np.zeros(len(kept))
    for start in range(0, len(rows), 4 * CHUNK):
        chunk = kernel.between(rows[start : start + 4 * CHUNK], regressors)
        gram += chunk.T @ chunk
        pull += scaled[start : start + 4 * CHUNK] @ chunk
    return np.linalg.solve(gram + 1e-10 * gram.diagonal().mean() * np.eye(len(kept)), pull)


def _space(source: Source, spec: Spec) -> Space:
    """The campaign's levels first, then the source's others, for the factors that it has."""
    factors, spare = [], []
    for name, varied in source.factors.items():
        substances = {level: Substance(smiles=x) for level, x in varied.structures.items()}
        described = spec.factors.get(name) or _described(varied, substances)
        levels = set(varied.levels)
        factors.append(Factor.of(name, described, levels, substances))
        longest = max(len(level) if isinstance(level, tuple) else 1 for level in levels)
        spare.append(max(longest - factors[-1].choose[1], 0))
    fewest, most = zip(*(factor.choose for factor in factors), strict=True)
    sizes = tuple(factor.offered for factor in factors)
    return Space(tuple(factors), Layout(sizes, fewest, most, spare=tuple(spare)))


def _described(varied: Varied, substances: Mapping[str, Substance]) -> FactorSpec:
    members = tuple(varied.members)
    if varied.numeric:
        return FactorSpec.model_construct(values=tuple(sorted(members)))
    if known := {str(name): substances[str(name)] for name in members if name in substances}:
        return FactorSpec.model_construct(substances=known)
    return FactorSpec.model_construct(labels=members)


def _precedent(source: Source, spec: Spec, well: int) -> str:
    def text(name: str, level: Level, unit: str) -> str:
        unit = spec.factors[name].unit if name in spec.factors else unit
        return f"{name.removeprefix(APART)} {level_text(level) or 'none'} {unit}".rstrip()

    levels = ", ".join(text(n, one.levels[well], one.unit) for n, one in source.factors.items())
    if len(levels) > PRECEDENT_LENGTH:
        levels = levels[:PRECEDENT_LENGTH] + "..."
    result = source.target.text(source.values[well])
    return f"{source.measure} {result} in {source.name}, with {levels}"
