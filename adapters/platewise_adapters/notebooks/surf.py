"""A campaign's results as a SURF table: a reaction to a row, with its components by role."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from platewise_adapters.notebooks.dosed import as_dosed
from platewise_agent.chemistry.names import reagent_named
from platewise_agent.chemistry.structures import canonical
from platewise_agent.core.conditions import Condition, level_text, snap
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.units import TEMPERATURES, TIMES, converted, known_unit
from platewise_agent.domain.history import Outcome
from platewise_agent.dosing.contents import Added
from platewise_agent.dosing.doses import Doser
from platewise_agent.intake.drafting import vocabulary
from platewise_agent.loop import Campaign
from platewise_agent.loop.comparing import result_text
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.state import Snapshot
from platewise_agent.spec import Spec
from platewise_agent.tables import table_bytes, write_output
from platewise_agent.tables.headings import stem, words

_CONSTANT = (
    *("rxn_id", "source_id", "source_type", "rxn_type", "rxn_name", "rxn_tech"),
    *("temperature_deg_c", "time_h", "atmosphere", "stirring_shaking", "scale_mol"),
    "concentration_mol_l",
)
_ROLES = ("startingmat", "reagent", "catalyst", "ligand", "additive", "solvent", "product")
_SETTINGS = {
    "temperature_deg_c": ("°C", TEMPERATURES),
    "time_h": ("h", TIMES),
    "concentration_mol_l": ("M", ("M", "mM")),
}
"""By heading: its unit, and those that a factor may have."""


class _Component(NamedTuple):
    """`group` is the factor or step that it comes from, which keeps its columns in every row."""

    group: str
    role: str
    name: str
    smiles: str
    amount: float | None = None


def export_surf(campaign: Campaign, out: Path | str, force: bool = False) -> int:
    """Write a row for each well that is learnt from, and return their number."""
    import pandas as pd

    state = campaign.state()
    if not state.trusted:
        raise PlatewiseError(f"{state.spec.name} has no result to export; ingest some first")
    slots: dict[tuple[str, str, int], str] = {}
    rows = [_row(state, *well, slots) for well in as_dosed(state)]
    seen = dict.fromkeys(heading for row in rows for heading in row if heading not in _CONSTANT)
    order = sorted(seen, key=lambda x: (*_ROLES, x.partition("_")[0]).index(x.partition("_")[0]))
    frame = pd.DataFrame(rows, columns=[*_CONSTANT, *order, *{"comment"} - seen.keys()])
    write_output(Path(out), table_bytes(frame, ".tsv"), force)
    return len(rows)


def _row(
    state: Snapshot,
    experiment: Experiment,
    doser: Doser | None,
    added: list[Added],
    slots: dict[Any, str],
) -> dict[str, Any]:
    spec, condition = state.spec, experiment.as_run
    row: dict[str, Any] = {"rxn_id": f"{spec.name} {experiment.place}".replace(" ", "_")}
    row |= {"source_id": spec.name, "rxn_name": spec.reaction.kind}
    if doser and added:
        micromoles = doser.scale(experiment.well.condition)
        row["scale_mol"] = snap(micromoles / 1e6)
        if volume := doser.volume(experiment.well.condition):
            row["concentration_mol_l"] = snap(micromoles / volume)
        components = list(_dosed(state, condition, added, micromoles))
    else:
        components = list(_named(state, condition))
    count: Counter[tuple[str, str]] = Counter()
    for group, role, name, smiles, amount in components:
        count[group, role] += 1
        number = 1 + sum(slot[1] == role for slot in slots)
        slot = slots.setdefault((group, role, count[group, role]), f"{role}_{number}")
        row |= {f"{slot}_name": name, f"{slot}_smiles": smiles}
        row[f"{slot}_{'fraction' if role == 'solvent' else 'eq'}"] = amount and snap(amount)
    dosed = {component.group for component in components}
    for name, factor in spec.factors.items():
        if name not in dosed and (factor.numeric or not _is_substance(spec, name)):
            row |= _setting(spec, name, condition)
    return row | _results(spec, experiment)


def _dosed(
    state: Snapshot, condition: Condition, added: list[Added], scale: float
) -> Iterator[_Component]:
    spec = state.spec
    own = {step.add: spec.smiles_of(step) for step in spec.dosing.steps} if spec.dosing else {}
    reacting = set(spec.reaction_in(condition).substrates.values())
    solvents: dict[str, float] = defaultdict(float)
    for one in added:
        step, dose, name = one.stage.name, one.dose, one.dose.stock.substance
        is_solvent = dose.stock.form == "solvent" or _role(step, name) == "solvent"
        if is_solvent and not (one.late and step in spec.factors):
            if not (one.dried or one.late):
                solvents[name] += dose.volume
            continue
        smiles = own.get(step) or _smiles(state, step, name)
        role = "startingmat" if smiles and canonical(smiles) in reacting else _role(step, name)
        amount = dose.micromoles and dose.micromoles / scale
        yield _Component(step, "reagent" if is_solvent else role, name, smiles, amount)
        if one.solvent:
            solvents[one.solvent] += dose.volume
    for name, volume in sorted(solvents.items(), key=lambda pair: -pair[1]):
        share = round(volume / sum(solvents.values()), 4) if volume else None
        yield _Component("", "solvent", name, _smiles(state, "solvent", name), share)


def _named(state: Snapshot, condition: Condition) -> Iterator[_Component]:
    spec = state.spec
    for role, smiles in spec.reaction.substrates.items():
        yield _Component(role, "startingmat", role, smiles)
    for name, factor in spec.factors.items():
        if not factor.numeric and _is_substance(spec, name):
            role = "startingmat" if name in spec.substrate_factors else _role(name, "")
            for level, share in factor.parts(condition[name]).items():
                amount = share if factor.mix else None
                yield _Component(name, role, level, _smiles(state, name, level), amount)


def _is_substance(spec: Spec, name: str) -> bool:
    return spec.factors[name].substances is not None or vocabulary.is_reagent(name)


def _role(heading: str, name: str) -> str:
    """By the factor's name, or else by what the reagent usually is."""
    if vocabulary.is_substrate(heading):
        return "startingmat"
    said = " ".join([*words(heading), reagent.role if (reagent := reagent_named(name)) else ""])
    return next((role for role in _ROLES[2:-1] if role in said), "reagent")


