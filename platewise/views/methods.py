"""The methods paragraph, for supporting information. It states only what the records show."""

from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from platform import python_version

from platewise.views import procedure
from platewise_agent.analysis.findings import Findings
from platewise_agent.core.wording import counted, listed
from platewise_agent.loop import LogEntry
from platewise_agent.loop.development.robustness import STUDY
from platewise_agent.loop.given import OWN_CHOICE
from platewise_agent.loop.state import Snapshot
from platewise_agent.proposer.reasons import BY_PRIOR
from platewise_agent.spec import FactorSpec, Spec
from platewise_agent.store import Action

_LIBRARIES = {"rdkit": "RDKit", "numpy": "NumPy", "scipy": "SciPy", "torch": "PyTorch"}
_SURROGATES = {"blend": "a blend of Gaussian processes", "gp": "a Gaussian process"}


def methods(state: Snapshot, findings: Findings, log: Sequence[LogEntry]) -> str:
    parts = (
        _space(state, findings),
        procedure.reaction(state.spec),
        _plates(state),
        procedure.assay(state),
        procedure.calibration(state, log),
        _results(state),
        procedure.withdrawals(state, log),
        _software(state),
    )
    return " ".join(sentence for part in parts for sentence in part)


def _space(state: Snapshot, findings: Findings) -> Iterator[str]:
    spec = state.spec
    goals = [
        (f"{'maximize' if goal.sign > 0 else 'minimize'} " if goal.optimize else "keep ")
        + goal.label(name)
        + f" {goal.requirement}".rstrip()
        for name, goal in spec.goals.items()
    ]
    factors = [f"{name} ({_levels(factor)})" for name, factor in spec.factors.items()]
    yield f"Reaction conditions were searched with platewise to {listed(goals)}."
    rules = f" after {counted(len(spec.rules), 'exclusion rule')}" * bool(spec.rules)
    size = "about " * (not findings.exact) + counted(findings.size, "condition")
    yield f"The factors were {listed(factors, len(factors))}, which gave {size}{rules}."
    if spec.require:
        yield f"Every condition kept to {listed([one.rule for one in spec.require], 20)}."


def _levels(factor: FactorSpec) -> str:
    if factor.numeric:
        numbers = sorted(map(float, factor.listed))
        if len(numbers) <= 6:
            return f"{', '.join(f'{x:g}' for x in numbers)} {factor.unit}".strip()
        return f"{len(numbers)} values from {numbers[0]:g} to {numbers[-1]:g} {factor.unit}".strip()
    if several := factor.choose or factor.mix:
        kind = "sets" if factor.choose else "mixtures"
        return f"{kind} of {several[0]} to {several[1]} out of {len(factor.names)}"
    return counted(len(factor.names), "level")


def _plates(state: Snapshot) -> Iterator[str]:
    ledger = state.ledger
    if state.imported:
        yield f"The campaign drew on {counted(len(state.imported), 'earlier experiment')}."
    plates = [ledger.plates[number] for number in state.on_plate]
    if not plates:
        return
    sizes = sorted({len(plate.wells) for plate in plates})
    size = f"{sizes[0]:,} to " * (len(sizes) > 1) + counted(sizes[-1], "well")
    yield f"The campaign comprised {counted(len(plates), 'plate')} of {size}."
    by_method: dict[str, list[int]] = {}
    for plate in plates:
        modelled = any(well.estimates for well in plate.wells)
        how = _method(ledger.versions[plate.version].spec) if modelled else "as a balanced design"
        if any(BY_PRIOR in well.reason for well in plate.wells):
            how += ", weighted towards what was expected beforehand"
        if all(well.reason.startswith(STUDY) for well in plate.wells):
            how = "as a face-centred composite design with centre points, to test robustness"
        elif 2 * sum(well.reason == OWN_CHOICE for well in plate.wells) > len(plate.wells):
            how = "by hand"
        by_method.setdefault(how, []).append(plate.number)
    for how, numbers in by_method.items():
        which = f"Plates {_run(numbers)} were" if len(numbers) > 1 else f"Plate {numbers[0]} was"
        yield f"{which} chosen {how}."
    seeds = sorted({ledger.versions[plate.version].spec.seed for plate in plates})
    each = listed([plate.seed for plate in plates], len(plates))
    yield f"The random seed was {listed(seeds)}, which gave the plates the seeds {each}."


def _run(numbers: list[int]) -> str:
    unbroken = len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1
    return f"{numbers[0]} to {numbers[-1]}" if unbroken else listed(numbers, len(numbers))


def _method(spec: Spec) -> str:
    name = spec.method.surrogate
    model = (
        f"{_SURROGATES[name]} (surrogate “{name}”)"
        if name in _SURROGATES
        else f"surrogate “{name}”"
    )
    return (
        f"by fitting {model} to all results accepted by then, and searching its quadratic"
        f" unconstrained binary (QUBO) forms with the annealer “{spec.method.annealer}”"
    )


def _results(state: Snapshot) -> Iterator[str]:
    if state.simulated:
        yield "The results were SIMULATED, and not measured in this campaign's own laboratory."
    if state.trusted:
        yield f"The analysis rests on {counted(len(state.trusted), 'experiment')}."
    if failed := sum(experiment.failed for experiment in state.experiments):
        yield f"It leaves out {counted(failed, 'failed well')}, which did not count as zero."
    if aside := sorted(state.rejected | state.held.keys()):
        yield f"The results of plate{'s' * (len(aside) > 1)} {listed(aside)} were set aside."
    for change in state.changes:
        fate = "set aside" if change.earlier == "set aside" else "pooled with the later ones"
        yield f"During the campaign, {change.text}; the results from before were {fate}."
    last = Counter(past[-1].action for e in state.experiments for past in e.results.values())
    changed = {"corrected": last[Action.CORRECTED], "withdrawn": last[Action.RETRACTED]}
    if changes := [f"{counted(n, 'result')} {what}" for what, n in changed.items() if n]:
        yield f"The record shows {listed(changes)} after entry."


def _software(state: Snapshot) -> Iterator[str]:
    today = version("platewise")
    libraries = [f"{name} {version(package)}" for package, name in _LIBRARIES.items()]
    if releases := sorted({state.ledger.plates[number].release for number in state.on_plate}):
        yield f"Plates were proposed with platewise {listed(releases)}."
    yield (
        f"This analysis used platewise {today} (surrogate “{state.spec.method.surrogate}”, seed"
        f" {state.spec.seed}) with Python {python_version()}, {listed(libraries)}."
        " All intervals are 90% intervals."
    )
