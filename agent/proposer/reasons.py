"""Why each well is on its plate, in a sentence."""

from collections.abc import Mapping

import numpy as np

from agent.conditions import level_text
from agent.space import EMPTY
from agent.spec import TargetSpec
from agent.surrogates import Prediction, Training
from agent.wording import counted

BALANCED = "Balanced design: with no results yet, the plate's levels share its wells evenly."


def reasons(training: Training, rows: np.ndarray, prediction: Prediction) -> list[str]:
    """A sentence for each row, from its prediction and the results at its levels."""
    target, space = training.target, training.space
    merit = target.sign * training.values
    # A good bet is expected in the top quarter of the way from the median to the best.
    bar = merit.max() - (merit.max() - np.median(merit)) / 4 if np.ptp(merit) else np.inf
    records = {}
    for f, slots in enumerate(space.layout.slots):
        if len(space.factors[f].levels) > 1 or len(space.factors) == 1:
            for level in np.unique(rows[:, slots]):
                if level != EMPTY:
                    values = training.values[(training.rows[:, slots] == level).any(axis=1)]
                    records[f, level] = len(values), values.mean() if len(values) else 0.0
    hopes = prediction.high if target.sign > 0 else prediction.low
    sentences = []
    for row, expected, hope in zip(rows, prediction.predicted, hopes, strict=True):
        held = [(f, level) for f, slots in enumerate(space.layout.slots) for level in row[slots]]
        held = [key for key in held if key in records]
        if target.sign * expected >= bar:
            claim = f"Likely among the best: about {target.text(expected)} expected"
            key = max(
                held, key=lambda k: (records[k][0] > 0, target.sign * records[k][1]), default=0
            )
        else:
            claim = f"Explores: uncertain, and could reach {target.text(hope)}"
            key = min(held, key=lambda k: records[k][0], default=0)
        if isinstance(key, tuple):
            factor, (count, mean) = space.factors[key[0]], records[key]
            record = f"averaged {target.text(mean)} in {counted(count, 'well')}"
            name = f"{factor.name} {level_text(factor.levels[key[1]])}"
            claim += f"; {name} {record if count else 'is untried'}"
        sentences.append(f"{claim}.")
    return sentences


def extending(goals: Mapping[str, TargetSpec], expected: Mapping[str, float]) -> str:
    """The sentence for a well that is expected beyond the Pareto front."""
    values = ", ".join(f"{name} {goals[name].text(value)}" for name, value in expected.items())
    return f"Likely to beat every trade-off so far: about {values}."
