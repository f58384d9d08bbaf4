"""Models of a target, fitted to results. They see rows of integers, and no SQL."""

from platewise_agent.surrogates.protocol import (
    Belief,
    Model,
    Prediction,
    Surrogate,
    Training,
    load_surrogate,
)
from platewise_agent.surrogates.state import State

__all__ = ["Belief", "Model", "Prediction", "State", "Surrogate", "Training", "load_surrogate"]
