"""From `[memory]` to the sources that can be used, and an account of all that were found."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from platewise_agent.core import progress
from platewise_agent.domain.history import training_value
from platewise_agent.loop.memory.reading import Asker, read_sources
from platewise_agent.priors.memory.copies import copied
from platewise_agent.priors.memory.matching import Names, matched
from platewise_agent.priors.memory.sizing import pooled, trimmed
from platewise_agent.priors.memory.source import APART, Source
from platewise_agent.spec import Spec

FEWEST_WELLS = 4


@dataclass(frozen=True)
class Found:
    """What a source holds. It is used if it has `wells`; `notes` say what was left out, and why.

    `factors` gives its name for each factor of the campaign that it has, and `levels` how many of
    that factor's levels it has tried. `others` are the factors that only the source varied.
    """

    name: str
    wells: int
    measure: str
    factors: dict[str, str]
    levels: dict[str, int]
    others: list[str]
    notes: list[str]


def recall(asker: Asker) -> tuple[list[Source], list[Found]]:
    """The sources to fit, in the campaign's terms, and what was found. Nothing is written."""
    with progress.task("Reading the memory"):
        return usable(read_sources(asker), asker)


def usable(sources: Sequence[Source], asker: Asker) -> tuple[list[Source], list[Found]]:
    """As `recall`, for sources that have been read."""
    spec, own, read = asker.spec, _own(asker), list[Source]()
    names = {name: Names(name, factor) for name, factor in spec.factors.items()}
    for source in sources:
        if len(source.values):
            source = _new_wells(matched(source, spec, names), own, read, asker.simulated)
            source = _if_telling(trimmed(source, spec), spec)
        read.append(source if len(source.values) else Source(source.name, notes=source.notes))
    fitted = pooled([source for source in read if len(source.values)], spec)
    found = []
    for source in read:
        if len(source.values) and (pool := fitted[source]) is None:
            source = source.unused("too many other sources are closer to this campaign")
        found.append(_account(source, spec))
        if len(source.values) and pool is not None and pool is not source:
            found[-1].notes.append(f"learnt from and trusted as part of {pool.name!r}")
    return [source for source in dict.fromkeys(fitted.values()) if source is not None], found


def _own(asker: Asker) -> Source:
    spec = asker.spec
    target = spec.targets[spec.leading]
    results = [seen for seen in asker.observations if seen.target == spec.leading]
    values = [training_value(seen.outcome, seen.value, target) for seen in results]
    return Source.of(
        spec.name, spec, spec.leading, [x.condition for x in results], np.array(values)
    )


def _new_wells(source: Source, own: Source, earlier: Sequence[Source], simulated: bool) -> Source:
    if (ours := copied(source, own)).any() and simulated:
        # The rest of such a table is what the simulation is supposed to find out.
        return source.unused("it holds the results that this campaign's simulated lab gives")
    source = source.only(~ours, "they are this campaign's own")
    for other in earlier:
        if len(source.values):
            source = source.only(~copied(source, other), f"{other.name} has them too")
    return source


def _if_telling(source: Source, spec: Spec) -> Source:
    if len(source.values) < FEWEST_WELLS:
        return source.unused("too few wells are left" if source.notes else "it has too few wells")
    if not np.ptp(source.values):
        return source.unused("all its results are the same")
    shared = [name for name in source.factors if name in spec.factors]
    if not any(
        len(spec.factors[n].levels) > 1 and len({*source.factors[n].levels}) > 1 for n in shared
    ):
        return source.unused("it varied none of this campaign's factors; for a table, give columns")
    return source


def _account(source: Source, spec: Spec) -> Found:
    tried = {
        name: len({*varied.members} & {*spec.factors[name].levels})
        for name, varied in source.factors.items()
        if name in spec.factors
    }
    others = [name.removeprefix(APART) for name in source.factors if name not in spec.factors]
    wells, factors = len(source.values), dict(source.columns)
    return Found(source.name, wells, source.measure, factors, tried, others, [*source.notes])
