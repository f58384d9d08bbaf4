"""`platewise benchmark memory`."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from platewise_agent.core.progress import track
from platewise_campaigns.benchmarks.kept import kept
from platewise_campaigns.benchmarks.memory import general, transfer
from platewise_campaigns.benchmarks.memory.speed import speed
from platewise_campaigns.benchmarks.methods import BAYBE, check_method
from platewise_campaigns.benchmarks.report import Figures, Measurements, machine, mean_of_groups
from platewise_campaigns.benchmarks.sweep import parse_seeds

_Hits = dict[str, dict[str, list[list[float]]]]
"""By table and method, each run's hits after each plate."""


class MemoryTrial(StrEnum):
    TRANSFER = "transfer"
    MISLEADING = "misleading"
    GENERAL = "general"
    SPEED = "speed"
    IMPORTED = "imported"
    PUBLIC = "public"
    BAYBE = "baybe"


_SEEDS = {MemoryTrial.TRANSFER: "5", MemoryTrial.GENERAL: "50", MemoryTrial.PUBLIC: "3"}
_USUAL = (MemoryTrial.TRANSFER, MemoryTrial.MISLEADING, MemoryTrial.GENERAL, MemoryTrial.SPEED)
_BAYBE_EVERY = 4


def memory(
    part: Annotated[
        list[MemoryTrial] | None, typer.Option(help="By default, the first four.")
    ] = None,
    seeds: Annotated[str | None, typer.Option(metavar="N|A-B", help="A count, or a range.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Keep runs here, and resume from them.")
    ] = None,
) -> Measurements:
    """Hits with and without earlier wells, and the wells needed to name general conditions."""
    tables, data = [], dict[str, Any]()
    for one in part or _USUAL:
        chosen = parse_seeds(seeds or _SEEDS.get(one, "1"))
        if one is MemoryTrial.SPEED:
            tables.append(speed())
        elif one is MemoryTrial.GENERAL:
            figures, data[one] = _general(chosen, out)
            tables.append(figures)
        elif one is MemoryTrial.MISLEADING:
            methods = ("cold", "shuffled", "inverted")
            data[one] = found = _hits([*transfer.SUBSTRATES], methods, chosen, 4, out)
            tables.append(_compared(found, 4, chosen))
        else:
            check_method(BAYBE) if one is MemoryTrial.BAYBE else None
            names = [*transfer.SUBSTRATES][: 1 if one is MemoryTrial.PUBLIC else None]
            others = {MemoryTrial.TRANSFER: ["memory"], MemoryTrial.PUBLIC: ["public"]}.get(
                one, ["memory", one]
            )
            every = _BAYBE_EVERY if one is MemoryTrial.BAYBE else 1
            data[one] = found = _hits(names, ["cold", *others], chosen, 2, out, every)
            tables.append(_compared(found, 2, chosen))
    return Measurements(tables, ["± is a 95% interval over runs.", machine()], data)


def _hits(
    tables: Sequence[str],
    methods: Sequence[str],
    seeds: range,
    plates: int,
    out: Path | None,
    every: int = 1,
) -> _Hits:
    found: _Hits = {table: {str(method): [] for method in methods} for table in tables}
    jobs = [
        (table, substrate, seed, str(method))
        for seed in seeds
        for table in tables
        for substrate in range(0, len(transfer.by_substrate(table)), every)
        for method in methods
    ]
    for job in track(jobs, "Campaigns"):
        found[job[0]][job[3]].append(kept(out, transfer.hits, *job, plates))
    return found


def _compared(found: _Hits, plates: int, seeds: range) -> Figures:
    """A row per table and one for their mean. The first method is the cold start."""
    methods, rows = [*next(iter(found.values()))], []
    groups = {table: [table] for table in found} | ({"mean": [*found]} if len(found) > 1 else {})
    for name, tables in groups.items():
        cold, *others = (
            mean_of_groups([run[plates - 1] for run in found[table][method]] for table in tables)
            for method in methods
        )
        cells = [
            x for one in others for x in (one.text(), f"{one.value / (cold.value or np.nan):.2f}")
        ]
        rows.append([name, cold.count, cold.text(), *cells])
    header = ["Table", "Runs", "cold", *(x for method in methods[1:] for x in (method, "× cold"))]
    wells, count = plates * transfer.PLATE, f"{len(seeds)} seed{'s' * (len(seeds) > 1)}"
    return Figures(f"Top-{transfer.TOP} hits in {wells} wells, {count}", header, rows)


def _general(seeds: range, out: Path | None) -> tuple[Figures, dict[str, Any]]:
    rows, data = [], {}
    for table in general.SUBSTRATES:
        even, bandit = general.even_allocation(table), general.bandit(table)
        wells = general.needed(even) // 2 // general.PLATE * general.PLATE
        right = [kept(out, general.named_right, table, seed, wells) for seed in track(seeds, table)]
        evenly = np.interp(wells, [*even], [*even.values()])
        shape = " × ".join(map(str, general.grid(table)[1].shape))
        shares = [f"{evenly:.0%}", f"{bandit[wells]:.0%}", f"{sum(right)} of {len(right)}"]
        rows.append([table, shape, general.needed(even), general.needed(bandit), wells, *shares])
        data[table] = {"wells": wells, "right": right, "even": even}
    header = ["Table", "Conditions × substrates", "Even needs", "Bandit needs", "Wells"]
    title = "Wells to name a top-3 general condition 9 times in 10, and the rate at half as many"
    return Figures(title, [*header, "Even", "Bandit", "platewise"], rows), data
