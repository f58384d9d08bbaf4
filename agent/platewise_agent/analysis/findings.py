"""Everything in a report that takes a model, from one fit."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from platewise_agent.analysis.design import Blind, blind_spots
from platewise_agent.analysis.effects import FactorEffect, Pair, factor_effects, strongest_pairs
from platewise_agent.analysis.suspects import OddArea, OddWell, odd_areas, odd_wells
from platewise_agent.core import progress
from platewise_agent.core.conditions import Condition, Level, condition_key
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.outlook import Outlook
from platewise_agent.domain.plates import Estimate
from platewise_agent.loop.development.exclusions import Exclusions
from platewise_agent.loop.development.recommendation import Recommendation, recommended_by
from platewise_agent.loop.ranking import Ranked, ranked
from platewise_agent.loop.state import Snapshot
from platewise_agent.proposer.acquisition.compose import objective_of
from platewise_agent.proposer.expected import best_first, best_untried
from platewise_agent.proposer.fitting import Fit, fit
from platewise_agent.proposer.proposal import candidates, outlook_among
from platewise_agent.proposer.situation import Situation, situation

CONTENDERS = 300
PROMISING = 3

Estimates = Mapping[str, Estimate]
"""By target, for those that have results."""


@dataclass(frozen=True)
class TargetFindings:
    effects: Sequence[FactorEffect]
    pairs: Sequence[Pair]
    odd_wells: Sequence[OddWell]
    odd_areas: Sequence[OddArea]
    blind: Blind = field(default_factory=lambda: Blind({}, []))


@dataclass(frozen=True)
class Explored:
    """Of a factor's `offered` levels, those with no result, and those with just one.

    `apart` are the others that have never been run beside the `Findings.anchor`.
    """

    name: str
    offered: int
    untried: Sequence[Level]
    once: Sequence[Level]
    apart: Sequence[Level]

    @property
    def has_gaps(self) -> bool:
        return bool(self.untried or self.once or self.apart)


@dataclass(frozen=True)
class Findings:
    """`measured` of the space's `size` conditions have a result. `size` may not be `exact`.

    `best` are the measured conditions that are expected to do best, and `promising` the untried
    ones. `best_measured` has the best results, which may be luck.
    `anchor` is the factor that matters most, with its level in the best condition.
    """

    size: int
    exact: bool
    measured: int
    explored: Sequence[Explored]
    best: Sequence[tuple[Ranked, Estimates]] = ()
    promising: Sequence[tuple[Condition, Estimates]] = ()
    targets: Mapping[str, TargetFindings] = field(default_factory=dict)
    anchor: tuple[str, Level] | None = None
    outlook: Outlook | None = None
    best_measured: Ranked | None = None
    recommendation: Recommendation | None = None


def find(state: Snapshot, offered: Sequence[Condition] | None = None) -> Findings:
    """`offered` are the only conditions that the lab can run, if it has such a list."""
    best = ranked(state, CONTENDERS)
    luckiest = best[0] if best else None
    wells = [experiment for experiment in state.trusted if experiment.well.plate is not None]
    with situation(state.spec, state.history, offered, [one.condition for one in best]) as now:
        size = now.space.size if offered is None else len({*map(condition_key, offered)})
        measured = len({condition_key(experiment.nominal) for experiment in state.trusted})
        extent = size, now.space.exact, measured
        if not state.trusted:
            return Findings(*extent, list(_explored(state, None)))
        with progress.task("Fitting the model"):
            fitted = fit(now)
            today = estimates(now, fitted, [experiment.as_run for experiment in wells])
        if best:
            order = best_first(now, fitted, now.space.encode([one.condition for one in best]))
            best = sorted((best[n] for n in order), key=lambda one: not one.offered)
        targets = {}
        for name, model in progress.track(fitted.models.items(), "Finding what matters"):
            training = fitted.trainings[name]
            blind = blind_spots(training)
            effects = [e for e in factor_effects(training, model) if e.name not in blind.factors]
            by_row = {e.well.row: one[name] for e, one in zip(wells, today, strict=True)}
            targets[name] = TargetFindings(
                effects,
                strongest_pairs(training, model, effects),
                odd_wells(state, name, by_row),
                odd_areas(state, name),
                blind,
            )
        with progress.task("Searching the untried conditions"):
            rows = candidates(objective := objective_of(now, fitted))
            outlook = outlook_among(objective, rows)
            untried = (
                [] if rows is None else now.space.decode(best_untried(now, fitted, rows, PROMISING))
            )
        recommendation = None
        if best:
            with suppress(PlatewiseError):  # a scope has none, nor has a space with nothing left
                everything = Exclusions(state.spec, ())
                recommendation = recommended_by(state, now, fitted, outlook, everything)
                first = recommendation.recommended.condition
                best.sort(key=lambda one: one.condition != first)
        effects = list(targets[state.spec.leading].effects) if best else []
        anchor = (effects[0].name, best[0].condition[effects[0].name]) if effects else None
        return Findings(
            *extent,
            list(_explored(state, anchor)),
            list(zip(best, estimates(now, fitted, [one.condition for one in best]), strict=True)),
            list(zip(untried, estimates(now, fitted, untried), strict=True)),
            targets,
            anchor,
            outlook,
            luckiest,
            recommendation,
        )


def estimates(now: Situation, fitted: Fit, conditions: Sequence[Condition]) -> list[Estimates]:
    """Today's estimates, for conditions that the situation's space can encode."""
    if not conditions:
        return []
    found = fitted.predict(now.space.encode(conditions))
    return [
        {
            name: Estimate(float(one.predicted[i]), float(one.low[i]), float(one.high[i]))
            for name, one in found.items()
        }
        for i in range(len(conditions))
    ]


def _explored(state: Snapshot, anchor: tuple[str, Level] | None) -> Iterator[Explored]:
    every = [experiment.nominal for experiment in state.trusted]
    beside = [condition for condition in every if anchor and condition[anchor[0]] == anchor[1]]
    for name, factor in state.spec.factors.items():
        counts, met = _counts(every, name), _counts(beside, name)
        untried, once = ([x for x in factor.levels if counts[x] == n] for n in (0, 1))
        others = factor.levels if anchor and name != anchor[0] else ()
        held = dict([anchor]) if anchor else {}
        unmet = (x for x in others if counts[x] and not met[x])
        apart = [x for x in unmet if not state.spec.rules_against({**held, name: x})]
        yield Explored(name, len(factor.levels), untried, once, apart)


def _counts(conditions: Sequence[Condition], factor: str) -> Counter[Level]:
    levels = (condition[factor] for condition in conditions)
    return Counter(x for level in levels for x in (level if isinstance(level, tuple) else (level,)))
