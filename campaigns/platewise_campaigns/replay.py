"""A campaign run on measured data, through the same loop as a real one."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from platewise_adapters.labs.replay import ReplayLab
from platewise_agent.core.conditions import condition_key
from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_agent.domain.plates import Plate
from platewise_agent.domain.screen import Screen
from platewise_agent.intake.drafting import Hints, draft
from platewise_agent.loop import Campaign
from platewise_agent.proposer import propose
from platewise_agent.spec import LabSpec, PlateSpec, Spec
from platewise_campaigns.datasets import DATASETS, load


def open_screen(source: str, hints: Hints | None = None) -> tuple[Screen, list[str]]:
    """A dataset by name, or a table by path, with one target; and notes on how it was read."""
    hints = hints or Hints()
    if source not in DATASETS:
        if not Path(source).exists() and not Path(source).suffix:
            raise PlatewiseError(f"{source} is no file and no dataset; {nearest(source, DATASETS)}")
        drafted = draft(Path(source), hints)
        merged = drafted.screen.merged()
        extra = int(np.isfinite(drafted.screen.yields).sum()) - len(merged.conditions)
        repeats = [f"Rows that repeat a condition, and are averaged: {extra:,}."] * bool(extra)
        return merged, [*drafted.notes, *repeats]
    if hints != Hints(target=hints.target):
        raise PlatewiseError(f"{source} has fixed columns; of their options, give only --target")
    screen, dataset = load(source), DATASETS[source]
    if (target := (hints.target or screen.target).casefold()) not in screen.values:
        raise PlatewiseError(f"{source} has no target {target!r}; {nearest(target, screen.values)}")
    return screen.only(target), [f"Measured by {dataset.credit} ({dataset.licence})."]


@dataclass(frozen=True)
class ReplayedPlate:
    """Arrays of shape (wells,): what the lab reported, and what the table holds for those wells.

    Both are NaN for a failed well. `found` is `true` with NaN for a repeat too, so that scores
    count a condition once. `seconds` is the CPU time taken to refit and propose.
    """

    plate: Plate
    measured: np.ndarray
    true: np.ndarray
    found: np.ndarray
    seconds: float


@dataclass(frozen=True)
class Replay:
    campaign: Campaign = field(repr=False)
    plates: list[ReplayedPlate]


def replay(
    screen: Screen,
    plates: int,
    plate_size: int,
    seed: int,
    *,
    proposer: Callable[..., Any] = propose,
    surrogate: str | None = None,
    noise: float = 0.0,
    failures: float = 0.0,
) -> Replay:
    """Up to `plates` plates; fewer if the table runs out. The proposer never sees the table."""
    seconds = []

    def timed(*arguments: Any) -> Any:
        start = time.process_time()
        proposal = proposer(*arguments)
        seconds.append(time.process_time() - start)
        return proposal

    spec = replay_spec(screen, plate_size, seed, surrogate)
    lab = ReplayLab.of(replace(screen, spec=spec), noise, failures)
    campaign = Campaign.in_memory(spec, lab, proposer=timed)
    campaign.refits = False
    for _ in range(plates):
        if campaign.run(1)[-1].finished:
            break
        for number in campaign.state().held:  # a table has no leaks, and nobody to ask
            campaign.accept(number)
    campaign.refits = True
    results = campaign.results()
    replayed, seen = [], set[tuple]()
    for plate, taken in zip(campaign.plates(), seconds, strict=True):
        by_well = results[results["plate"] == plate.number].set_index("well")[screen.target]
        measured = by_well.reindex([well.name for well in plate.wells]).to_numpy(dtype=float)
        true = np.where(np.isnan(measured), np.nan, lab.truth(plate, screen.target))
        found = true.copy()
        for n in np.flatnonzero(np.isfinite(true)):
            if (key := condition_key(plate.wells[n].condition)) in seen:
                found[n] = np.nan
            seen.add(key)
        replayed.append(ReplayedPlate(plate, measured, true, found, taken))
    return Replay(campaign, replayed)


def replay_spec(screen: Screen, plate_size: int, seed: int, surrogate: str | None = None) -> Spec:
    """The screen's campaign, with every setting that is not given at its default."""
    method = screen.spec.method.model_copy(update={"surrogate": surrogate} if surrogate else {})
    plate, lab = PlateSpec.model_validate({"size": plate_size}), LabSpec(kind="replay")
    factors = {n: f.model_copy(update={"per": "well"}) for n, f in screen.spec.factors.items()}
    return screen.spec.model_copy(
        update={"seed": seed, "plate": plate, "lab": lab, "method": method, "factors": factors}
    )
