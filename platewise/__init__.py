"""A closed-loop optimizer of reaction conditions, a plate at a time."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from platewise.campaign import Campaign as Campaign
    from platewise_adapters.notebooks.eln import export_eln as export_eln
    from platewise_adapters.notebooks.ord.export import export_ord as export_ord
    from platewise_adapters.notebooks.ord.intake import read_ord as read_ord
    from platewise_adapters.notebooks.surf import export_surf as export_surf
    from platewise_agent.annealer import Qubos as Qubos
    from platewise_agent.core.errors import InputError as InputError
    from platewise_agent.core.errors import PlatewiseError as PlatewiseError
    from platewise_agent.core.errors import SpaceExhaustedError as SpaceExhaustedError
    from platewise_agent.domain.history import History as History
    from platewise_agent.domain.labs import Lab as Lab
    from platewise_agent.domain.notebooks import Notebook as Notebook
    from platewise_agent.domain.notebooks import NotebookDownError as NotebookDownError
    from platewise_agent.domain.notebooks import NotebookError as NotebookError
    from platewise_agent.domain.plates import Plate as Plate
    from platewise_agent.domain.plates import PlateState as PlateState
    from platewise_agent.domain.plates import Well as Well
    from platewise_agent.loop import BudgetSpentError as BudgetSpentError
    from platewise_agent.models.model import YieldModel as YieldModel
    from platewise_agent.models.protocol import Cases as Cases
    from platewise_agent.models.protocol import Examples as Examples
    from platewise_agent.models.protocol import Learner as Learner
    from platewise_agent.models.protocol import Settings as Settings
    from platewise_agent.priors.protocol import Expectation as Expectation
    from platewise_agent.priors.protocol import Prior as Prior
    from platewise_agent.priors.public.shortlist import shortlist as shortlist
    from platewise_agent.proposer.acquisition.batch import Shortlist as Shortlist
    from platewise_agent.proposer.acquisition.rule import Acquisition as Acquisition
    from platewise_agent.reactivity.pairs import predict_reactivity as predict_reactivity
    from platewise_agent.space import Space as Space
    from platewise_agent.spec import Section as Section
    from platewise_agent.spec import Spec as Spec
    from platewise_agent.surrogates import Belief as Belief
    from platewise_agent.surrogates import Prediction as Prediction
    from platewise_agent.surrogates import State as State
    from platewise_agent.surrogates import Training as Training
    from platewise_agent.surrogates import load_surrogate as load_surrogate
    from platewise_agent.tables import read_table as read_table

# Each name is imported when first used, so that the command line starts at once.
_HOMES = {
    "Acquisition": "platewise_agent.proposer.acquisition.rule",
    "Belief": "platewise_agent.surrogates",
    "BudgetSpentError": "platewise_agent.loop",
    "Campaign": "platewise.campaign",
    "Cases": "platewise_agent.models.protocol",
    "Examples": "platewise_agent.models.protocol",
    "Expectation": "platewise_agent.priors.protocol",
    "History": "platewise_agent.domain.history",
    "InputError": "platewise_agent.core.errors",
    "Lab": "platewise_agent.domain.labs",
    "Learner": "platewise_agent.models.protocol",
    "Notebook": "platewise_agent.domain.notebooks",
    "NotebookDownError": "platewise_agent.domain.notebooks",
    "NotebookError": "platewise_agent.domain.notebooks",
    "Plate": "platewise_agent.domain.plates",
    "PlateState": "platewise_agent.domain.plates",
    "PlatewiseError": "platewise_agent.core.errors",
    "Prediction": "platewise_agent.surrogates",
    "Prior": "platewise_agent.priors.protocol",
    "Qubos": "platewise_agent.annealer",
    "Section": "platewise_agent.spec",
    "Settings": "platewise_agent.models.protocol",
    "Shortlist": "platewise_agent.proposer.acquisition.batch",
    "Space": "platewise_agent.space",
    "SpaceExhaustedError": "platewise_agent.core.errors",
    "Spec": "platewise_agent.spec",
    "State": "platewise_agent.surrogates",
    "Training": "platewise_agent.surrogates",
    "Well": "platewise_agent.domain.plates",
    "YieldModel": "platewise_agent.models.model",
    "export_eln": "platewise_adapters.notebooks.eln",
    "export_ord": "platewise_adapters.notebooks.ord.export",
    "export_surf": "platewise_adapters.notebooks.surf",
    "load_surrogate": "platewise_agent.surrogates",
    "predict_reactivity": "platewise_agent.reactivity.pairs",
    "read_ord": "platewise_adapters.notebooks.ord.intake",
    "read_table": "platewise_agent.tables",
    "shortlist": "platewise_agent.priors.public.shortlist",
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
