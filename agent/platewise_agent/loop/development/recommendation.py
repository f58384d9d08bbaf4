"""One condition to take forward, and two that are really different."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from platewise_agent.core import progress
from platewise_agent.core.conditions import Condition, condition_key
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.wording import listed
from platewise_agent.domain.outlook import Outlook
from platewise_agent.loop.development.alternatives import with_alternatives
from platewise_agent.loop.development.choices import (
    Choice,
    against,
    choice_of,
    cost_of,
)
from platewise_agent.loop.development.exclusions import Exclusions
from platewise_agent.loop.development.robustness import is_variation
from platewise_agent.loop.development.study import Study, studies
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.ranking import ranked
from platewise_agent.loop.state import Snapshot
from platewise_agent.proposer.expected import LIKELY_TO_FAIL, best_first, best_untried
from platewise_agent.proposer.fitting import Fit, fit
from platewise_agent.proposer.proposal import estimates
from platewise_agent.proposer.situation import Situation, situation

CONTENDERS = 300
TIE = 0.2  # of the 90% interval of the best: a smaller lead is no reason to change


@dataclass(frozen=True)
class Recommendation:
    """The `recommended` condition is the best expected of those run, or a repeated one as good.

    `without` are the reagents left out. `robustness` is the last study of the recommended
    condition. `cautions` and `next` are sentences.
    """

    recommended: Choice
    alternatives: Sequence[Choice]
    without: Sequence[str]
    robustness: Study | None
    cautions: Sequence[str]
    next: Sequence[str]
    simulated: bool


def recommend(
    state: Snapshot,
    offered: Sequence[Condition] | None,
    without: Sequence[str],
    outlook: Outlook | None,
) -> Recommendation:
    """`offered` are the only conditions that the lab can run, if it has such a list."""
    exclusions = Exclusions(state.spec, without)
    if not any(state.spec.leading in experiment.values for experiment in state.trusted):
        raise PlatewiseError(f"there is no {state.spec.leading} to go by yet; ingest some results")
    with situation(state.spec, state.history, offered) as now:
        with progress.task("Fitting the model"):
            fitted = fit(now)
        return recommended_by(state, now, fitted, outlook, exclusions)


def recommended_by(
    state: Snapshot, now: Situation, fitted: Fit, outlook: Outlook | None, exclusions: Exclusions
) -> Recommendation:
    """As `recommend`, for a caller that has fitted the models already."""
    spec, wells = state.spec, defaultdict(list)
    for experiment in state.experiments:
        wells[condition_key(experiment.nominal)].append(experiment)
    rows = _contenders(state, now, fitted, exclusions, wells)
    _check_scope(state, now.space.decode(rows))
    picked = with_alternatives(now, fitted, _repeated_first(state, now, fitted, rows, wells))
    first, *others = (
        choice_of(state, condition, expected, wells[condition_key(condition)])
        for condition, expected in zip(
            now.space.decode(picked), estimates(fitted, picked), strict=True
        )
    )
    traded = [against(spec, other, first) for other in others]
    others = [replace(x, gives_up=a, gains=b) for x, (a, b) in zip(others, traded, strict=True)]
    study = next((x for x in reversed(studies(state)) if x.centre == first.condition), None)
    cautions = [*first.misses, *_cautions(state, first, wells, exclusions)]
    steps = [*_next_steps(state, first, others, study, outlook)]
    if state.account.nothing_worked:
        others, steps = [], ["Try other reagents or settings; there is nothing to confirm yet."]
    return Recommendation(first, others, exclusions.names, study, cautions, steps, state.simulated)


def _check_scope(state: Snapshot, contenders: Sequence[Condition]) -> None:
    """Across substrates, the best condition would only be that of the easiest."""
    for name in state.spec.substrate_factors:
        if len({condition[name] for condition in contenders}) > 1:
            raise PlatewiseError(
                f"the campaign has more than one {name}, and no one condition stands for them all;"
                " leave out the others, or see `platewise status` for the scope"
            )


def _contenders(
    state: Snapshot,
    now: Situation,
    fitted: Fit,
    exclusions: Exclusions,
    wells: dict[tuple, list[Experiment]],
) -> np.ndarray:
    """The allowed rows that have been run, best first. Failing those, untried ones."""
    spec = state.spec
    most = spec.cost.at_most if spec.cost else None
    every = exclusions.names or spec.substrate_factors
    run = [
        one.condition
        for one in ranked(state, None if every else 10 * CONTENDERS)
        if one.offered
        and not exclusions.hold(one.condition)
        and not all(map(is_variation, wells[condition_key(one.condition)]))
        and (most is None or (cost_of(spec, one.condition) or 0) <= most)
    ][: None if spec.substrate_factors else CONTENDERS]
    rows = now.space.encode(run)
    if len(rows := rows[fitted.chance_of_failure(rows) <= LIKELY_TO_FAIL] if run else rows):
        rows = rows[best_first(now, fitted, rows)]
        keys = map(condition_key, now.space.decode(rows))
        return rows[np.argsort([_impossible(state, wells[key]) for key in keys], kind="stable")]
    keep = {
        f: np.array([not {*one.spec.parts(x)} & {*exclusions.names} for x in one.levels[:size]])
        for f, (one, size) in enumerate(zip(now.space.factors, now.space.layout.sizes, strict=True))
    }
    now = replace(now, feasible=now.feasible.narrowed(keep))
    if not len(pool := now.feasible.sample(CONTENDERS, now.rng)):
        cause = f" without {listed(exclusions.names)}" * bool(exclusions.names)
        raise PlatewiseError(f"no allowed condition is left{cause}; leave out fewer reagents")
    return best_untried(now, fitted, pool, CONTENDERS)


def _impossible(state: Snapshot, wells: Sequence[Experiment]) -> bool:
    """Whether a well is in doubt for a reading that cannot be true, or by its instrument."""
    return any(
        result.doubt or not low <= (result.value or 0) <= high
        for e in wells
        if (doubt := state.account.of(e)) and not doubt.set_aside
        for name, result in e.values.items()
        for low, high in [state.spec.targets[name].bounds or (-np.inf, np.inf)]
    )


def _repeated_first(
    state: Snapshot,
    now: Situation,
    fitted: Fit,
    rows: np.ndarray,
    wells: dict[tuple, list[Experiment]],
) -> np.ndarray:
    """A condition that has been repeated does not give way to one that may be a little better."""
    name, found = state.spec.leading, fitted.predict(rows)
    merit = state.spec.targets[name].merit(found[name].predicted)
    tied = merit >= merit[0] - TIE * (found[name].high[0] - found[name].low[0])
    for each, goal in state.spec.steering.items():
        met = np.array([*map(goal.met_by, found[each].predicted)] if each in found else [True])
        tied &= met >= met[0]
    repeats = np.zeros(len(rows))
    for n, condition in zip(np.flatnonzero(tied), now.space.decode(rows[tied]), strict=True):
        group = [e for e in wells[condition_key(condition)] if e.values]
        if not any(state.account.of(e) or state.account.set_aside(e) for e in group):
            repeats[n] = len(group) * (len(group) > 1)
    first = int(repeats.argmax())
    return np.vstack([rows[[first]], np.delete(rows, first, axis=0)])


def _cautions(
    state: Snapshot, first: Choice, wells: dict[tuple, list[Experiment]], exclusions: Exclusions
) -> Iterator[str]:
    if not first.wells:
        yield "No allowed condition has been run, so this is a prediction alone."
    elif state.account.nothing_worked:
        yield "Nothing has worked yet, so this is only the least bad condition."
    elif all(map(state.account.made_nothing, wells[condition_key(first.condition)])):
        yield "This made next to no product, so it is only the least bad condition."
    for name in exclusions.in_recipe:
        yield f"This is not without {name}, which the recipe uses whatever the condition."
    for number in state.held:
        yield f"Plate {number} is held, and its results are left out."
    for one in ranked(state, 3):
        group = wells[condition_key(one.condition)]
        if one.condition != first.condition and not exclusions.hold(one.condition):
            for doubt in filter(None, map(state.account.of, group)):
                if not doubt.set_aside:
                    yield f"A better result is in doubt: {one.wells[0]} ({doubt.reason})."


def _next_steps(
    state: Snapshot,
    first: Choice,
    others: Sequence[Choice],
    study: Study | None,
    outlook: Outlook | None,
) -> Iterator[str]:
    if not first.wells:
        yield "Run the recommended condition, twice."
    elif not first.confirmed:
        yield f"Repeat {first.wells[0]} twice, on another plate, before relying on it."
    if unsure := [one.wells[0] for one in others if one.wells and not one.confirmed]:
        yield f"Repeat {listed(unsure)} before falling back on an alternative."
    if study is not None:
        yield study.advice
    elif first.confirmed and any(factor.numeric for factor in state.spec.factors.values()):
        yield f"Test how {first.wells[0]} stands small changes of its settings: a robustness study."
    if outlook is not None:
        yield outlook.advice
