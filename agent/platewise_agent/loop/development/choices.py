"""A condition as a recommendation shows it: what to expect, and how sure that is."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from platewise_agent.chemistry.solvents import CHEM21, Solvent
from platewise_agent.core.conditions import Condition
from platewise_agent.core.wording import counted, listed
from platewise_agent.domain.answer import condition_text
from platewise_agent.domain.plates import Estimate
from platewise_agent.loop.comparing import SIGNS
from platewise_agent.loop.development.economy import Economy, economy
from platewise_agent.loop.experiments import Experiment, numbers
from platewise_agent.loop.ranking import may_meet
from platewise_agent.loop.state import Snapshot
from platewise_agent.spec import Spec, TargetSpec
from platewise_agent.spec.cost import COST
from platewise_agent.spec.prices import Prices

AGREEMENT = 0.15  # of the larger result: repeats that are nearer than this always agree


@dataclass(frozen=True)
class Choice:
    """`expected` is by target, with 90% intervals, and `measured` has the results in `wells`.

    `readings` has them in words, in which a bound keeps its sign.
    It is `confirmed` by repeats that agree and are in no doubt. `evidence` says so in a sentence,
    or why not. `misses` are sentences on thresholds. An alternative `gives_up` and `gains` things
    against the recommended condition.
    """

    condition: Condition
    text: str
    expected: Mapping[str, Estimate]
    measured: Mapping[str, Sequence[float]]
    readings: Mapping[str, Sequence[str]]
    wells: Sequence[str]
    confirmed: bool
    evidence: str
    misses: Sequence[str]
    cost: float | None
    solvents: Mapping[str, Solvent]
    economy: Economy
    gives_up: Sequence[str] = field(default=())
    gains: Sequence[str] = field(default=())


def choice_of(
    state: Snapshot, condition: Condition, expected: Mapping[str, Estimate], wells: list[Experiment]
) -> Choice:
    """`wells` are all that have had the condition, trusted or not."""
    spec, sound = state.spec, [e for e in wells if e.values and not state.account.set_aside(e)]
    sound = [e for e in sound if e.well.plate not in state.account.offsets] or sound
    measured = {name: found for name in spec.targets if (found := numbers(sound, name))}
    signs = {
        name: [SIGNS.get(e.values[name].outcome, "") for e in sound if name in e.values]
        for name in measured
    }
    read = {name: list(zip(measured[name], signs[name], strict=True)) for name in measured}
    doubts = [*_doubts(state, wells), *_disagreements(spec, measured, expected)]
    places, cost = [e.place for e in sound], cost_of(spec, condition)
    repeated = all(len(measured.get(name, ())) > 1 for name in spec.steering)
    if doubts:
        evidence = f"Unconfirmed: {'; '.join(doubts[:3])}."
    elif repeated:
        plates = len({e.well.plate for e in sound})
        where = "all on one plate" if plates == 1 and sound[0].well.plate else listed(places, 4)
        evidence = f"Confirmed in {counted(len(sound), 'well')} ({where})."
    elif len(sound) > 1:
        lacking = [name for name in spec.steering if len(measured.get(name, ())) < 2]
        evidence = f"Unconfirmed: {listed(lacking)} has not been measured twice."
    else:
        evidence = f"Unconfirmed: {f'only one well, {places[0]}' if sound else 'it was never run'}."
    values = {name: one.predicted for name, one in expected.items()}
    return Choice(
        condition=dict(condition),
        text=condition_text(condition, spec),
        expected=expected,
        measured=measured,
        readings={n: [s + spec.targets[n].text(x) for x, s in read[n]] for n in read},
        wells=places,
        confirmed=repeated and not doubts,
        evidence=evidence,
        misses=[*_misses(spec, expected, read)],
        cost=cost,
        solvents=solvents_in(spec, condition),
        economy=economy(spec, condition, values, cost),
    )


def cost_of(spec: Spec, condition: Condition) -> float | None:
    cost = Prices(spec).of(condition) if spec.cost else math.nan
    return cost if math.isfinite(cost) else None


def solvents_in(spec: Spec, condition: Condition) -> dict[str, Solvent]:
    return {
        part: factor.solvents[part]
        for name, factor in spec.factors.items()
        for part in factor.parts(condition[name])
        if part in factor.solvents
    }


def hazard(solvents: Mapping[str, Solvent]) -> int | None:
    """The place of the worst in CHEM21's ranking, if all have one."""
    classes = {solvent.chem21 for solvent in solvents.values()}
    return max(map(CHEM21.index, classes)) if classes and "unranked" not in classes else None


