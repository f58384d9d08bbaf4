"""Yield against cost on the direct arylation: how much of the true Pareto front is found."""

import time
from dataclasses import replace
from typing import Annotated

import numpy as np
import typer
from scipy.optimize import nnls

from platewise_agent.core.conditions import condition_key
from platewise_agent.core.pareto import undominated
from platewise_agent.core.progress import shown_by, silent, track
from platewise_agent.domain.screen import Screen
from platewise_agent.spec.cost import COST, CostSpec
from platewise_campaigns.benchmarks.methods import OURS, RANDOM, check_method, replay_options
from platewise_campaigns.benchmarks.report import Figures, Measurements, machine, mean_of
from platewise_campaigns.datasets import load
from platewise_campaigns.replay import replay

PRICED = "platewise, cost from prices"
REAGENTS = ("base", "ligand", "solvent")


def pareto(
    seeds: Annotated[int, typer.Option(min=1, help="Campaigns for each method.")] = 20,
    plates: Annotated[int, typer.Option(min=1)] = 4,
    plate_size: Annotated[int, typer.Option(min=1, max=384)] = 24,
    method: Annotated[
        list[str] | None, typer.Option(help="platewise, random or baybe; may be repeated.")
    ] = None,
) -> Measurements:
    """Hypervolume against wells on arylation-cost."""
    screen = load("arylation-cost")
    runs = {}
    for name in method or [OURS, RANDOM]:
        check_method(name)
        if name == OURS:
            runs[PRICED] = with_prices(screen), name
        runs[name if name == RANDOM else f"{name}, cost as a measured target"] = screen, name
    costs = screen.values[COST]
    points = np.column_stack([screen.yields / 100, (costs.max() - costs) / np.ptp(costs)])
    best, whole = set(undominated(points)), hypervolume(points)
    index = {condition_key(condition): row for row, condition in enumerate(screen.conditions)}

    rows, data = [], {}
    for label, (table, name) in runs.items():
        volumes, shares, start = np.zeros((seeds, plates)), [], time.process_time()
        for seed in track(range(seeds), label):
            with shown_by(silent):
                done = replay(table, plates, plate_size, seed, **replay_options(name))
            found: list[int] = []
            for number, one in enumerate(done.plates):
                found += [index[condition_key(well.condition)] for well in one.plate.wells]
                volumes[seed, number:] = 100 * hypervolume(points[found]) / whole
            shares.append(len(best.intersection(found)) / len(best))
        seconds = (time.process_time() - start) / seeds
        means = [mean_of(column).text(1) for column in volumes.T]
        rows.append([label, *means, mean_of(shares).text(), f"{seconds:.1f}"])
        data[label] = {"hypervolume": volumes.tolist(), "front": shares, "cpu_seconds": seconds}
    wells = [f"{plate_size * (number + 1)} wells" for number in range(plates)]
    header = ["Method", *wells, f"Share of the {len(best)} front conditions", "CPU seconds"]
    title = f"Hypervolume, % of the table's own; plates of {plate_size}, {seeds} seeds"
    note = "The reference point is 0% yield at the table's highest cost. ± is a 95% interval."
    return Measurements([Figures(title, header, rows)], [note, machine()], data)


def hypervolume(points: np.ndarray) -> float:
    """The area between the origin and some points of shape (points, 2)."""
    front = points[undominated(points)].clip(0)
    return float(front[:, 0] @ np.diff(front[:, 1], prepend=0))


def with_prices(screen: Screen) -> Screen:
    """The screen with `[cost]` in place of the measured target.

    The table gives only each well's total, so the prices are solved for. No yield is used.
    """
    levels = [(name, x) for name in REAGENTS for x in screen.spec.factors[name].names]
    amounts = [
        [
            (condition[name] == x) / (condition["concentration"] if name == "solvent" else 1)  # type: ignore[operator]
            for name, x in levels
        ]
        for condition in screen.conditions
    ]
    prices: dict[str, dict[str, float]] = {name: {} for name in REAGENTS}
    for (name, x), price in zip(levels, nnls(amounts, screen.values[COST])[0], strict=True):
        prices[name][x] = float(price)
    cost = CostSpec.model_validate({"prices": prices, "over": {"solvent": "concentration"}})
    single = screen.only(screen.target)
    return replace(single, spec=single.spec.model_copy(update={"cost": cost}))
