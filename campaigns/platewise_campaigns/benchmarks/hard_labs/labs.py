"""The hard labs. Each made-up one has, for each seed, other reagents and other quirks."""

import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from platewise_adapters.labs.replay import ReplayLab
from platewise_adapters.labs.simulated import stream
from platewise_adapters.labs.virtual import VirtualLab
from platewise_agent.core.conditions import Condition
from platewise_agent.loop.loading import parse_spec
from platewise_agent.space import Space
from platewise_agent.spec import Spec
from platewise_campaigns.datasets.couplings import coupling_screen
from platewise_campaigns.examples import example_text
from platewise_campaigns.replay import replay_spec

EASY = "easy"
"""No fault, and so much catalyst that many conditions work."""

LEVELS = {"ligand": 12, "base": 6, "solvent": 5}  # with four temperatures, 1,440 conditions
FAILING_SOLVENTS = 2

_IMPURITY = {"impurity": {"goal": "min", "unit": "%"}}
MADE_UP: dict[str, tuple[dict[str, Any], dict[str, Any] | None]] = {
    # name: (the virtual lab's options, and the target if it is no yield)
    EASY: ({}, None),
    "clean": ({}, None),
    "sparse": ({"sparse": 0.9}, None),
    "failing": ({"fails_with": "solvent"}, None),
    "dead-plates": ({"dead_plates": 0.15}, None),
    "dead-lines": ({"dead_lines": 0.5}, None),
    "offsets": ({"offsets": 0.25}, None),
    "outliers": ({"outliers": 0.02}, None),
    "noisy": ({"noise": 15}, None),
    "loq": ({"reads": "impurity", "loq": 0.05}, _IMPURITY),
    "impurity": ({"reads": "impurity"}, _IMPURITY),
    "ee": ({"reads": "ee"}, {"ee": {}}),
}
MEASURED = (
    *("ahneman-4", "hitea-94-0", "hitea-114-0", "hitea-137-0", "hitea-140-0", "hitea-145-0"),
    *("hitea-176-0", "roche-cn-3", "roche-cn-12", "roche-cn-15", "roche-cn-20"),
)
"""Every coupling screen of 120 conditions or more in which over half give under 3%."""


@dataclass(frozen=True, eq=False)
class HardLab:
    """`conditions` are all that can be run."""

    spec: Spec
    lab: VirtualLab | ReplayLab
    conditions: list[Condition]


def open_lab(name: str, seed: int, plate_size: int) -> HardLab:
    if name not in MADE_UP:
        screen = coupling_screen(name).merged()
        spec = replay_spec(screen, plate_size, seed)
        lab = ReplayLab.of(replace(screen, spec=spec))
        return HardLab(spec, lab, list(lab.offered()))
    (options, targets), random = MADE_UP[name], stream(name, seed)
    example = tomllib.loads(example_text("virtual"))
    factors = {role: example["factors"][role] for role in (*LEVELS, "temperature")}
    for role, count in LEVELS.items():
        every = factors[role]["substances"]
        factors[role] = {"substances": random.choice(every, count, replace=False).tolist()}
    if name == EASY:
        factors["loading"] = {"values": [20], "unit": "mol%"}
    if role := options.get("fails_with", ""):
        levels = random.choice(factors[role]["substances"], FAILING_SOLVENTS, replace=False)
        options = {"fails_with": {role: levels.tolist()}}
    spec = parse_spec(
        {
            "seed": seed,
            "plate": {"size": plate_size},
            "factors": factors,
            "targets": targets or {"yield": {}},
            "lab": {"kind": "virtual", "variant": f"{name} {seed}", **options},
        },
        Path(),
    )
    space = Space.of(spec)
    every_row = np.indices(space.layout.sizes).reshape(len(factors), -1).T
    return HardLab(spec, VirtualLab(spec, Path()), space.decode(every_row))
