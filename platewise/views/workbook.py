"""A campaign as an Excel workbook of values: its results, its plates as grids, its reagents."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from statistics import fmean

import pandas as pd

from platewise.views.palette import Shades
from platewise.views.wells import shades_of
from platewise.views.words import Measure, measures
from platewise_agent.core.formats import FORMATS, ROW_NAMES, well_name
from platewise_agent.loop import frames
from platewise_agent.loop.experiments import Experiment, numbers
from platewise_agent.loop.state import Snapshot
from platewise_agent.spec import FactorSpec, TargetSpec
from platewise_agent.tables.write import Row, Styled, frame_rows, headings, workbook_bytes


def campaign_workbook(state: Snapshot, details: bool = False, units: bool = False) -> bytes:
    """`details` adds each result's status, raw text and file.

    `units` adds them to the headings, which a program would rather find as plain names.
    """
    results = _results(state, details)
    sheets = {"results": frame_rows(results.rename(columns=_with_units(state) if units else {}))}
    if state.on_plate:
        sheets["plates"] = list(_grids(state))
    if any(not factor.numeric for factor in state.spec.factors.values()):
        sheets["reagents"] = list(_reagents(state))
    return workbook_bytes(sheets)


def _results(state: Snapshot, details: bool) -> pd.DataFrame:
    """The table of results, with why a well has no number and what imported rows were called."""
    frame, spec = frames.results(state, details), state.spec
    waiting = {plate.number for plate in state.open_plates}
    for name, measure in measures(spec).items():
        why = [
            ""
            if name in e.values
            else measure.result(e) or ("pending" if e.well.plate in waiting else "not measured")
            for e in state.experiments
        ]
        if any(why):
            frame.insert(list(frame).index(name) + 1, f"{name}_missing", why, allow_duplicates=True)
    if state.imported:
        own = [None if e.well.plate else e.well.reason or e.well.name for e in state.experiments]
        frame.insert(2, "experiment", own, allow_duplicates=True)
    return frame


def _with_units(state: Snapshot) -> dict[str, str]:
    columns: dict[str, FactorSpec | TargetSpec] = {**state.spec.factors, **state.spec.targets}
    return {name: f"{name} ({one.unit})" for name, one in columns.items() if one.unit not in name}


def _grids(state: Snapshot) -> Iterator[Row]:
    for measure in measures(state.spec, state.simulated).values():
        shades = shades_of(state, measure)
        for number, experiments in state.on_plate.items():
            wells = {experiment.well.name: experiment for experiment in experiments}
            rows, columns = FORMATS[state.ledger.plate(number).spec.plate.format]
            aside = f" ({why})" if (why := state.set_aside(number)) else ""
            yield headings([f"Plate {number}: {measure.axis}{aside}"])
            yield headings([None, *range(1, columns + 1)])
            for row in range(rows):
                found = (wells.get(well_name(row, column)) for column in range(columns))
                cells = [_cell(e, measure, shades) if e else None for e in found]
                yield [*headings([ROW_NAMES[row]]), *cells]
            yield []


def _cell(experiment: Experiment, measure: Measure, shades: Shades) -> Styled | str | None:
    text, value = measure.result(experiment), experiment.number(measure.name)
    if value is None:
        return text or None
    shown = f"{text[0]}{value:g}" if text[0] in "<>" else value
    return Styled(shown, fill=shades.fill(value), ink=shades.ink(value))


def _reagents(state: Snapshot) -> Iterator[Row]:
    """A row for each substance or label, with the columns of its reagent list, and its record."""
    spec, found = state.spec, measures(state.spec, state.simulated).values()
    factors = {name: factor for name, factor in spec.factors.items() if not factor.numeric}
    lists = {n: {**state.retired.get(n, {}), **(f.substances or {})} for n, f in factors.items()}
    extra = list({key: 0 for one in lists.values() for s in one.values() for key in s.columns})
    scores = [f"{part} {measure.axis}" for measure in found for part in ("mean", "best")]
    yield headings(["factor", "name", "smiles", *extra, "wells measured", *scores])
    for name, factor in factors.items():
        used: dict[str, list[Experiment]] = defaultdict(list)
        for experiment in state.trusted:
            for part in factor.parts(experiment.as_run[name]):
                used[part].append(experiment)
        for level in dict.fromkeys([*factor.names, *used]):
            substance = lists[name].get(level)
            known = [substance.smiles, *map(substance.columns.get, extra)] if substance else []
            row: list = [name, level, *(known or [None] * (1 + len(extra))), len(used[level])]
            for measure in found:
                values = numbers(used[level], measure.name)
                best = partial(max, key=measure.target.merit)
                row += [float(f"{fmean(values):.4g}"), best(values)] if values else [None, None]
            yield row
