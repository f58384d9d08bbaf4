"""The stopping rule: whether another plate is likely to pay."""

from collections.abc import Sequence

import numpy as np

from platewise_agent.core.wording import counted
from platewise_agent.domain.outlook import Outlook
from platewise_agent.proposer.fitting import Fit
from platewise_agent.spec import TargetSpec
from platewise_agent.surrogates import Prediction, Training

MARGIN = 0.03  # of the target's range: a smaller gain is not worth a plate
DEAD = 0.1  # of the range between a target's bounds: below this nothing has worked
FEW_RESULTS = 20


def for_best_well(fitted: Fit, untried: np.ndarray | None, targets: Sequence[str]) -> Outlook:
    """Worthwhile while some untried row's 90% interval reaches clearly past a target's best."""
    if untried is None:
        return Outlook(False, "Every allowed condition has been measured or is on a plate.")
    if not fitted.models:
        return Outlook(True, "There are no results yet to judge by.")
    each = [_for_target(n, fitted.trainings[n], fitted.models[n].predict(untried)) for n in targets]
    return max(each, key=lambda one: one.worthwhile)


def best_within(target: TargetSpec, prediction: Prediction) -> np.ndarray:
    """The best value in each 90% interval."""
    if target.window:
        return np.clip(sum(target.limits) / 2, prediction.low, prediction.high)
    return prediction.high if target.sign > 0 else prediction.low


def _for_window(name: str, target: TargetSpec, means: np.ndarray) -> Outlook:
    if met := sum(map(target.met_by, means.tolist())):
        found = f"{name} is {target.requirement} in {counted(met, 'condition')}"
        return Outlook(False, f"More plates are unlikely to pay: {found}. Stop here.")
    return Outlook(True, f"Another plate may pay: no {name} so far is {target.requirement}.")


def _for_target(name: str, training: Training, prediction: Prediction) -> Outlook:
    target = training.target
    _, group, counts = np.unique(training.rows, axis=0, return_inverse=True, return_counts=True)
    means = np.bincount(group.ravel(), training.values) / counts
    if target.window:
        return _for_window(name, target, means)
    best = target.sign * (target.sign * means).max()
    hope = prediction.high.max() if target.sign > 0 else prediction.low.min()
    low, high = target.bounds or (training.values.min(), training.values.max())
    worst = low if target.sign > 0 else high
    if low == high or (target.bounds and target.sign * (best - worst) < DEAD * (high - low)):
        return Outlook(True, "Nothing has worked yet, so the next plate explores widely.")
    if len(means) < FEW_RESULTS:
        return Outlook(True, "There are too few results to judge by, so keep going.")
    reach = f"the best {name} so far is {target.text(best)}"
    if target.sign * (hope - best) > MARGIN * (high - low):
        could = f"untried conditions could reach {target.text(hope)}"
        return Outlook(True, f"Another plate may pay: {reach}, and {could}.")
    return Outlook(
        False,
        f"More plates are unlikely to pay: {reach}, and no untried condition is likely to beat it "
        "clearly. Stop here, or add new levels.",
    )
