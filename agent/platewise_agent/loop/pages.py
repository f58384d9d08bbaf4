"""A plate written up for a notebook. Everything that a user typed is escaped."""

from collections.abc import Iterable, Sequence
from html import escape

from platewise_agent.core.conditions import level_text
from platewise_agent.domain.notebooks import Page
from platewise_agent.domain.plates import Plate, PlateState, Well
from platewise_agent.loop.comparing import result_text
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.status import summary
from platewise_agent.spec import Spec
from platewise_agent.store import Action
from platewise_agent.tables import table_bytes


def plan_name(plate_id: str) -> str:
    return f"{plate_id}-plan.csv"


def plate_title(state: Snapshot, number: int) -> str:
    """Short enough for any notebook to keep the id at its end."""
    simulated = (
        " (simulated)" * state.ledger.versions[state.ledger.plates[number].version].simulated
    )
    return f"{state.spec.name[:150]}, plate {number}{simulated} [{state.ledger.plates[number].id}]"


def plate_page(state: Snapshot, number: int) -> Page:
    """The plate's state, then a row per well with its condition, results and predictions."""
    plate, spec = state.plate_today(number), state.spec
    known = {experiment.well.name: experiment for experiment in state.on_plate.get(number, ())}
    header = [
        "well",
        *(f"{name} ({f.unit})" if f.unit else name for name, f in spec.factors.items()),
        *(f"{target.label(name)} {target.unit}".strip() for name, target in spec.targets.items()),
        *(f"{name} predicted (90% interval)" for name in spec.targets),
        "reason",
    ]
    rows = [_cells(spec, well, known.get(well.name)) for well in plate.wells]
    lines = [f"<p>{escape(line)}</p>" for line in _summary(state, plate) if line]
    html = "\n".join([*lines, _table(header, rows), *_substances(plate)])
    files = {plan_name(plate.id): table_bytes(state.ledger.plate(number).to_frame())}
    return Page(plate.id, plate_title(state, number), html, files)


def _summary(state: Snapshot, plate: Plate) -> Iterable[str]:
    stored, targets = state.ledger.plates[plate.number], state.spec.targets
    counts = summary(state, stored)
    if plate.state is PlateState.CANCELLED:
        yield f"Plate {plate.number} was cancelled."
        return
    yield (
        f"Plate {plate.number} is {plate.state}: {counts.measured} of {counts.wells} wells"
        f" measured, {counts.failed} failed. Proposed by platewise {stored.release}"
        f" with seed {plate.seed}."
    )
    yield " ".join(
        f"Best {targets[n].label(n)}: {targets[n].text(x)}." for n, x in counts.best.items()
    )
    if state.ledger.versions[stored.version].simulated:
        yield "This plate is simulated. No experiment was run."
    if counts.set_aside:
        yield f"Its results are {counts.set_aside}, and are not learnt from."
    yield plate.note


def _cells(spec: Spec, well: Well, experiment: Experiment | None) -> list[str]:
    condition = experiment.as_run if experiment else well.condition
    results, estimates = [], []
    for name in spec.targets:
        past = experiment.results.get(name) if experiment else None
        text = result_text(past[-1].outcome, past[-1].value) if past else ""
        if past and past[-1].action is not Action.RECORDED:
            text = "retracted" if past[-1].action is Action.RETRACTED else f"{text} (corrected)"
        results.append(text)
        e = well.estimates.get(name)
        estimates.append(f"{e.predicted:.3g} ({e.low:.3g} to {e.high:.3g})" if e else "")
    levels = [level_text(condition[name]) if name in condition else "" for name in spec.factors]
    return [well.name, *levels, *results, *estimates, well.reason]


def _substances(plate: Plate) -> list[str]:
    reactions = [plate.spec.reaction_in(well.condition) for well in plate.wells]
    rows = [[role, "", smiles] for role, smiles in plate.spec.reaction.substrates.items()]
    made: dict[str | None, list[str]] = {}
    for well, reaction in zip(plate.wells, reactions, strict=True):
        made.setdefault(reaction.product, []).append(well.name)
    rows += [["product", ", ".join(x) * (len(made) > 1), p] for p, x in made.items() if p]
    for name, factor in plate.spec.factors.items():
        levels = {well.condition[name] for well in plate.wells if name in well.condition}
        used = {part for level in levels for part in factor.parts(level)}
        rows += [
            [name, level, substance.smiles]
            for level, substance in (factor.substances or {}).items()
            if level in used and substance.smiles
        ]
    return ["<p>Substances</p>", _table(["factor", "level", "SMILES"], rows)] if rows else []


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    lines = [line("th", header), *(line("td", row) for row in rows)]
    return "\n".join(['<table border="1">', *lines, "</table>"])
