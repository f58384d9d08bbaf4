"""The sentences of the methods on the chemistry itself, and on what was left out."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from platewise_agent.core.wording import listed
from platewise_agent.loop import LogEntry
from platewise_agent.loop.state import Snapshot
from platewise_agent.spec import Spec
from platewise_agent.spec.dosing import AMOUNTS, StepSpec
from platewise_agent.store import Action, Verdict

_UNITS = {**AMOUNTS, "ratio": "equiv to the metal"}
_DONE = {"evaporate": "evaporation", "seal": "sealing", "top up": "solvent to volume"}
_GIVEN_FACTOR = re.compile(r" from .*, response factor ([^,]+)")
MOST_REASONS = 12


def reaction(spec: Spec) -> Iterator[str]:
    """The substrates, the scale and the recipe, as the campaign file gives them today."""
    shared = spec.reaction_in({})
    substrates = [f"{smiles} ({role})" for role, smiles in shared.substrates.items()]
    substrates += [f"each {name} of the scope" for name in spec.substrate_factors]
    if substrates:
        yield f"The substrate{'s were' if len(substrates) > 1 else ' was'} {listed(substrates)}."
    if shared.product:
        yield f"The product was {shared.product}."
    if (dosing := spec.dosing) is None:
        return
    sizes = [("scale", dosing.scale, "µmol"), ("volume", dosing.volume, "µL")]
    sizes += [("concentration", dosing.concentration, "M")]
    stated = [f"{what} was {_amount(x, unit)}" for what, x, unit in sizes if x is not None]
    yield (
        f"In each well the {listed(stated)}"
        + f", in {dosing.solvent}" * bool(dosing.solvent and dosing.solvent not in spec.factors)
        + "."
    )
    steps = [text for step in dosing.steps if (text := _step(step))]
    yield f"The recipe was, in order: {'; '.join(steps)}."


def _amount(quantity: float | str, unit: str) -> str:
    return f"set by {quantity}" if isinstance(quantity, str) else f"{quantity:g} {unit}"


def _step(step: StepSpec) -> str:
    if step.add is None:
        return step.note.rstrip(".") or _DONE.get(str(step.do), "a wait")
    details = [_amount(quantity, _UNITS[key]) for key, quantity in step.amounts]
    if step.stock is not None:
        details.append(
            f"{step.stock:g} M {step.form or 'solution'}"
            + f" in {step.solvent}" * bool(step.solvent)
        )
    elif step.form:
        details.append(step.form)
    details += [f"other terms for {listed([*step.levels], 4)}"] * bool(step.levels)
    return step.add + f" ({', '.join(details)})" * bool(details)


def assay(state: Snapshot) -> Iterator[str]:
    """How each target was measured, as far as that is on record."""
    for name, target in state.spec.targets.items():
        results = [e.values[name] for e in state.trusted if name in e.values]
        if not results or state.simulated:
            continue
        detector = f" ({state.spec.results.detector})" * bool(state.spec.results.detector)
        how = [f"as {target.measure}"] * bool(target.measure)
        how += [f"from chromatographic peak areas{detector}"] * any(x.peaks for x in results)
        if how:
            yield f"The {name} was measured {' '.join(how)}."
        elif name == state.spec.leading:
            yield f"The assay for {name} is not on record."


def calibration(state: Snapshot, log: Sequence[LogEntry]) -> Iterator[str]:
    """The standards and response factors of the campaign file, and those given for one file."""
    for name, peaks in state.spec.results.peaks.items():
        if peaks.response_factor is not None and not state.simulated:
            factor = _amount(peaks.response_factor, "").strip()
            standard = f"For {name}, the standard was {peaks.standard}"
            yield f"{standard}, and the response factor {factor}."
    given = {
        entry.plate: found[1]
        for entry in log
        if entry.plate in state.on_plate and (found := _GIVEN_FACTOR.search(entry.detail))
    }
    for plate, factor in given.items():
        yield f"A file for plate {plate} was read with a response factor of {factor}."


def withdrawals(state: Snapshot, log: Sequence[LogEntry]) -> Iterator[str]:
    """The wells that are not learnt from, by their reason."""
    plates = {e.plate: e.detail for e in log if e.action == Verdict.REJECTED}
    wells = {
        (entry.plate, name): entry.detail.partition("; ")[2]
        for entry in log
        if entry.action == f"{Verdict.REJECTED} wells"
        for name in entry.detail.partition("; ")[0].split(", ")
    }
    places: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for e in state.experiments:
        for last in (past[-1] for past in e.results.values()):
            if last.action is Action.RETRACTED:
                places["withdrawn", last.source.note][e.place] = None
        if e.well.plate in state.rejected:
            places["set aside", plates.get(e.well.plate, "")][f"plate {e.well.plate}"] = None
        elif state.verdict(e) is Verdict.REJECTED:
            places["set aside", wells.get((e.well.plate, e.well.name), "")][e.place] = None
        elif (doubt := state.account.of(e)) and doubt.set_aside:
            places["set aside as doubtful", doubt.reason][e.place] = None
    for (fate, reason), found in [*places.items()][:MOST_REASONS]:
        why = reason.rstrip(".") or "no reason was recorded"
        yield f"Results of {listed([*found], 6)} were {fate} ({why})."
    if len(places) > MOST_REASONS:
        yield f"The campaign's history has {len(places) - MOST_REASONS} more such reasons."
