"""A campaign's measured wells as reaction records."""

import re
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Any

from platewise_adapters.notebooks.dosed import as_dosed
from platewise_adapters.notebooks.ord import terms
from platewise_adapters.notebooks.ord.files import dataset_pb2, reaction_pb2, save
from platewise_agent.chemistry.names import reagent_named
from platewise_agent.chemistry.structures import canonical
from platewise_agent.core.conditions import Condition, level_text
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.history import Outcome
from platewise_agent.dosing.contents import Added
from platewise_agent.dosing.doses import Dose
from platewise_agent.loop import Campaign
from platewise_agent.loop.comparing import result_text
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.state import Snapshot
from platewise_agent.spec import Spec, TargetSpec
from platewise_agent.store import Result

_EMAIL = re.compile(r"[a-zA-Z0-9._+-]+@[a-zA-Z0-9.-]+\.[a-zA-Z]{2,}")
_UNMEASURED = {"unmeasured": {"type": "CUSTOM", "details": "not recorded"}}
_ANALYSIS = "assay"


def export_ord(
    campaign: Campaign,
    out: Path | str,
    author: str | None = None,
    email: str | None = None,
    product: str | None = None,
    force: bool = False,
) -> int:
    """Write a record for each well that is learnt from, and return their number.

    `product` is the SMILES of the desired product, in place of what `[reaction]` gives.
    """
    state, spec, key = campaign.state(), campaign.spec, campaign.state().ledger.key
    author, email = author or spec.notebook.author, email or spec.notebook.email
    if not author or not _EMAIL.fullmatch(email or ""):
        remedy = "give --author and --email, or set them in [notebook]"
        raise PlatewiseError(f"ORD records need a name and an email address; {remedy}")
    if not state.trusted:
        raise PlatewiseError(f"{spec.name} has no result to export; ingest some first")
    try:
        smiles = canonical(product) if product else ""
    except ValueError as error:
        raise PlatewiseError(f"--product: {error}; correct it") from None
    name = spec.name + " (simulated)" * state.simulated
    dataset = dataset_pb2.Dataset(name=name, description=f"The platewise campaign {name}.")
    created = {"time": {"value": datetime.now(UTC).isoformat(timespec="seconds")}}
    created["person"] = {"name": author, "email": str(email)}
    for experiment, doser, added in as_dosed(state):
        record = dataset.reactions.add(
            reaction_id=terms.reaction_id(key, experiment), provenance={"record_created": created}
        )
        if doser and added:
            _dosed_inputs(record, doser.procedure.spec, added)
        else:
            _named_inputs(record, state, experiment.as_run)
        reaction = spec.reaction_in(experiment.as_run)
        _reactants(record, reaction.substrates)
        _circumstances(record, state, experiment)
        _outcome(record, spec, experiment, smiles or reaction.product or "")
    save(dataset, Path(out), force)
    return len(dataset.reactions)


def _dosed_inputs(record: Any, spec: Spec, added: list[Added]) -> None:
    """With amounts, and in order. `spec` is the one that the well was dosed by."""
    factors = spec.factors.values()
    known = {n: one.smiles for factor in factors for n, one in (factor.substances or {}).items()}
    for order, (stage, own) in enumerate(groupby(added, lambda one: one.stage), start=1):
        if smiles := spec.smiles_of(stage.step):
            known[stage.name] = smiles
        key = stage.name if stage.name not in record.inputs else f"{stage.name} ({order})"
        record.inputs[key].addition_order = order
        for one in own:
            _dose(record.inputs[key], one.dose, terms.role_of(stage.name), known, one.dried)


def _dose(added: Any, dose: Dose, role: str, smiles: dict[str, str], dried: bool) -> None:
    stock, liquid = dose.stock, {"volume": {"value": dose.volume, "units": "MICROLITER"}}
    amount = liquid
    if dose.micromoles is not None:
        amount = {"moles": {"value": dose.micromoles, "units": "MICROMOLE"}}
    role = "SOLVENT" if stock.form == "solvent" else role
    _compound(added, stock.substance, _smiles(stock.substance, smiles), role, amount)
    if stock.solvent and dried:
        how = f"Added in {dose.volume:g} µL of {stock.solvent}, which was then evaporated."
        added.components[-1].preparations.add(type="CUSTOM", details=how)
    elif stock.solvent and dose.volume and amount is not liquid:
        solution = {**liquid, "volume_includes_solutes": True}
        _compound(added, stock.solvent, _smiles(stock.solvent, smiles), "SOLVENT", solution)


