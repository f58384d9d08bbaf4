"""A campaign as pandas frames."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from platewise_agent.core.conditions import Level, level_text
from platewise_agent.domain.history import Outcome
from platewise_agent.domain.plates import Role
from platewise_agent.intake import read_conditions
from platewise_agent.loop.changes import as_then
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.state import Snapshot
from platewise_agent.spec.cost import COST
from platewise_agent.spec.prices import Prices
from platewise_agent.store import Action, Result
from platewise_agent.tables import TableSource, read_table

if TYPE_CHECKING:
    import pandas as pd


def results(state: Snapshot, details: bool = False) -> pd.DataFrame:
    """A row per well. A column beyond the factors and targets appears only if it has content."""
    import pandas as pd

    spec, rows = state.spec, state.experiments
    plates = [experiment.well.plate for experiment in rows]
    columns: dict[str, Any] = {
        "plate": pd.array(plates, dtype="Int64" if state.imported else "int64"),
        "well": [None if e.well.plate is None else e.well.name for e in rows],
    }
    for name in spec.factors:
        columns[name] = _cells(experiment.condition.get(name) for experiment in rows)
    for name in dict.fromkeys([*spec.targets, *(name for e in rows for name in e.results)]):
        columns[name] = pd.Series([experiment.number(name) for experiment in rows], dtype=float)
    if spec.cost:
        prices = Prices(spec)
        columns[COST] = pd.Series([prices.of(e.as_run) for e in rows], dtype=float)
    for name, cells in _remarks(state, rows, details):
        if any(cell not in (None, "") for cell in cells):
            columns.setdefault(name, cells)
    return pd.DataFrame(columns)


def predictions(state: Snapshot, source: TableSource) -> pd.DataFrame:
    """A table of conditions, with each target's estimate and 90% interval added."""
    import pandas as pd

    from platewise_agent.proposer import predict

    table = read_table(source, expect=state.spec.factors)
    conditions = read_conditions(table, state.readable)
    found = predict(state.spec, state.history, conditions)
    frame = source.copy() if isinstance(source, pd.DataFrame) else table.to_frame()
    for name, prediction in found.items():
        for part in ("predicted", "low", "high"):
            frame[f"{name}_{part}"] = getattr(prediction, part)
    if state.spec.cost:
        frame[COST] = list(map(Prices(state.spec).of, conditions))
    return frame


def _cells(levels: Iterable[Level | None]) -> list[Any]:
    return [level_text(level) if isinstance(level, tuple) else level for level in levels]


def _remarks(
    state: Snapshot, rows: Sequence[Experiment], details: bool
) -> Iterable[tuple[str, list[Any]]]:
    for name in dict.fromkeys(name for e in rows for name in e.former):
        yield name, _cells(experiment.former.get(name) for experiment in rows)
    for what in dict.fromkeys(c.what for c in state.changes if not c.of_a_label):
        yield what, [as_then(state.changes, what, _version(e, what)) for e in rows]
    for name in dict.fromkeys(name for e in rows for name in e.actuals):
        yield f"{name}_actual", _cells(experiment.actuals.get(name) for experiment in rows)
    for name, target in state.spec.targets.items():
        current = [e.results[name][-1] if name in e.results else None for e in rows]
        yield f"{name}_bound", [_BOUNDS.get(r.outcome, "") if r else "" for r in current]
        yield f"{name}_measure", [target.measure] * len(rows)
        if details:
            yield f"{name}_status", [_status(result) for result in current]
            yield f"{name}_raw", [result.raw if result else "" for result in current]
            yield f"{name}_source", [result.source.name if result else "" for result in current]
    if any(experiment.well.role is not Role.EXPERIMENT for experiment in rows):
        yield "role", [str(experiment.well.role) for experiment in rows]
    yield "set_aside", ["changed" if e.outdated else state.account.set_aside(e) for e in rows]
    if state.simulated:
        yield "origin", [_origin(experiment) for experiment in rows]


_BOUNDS = {Outcome.BELOW: "below", Outcome.ABOVE: "above"}


def _version(experiment: Experiment, what: str) -> int:
    """A calibration is that of the day on which the result was read, not the well proposed."""
    read = [past[-1].source.version for past in experiment.results.values()]
    return max(read) if read and what.startswith("results.") else experiment.well.version


def _status(result: Result | None) -> str:
    if result is None:
        return "unmeasured"
    return str(result.outcome if result.action is Action.RECORDED else result.action)


def _origin(experiment: Experiment) -> str:
    if experiment.simulated:
        return "simulated"
    return "entered" if experiment.results else ""
