"""Drafting a campaign from a table of results: which columns are factors, and of what kind."""

from agent.drafting.campaign_file import campaign_text
from agent.drafting.draft import Draft, draft
from agent.drafting.factors import DraftFactor
from agent.drafting.survey import Survey, survey
from agent.drafting.target import Hints

__all__ = ["Draft", "DraftFactor", "Hints", "Survey", "campaign_text", "draft", "survey"]
