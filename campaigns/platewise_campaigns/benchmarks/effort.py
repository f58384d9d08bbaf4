"""What a budget of actions by hand costs in hits, beside a factor for each row and column."""

import time
from math import log
from typing import Annotated, Any

import numpy as np
import typer

from platewise_adapters.labs.replay import ReplayLab
from platewise_agent.core.progress import shown_by, silent, track
from platewise_agent.domain.screen import Screen
from platewise_agent.dosing.plan import plan_plate
from platewise_agent.loop import Campaign
from platewise_agent.spec import Spec
from platewise_agent.spec.dosing import DosingSpec
from platewise_campaigns.benchmarks.report import (
    Figures,
    Measurements,
    machine,
    mean_of,
    mean_of_groups,
)
from platewise_campaigns.datasets import BENCHMARK_TABLES, load
from platewise_campaigns.replay import replay_spec
from platewise_campaigns.scores import Yardstick

WELLS = 96
WAYS = ("Free", "Budget", "Grid", "Budget of the grid")


def effort(
    seeds: Annotated[int, typer.Option(min=1, help="Campaigns for each figure.")] = 10,
    first_seed: Annotated[int, typer.Option(min=0)] = 1000,
    plates: Annotated[int, typer.Option(min=2)] = 3,
    max_actions: Annotated[int, typer.Option(min=1)] = 120,
    table: Annotated[list[str] | None, typer.Option(help="[default: the six tables]")] = None,
) -> Measurements:
    """The share of a table's 20 best conditions found, averaged over the plates after the first."""
    data: dict[str, dict[str, list[dict[str, Any]]]] = {}
    for name in track(table or BENCHMARK_TABLES, "Tables"):
        screen = load(name)
        runs = data[name] = {way: [] for way in WAYS}
        for seed in range(first_seed, first_seed + seeds):
            spec = replay_spec(screen, WELLS, seed)
            runs["Free"].append(replayed(screen, spec, plates))
            runs["Budget"].append(replayed(screen, dosed(spec, max_actions), plates))
            runs["Grid"].append(grid := replayed(screen, _grid(spec, seed % 2), plates))
            runs[WAYS[3]].append(replayed(screen, dosed(spec, round(grid["actions"])), plates))

    def cells(tables: list[str], key: str, digits: int) -> list[str]:
        groups = ([[run[key] for run in data[name][way]] for name in tables] for way in WAYS)
        return [mean_of_groups(group).text(digits) for group in groups]

    rows = [[name, *cells([name], "hits", 2)] for name in data]
    rows += [
        ["Mean", *cells([*data], "hits", 2)],
        ["Actions a plate", *cells([*data], "actions", 0)],
    ]
    rows.append(["CPU seconds a plate", *cells([*data], "seconds", 1)])
    hits = {w: np.mean([[r["hits"] for r in x[w]] for x in data.values()], axis=0) for w in WAYS}
    kept = (f"{way.lower()} {mean_of(hits[way] / hits['Free']).text()}" for way in WAYS[1:])
    notes = [f"Share of the free plates' hits, by seed: {'; '.join(kept)}.", machine()]
    title = f"Hits in {plates} plates of {WELLS}, {seeds} seeds, a budget of {max_actions}"
    return Measurements([Figures(title, ["Table", *WAYS], rows)], notes, data)


def dosed(spec: Spec, max_actions: int | None = None) -> Spec:
    """Each reagent is one stock and one addition. Wells are topped up with any solvent factor."""
    added = [name for name, factor in spec.factors.items() if factor.names and name != "solvent"]
    keys: dict[str, Any] = {"scale": 10, "channels": 8, "max_actions": max_actions}
    keys["steps"] = [{"add": name, "volume": 10} for name in added]
    if "solvent" in spec.factors:
        varied = "concentration" in spec.factors
        keys |= {"solvent": "solvent", "concentration": "concentration" if varied else 0.1}
    dosing = DosingSpec.model_validate({**keys, "plate": {"capacity": 1000}})
    return spec.model_copy(update={"dosing": dosing})


def _grid(spec: Spec, turned: int) -> Spec:
    """Every dosed factor per row or per column, with about as many combinations each way."""
    load_of, factors = dict.fromkeys(("column", "row")[:: -1 if turned else 1], 0.0), {}
    for name, factor in sorted(spec.factors.items(), key=lambda item: -len(item[1].levels)):
        if not factor.heats_or_times:
            load_of[per := min(load_of, key=load_of.__getitem__)] += log(len(factor.levels))
            factors[name] = factor.model_copy(update={"per": per})
    return spec.model_copy(update={"factors": spec.factors | factors})


def replayed(screen: Screen, spec: Spec, plates: int) -> dict[str, float]:
    campaign, start = Campaign.in_memory(spec, ReplayLab.of(screen)), time.process_time()
    with shown_by(silent):
        campaign.run(plates)
    seconds = (time.process_time() - start) / plates
    results = campaign.results().drop_duplicates(list(spec.factors))
    score = Yardstick.of(screen).score
    hits = [score(results[screen.target][results["plate"] <= n]).hits for n in range(2, plates + 1)]
    actions = [plan_plate(dosed(spec), plate).effort.actions for plate in campaign.plates()]
    return {"hits": float(np.mean(hits)), "actions": float(np.mean(actions)), "seconds": seconds}
