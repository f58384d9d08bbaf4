"""How large a report is, and how often what it says is true, on the virtual lab."""

import tempfile
from pathlib import Path
from statistics import fmean
from typing import Annotated

import numpy as np
import typer

from platewise.campaign import Campaign
from platewise_adapters.labs.amination import true_yield
from platewise_agent.analysis.effects import BACKGROUND, factor_effects
from platewise_agent.analysis.suspects import odd_areas
from platewise_agent.analysis.swaps import background
from platewise_agent.core.formats import well_position
from platewise_agent.core.progress import track
from platewise_agent.loop.state import Snapshot
from platewise_agent.proposer.fitting import fit
from platewise_agent.proposer.situation import situation
from platewise_agent.spec.campaign import FILE_NAME
from platewise_campaigns.benchmarks.report import Figures, Measurements, mean_of
from platewise_campaigns.examples import example_text

PLATE_SIZE, TARGET = 50, "yield"
FAULTS = {"row B": 0.0, "column 3": 0.0, "the edge": 0.5}
"""What is left of the yield in each area of the last plate."""


def report_size(
    results: Annotated[int, typer.Option(min=PLATE_SIZE, help="Results in the campaign.")] = 500,
) -> Measurements:
    """The size of the report's file. `benchmark speed` has its time."""
    size = max(PLATE_SIZE, min(results // 10, 1536))
    with tempfile.TemporaryDirectory() as scratch:
        campaign = _campaign(Path(scratch), 0, size, results // size)
        measured, megabytes = len(campaign.state().trusted), campaign.report().stat().st_size / 1e6
    table = Figures("One report", ["results", "MB"], [[f"{measured:,}", f"{megabytes:.2f}"]])
    return Measurements([table], [], {"megabytes": megabytes})


def report_truth(
    seeds: Annotated[int, typer.Option(min=1, help="Campaigns, each of four plates.")] = 10,
) -> Measurements:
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
    return Measurements([Figures(title, ["", "mean"], lines)], [], data)


def _campaign(folder: Path, seed: int, size: int, plates: int) -> Campaign:
    text = example_text("virtual").replace("seed = 0", f"seed = {seed}")
    (folder / FILE_NAME).write_text(text.replace("size = 48", f"size = {size}"), encoding="utf-8")
    campaign = Campaign.open(folder)
    campaign.run(plates)
    return campaign


def _effects(state: Snapshot) -> dict[str, float]:
    """Each level's effect, beside the same average of the lab's noise-free yield."""
    errors, inside = [], []
    with situation(state.spec, state.history) as now:
        training = (fitted := fit(now)).trainings[TARGET]
        wells = now.space.decode(background(training, BACKGROUND))
        usual = fmean(map(true_yield, wells))
        for effect in factor_effects(training, fitted.models[TARGET]):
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


def _finds(state: Snapshot, area: str, left: float) -> bool:
    """Whether a fault that is planted on the last plate is flagged."""
    spoiled, number = Snapshot(state.spec, state.ledger), max(state.on_plate)
    for experiment in spoiled.on_plate[number]:
        row, column = well_position(experiment.well.name)
        hit = {"row B": row == 1, "column 3": column == 2}.get(
            area, row in (0, 5) or column in (0, 7)
        )
        if hit and (result := experiment.values.get(TARGET)):
            experiment.values = {TARGET: result._replace(value=(result.value or 0) * left)}
    named = [(one.plate, one.name) for one in odd_areas(spoiled, TARGET)]
    return (number, area) in named + [(one.plate, one.area) for one in spoiled.account.doubts]