def _smiles(state: Snapshot, factor: str, name: str) -> str:
    listed = state.readable.factors.get(factor)
    found = ((listed and listed.substances) or {}).get(name) or reagent_named(name)
    return found.smiles if found else ""


def _setting(spec: Spec, name: str, condition: Condition) -> dict[str, Any]:
    """Under the format's heading, if no other factor has such a unit, and else under its own."""
    level, unit = condition[name], known_unit(spec.factors[name].unit)
    for heading, (wanted, units) in _SETTINGS.items():
        alike = [x for x in spec.factors.values() if known_unit(x.unit) in units]
        of_one_reagent = heading.startswith("conc") and vocabulary.is_reagent(stem(name))
        if unit in units and len(alike) == 1 and not of_one_reagent:
            return {heading: converted(float(str(level)), str(unit), wanted)}
    own = spec.factors[name].unit
    return {f"{name} ({own})" if own else name: level_text(level)}


def _results(spec: Spec, experiment: Experiment) -> dict[str, Any]:
    """The first yield is the product's, as a fraction. Other targets keep their own names.

    The format has no bounds, so one leaves its cell empty and stands in a column of its own.
    """
    cells: dict[str, Any] = {"product_1_smiles": spec.reaction_in(experiment.as_run).product}
    yields = (
        n for n, t in spec.targets.items() if t.percent and (t.measure or "yield" in words(n))
    )
    main = next((name for name in yields if spec.targets[name].goal == "max"), None)
    for name, result in experiment.values.items():
        heading, value, measure = name, result.value, spec.targets[name].measure
        if name == main and value is not None:
            heading, value = (
                "product_1_area%" if measure == "area %" else "product_1_yield",
                snap(value / 100),
            )
            if measure in ("assay yield", "isolated yield"):
                cells["product_1_yieldtype"] = measure.removesuffix(" yield")
        cells[heading] = value if result.outcome is Outcome.MEASURED else None
        if result.outcome is not Outcome.MEASURED:
            percent = "%" * spec.targets[name].percent
            cells[f"{heading}_bound"] = result_text(result.outcome, result.value) + percent
    return cells | ({"origin": "simulated"} if experiment.simulated else {})
