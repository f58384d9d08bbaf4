"""Models of a target, fitted to results. They see rows of integers, and no SQL."""

from agent.surrogates.protocol import Belief, Model, Prediction, Surrogate, Training

__all__ = ["Belief", "Model", "Prediction", "Surrogate", "Training"]