def _smiles(name: str, known: dict[str, str]) -> str | None:
    return known.get(name) or (found.smiles if (found := reagent_named(name)) else None)


def _named_inputs(record: Any, state: Snapshot, condition: Condition) -> None:
    for name, factor in state.spec.factors.items():
        role, level = terms.role_of(name), condition[name]
        if factor.numeric or (factor.labels and role == "UNSPECIFIED"):  # perhaps no substance
            continue
        substances = {**state.retired.get(name, {}), **(factor.substances or {})}
        for member in factor.parts(level):
            smiles = substances[member].smiles if member in substances else None
            if smiles != "":
                _compound(record.inputs[name], member, smiles, role, _UNMEASURED)
    if not record.inputs:
        _compound(record.inputs["mixture"], "not recorded", None, "UNSPECIFIED", _UNMEASURED)


def _reactants(record: Any, substrates: dict[str, str]) -> None:
    """Mark the reaction's substrates as such, and add any that no step or factor gave."""
    missing = dict(substrates)
    for one in (one for added in record.inputs.values() for one in added.components):
        structures = {canonical(x.value) for x in one.identifiers if x.type == x.SMILES}
        if not structures.isdisjoint(substrates.values()):
            one.reaction_role = reaction_pb2.ReactionRole.REACTANT
            missing = {role: x for role, x in missing.items() if x not in structures}
    for role, smiles in missing.items():
        _compound(record.inputs[role], role, smiles, "REACTANT", _UNMEASURED)


def _compound(added: Any, name: str, smiles: str | None, role: str, amount: Any) -> None:
    added.components.add(identifiers=_identifiers(name, smiles), reaction_role=role, amount=amount)


def _identifiers(name: str, smiles: str | None) -> list[dict[str, str]]:
    return [{"type": kind, "value": x} for kind, x in (("NAME", name), ("SMILES", smiles)) if x]


def _circumstances(record: Any, state: Snapshot, experiment: Experiment) -> None:
    condition, metadata = experiment.as_run, record.provenance.reaction_metadata
    for name, factor in state.spec.factors.items():
        entry = metadata[terms.FACTOR + name]
        entry.string_value, entry.description = level_text(condition[name]) or " ", factor.unit
    if found := terms.temperature_factor(state.spec):
        setpoint = reaction_pb2.Temperature(value=condition[found[0]], units=found[1])
        record.conditions.temperature.setpoint.CopyFrom(setpoint)
    if (number := experiment.well.plate) is not None:
        plate, well = state.ledger.plates[number].id, experiment.well.name
        vessel = reaction_pb2.Vessel(type="WELL_PLATE", vessel_id=plate, position=well)
        record.setup.vessel.CopyFrom(vessel)
    if experiment.simulated:
        metadata[terms.SIMULATED].string_value = "true"
        record.notes.procedure_details = "Simulated. No experiment was run."


def _outcome(record: Any, spec: Spec, experiment: Experiment, smiles: str) -> None:
    found = terms.time_factor(spec)
    time = {"value": experiment.as_run[found[0]], "units": found[1]} if found else None
    record.outcomes.add(
        reaction_time=time,
        analyses={_ANALYSIS: reaction_pb2.Analysis(type="CUSTOM", details="not recorded")},
        products=[
            {
                "identifiers": _identifiers("desired product", smiles),
                "is_desired_product": True,
                "reaction_role": "PRODUCT",
                "measurements": [
                    _measurement(name, spec.targets[name], result)
                    for name, result in experiment.values.items()
                ],
            }
        ],
    )


def _measurement(name: str, target: TargetSpec, result: Result) -> dict[str, Any]:
    """Area % and ratios are not yields, and the schema has no place for a bound but as text."""
    fields: dict[str, Any] = {"analysis_key": _ANALYSIS, "details": target.label(name)}
    true_yield = target.measure in (None, "assay yield", "isolated yield")
    if target.percent and true_yield and "yield" in target.label(name).lower():
        fields["type"] = "YIELD"
    elif name.lower() in ("ee", "de"):
        kind = {"type": "EE"} if name.lower() == "ee" else {"type": "CUSTOM", "details": name}
        fields |= {"type": "SELECTIVITY", "selectivity": kind}
    else:
        fields["type"] = "CUSTOM"
    if result.outcome in (Outcome.BELOW, Outcome.ABOVE):
        return fields | {"string_value": result_text(result.outcome, result.value)}
    return fields | {"percentage" if target.percent else "float_value": {"value": result.value}}
