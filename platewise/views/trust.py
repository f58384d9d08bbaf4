"""How far to trust the model and the plates, for one target, in figures and in words."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from platewise.views.charts import forecast_chart
from platewise.views.svg import Figure
from platewise.views.words import Measure
from platewise_agent.analysis import checks
from platewise_agent.analysis.checks import Accuracy, Forecast, Replicates
from platewise_agent.core.wording import counted
from platewise_agent.loop.state import Snapshot

FEW_FORECASTS = 15


@dataclass(frozen=True)
class Trust:
    """`overall` is None until a plate with predictions has results, and `noise` without repeats."""

    chart: Figure | None
    overall: Accuracy | None
    by_plate: dict[int, Accuracy]
    verdict: str
    repeats: Sequence[Replicates]
    noise: float | None


def trust(state: Snapshot, measure: Measure) -> Trust:
    found = checks.forecasts(state, measure.name)
    plates: dict[int, list[Forecast]] = defaultdict(list)
    for one in found:
        plates[one.experiment.well.plate or 0].append(one)
    guesses = checks.naive_guesses(state, measure.name)
    overall = checks.accuracy(found, guesses) if found else None
    repeats = checks.replicates(state, measure.name)
    return Trust(
        chart=forecast_chart(measure, found),
        overall=overall,
        by_plate={number: checks.accuracy(some, guesses) for number, some in plates.items()},
        verdict=_verdict(measure, overall),
        repeats=repeats,
        noise=checks.noise(repeats) if repeats else None,
    )


def _verdict(measure: Measure, found: Accuracy | None) -> str:
    if found is None:
        return "No plate with predictions has results yet, so the model is untested."
    record = (
        f"Predictions made before each plate missed by {measure.gap(found.error)} on average,"
        f" against {measure.gap(found.naive)} for guessing the mean of the earlier results."
        f" Of {counted(found.wells, 'result')}, {found.inside:.0%} fell inside their 90% interval."
    )
    if found.wells < FEW_FORECASTS:
        return f"{record} That is too few to judge by."
    chance = 2 * math.sqrt(0.9 * 0.1 / found.wells)
    if found.inside < 0.9 - chance:
        record += " The model has been too sure of itself, so read its intervals as too narrow."
    elif found.inside > 0.9 + chance:
        record += " The intervals have been on the cautious side."
    else:
        record += " That is about as it should be."
    if found.error >= found.naive:
        record += " So far the model predicts no better than that guess."
    return record
