"""The one plan for a plate, of which the bench sheet and every worklist are views."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from platewise_agent.core.conditions import snap
from platewise_agent.core.errors import InputError
from platewise_agent.core.formats import FORMATS, well_position
from platewise_agent.domain.plates import Plate, Well
from platewise_agent.dosing.deck import Deck, FreshSupply, Supply, Tube, rounded_up
from platewise_agent.dosing.doses import Dose, Doser, Stock, UndosableError
from platewise_agent.dosing.effort import Effort, effort_of
from platewise_agent.dosing.equipment import Equipment, Labware
from platewise_agent.dosing.procedure import Stage, procedure_of
from platewise_agent.dosing.strokes import BENCH_DEAD_VOLUME, Move, SourceWell, plan_moves
from platewise_agent.dosing.transfers import Head, Transfer
from platewise_agent.spec import Spec
from platewise_agent.spec.dosing import DosingSpec, StepSpec

_ORDER = ("pre-dosed", "hand", "robot")


@dataclass(frozen=True)
class DosingStep:
    """`action` is "add", "top up", "evaporate", "seal" or "wait". `doses` pair with wells.

    The robot `waits` at a step that a person must do before it can go on. By hand, the `sources`
    are filled first, and then the `moves` are made.
    """

    number: int
    action: str
    name: str
    by: str
    note: str = ""
    liquid_class: str = ""
    doses: tuple[tuple[str, Dose], ...] = ()
    transfers: tuple[Transfer, ...] = ()
    waits: bool = False
    moves: tuple[Move, ...] = ()
    sources: tuple[SourceWell, ...] = ()

    @property
    def title(self) -> str:
        if self.action == "add":
            verb = "Check the pre-dosed" if self.by == "pre-dosed" else "Add"
            return f"{verb} {self.name}"
        return {"top up": "Top up with solvent", "evaporate": "Evaporate the solvent"}.get(
            self.action, self.action.capitalize()
        )

    @property
    def instruction(self) -> str:
        """The step in one line, for a robot's screen or log."""
        hand = " by hand, as on the bench sheet" * bool(self.doses and self.by == "hand")
        return f"Step {self.number}: {self.title}{hand}. {self.note}".strip()


@dataclass(frozen=True)
class Recipe:
    """`volume` µL of a stock to prepare, from `mass` mg, of which `used` µL go into wells."""

    stock: Stock
    used: float
    volume: float
    micromoles: float | None
    mass: float | None
    tubes: tuple[Tube, ...] = ()
    by_hand: bool = False
    in_trough: bool = False

    @property
    def directions(self) -> str:
        stock, volume = self.stock, with_unit(self.volume, "µL")
        if self.micromoles is None and not stock.parts:
            return volume
        amount = " and ".join(
            f"{_measured(part, share * self.volume)} of {part.substance}"
            for part, share in stock.parts
            if part.form != "solvent"
        )
        how = "suspended to" if stock.form == "slurry" else "made up to"
        made = f" {how} {volume} in {stock.solvent}" * bool(stock.solvent)
        return (amount or _measured(stock, self.volume)) + made


def _measured(stock: Stock, volume: float) -> str:
    """What to measure out for so many µL of a stock."""
    if stock.molarity is None:
        return with_unit(volume, "µL")
    if (mass := stock.weight(snap(volume * stock.molarity))) is None:
        return f"{figure(volume * stock.molarity)} µmol"
    pure = f", {figure(100 * stock.purity)}%" * (stock.purity < 1)
    return f"{with_unit(mass, 'mg')} ({stock.mw:g} g/mol{pure})"


