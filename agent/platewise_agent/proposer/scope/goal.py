"""The objective of a campaign with substrates."""

from platewise_agent.proposer.acquisition.objective import Objective
from platewise_agent.proposer.scope.each import Each
from platewise_agent.proposer.scope.general import General
from platewise_agent.proposer.scope.split import SubstrateSplit


def scoped(inner: Objective) -> Objective:
    """For the file's goal. By a prior alone, every substrate gets its best bets."""
    now, fitted = inner.now, inner.fitted
    assert now.spec.substrates is not None
    goal, parts = now.spec.substrates.goal, (now, fitted, inner, SubstrateSplit(now))
    return General(*parts, goal == "worst") if goal != "each" and fitted.models else Each(*parts)
