"""The closed loop, and everything a person can do to a campaign."""

from agent.loop.campaign import Campaign
from agent.loop.proposing import BudgetSpentError
from agent.loop.recording import Ingested
from agent.loop.status import Status
from agent.loop.stepping import Step

__all__ = ["BudgetSpentError", "Campaign", "Ingested", "Status", "Step"]