@dataclass(frozen=True)
class Plan:
    """`slot` holds the plate. `left` is what remains of a declared deck, if it is dosed on one.

    `basis` states the scale, and `settings` are the factors that no step doses.
    `liquid_classes` are by solvent. The remainder of a plan has the whole one's slots `loaded`.
    """

    campaign: str
    number: int
    id: str
    equipment: Equipment
    slot: str
    share_tips: bool
    excess: float
    basis: str
    settings: tuple[str, ...]
    steps: tuple[DosingStep, ...]
    recipes: tuple[Recipe, ...]
    left: Deck | None = None
    liquid_classes: dict[str, str] = field(default_factory=dict)
    loaded: set[str] | None = None

    @property
    def effort(self) -> Effort:
        """Stocks that stand on a declared deck are no work for this plate."""
        made = (one.stock for one in self.recipes if one.by_hand or self.left is None)
        return effort_of(self.steps, made)

    @property
    def transfers(self) -> list[Transfer]:
        return [transfer for step in self.steps for transfer in step.transfers]

    @property
    def parts(self) -> list[list[DosingStep]]:
        """The robot's steps, cut wherever it waits for a person."""
        parts: list[list[DosingStep]] = [[]]
        for step in self.steps:
            if step.waits:
                parts.append([])
            elif step.by == "robot":
                parts[-1].append(step)
        return [part for part in parts if part]

    @property
    def slots(self) -> set[str]:
        """The slots that hold something, which the robot must know of to steer clear."""
        if self.loaded or self.left is not None:
            return self.loaded or set(self.equipment.slots)
        return self.used_slots

    @property
    def used_slots(self) -> set[str]:
        places = (place for one in self.transfers for place in (one.source, one.tip) if place)
        return {self.slot, *(place.slot for place in places)}

    def unfinished(self, done: int) -> list[str]:
        """The wells that lack something if the robot stopped after so many transfers."""
        return sorted({transfer.well for transfer in self.transfers[done:]}, key=well_position)


def plan_plate(spec: Spec, plate: Plate, deck: Deck | None = None) -> Plan:
    """On a declared deck, or else on one set for this plate. Raises `DeckError` if it is short."""
    doser = Doser(procedure_of(spec))
    supply = FreshSupply(doser) if deck is None else Supply(doser, deck)
    slot = supply.plate()
    steps = lay_out(doser, plate.wells, supply, f"plate {plate.number}")
    return Plan(
        campaign=spec.name,
        number=plate.number,
        id=plate.id,
        equipment=doser.procedure.equipment,
        slot=slot,
        share_tips=doser.procedure.dosing.new_tip == "stock",
        excess=doser.procedure.dosing.excess,
        basis=_basis(doser.procedure.dosing),
        settings=tuple(doser.procedure.settings),
        steps=steps,
        recipes=tuple(_recipes(steps, supply.tubes(), doser.procedure.dosing)),
        left=None if deck is None else supply.left(),
        liquid_classes=doser.procedure.dosing.liquid_classes,
    )


def plan_without_amounts(spec: Spec, plate: Plate) -> Plan:
    """For a campaign without `[dosing]`: no steps, and every factor for a person to set."""
    equipment = Equipment("none", Labware("", *FORMATS[spec.plate.format], math.inf, ()))
    about = spec.name, plate.number, plate.id, equipment
    return Plan(*about, "", False, 0, "", settings=tuple(spec.factors), steps=(), recipes=())


def effort_for(doser: Doser, wells: Sequence[Well]) -> Effort:
    """The work by hand for some wells, on a deck that is set for them."""
    steps = lay_out(doser, wells, FreshSupply(doser), "the plate")
    return effort_of(steps, _used(steps))


def figure(number: float) -> str:
    """Four figures, and never an exponent."""
    decimals = max(0, 3 - math.floor(math.log10(number))) if number > 0 else 0
    text = f"{number:.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def with_unit(number: float, unit: str) -> str:
    """A quantity as a balance or a pipette shows it. The unit stays on the number's line."""
    if unit == "µL" and number >= 10_000:
        number, unit = number / 1000, "mL"
    text = f"{number:.2f}" if unit == "mg" and number >= 0.1 else figure(number)
    return f"{text}\N{NO-BREAK SPACE}{unit}"


def _basis(dosing: DosingSpec) -> str:
    stated = {
        "of {} µmol": dosing.scale,
        "in {} µL": dosing.volume,
        "at {} M": dosing.concentration,
    }
    return "".join(
        f" {text.format(figure(x))}" for text, x in stated.items() if isinstance(x, float)
    )


