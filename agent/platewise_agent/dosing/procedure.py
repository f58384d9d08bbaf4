"""`[dosing]` with its names resolved: the steps in order, and what each adds."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

from platewise_agent.core.errors import InputError, nearest
from platewise_agent.dosing.equipment import Equipment, equipment_of
from platewise_agent.dosing.substances import DosedReagent, reagents_of
from platewise_agent.spec import Spec
from platewise_agent.spec.campaign import FILE_NAME
from platewise_agent.spec.dosing import DosingSpec, StepSpec
from platewise_agent.tables import heading_key

# The units that a factor may have to give each quantity. The first is the usual spelling.
_UNITS = {
    "scale": ("µmol", "umol"),
    "concentration": ("M", "mol/L"),
    "volume": ("µL", "uL"),
    "equivalents": ("equiv", "eq", "equivalents"),
    "mol_percent": ("mol%", "%"),
    "ratio": ("equiv", "eq", "L/M", "L:M"),
    "volume_percent": ("vol%", "%", "% v/v"),
}


@dataclass(frozen=True, eq=False)
class Stage:
    """One step. `factors` are all those that bear on it, and `metal` is its ratio's step."""

    step: StepSpec
    reagents: dict[str, DosedReagent | None] = field(default_factory=dict)
    factors: tuple[str, ...] = ()
    metal: "Stage | None" = None

    @property
    def name(self) -> str:
        return str(self.step.add or self.step.do)


@dataclass(frozen=True, eq=False)
class Procedure:
    spec: Spec
    dosing: DosingSpec
    equipment: Equipment
    stages: tuple[Stage, ...]

    @cached_property
    def additions(self) -> list[list[int]]:
        """The indices of the stages, with those of one premix together."""
        numbered = groupby(enumerate(self.stages), lambda one: one[1].step.premix or one[0])
        return [[index for index, _ in group] for _, group in numbered]

    @cached_property
    def sealed(self) -> int:
        """The index of the stage that starts the reaction: the seal, or else one past the last."""
        seals = (n for n, stage in enumerate(self.stages) if stage.step.do == "seal")
        return next(seals, len(self.stages))

    @property
    def settings(self) -> list[str]:
        """The factors that no step doses, such as the temperature."""
        dosed = {name for stage in self.stages for name in stage.factors}
        return [name for name in self.spec.factors if name not in dosed]


def procedure_of(spec: Spec) -> Procedure:
    """Raises everything that is wrong with `[dosing]`, or that there is none."""
    if (dosing := spec.dosing) is None:
        remedy = "add it; `platewise init --example opentrons` shows one"
        raise InputError(FILE_NAME, [f"has no [dosing] to say how a plate is set up; {remedy}"])
    faults: list[str] = []
    try:
        equipment = equipment_of(spec)
    except InputError as error:
        faults += error.faults
    for key in ("scale", "volume", "concentration"):
        found = _quantity_faults(spec, key, getattr(dosing, key), positive=True)
        faults += [f"dosing.{fault}" for fault in found]
    stages = []
    for number, step in enumerate(dosing.steps, start=1):
        problems: list[str] = []
        stages.append(_stage(spec, step, problems))
        problems += _order_faults(dosing, number - 1)
        faults += [f"dosing.steps (item {number}): {fault}" for fault in dict.fromkeys(problems)]
    stages = [_with_metal(stage, stages) for stage in stages]
    if _has_volume(dosing) and all(step.do != "top up" for step in dosing.steps):
        sealed = (i for i, step in enumerate(dosing.steps) if step.do == "seal")
        problems = []
        top_up = _stage(spec, StepSpec(do="top up"), problems)
        stages.insert(next(sealed, len(stages)), top_up)
        faults += [f"dosing: {fault}" for fault in problems]
    stages = _reordered([*_from_kit(spec, stages), *stages], faults)
    dosed = {name for stage in stages for name in stage.factors}
    for name, factor in spec.factors.items():
        if factor.substances and name not in dosed and not faults:
            faults.append(f'dosing.steps: nothing adds {name}; add a step with add = "{name}"')
    if faults:
        raise InputError(FILE_NAME, faults)
    return Procedure(spec, dosing, equipment, tuple(stages))


def dosing_faults(spec: Spec) -> tuple[str, ...]:
    try:
        procedure_of(spec)
    except InputError as error:
        return error.faults
    return ()


def _from_kit(spec: Spec, stages: list[Stage]) -> Iterator[Stage]:
    """A kit that states its amounts needs no step of its own."""
    for name in spec.plate.kit[0].factors if spec.plate.kit else ():
        if all(name not in stage.factors for stage in stages):
            stage = _stage(spec, StepSpec(add=name), problems := list[str]())
            yield from [stage] * (not problems)


