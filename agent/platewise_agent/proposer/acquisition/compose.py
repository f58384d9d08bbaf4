"""The objective that a campaign file asks for, built from its parts."""

from platewise_agent.proposer.acquisition.caution import Cautious
from platewise_agent.proposer.acquisition.objective import Objective
from platewise_agent.proposer.acquisition.penalty import Penalized
from platewise_agent.proposer.acquisition.prior import PriorOnly
from platewise_agent.proposer.acquisition.tradeoff import Tradeoff
from platewise_agent.proposer.fitting import Fit
from platewise_agent.proposer.scope.goal import scoped
from platewise_agent.proposer.situation import Situation
from platewise_agent.spec.cost import COST


def objective_of(now: Situation, fitted: Fit) -> Objective:
    objective = unscoped(now, fitted)
    return scoped(objective) if now.spec.substrates else objective


def unscoped(now: Situation, fitted: Fit) -> Objective:
    """The goals, less any charges for wells that may fail and pairs that may react."""
    fitted = fitted.steering()
    objective, options = _of_goals(now, fitted), now.spec.reactivity
    if fitted.failure:
        objective = Cautious(now, fitted, objective, fitted.failure)
    if now.space.clashes and options:
        return Penalized(now, fitted, objective, now.space.clashes, options.penalty)
    return objective


def _of_goals(now: Situation, fitted: Fit) -> Objective:
    if not fitted.models:
        return PriorOnly(now, fitted, fitted.prior) if fitted.prior else Objective(now, fitted)
    goals = {name: now.spec.targets[name] for name in fitted.models}
    costs = now.costs if now.spec.cost and now.spec.cost.optimize else None
    if costs is not None:
        goals[COST] = now.spec.goals[COST]
    if len(goals) > 1 or any(goal.window for goal in goals.values()):
        return Tradeoff(now, fitted, goals, costs)
    return Objective(now, fitted)
