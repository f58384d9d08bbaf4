"""A screen at a glance: the best result of each catalyst with each base or solvent."""

from collections import Counter, defaultdict

from platewise.views.effect_charts import Cell, grid_chart
from platewise.views.svg import Figure
from platewise.views.wells import shades_of
from platewise.views.words import Measure, level_words
from platewise_agent.chemistry.reagents import find_reagent
from platewise_agent.core.conditions import Condition, Level
from platewise_agent.core.wording import counted
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.state import Snapshot

MOST = 8, 6  # rows and columns


def screen_grid(state: Snapshot, measure: Measure, marked: Condition) -> Figure | None:
    """With the cell of one condition outlined. None unless two reagents were varied."""
    spec, wells = state.spec, [e for e in state.trusted if measure.name in e.values]
    named = [name for name, factor in spec.factors.items() if not factor.numeric]
    counts = {name: len({e.nominal[name] for e in wells}) for name in named}
    varied = sorted((name for name in named if counts[name] > 1), key=lambda name: -counts[name])
    if len(varied) < 2:
        return None
    down = min(varied, key=lambda name: _place(state, name, "catalyst", "ligand"))
    varied.remove(down)
    across = min(varied, key=lambda name: _place(state, name, "base", "solvent"))
    wells.sort(key=lambda e: -measure.target.merit(e.number(measure.name)))
    cells: dict[tuple[Level, Level], list[Experiment]] = defaultdict(list)
    for experiment in wells:
        cells[experiment.nominal[down], experiment.nominal[across]].append(experiment)
    rows, columns = (
        [*dict.fromkeys([marked[name], *(e.nominal[name] for e in wells)])][:most]
        for name, most in zip((down, across), MOST, strict=True)
    )

    def cell(a: Level, b: Level) -> Cell:
        outlined = (a, b) == (marked[down], marked[across])
        if not (found := cells.get((a, b))):
            return Cell(None, "", "not tried", outlined)
        value, result = found[0].number(measure.name) or 0.0, measure.result(found[0])
        doubted = "?" * bool(state.account.of(found[0]))
        text = result[0] * (result[0] in "<>") + measure.number(value) + doubted
        tip = f"{result} in {found[0].place}\nthe best of {counted(len(found), 'well')}"
        return Cell(value, text, tip + "\nin doubt" * bool(doubted), outlined)

    some = " (the best of each)" * (counts[down] > len(rows) or counts[across] > len(columns))
    return grid_chart(
        f"screen-{measure.name}",
        f"{down} × {across}{some}",
        [level_words(spec, down, level) for level in rows],
        [level_words(spec, across, level) for level in columns],
        [[cell(a, b) for b in columns] for a in rows],
        shades_of(state, measure),
        f"best measured {measure.axis}",
        height=26,
    )


def _place(state: Snapshot, name: str, *roles: str) -> int:
    """Of the first role that a factor's name, or else most of its reagents, has."""
    known = filter(None, map(find_reagent, state.spec.factors[name].names))
    usual = [role for role, _ in Counter(reagent.role for reagent in known).most_common(1)]
    said = " ".join([name.casefold(), *usual])
    return next((n for n, role in enumerate(roles) if role in said), len(roles))