def _reordered(stages: list[Stage], faults: list[str]) -> list[Stage]:
    """The levels that go in `after` another step get a stage of their own there."""
    names = [stage.name for stage in stages]
    moved: dict[str, list[Stage]] = {}
    kept = []
    for stage in stages:
        for after in dict.fromkeys(one.after if one else None for one in stage.reagents.values()):
            own = {n: x if x and x.after == after else None for n, x in stage.reagents.items()}
            if after is not None:
                if after not in names:
                    faults.append(
                        f"dosing.steps: after: {after!r} is no step; {nearest(after, names)}"
                    )
                step = stage.step.model_copy(update={"premix": None})
                moved.setdefault(after, []).append(replace(stage, step=step, reagents=own))
        rest = {n: None if x and x.after else x for n, x in stage.reagents.items()}
        kept.append(replace(stage, reagents=rest))
    ordered = []
    for index, stage in enumerate(kept):
        ordered += [stage, *(() if stage.name in names[index + 1 :] else moved.get(stage.name, ()))]
    premixes = [name for name, _ in groupby(stage.step.premix for stage in ordered) if name]
    for name in {name for name in premixes if premixes.count(name) > 1}:
        faults.append(f"dosing.steps: another step comes between those of premix {name!r}; move it")
    return ordered


def _has_volume(dosing: DosingSpec) -> bool:
    return dosing.volume is not None or dosing.concentration is not None


def _stage(spec: Spec, step: StepSpec, faults: list[str]) -> Stage:
    assert spec.dosing is not None
    dosing = spec.dosing
    of_volume = [dosing.scale, dosing.volume, dosing.concentration]
    if step.do == "top up":
        solvent = step.solvent or dosing.solvent
        if not _has_volume(dosing):
            faults.append("tops up, but [dosing] has no volume or concentration; give one")
        if solvent is None:
            faults.append("the wells are topped up, so name the solvent, or its factor")
        if step.by == "robot" and dosing.robot == "none":
            faults.append("is dosed by robot, but [dosing] names none; set robot")
        if step.premix and (step.by or dosing.robot) not in ("hand", "none"):
            faults.append('is in a premix, which is pipetted by hand; give it by = "hand"')
        faults += _solvent_faults(spec, solvent)
        return Stage(step, factors=_factors(spec, [solvent, *of_volume]))
    if step.add is None:
        return Stage(step)
    reagents = reagents_of(spec, step, faults)
    named: list[object] = [step.add, *of_volume]
    for measure, amount, solvent in {
        (r.measure, r.amount, r.solvent) for r in reagents.values() if r
    }:
        named += [amount, solvent]
        faults += _quantity_faults(spec, measure, amount)
        faults += _solvent_faults(spec, solvent)
        if measure == "volume_percent" and not _has_volume(dosing):
            faults.append("volume_percent: [dosing] has no volume or concentration; give one")
    metals = [s.add for s in dosing.steps if s.add and s.to is None]
    if step.to is not None and metals.count(step.to) != 1:
        faults.append(f"to: name one other step's add; {nearest(step.to, metals)}")
    return Stage(step, reagents, _factors(spec, named))


def _with_metal(stage: Stage, stages: list[Stage]) -> Stage:
    metal = next((s for s in stages if s.step.add == stage.step.to and not s.step.to), None)
    if stage.step.to is None or metal is None:
        return stage
    factors = tuple(dict.fromkeys(stage.factors + metal.factors))
    return Stage(stage.step, stage.reagents, factors, metal)


def _factors(spec: Spec, named: list) -> tuple[str, ...]:
    return tuple(name for name in spec.factors if name in named)


def _quantity_faults(
    spec: Spec, key: str, value: float | str | None, positive: bool = False
) -> Iterator[str]:
    values, numeric = [value], [name for name, factor in spec.factors.items() if factor.numeric]
    if isinstance(value, str):
        if value not in numeric:
            remedy = f" or {nearest(value, numeric)}" if numeric else ""
            yield f"{key}: {value!r} is no numeric factor; write a number without quotes{remedy}"
            return
        factor = spec.factors[value]
        values = list(factor.listed)
        if factor.unit and heading_key(factor.unit) not in map(heading_key, _UNITS[key]):
            yield f"{key}: {value} is in {factor.unit}, not {_UNITS[key][0]}; change one of the two"
    if any(isinstance(x, float) and (x < 0 or (positive and x == 0)) for x in values):
        yield f"{key}: should {'be more than 0' if positive else 'not be negative'}; correct it"


def _solvent_faults(spec: Spec, solvent: str | None) -> Iterator[str]:
    if solvent in spec.factors and spec.factors[solvent].numeric:
        yield f"solvent: {solvent} is a number; name a solvent, or a factor of solvents"
    elif solvent and solvent not in spec.factors:
        for name in spec.factors:
            if heading_key(name).rstrip("s") == heading_key(solvent).rstrip("s"):
                yield f"solvent: {solvent!r} is no factor; did you mean {name!r}?"


def _order_faults(dosing: DosingSpec, index: int) -> Iterator[str]:
    earlier, action = [step.do for step in dosing.steps[:index]], dosing.steps[index].do
    if action == "top up" and ("top up" in earlier or "seal" in earlier):
        yield "the wells are topped up once, before they are sealed; move or remove this step"
    if action == "evaporate" and "top up" in earlier and "seal" not in earlier:
        yield "this would evaporate the top-up; move the top-up after it"
