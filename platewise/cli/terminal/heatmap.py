"""A plate as a grid of coloured wells."""

from collections.abc import Mapping

from rich.text import Text

from platewise.views.palette import VIRIDIS
from platewise_agent.core.formats import FORMATS, ROW_NAMES, well_name
from platewise_agent.core.wording import three_figures
from platewise_agent.loop.comparing import SIGNS
from platewise_agent.loop.experiments import Experiment, numbers
from platewise_agent.loop.state import Snapshot

_FAILED, _PENDING = "x", "."


def heat_map(state: Snapshot, number: int, width: int) -> Text:
    """The first target on a plate. If numbers do not fit in `width`, each well is a digit."""
    name, target = next(iter(state.spec.steering.items()))
    wells = {experiment.well.name: experiment for experiment in state.wells(number)}
    rows, columns = FORMATS[state.ledger.plate(number).spec.plate.format]
    known = numbers(state.experiments, name) or [0.0]
    low, high = target.bounds if target.percent and target.bounds else (min(known), max(known))
    whole = target.percent and (target.goal == "max" or max(known) >= 10)
    cells = {well: _text(experiment, name, whole) for well, experiment in wells.items()}
    size = max(3, *map(len, cells.values())) + 1
    if digits := 3 + size * columns > width:
        size = 2 if 3 + 2 * columns <= width else 1
    every = 1 if size > 2 else 4
    heading = "".join(
        f"{c + 1:{'>' if every == 1 else '<'}{size * every}}" for c in range(0, columns, every)
    )
    grid = Text(no_wrap=True).append(f"   {heading}".rstrip(), "dim")
    for row in _used_rows(wells, rows, columns):
        grid.append(f"\n{ROW_NAMES[row]:<3}", "dim")
        for well in (well_name(row, column) for column in range(columns)):
            text, style = cells.get(well, ""), "dim"
            if well in wells and (value := wells[well].number(name)) is not None:
                share = min(max((value - low) / ((high - low) or 1), 0), 0.999)
                style = _style(share if target.goal == "max" else 0.999 - share)
                text = str(int(share * 10)) if digits else text
            grid.append(f"{text:{'<' if digits else '>'}{size}}", style)
    key = [f"0 to 9: {low:g} to {high:g}"] * digits
    key += [f"{_FAILED} failed or retracted"] * (_FAILED in cells.values())
    key += [f"{_PENDING} no result"] * (_PENDING in cells.values())
    return grid.append("\n   " + ", ".join(key), "dim") if key else grid


def _used_rows(wells: Mapping[str, Experiment], rows: int, columns: int) -> list[int]:
    return [r for r in range(rows) if any(well_name(r, c) in wells for c in range(columns))]


def _text(experiment: Experiment, target: str, whole: bool) -> str:
    if target not in experiment.results:
        return _PENDING
    result = experiment.results[target][-1]
    if result.value is None:
        return _FAILED
    number = str(round(result.value)) if whole else three_figures(result.value)
    return SIGNS.get(result.outcome, "") + number


def _style(merit: float) -> str:
    return f"{'black' if merit > 0.55 else 'white'} on {VIRIDIS[int(merit * len(VIRIDIS))]}"
