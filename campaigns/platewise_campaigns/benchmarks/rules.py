"""The time and memory that a plate takes under rules, in spaces that users have brought."""

import time
import tracemalloc
import zlib
from pathlib import Path
from typing import Annotated, Any

import typer

from platewise_agent.core.conditions import Condition
from platewise_agent.core.progress import shown_by, silent, track
from platewise_agent.domain.history import History, Observation
from platewise_agent.loop.loading import parse_spec
from platewise_agent.proposer import propose
from platewise_agent.space import Space
from platewise_campaigns.benchmarks.report import Figures, Measurements, machine

HEAT = {"values": [40, 60, 80, 100], "unit": "°C"}


def _labels(count: int, **more: Any) -> dict[str, Any]:
    return {"labels": [f"level {n}" for n in range(count)], **more}


def _screen(**changes: dict[str, Any]) -> dict[str, Any]:
    counts = {"ligand": 48, "base": 12, "solvent": 12, "metal": 6, "additive": 10}
    factors = {name: _labels(count) | changes.get(name, {}) for name, count in counts.items()}
    return factors | {"temperature": HEAT}


def _cases() -> dict[str, dict[str, Any]]:
    twelve = {f"factor {n}": _labels(10) for n in range(12)}
    forbid = [
        {f"factor {n}": ["level 0", "level 1"], f"factor {n + 1}": ["level 2"]} for n in range(11)
    ]
    grid = {f"factor {n}": _labels(count) for n, count in enumerate((20, 20, 10, 10))}
    ranges = {"loading": {"range": [1, 10], "step": 0.5}, "equivalents": {"range": [1, 3]}}
    rows, crossed = (
        {"solvent": {"per": "row"}},
        {"solvent": {"per": "row"}, "ligand": {"per": "column"}},
    )
    fixed = {"reference": 2, "controls": [{"condition": {"ligand": "level 0"}, "wells": 2}]}
    eight = {"max_levels": {"ligand": 8}, **fixed}
    prices = {"ligand": {f"level {n}": 1 + n % 7 for n in range(48)}}
    return {
        "12 factors of 10 levels, with exclusions": {"factors": twelve, "forbid": forbid},
        "The same, and 30 stocks": {
            "factors": twelve,
            "forbid": forbid,
            "plate": {"max_stocks": 30},
        },
        "40,000 combinations": {"factors": grid},
        "The same, and two ranges": {"factors": grid | ranges},
        "A screen with one temperature": {"factors": _screen()},
        "A solvent per row, 8 ligands, controls": {"factors": _screen(**rows), "plate": eight},
        "A solvent per row, a ligand per column": {"factors": _screen(**crossed)},
        "Two solvents in a ratio": {"factors": _screen(solvent={"mix": 2})},
        "Yield against cost": {"factors": _screen(), "cost": {"prices": prices}},
        "Rules that leave the plate short": {"factors": _screen(), "plate": {"max_stocks": 10}},
        "384 wells, a solvent per row, 8 ligands": {
            "factors": _screen(**rows),
            "plate": eight | {"size": 384},
        },
        "1536 wells, one temperature": {"factors": _screen(), "plate": {"size": 1536}},
        "1536 wells, a solvent per row, 8 ligands": {
            "factors": _screen(**rows),
            "plate": eight | {"size": 1536},
        },
    }


def _made_up_yield(condition: Condition) -> float:
    effects = [zlib.crc32(repr(item).encode()) % 100 for item in condition.items()]
    return sum(effects) / len(effects)


def rules(
    size: Annotated[int, typer.Option(help="The cases of 96, 384 or 1536 wells.")] = 96,
    plates: Annotated[int, typer.Option(min=1, help="Plates in each campaign.")] = 3,
    memory: Annotated[bool, typer.Option(help="Propose each last plate again, traced.")] = True,
) -> Measurements:
    """CPU seconds for each plate, and the memory that the last allocates."""
    rows, data = [], {}
    cases = {
        name: raw for name, raw in _cases().items() if raw.get("plate", {}).get("size", 96) == size
    }
    for name, raw in track(cases.items(), "Cases"):
        plate = {"size": size, **raw.get("plate", {})}
        spec = parse_spec({**raw, "plate": plate, "targets": {"yield": {}}}, Path())
        dosed: list[Condition] = []
        seconds, filled, megabytes = [], [], None
        with shown_by(silent):
            for number in range(plates):
                seen = [Observation(one, "yield", _made_up_yield(one)) for one in dosed]
                history = History(seen, dosed, {}, number + 1, number, dosed)
                start = time.process_time()
                wells = propose(spec, history).wells
                seconds.append(time.process_time() - start)
                filled.append(len(wells))
                dosed = [*dosed, *(well.condition for well in wells)]
            if memory:
                tracemalloc.start()
                propose(spec, history)
                megabytes = round(tracemalloc.get_traced_memory()[1] / 1e6)
                tracemalloc.stop()
        count = f"{Space.of(spec).size:.1e}"
        rows.append([name, count, min(filled), *(f"{s:.1f}" for s in seconds), megabytes or "-"])
        data[name] = {"cpu_seconds": seconds, "wells": filled, "megabytes": megabytes}
    header = [
        "Campaign",
        "Conditions",
        "Wells",
        *(f"Plate {n + 1}, s" for n in range(plates)),
        "MB",
    ]
    note = (
        "CPU time to refit and propose, on made-up yields. MB is the last plate's peak allocation."
    )
    return Measurements([Figures("A plate under rules", header, rows)], [note, machine()], data)
