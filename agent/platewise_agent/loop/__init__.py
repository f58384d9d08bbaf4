"""The closed loop, and everything a person can do to a campaign."""

from platewise_agent.loop.audit import LogEntry
from platewise_agent.loop.campaign import Campaign
from platewise_agent.loop.proposing import BudgetSpentError
from platewise_agent.loop.recording import Ingested, Review
from platewise_agent.loop.robots import Reply
from platewise_agent.loop.status import Status
from platewise_agent.loop.stepping import Step
from platewise_agent.loop.unattended.alerts import Alert
from platewise_agent.loop.unattended.turns import Activity, Turn

__all__ = [
    "Activity",
    "Alert",
    "BudgetSpentError",
    "Campaign",
    "Ingested",
    "LogEntry",
    "Reply",
    "Review",
    "Status",
    "Step",
    "Turn",
]
