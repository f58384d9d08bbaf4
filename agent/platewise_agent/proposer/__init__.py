"""Batch Bayesian optimization: the next plate, as a pure function of spec, history and seed."""

from platewise_agent.proposer.proposal import Proposal, outlook, predict, propose

__all__ = ["Proposal", "outlook", "predict", "propose"]
