"""Campaigns that another optimizer ran earlier, read from a file."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from platewise_agent.domain.screen import Screen
from platewise_agent.tables import read_table
from platewise_campaigns.benchmarks.runs import ReplayJob, ReplayRun

BAYBE_LABEL = "BayBE's model, batch rule emulated"
ROUNDING = 1e-4
"""How far a recorded value may lie from the table's."""

_COLUMNS = ("dataset", "plate_size", "seed", "yields")


def read_recorded(path: Path, label: str, screens: Mapping[str, Screen]) -> list[ReplayRun]:
    """The file's runs on these tables. `yields` holds a run's values in order, between spaces."""
    table = read_table(path, expect=_COLUMNS)
    columns = [table.require(name) for name in _COLUMNS]
    runs: dict[ReplayJob, ReplayRun] = {}
    for number, row in enumerate(table.rows):
        name, size_text, seed_text, text = (row[column] for column in columns)
        if name not in screens:
            continue
        try:
            size, seed = int(size_text), int(seed_text)
            values = _as_in_table(np.array(text.split(), dtype=float), screens[name])
            plates = [values[start : start + size] for start in range(0, len(values), size)]
        except ValueError as error:
            raise table.error(f"{table.place(number)}: {error}; correct it") from None
        if (job := ReplayJob(name, label, seed, size, len(plates))) in runs:
            raise table.error(f"{table.place(number)} repeats a run; keep one method in a file")
        runs[job] = ReplayRun(job, plates)
    return list(runs.values())


def _as_in_table(values: np.ndarray, screen: Screen) -> list[float]:
    """The table's own value for each rounded one, so that rounding changes no hit."""
    nearest = screen.yields[np.abs(values[:, None] - screen.yields).argmin(axis=1)]
    if len(strays := values[np.abs(nearest - values) > ROUNDING]):
        raise ValueError(f"{strays[0]:g} is no value of {screen.spec.name}")
    return np.where(np.isnan(values), np.nan, nearest).tolist()
