"""Drafting a campaign from a table of results: which columns are factors, and of what kind."""

from platewise_agent.intake.drafting.campaign_file import campaign_text
from platewise_agent.intake.drafting.draft import ColumnRole, Draft, Outline, draft, outline
from platewise_agent.intake.drafting.factors import DraftFactor
from platewise_agent.intake.drafting.survey import Survey, survey
from platewise_agent.intake.drafting.target import Hints

__all__ = [
    "ColumnRole",
    "Draft",
    "DraftFactor",
    "Hints",
    "Outline",
    "Survey",
    "campaign_text",
    "draft",
    "outline",
    "survey",
]
