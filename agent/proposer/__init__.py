"""Choosing the next plate: a pure function of the spec, the history and the seed."""

from agent.proposer.outlook import Outlook, outlook
from agent.proposer.proposal import Proposal, predict, propose

__all__ = ["Outlook", "Proposal", "outlook", "predict", "propose"]