def against(spec: Spec, other: Choice, first: Choice) -> tuple[list[str], list[str]]:
    """What `other` gives up, and what it gains."""
    worse: list[str] = []
    better: list[str] = []
    for name, goal in spec.steering.items():
        if name in other.expected and (goal.optimize or name == spec.leading):
            ours, theirs = other.expected[name], first.expected[name]
            said = f"{name} {goal.text(ours.predicted)} against {goal.text(theirs.predicted)}"
            said += ", within the uncertainty" * (theirs.low <= ours.predicted <= theirs.high)
            gains = goal.merit(ours.predicted) > goal.merit(theirs.predicted)
            (better if gains else worse).append(said)
        if name in other.expected and goal.threshold is not None:
            met, was = (goal.met_by(one.expected[name].predicted) for one in (other, first))
            if met != was:
                (better if met else worse).append(f"the threshold for {name}")
    if other.cost is not None and first.cost is not None and other.cost != first.cost:
        text = spec.goals[COST].text
        said = f"cost {text(other.cost)} against {text(first.cost)}"
        (better if other.cost < first.cost else worse).append(said)
    mine, usual = hazard(other.solvents), hazard(first.solvents)
    if mine is not None and usual is not None and mine != usual:
        said = f"a solvent that CHEM21 ranks {CHEM21[mine]}, against {CHEM21[usual]}"
        (better if mine < usual else worse).append(said)
    return worse, better


def _doubts(state: Snapshot, wells: Sequence[Experiment]) -> Iterator[str]:
    fails_often = 2 * sum(experiment.failed for experiment in wells) >= len(wells)
    for experiment in wells:
        if (doubt := state.account.of(experiment)) and not doubt.settled:
            yield f"{experiment.place} is in doubt ({doubt.reason.rstrip('.')})"
        elif fails_often and experiment.failed and not state.account.set_aside(experiment):
            yield f"{experiment.place} failed"


def _disagreements(
    spec: Spec, measured: Mapping[str, Sequence[float]], expected: Mapping[str, Estimate]
) -> Iterator[str]:
    """Repeats disagree if they lie far apart, and on a threshold if they lie on both sides."""
    for name, goal in spec.steering.items():
        if len(values := measured.get(name, ())) > 1 and name in expected:
            low, high = min(values), max(values)
            wide = high - low > max(AGREEMENT * max(abs(low), abs(high)), _slack(goal, len(values)))
            if wide or len({*map(goal.met_by, values)}) > 1:
                yield f"its repeats gave {name} from {goal.text(low)} to {goal.text(high)}"


def _slack(goal: TargetSpec, count: int) -> float:
    """The points by which so many sound yields may differ."""
    return 6 * math.sqrt(count) if goal.percent and goal.sign > 0 else 0.0


def _misses(
    spec: Spec, expected: Mapping[str, Estimate], read: Mapping[str, Sequence[tuple[float, str]]]
) -> Iterator[str]:
    for name, goal in spec.steering.items():
        wanted = f"{name} should be {goal.requirement}"
        if goal.threshold is None:
            continue
        if (one := expected.get(name)) is None:
            yield f"The {wanted}, and has not been measured."
        elif not goal.met_by(one.predicted):
            yield f"The {wanted}, and about {goal.text(one.predicted)} is expected."
        elif missed := [(x, sign) for x, sign in read.get(name, ()) if not goal.met_by(x)]:
            texts = listed([sign + goal.text(x) for x, sign in missed], 3)
            undecided = all(may_meet(goal, x, sign) for x, sign in missed)
            verdict = "leaves that open" if undecided else "was measured"
            yield f"The {wanted}, and {texts} {verdict}."
        elif not (goal.met_by(one.low) and goal.met_by(one.high)):
            yield f"The {wanted}, and a run could miss that."
