"""Why an unattended campaign should start no further plate."""

from collections import defaultdict

from platewise_agent.core.conditions import Condition, condition_key
from platewise_agent.domain.doubts import DoubtKind
from platewise_agent.domain.history import Outcome
from platewise_agent.loop import advice
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.ranking import ranked
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.workspace import Workspace


def goal_met(state: Snapshot) -> str:
    """The words for it, once a condition has reached the goal often enough to be believed."""
    schedule, targets = state.spec.schedule, state.spec.targets
    if not schedule.goal:
        return ""
    wells: dict[tuple, list[Experiment]] = defaultdict(list)
    for experiment in state.experiments:
        doubt = state.account.of(experiment)
        # A well that failed alone may be the condition's own fault, so it counts against it.
        alone = doubt and doubt.kind is DoubtKind.LOW and len(doubt.wells) == 1
        if alone or not state.account.set_aside(experiment):
            wells[condition_key(experiment.nominal)].append(experiment)

    def reaches(condition: Condition, name: str, goal: float) -> bool:
        sign = targets[name].sign
        results = [e.values[name] for e in wells[condition_key(condition)] if name in e.values]
        at_most = Outcome.BELOW if sign > 0 else Outcome.ABOVE  # "below 95" proves nothing
        margins = [sign * ((result.value or 0.0) - goal) for result in results]
        known = all(result.outcome is not at_most for result in results)
        # One lucky well must not carry a poor repeat, nor two good ones hide many poor.
        return (
            known and sum(m >= 0 for m in margins) >= schedule.confirmations and sum(margins) >= 0
        )

    for best in ranked(state):
        if all(reaches(best.condition, name, goal) for name, goal in schedule.goal.items()):
            return (
                f"The goal is confirmed: {best.text} gave {best.scores} in {len(best.wells)} wells."
            )
    return ""


def pointless(work: Workspace, state: Snapshot) -> str:
    """A simulated lab answers at once, so with no end in its file it would never rest."""
    if not work.lab.simulated or state.plates_left is not None:
        return ""
    outlook = advice.refresh_outlook(work)
    if outlook is None or outlook.worthwhile:
        return ""
    return f"{outlook.advice} To go on anyway, set `plates` in {work.file}."


def empty_plate(work: Workspace, state: Snapshot) -> str:
    """A lab that gave nothing at all would otherwise be fed plate after plate."""
    number = max(state.on_plate, default=None)
    if number is None or state.ledger.plates[number].open or number in state.rejected:
        return ""
    if any(experiment.values for experiment in state.on_plate[number]):
        return ""
    return (
        f"Plate {number} ended without a single result, so no other is started. Send its results,"
        f" or check the lab and use {work.command('cancel', f'--plate {number}')}."
    )
