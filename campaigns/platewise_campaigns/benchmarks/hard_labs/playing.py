"""One campaign in a hard lab, by this platewise, by another release, or by BayBE."""

import json
import subprocess
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from platewise_agent.core.conditions import Condition, condition_key
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.gauge import Gauge
from platewise_agent.domain.history import History, Observation
from platewise_agent.domain.plates import Plate, PlateState, Well
from platewise_agent.loop import Campaign
from platewise_agent.spec import Spec
from platewise_campaigns.benchmarks.hard_labs import player
from platewise_campaigns.benchmarks.hard_labs.labs import MADE_UP, HardLab, open_lab
from platewise_campaigns.benchmarks.methods import BAYBE, OURS, BaybeProposer

HITS = 20
POINTS = 10  # in a step, so that regret in a yield is in points


def play(name: str, method: str, seed: int, plate_size: int, plates: int) -> list[dict[str, Any]]:
    """The scores after each plate. A `method` that is no name is the Python of another release."""
    hard = open_lab(name, seed, plate_size)
    who, truth, scores = _player(method, hard, name not in MADE_UP), _Truth(hard), []
    for number in range(1, min(plates, len(hard.conditions) // plate_size) + 1):
        proposed = who.propose()
        wells = tuple(Well(well["name"], well["condition"]) for well in proposed)
        plate = Plate(number, "", PlateState.SUBMITTED, hard.spec, seed, wells)
        (table,), accidents = hard.lab.collect(plate), hard.lab.options.accidents(plate)
        columns = {heading: table.column(n) for n, heading in enumerate(table.header)}
        said = who.ingest(number, columns, bool(accidents.lost.all()))
        healthy = ~accidents.lost & np.isnan(accidents.stray) & (accidents.share == 1)
        doubted = np.isin(columns["well"], said.pop("doubted"))
        inside = [
            low <= float(cell) <= high
            for well, cell, sound in zip(proposed, table.column(1), healthy, strict=True)
            for low, high in well["interval"]
            if sound and cell and not cell.startswith("<")
        ]
        ran = [well.condition for well, lost in zip(wells, accidents.lost, strict=True) if not lost]
        counts = {
            "wells": len(wells),
            "healthy": healthy.sum(),
            "healthy_doubted": (healthy & doubted).sum(),
            "lost": accidents.lost.sum(),
            "lost_named": (accidents.lost & (doubted | said["held"])).sum(),
            "failing": sum(hard.lab.options.fails(well.condition) for well in wells),
            "scored": len(inside),
            "inside": sum(inside),
        }
        found = truth.after(ran, said.pop("best"))
        scores.append(said | found | {key: int(count) for key, count in counts.items()})
    return scores


class _Truth:
    """Nothing below a limit of quantitation can be told apart, and a failing well gives nothing."""

    def __init__(self, hard: HardLab) -> None:
        options, (target,) = hard.lab.options, hard.spec.targets.values()
        values = hard.lab.true_values(hard.conditions).clip(options.loq or -np.inf).tolist()
        # Halvings count all the way down, as they do for a chemist.
        gauge = Gauge.of(target, [min(values)])
        points = [POINTS * gauge.steps(value) for value in values]
        self._worst = min(points)
        self._points = {
            condition_key(condition): self._worst if options.fails(condition) else merit
            for condition, merit in zip(hard.conditions, points, strict=True)
        }
        ordered = sorted(self._points.values(), reverse=True)
        self._best, self._bar = ordered[0], max(ordered[HITS - 1], self._worst + POINTS / 2)
        self._hits = min(HITS, sum(merit >= self._bar for merit in ordered))
        self._run: dict[tuple, float] = {}

    def after(self, conditions: list[Condition], first: Condition | None) -> dict[str, float]:
        self._run |= {key: self._points[key] for key in map(condition_key, conditions)}
        hits = sum(merit >= self._bar for merit in self._run.values())
        named = self._points[condition_key(first)] if first else self._worst
        return {
            "hits": min(hits / max(self._hits, 1), 1.0),
            "regret": self._best - max(self._run.values(), default=self._worst),
            "named_regret": self._best - named,
        }


def _player(method: str, hard: HardLab, listed: bool) -> Any:
    if method == BAYBE:
        return _Baybe(hard)
    parts = {"seed", "plate", "factors", "targets"}
    spec = hard.spec.model_dump(mode="json", by_alias=True, include=parts, exclude_defaults=True)
    offered = [dict(condition) for condition in hard.conditions] if listed else None
    if method == OURS:
        return player.Player(Campaign, Spec, spec, offered)
    other = _release(method)
    other.start(spec, offered)
    return other


class _Release:
    """A `Player` in another Python, which ends when this process closes its input."""

    def __init__(self, python: str) -> None:
        command, pipe = [python, "-I", player.__file__], subprocess.PIPE
        self._process: Any = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)

    def __getattr__(self, name: str) -> Any:
        def call(*arguments: Any) -> Any:
            print(json.dumps([name, *arguments]), file=self._process.stdin, flush=True)
            if not (line := self._process.stdout.readline()):
                raise PlatewiseError("the other release stopped; check that it has platewise")
            return json.loads(line)

        return call


_release = cache(_Release)


@dataclass
class _Baybe:
    """BayBE gets every number as it was read, half of a limit, and nothing for a failed well."""

    hard: HardLab
    proposer: BaybeProposer = field(default_factory=BaybeProposer)
    seen: list[Observation] = field(default_factory=list)
    plates: list[list[Well]] = field(default_factory=list)

    def propose(self) -> list[dict]:
        spec, (first, *_) = self.hard.spec, self.hard.conditions
        varied = {name: f for name, f in spec.factors.items() if len(f.levels) > 1}  # as it demands

        def part(condition: Condition) -> Condition:
            return {name: condition[name] for name in varied}

        seen = [replace(one, condition=part(one.condition)) for one in self.seen]
        taken = [part(well.condition) for wells in self.plates for well in wells]
        history = History(seen, taken, next_plate=len(self.plates) + 1)
        spec, offered = spec.model_copy(update={"factors": varied}), map(part, self.hard.conditions)
        wells = self.proposer(spec, history, list(offered)).wells
        self.plates.append([Well(well.name, {**first, **well.condition}) for well in wells])
        return [{"name": w.name, "condition": w.condition, "interval": []} for w in self.plates[-1]]

    def ingest(self, plate: int, columns: dict[str, list], dead: bool) -> dict:
        ((name, target),), limit = self.hard.spec.targets.items(), self.hard.lab.options.loq
        self.seen += [
            Observation(well.condition, name, limit / 2 if cell.startswith("<") else float(cell))
            for well, cell in zip(self.plates[-1], columns[name], strict=True)
            if cell
        ]
        best = max(self.seen, key=lambda seen: target.sign * seen.value, default=None)
        return {"held": False, "doubted": [], "stop": False, "best": best and best.condition}
