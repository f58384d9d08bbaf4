"""A campaign on one substrate of a table, with wells on the other substrates as its history."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from platewise_agent.core.conditions import Condition
from platewise_agent.domain.history import History, Observation
from platewise_agent.domain.screen import Screen
from platewise_agent.loop.memory.cache import summaries
from platewise_agent.loop.memory.reading import Asker
from platewise_agent.loop.memory.recall import usable
from platewise_agent.priors.memory.source import Source
from platewise_agent.proposer import Proposal, propose
from platewise_campaigns.datasets import load
from platewise_campaigns.replay import replay

SUBSTRATES = {
    "buchwald-hartwig": ("aryl_halide",),
    "suzuki-3696": ("electrophile", "nucleophile"),
    "amide-coupling": ("nucleophile",),
}
EARLIER = 300
PLATE = 12
TOP = 10


@cache
def by_substrate(table: str) -> list[list[int]]:
    """The table's rows for each substrate."""
    rows: dict[tuple, list[int]] = {}
    for row, condition in enumerate(load(table).conditions):
        rows.setdefault(tuple(condition[name] for name in SUBSTRATES[table]), []).append(row)
    return list(rows.values())


def _part(screen: Screen, rows: Sequence[int]) -> Screen:
    values = {screen.target: screen.yields[list(rows)]}
    return Screen(screen.spec, [screen.conditions[row] for row in rows], values)


def left_out(table: str, substrate: int, seed: int) -> tuple[Screen, Screen]:
    """The table for one substrate, whose campaign lists no other; and earlier wells on the rest."""
    screen, rows = load(table), by_substrate(table)[substrate]
    others = np.setdiff1d(np.arange(len(screen.conditions)), rows)
    earlier = np.random.default_rng([seed, substrate]).choice(others, EARLIER, replace=False)
    factors = dict(screen.spec.factors)
    for name in SUBSTRATES[table]:
        level, substances = str(screen.conditions[rows[0]][name]), factors[name].substances or {}
        factors[name] = type(factors[name])(substances={level: substances[level]})
    spec = screen.spec.model_copy(update={"factors": factors})
    return replace(_part(screen, rows), spec=spec), _part(screen, earlier.tolist())


def hits(table: str, substrate: int, seed: int, method: str, plates: int) -> list[float]:
    """After each plate, the share of the substrate's best conditions that have been run."""
    screen, earlier = left_out(table, substrate, seed)
    proposer = _proposer(method, table, screen, earlier, seed)
    # Each substrate has a seed of its own, or all would start from the same blind plate.
    run = replay(screen, plates, PLATE, 100 * seed + substrate, proposer=proposer)
    found = [(plate.found >= np.sort(screen.yields)[-TOP]).sum() for plate in run.plates]
    return (np.cumsum(found) / TOP).clip(max=1).tolist()


def _proposer(method: str, table: str, screen: Screen, earlier: Screen, seed: int) -> Any:
    values = earlier.yields
    if method == "cold":
        return propose
    if method == "baybe":
        from platewise_campaigns.benchmarks.memory.baybe import Transferring

        return Transferring(earlier, SUBSTRATES[table])
    if method == "imported":
        return _importing(earlier)
    if method == "public":
        from platewise_campaigns.benchmarks.memory.public import public_source

        return remembering(public_source(), screen)
    if method == "shuffled":
        values = np.random.default_rng(seed).permutation(values)
    elif method == "inverted":
        values = values.max() + values.min() - values
    target = earlier.target
    source = Source.of("earlier", earlier.spec, target, earlier.conditions, values)
    return remembering(source, screen)


def remembering(source: Source, screen: Screen) -> Any:
    """The usual proposer, with a source in its memory."""
    memory = summaries(usable([source], Asker(screen.spec, Path()))[0], screen.spec, None)
    return lambda spec, history, offered: propose(spec, replace(history, memory=memory), offered)


def _importing(earlier: Screen) -> Any:
    """The usual proposer, with the wells as results on retired substrates."""
    pairs = zip(earlier.conditions, earlier.yields.tolist(), strict=True)
    old = [Observation(condition, earlier.target, value) for condition, value in pairs]
    retired = {name: factor.substances or {} for name, factor in earlier.spec.factors.items()}

    def proposer(spec: Any, history: History, offered: Sequence[Condition]) -> Proposal:
        history = replace(history, observations=[*old, *history.observations], retired=retired)
        return propose(spec, history, offered)

    return proposer
