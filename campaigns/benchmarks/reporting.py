"""How large a report is, and how often what it says is true, on the virtual lab."""

import tempfile
from pathlib import Path
from statistics import fmean
from typing import Annotated

import numpy as np
import typer

from adapters.labs.amination import true_yield
from agent.formats import well_position
from agent.insight.effects import BACKGROUND, factor_effects
from agent.insight.suspects import odd_areas
from agent.insight.swaps import background
from agent.loop import Campaign
from agent.loop.state import State
from agent.progress import track
from agent.proposer.situation import situation
from agent.spec.campaign import FILE_NAME
from campaigns.benchmarks.report import Figures, Report, mean_of
from campaigns.examples import example_text

PLATE_SIZE, TARGET = 50, "yield"
FAULTS = {"row B": 0.0, "column 3": 0.0, "the edge": 0.5}
"""What is left of the yield in each area of the last plate."""


def report_size(
    results: Annotated[int, typer.Option(min=PLATE_SIZE, help="Results in the campaign.")] = 500,
) -> Report:
    """The size of the report's file. `benchmark speed` has its time."""
    size = max(PLATE_SIZE, min(results // 10, 1536))
    with tempfile.TemporaryDirectory() as scratch:
        campaign = _campaign(Path(scratch), 0, size, results // size)
        measured, megabytes = len(campaign.state().trusted), campaign.report().stat().st_size / 1e6
    table = Figures("One report", ["results", "MB"], [[f"{measured:,}", f"{megabytes:.2f}"]])
    return Report([table], [], {"megabytes": megabytes})


def report_truth(
    seeds: Annotated[int, typer.Option(min=1, help="Campaigns, each of four plates.")] = 10,
) -> Report:
    """Check the effects against the virtual lab's own, and plant faults for the report to find."""
    rows = []
    for seed in track(range(seeds), "Campaigns"):
        with tempfile.TemporaryDirectory() as scratch:
            campaign = _campaign(Path(scratch), seed, 48, 4)
            state = campaign.state()
        found = {f"finds {area} at {left:.0%} of its yield": _finds(state, area, left)
                 for area, left in FAULTS.items()}  # fmt: skip
        alarm = {"flags an area of a campaign with no fault": bool(odd_areas(state, TARGET))}
        rows.append(_effects(state) | alarm | found)
    data = {name: [float(row[name]) for row in rows] for name in rows[0]}
    lines = [[name, mean_of(values).text()] for name, values in data.items()]
    title = f"Simulated campaigns of four plates: mean and 95% interval over {seeds} seeds"
    return Report([Figures(title, ["", "mean"], lines)], [], data)


def _campaign(folder: Path, seed: int, size: int, plates: int) -> Campaign:
    text = example_text("virtual").replace("seed = 0", f"seed = {seed}")
    (folder / FILE_NAME).write_text(text.replace("size = 48", f"size = {size}"), encoding="utf-8")
    campaign = Campaign.open(folder)
    campaign.run(plates)
    return campaign


def _effects(state: State) -> dict[str, float]:
    """Each level's effect, beside the same average of the lab's noise-free yield."""
    errors, inside = [], []
    with situation(state.spec, state.history) as now:
        training = now.objective.trainings[TARGET]
        wells = now.space.decode(background(training, BACKGROUND))
        usual = fmean(map(true_yield, wells))
        for effect in factor_effects(training, now.objective.models[TARGET]):
            for one in effect.levels:
                swapped = [{**well, effect.name: one.level} for well in wells]
                allowed = np.flatnonzero(now.space.layout.allows(now.space.encode(swapped)))
                true = usual + fmean(true_yield(swapped[i]) - true_yield(wells[i]) for i in allowed)
                errors.append(abs(one.expected.predicted - true))
                inside.append(one.expected.low <= true <= one.expected.high)
    return {
        "error of a level's effect, points": fmean(errors),
        "true effects inside their 90% interval": fmean(inside),
    }


def _finds(state: State, area: str, left: float) -> bool:
    """Whether a fault that is planted on the last plate is flagged."""
    spoiled, number = State(state.spec, state.ledger), max(state.on_plate)
    for experiment in spoiled.on_plate[number]:
        row, column = well_position(experiment.well.name)
        hit = {"row B": row == 1, "column 3": column == 2}.get(
            area, row in (0, 5) or column in (0, 7)
        )
        if hit and (result := experiment.values.get(TARGET)):
            experiment.values = {TARGET: result._replace(value=(result.value or 0) * left)}
    return any((one.plate, one.name) == (number, area) for one in odd_areas(spoiled, TARGET))