def lay_out(
    doser: Doser, wells: Sequence[Well], supply: Supply, label: str
) -> tuple[DosingStep, ...]:
    """The steps for some wells, drawing on `supply`."""
    doses, faults = {}, []
    for well in sorted(wells, key=lambda well: well_position(well.name)[::-1]):
        try:
            doses[well.name] = doser.additions(well.condition)
        except UndosableError as error:
            faults.append(f"well {well.name}: {error}")
    if faults:
        raise InputError(label, faults)
    steps: list[DosingStep] = []
    head = Head(doser, supply, [dose for found in doses.values() for one in found for dose in one])
    for index, group in enumerate(doser.procedure.additions):
        stage, *others = (doser.procedure.stages[n] for n in group)
        if others:
            names = [one.name.replace("top up", "solvent") for one in (stage, *others)]
            note = " ".join(one.step.note for one in (stage, *others) if one.step.note)
            stage = Stage(StepSpec(note=note, add=" + ".join(names)))
        pairs = [(well, dose) for well, found in doses.items() for dose in found[index]]
        steps += _steps(doser, stage, pairs, head, len(steps) + 1)
    last = max((step.number for step in steps if step.by == "robot"), default=0)
    factors = doser.procedure.spec.factors
    return tuple(
        # Vials that are all alike can stand ready. Any others must be put in for this plate.
        replace(
            step, waits=step.by == "hand" or (step.by == "pre-dosed" and _varies(step, factors))
        )
        if step.number < last
        else step
        for step in steps
    )


def _varies(step: DosingStep, factors: dict) -> bool:
    return step.name in factors or len({dose for _, dose in step.doses}) > 1


def _steps(
    doser: Doser, stage: Stage, pairs: list[tuple[str, Dose]], head: Head, first: int
) -> Iterator[DosingStep]:
    """A stage's steps: one for each way in which its levels are dosed."""
    spec = stage.step
    if spec.do not in (None, "top up"):
        yield DosingStep(first, str(spec.do), stage.name, "hand", spec.note)
    ways = [by for by in _ORDER if any(dose.by == by for _, dose in pairs)]
    for number, by in enumerate(ways, start=first):
        doses = sorted(
            (pair for pair in pairs if pair[1].by == by),
            key=lambda pair: (pair[1].stock.name.casefold(), pair[1].stock.name, pair[1].pipette),
        )
        transfers = tuple(head.transfers(doses))
        action = spec.do or "add"
        step = DosingStep(
            number, action, stage.name, by, spec.note, spec.liquid_class, tuple(doses), transfers
        )
        if by == "hand":
            dosing, plate = doser.procedure.dosing, doser.procedure.spec.plate
            moves, sources = plan_moves(doses, plate.format, dosing.channels or 1, dosing.excess)
            step = replace(step, moves=moves, sources=sources)
        yield step


def _used(steps: Sequence[DosingStep]) -> dict[Stock, float]:
    """The µL of each stock that go into wells."""
    used: dict[Stock, float] = defaultdict(float)
    for step in steps:
        for _, dose in step.doses:
            if dose.volume and dose.by != "pre-dosed":
                used[dose.stock] += dose.volume
    return used


def _recipes(
    steps: Sequence[DosingStep], tubes: Sequence[Tube], dosing: DosingSpec
) -> Iterator[Recipe]:
    by_hand: dict[Stock | None, float] = defaultdict(float)
    troughs = set()
    for step in steps:
        for move in step.moves:
            by_hand[move.stock] += move.volume * len(move.wells) * (1 + dosing.excess / 100)
            troughs |= {move.stock} if len(move.wells) > 1 else set()
        for source in step.sources:
            by_hand[source.stock] += source.volume
    for stock, used in _used(steps).items():
        own = tuple(tube for tube in tubes if tube.stock == stock.name)
        volume = sum(tube.volume for tube in own)
        if stock in by_hand:
            dead = dosing.trough_dead if stock in troughs else BENCH_DEAD_VOLUME
            volume += rounded_up(by_hand[stock] + dead)
        made = recipe(dosing, stock, snap(used), volume)
        yield replace(made, tubes=own, by_hand=stock in by_hand, in_trough=stock in troughs)


def recipe(dosing: DosingSpec, stock: Stock, used: float, volume: float) -> Recipe:
    """For at least `volume` µL: more, if that would take too little to weigh."""
    for part, share in stock.parts or [(stock, 1.0)]:
        if per_microlitre := part.weight(share * (part.molarity or 0)):
            volume = max(volume, rounded_up(dosing.least_mass / per_microlitre))
    if stock.molarity is None:
        return Recipe(stock, used, volume, None, None)
    micromoles = snap(volume * stock.molarity)
    return Recipe(stock, used, volume, micromoles, stock.weight(micromoles))
