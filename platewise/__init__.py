"""A closed-loop optimizer of reaction conditions, a plate at a time."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from adapters.notebooks.eln import export_eln as export_eln
    from adapters.notebooks.ord.export import export_ord as export_ord
    from adapters.notebooks.ord.intake import read_ord as read_ord
    from agent.errors import InputError as InputError
    from agent.errors import PlatewiseError as PlatewiseError
    from agent.errors import SpaceExhaustedError as SpaceExhaustedError
    from agent.labs import Lab as Lab
    from agent.loop import BudgetSpentError as BudgetSpentError
    from agent.loop import Campaign as Campaign
    from agent.models.model import YieldModel as YieldModel
    from agent.notebooks import Notebook as Notebook
    from agent.notebooks import NotebookDownError as NotebookDownError
    from agent.notebooks import NotebookError as NotebookError
    from agent.plates import Plate as Plate
    from agent.plates import PlateState as PlateState
    from agent.plates import Well as Well
    from agent.reactivity.pairs import predict_reactivity as predict_reactivity
    from agent.spec import Section as Section
    from agent.surrogates import Belief as Belief
    from agent.surrogates import Prediction as Prediction
    from agent.surrogates import load_surrogate as load_surrogate
    from agent.tables import read_table as read_table

# Each name is imported when first used, so that the command line starts at once.
_HOMES = {
    "BudgetSpentError": "agent.loop",
    "Belief": "agent.surrogates",
    "Campaign": "agent.loop",
    "InputError": "agent.errors",
    "Lab": "agent.labs",
    "Notebook": "agent.notebooks",
    "NotebookDownError": "agent.notebooks",
    "NotebookError": "agent.notebooks",
    "Plate": "agent.plates",
    "PlateState": "agent.plates",
    "PlatewiseError": "agent.errors",
    "Prediction": "agent.surrogates",
    "Section": "agent.spec",
    "SpaceExhaustedError": "agent.errors",
    "Well": "agent.plates",
    "predict_reactivity": "agent.reactivity.pairs",
    "YieldModel": "agent.models.model",
    "export_eln": "adapters.notebooks.eln",
    "export_ord": "adapters.notebooks.ord.export",
    "load_surrogate": "agent.surrogates",
    "read_ord": "adapters.notebooks.ord.intake",
    "read_table": "agent.tables",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("platewise")
    if name not in _HOMES:
        raise AttributeError(f"module 'platewise' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
