"""What goes into one well, and whether the equipment can put it there.

µmol = scale × equivalents; µL = µmol ÷ molarity; mg = µmol × MW ÷ 1000 ÷ purity.
"""

from dataclasses import dataclass, replace
from functools import cached_property

from platewise_agent.chemistry.reagents import means_nothing
from platewise_agent.core.conditions import Condition, Level, level_text, snap
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.dosing.equipment import TOLERANCE, Labware
from platewise_agent.dosing.procedure import Procedure, Stage
from platewise_agent.dosing.substances import DosedReagent
from platewise_agent.spec.dosing import By

MAX_STROKES = 100
_REMEMBERED = 50_000


class UndosableError(PlatewiseError):
    """A well that breaks a limit. `rule` is the same for all that break it in the same step."""

    def __init__(self, rule: str, detail: str) -> None:
        super().__init__(rule, detail)
        self.rule = rule
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


@dataclass(frozen=True)
class Stock:
    """A substance as it stands on the bench: a solution, slurry, neat, solid or plain solvent.

    `molarity` is in mol/L, `mw` in g/mol, and `purity` is a fraction. A premix has `parts`: the
    stocks that it stands for, each with its share of the volume.
    """

    substance: str
    form: str
    solvent: str | None = None
    molarity: float | None = None
    mw: float | None = None
    purity: float = 1.0
    parts: tuple[tuple["Stock", float], ...] = ()

    @cached_property
    def name(self) -> str:
        if self.parts:
            held = " + ".join(x._in_premix(share) for x, share in self.parts if x.form != "solvent")
            slurry = " slurry" * (self.form == "slurry")
            return held + slurry + f" in {self.solvent}" * bool(self.solvent)
        if self.molarity is None:
            return self.substance + " (neat)" * (self.form == "neat")
        slurry = " slurry" * (self.form == "slurry")
        return f"{self.substance} {self.molarity:.10g} M{slurry} in {self.solvent}"

    def _in_premix(self, share: float) -> str:
        """With its strength, since a bench sheet tells stocks apart by their names."""
        if self.molarity is None:
            return f"{self.substance} {100 * share:.3g} vol%"
        return f"{self.substance} {self.molarity * share:.3g} M"

    def weight(self, micromoles: float) -> float | None:
        """The mg to weigh for so many µmol, if the molecular weight is known."""
        return None if self.mw is None else snap(micromoles * self.mw / 1000 / self.purity)


@dataclass(frozen=True)
class Dose:
    """`volume` is in µL, and `mass` in mg for a solid. A robot's `pipette` makes `strokes`."""

    stock: Stock
    by: By
    micromoles: float | None
    volume: float = 0.0
    mass: float = 0.0
    pipette: int = 0
    strokes: tuple[float, ...] = ()


class Doser:
    """Works out wells. It remembers each step's doses, which few factors bear on."""

    def __init__(self, procedure: Procedure) -> None:
        self.procedure = procedure
        self._dosing = procedure.dosing
        self._in_vials = [name for kit in procedure.spec.plate.kit[:1] for name in kit.factors]
        self._known: dict[tuple, tuple[Dose, ...]] = {}

    def doses(self, condition: Condition) -> list[tuple[Dose, ...]]:
        """The doses of each stage in turn. Raises `UndosableError`."""
        stages = self.procedure.stages
        found = [self._added(stage, condition) if stage.step.add else () for stage in stages]
        if (index := next((i for i, s in enumerate(stages) if s.step.do == "top up"), -1)) >= 0:
            held = self._fill(found[: self.procedure.sealed])[-1]
            stage = stages[index]
            solvent = condition.get(str(stage.step.solvent or self._dosing.solvent))
            if (key := (stage, solvent, self.volume(condition), held)) not in self._known:
                self._known[key] = self._top_up(stage, condition, held)
            found[index] = self._known[key]
        capacity = self.procedure.equipment.plate.capacity
        if (fullest := max(self._fill(found))) > capacity + 1e-6:
            detail = f"the well would hold {fullest:.4g} µL, and its capacity is {capacity:g} µL"
            raise UndosableError("well capacity", f"{detail}; lower the volume or the scale")
        return found

    def additions(self, condition: Condition) -> list[tuple[Dose, ...]]:
        """The same for each of the procedure's additions, in which a premix is one dose."""
        found, stages = self.doses(condition), self.procedure.stages
        return [
            _premixed([dose for index in group for dose in found[index]])
            if stages[group[0]].step.premix
            else found[group[0]]
            for group in self.procedure.additions
        ]

    def scale(self, condition: Condition) -> float:
        """The µmol of the limiting reagent."""
        return _value(self._dosing.scale, condition)

    def volume(self, condition: Condition) -> float | None:
        """The reaction's volume in µL, if `[dosing]` gives one."""
        if self._dosing.concentration is not None:
            if not (molarity := _value(self._dosing.concentration, condition)):
                raise UndosableError("concentration", "the concentration is 0; give it a value")
            return self.scale(condition) / molarity
        return None if self._dosing.volume is None else _value(self._dosing.volume, condition)

    def rack(self, stock: Stock) -> Labware:
        """Where the robot keeps a stock."""
        equipment = self.procedure.equipment
        rack = (equipment.solvents if stock.form == "solvent" else None) or equipment.stocks
        assert rack is not None
        return rack

    def usable(self, rack: Labware) -> float:
        """The µL that can be drawn from a full tube."""
        return (rack.capacity - rack.dead) / (1 + self._dosing.excess / 100)

    def largest(self, stage: Stage) -> float:
        """The most µL that the robot could move into one well in a stage."""
        factors = self.procedure.spec.factors
        corner: dict[str, Level] = {
            name: (min if name == self._dosing.concentration else max)(map(float, factor.listed))
            for name, factor in factors.items()
            if factor.numeric
        }
        if stage.step.do == "top up":
            return (self.volume(corner) or 0.0) * (stage.step.by in (None, "robot"))
        if (metal := stage.metal) and metal.name in factors:
            offered = [reagent for reagent in metal.reagents.values() if reagent]
            offered.sort(key=lambda reagent: -self._metal(metal, reagent, corner))
            corner[metal.name] = tuple(reagent.name for reagent in offered[: self._most(metal)])
        by_robot = (one for one in stage.reagents.values() if one and one.by == "robot")
        volumes = sorted((self._volume(stage, one, corner) for one in by_robot), reverse=True)
        return sum(volumes[: self._most(stage)])

    def _most(self, stage: Stage) -> int:
        factor = self.procedure.spec.factors.get(stage.name)
        return factor.choose[1] if factor and factor.choose else 1

    def _metal(self, stage: Stage, reagent: DosedReagent, condition: Condition) -> float:
        """The µmol of metal atoms. A source of unknown structure counts as having one."""
        return (self._micromoles(stage, reagent, condition) or 0) * max(reagent.metals, 1)

    def _fill(self, found: list[tuple[Dose, ...]]) -> list[float]:
        """The µL in the well at the start and after each stage. Neat liquids do not evaporate."""
        levels, neat = [0.0], 0.0
        for stage, doses in zip(self.procedure.stages, found, strict=False):
            level = neat if stage.step.do == "evaporate" else levels[-1]
            for dose in doses:
                # Pre-dosed vials come dry, unless they hold a neat liquid.
                if dose.by != "pre-dosed" or dose.stock.molarity is None:
                    level += dose.volume
                neat += dose.volume * (dose.stock.form == "neat")
            levels.append(level)
        return levels

    def _added(self, stage: Stage, condition: Condition) -> tuple[Dose, ...]:
        vial = self._in_vials if stage.name in self._in_vials else ()
        key = (stage, *(condition[name] for name in (*stage.factors, *vial)))
        if (doses := self._known.get(key)) is None:
            if len(self._known) > _REMEMBERED:
                self._known.clear()
            every = (self._dose(stage, one, condition) for one in self._reagents(stage, condition))
            doses = self._known[key] = tuple(dose for dose in every if dose)
        return doses

    def _reagents(self, stage: Stage, condition: Condition) -> list[DosedReagent]:
        factor = self.procedure.spec.factors.get(stage.name)
        parts = factor.parts(condition[stage.name]) if factor else {stage.name: 1.0}
        for name in parts:
            if name not in stage.reagents and not means_nothing(name):
                detail = f"{name} is not a level of {stage.name} in the campaign file; put it back"
                raise UndosableError(f"{stage.name}: unknown level", detail)
        found = ((stage.reagents.get(name), share) for name, share in parts.items())
        return [replace(reagent, share=share) for reagent, share in found if reagent]

    def _micromoles(
        self, stage: Stage, reagent: DosedReagent, condition: Condition
    ) -> float | None:
        amount = _value(reagent.amount, condition) * reagent.share
        if reagent.measure == "micromoles":
            return amount
        if reagent.measure == "ratio":
            assert stage.metal is not None
            sources = self._reagents(stage.metal, condition)
            return amount * sum(self._metal(stage.metal, one, condition) for one in sources)
        if reagent.measure in ("equivalents", "mol_percent"):
            share = amount / 100 if reagent.measure == "mol_percent" else amount
            atoms = reagent.metals if stage.step.as_metal else 1
            return self.scale(condition) * share / atoms
        volume = self._stated_volume(reagent, condition)
        if reagent.stock is not None:
            return volume * reagent.stock
        if reagent.density and reagent.mw:
            return volume * reagent.density * reagent.purity * 1000 / reagent.mw
        return None

    def _stated_volume(self, reagent: DosedReagent, condition: Condition) -> float:
        amount = _value(reagent.amount, condition) * reagent.share
        return (
            amount if reagent.measure == "volume" else amount * (self.volume(condition) or 0) / 100
        )

    def _volume(self, stage: Stage, reagent: DosedReagent, condition: Condition) -> float:
        """The µL of a reagent's stock. A solid has none."""
        if reagent.measure in ("volume", "volume_percent"):
            return self._stated_volume(reagent, condition)
        micromoles = self._micromoles(stage, reagent, condition) or 0.0
        if reagent.stock is not None:
            return micromoles / reagent.stock
        if reagent.form == "neat" and reagent.mw and reagent.density:
            return micromoles * reagent.mw / 1000 / reagent.purity / reagent.density
        return 0.0

    def _dose(self, stage: Stage, reagent: DosedReagent, condition: Condition) -> Dose | None:
        micromoles = self._micromoles(stage, reagent, condition)
        if micromoles == 0 or _value(reagent.amount, condition) == 0:
            return None
        if reagent.by == "pre-dosed" and micromoles:
            self._check_vial(stage, reagent, condition, micromoles)
        solvent = reagent.solvent and self._solvent(reagent.solvent, condition)
        if reagent.solvent and not solvent:
            detail = f"{reagent.name} is a {reagent.form}, and the well has no solvent"
            raise UndosableError(f"{stage.name}: no solvent", f"{detail}; give the step its own")
        stock = Stock(
            reagent.name, reagent.form, solvent, reagent.stock, reagent.mw, reagent.purity
        )
        if reagent.form != "solid":
            volume = self._volume(stage, reagent, condition)
            return self._liquid(stage, stock, reagent.by, micromoles, volume)
        assert micromoles is not None
        mass, least = stock.weight(micromoles) or 0.0, self._dosing.least_mass
        if mass < least and reagent.by != "pre-dosed":
            detail = f"{mass:.2g} mg of {reagent.name} is less than the {least:g} mg that can be"
            remedy = "dose it as a solution or slurry, or raise the scale"
            raise UndosableError(f"{stage.name}: least mass", f"{detail} weighed; {remedy}")
        return Dose(stock, reagent.by, snap(micromoles), mass=mass)

    def _check_vial(
        self, stage: Stage, reagent: DosedReagent, condition: Condition, micromoles: float
    ) -> None:
        kits = (kit for kit in self.procedure.spec.plate.kit if stage.name in kit.factors)
        vials = filter(None, (kit.vials_for(condition) for kit in kits))
        held = [one.held(reagent.mw, reagent.purity) or micromoles for one in vials]
        if held and all(abs(x - micromoles) > TOLERANCE * micromoles for x in held):
            detail = f"the kit's vial holds {held[0]:.3g} µmol of {reagent.name}, and the step asks"
            remedy = "change the scale, or leave the amount to the kit"
            raise UndosableError(f"{stage.name}: kit", f"{detail} for {micromoles:.3g}; {remedy}")

    def _solvents(self, name: str, condition: Condition) -> dict[str, float]:
        """The well's solvents with their fractions. The members of a set are in equal parts."""
        if (factor := self.procedure.spec.factors.get(name)) is None:
            return {name: 1.0}
        structures = factor.substances or {}
        parts = {
            one: share
            for one, share in factor.parts(condition[name]).items()
            if (structures[one].smiles if one in structures else not means_nothing(one))
        }
        return {one: share / sum(parts.values()) for one, share in parts.items()}

    def _solvent(self, name: str, condition: Condition) -> str:
        """What a stock is made in: one solvent, a mixture, or the empty text for none."""
        return _blend(self._solvents(name, condition))

    def _top_up(self, stage: Stage, condition: Condition, held: float) -> tuple[Dose, ...]:
        volume = self.volume(condition) or 0.0
        if (missing := volume - held) < -TOLERANCE * volume:
            detail = f"the stocks alone make {held:.4g} µL, and the reaction is {volume:.4g} µL"
            raise UndosableError("reaction volume", f"{detail}; use stronger stocks")
        if missing <= 1e-6:
            return ()
        parts = self._solvents(str(stage.step.solvent or self._dosing.solvent), condition)
        by = stage.step.by or ("hand" if self._dosing.robot == "none" else "robot")
        try:
            return tuple(
                self._liquid(stage, Stock(name, "solvent"), by, None, missing * share)
                for name, share in parts.items()
            )
        except UndosableError:
            if missing <= TOLERANCE * volume:
                return ()
            raise

    def _liquid(
        self, stage: Stage, stock: Stock, by: By, micromoles: float | None, volume: float
    ) -> Dose:
        amount = None if micromoles is None else snap(micromoles)
        if by != "robot":
            if by == "hand" and volume < (least := self._dosing.least_by_hand) - 1e-9:
                raise _too_little(stage, stock, volume, least)
            return Dose(stock, by, amount, snap(volume))
        pipettes, largest = self.procedure.equipment.pipettes, self.usable(self.rack(stock))
        if volume > MAX_STROKES * min(largest, max(pipette.most for pipette in pipettes)):
            detail = f"{volume:.4g} µL of {stock.name} takes more than {MAX_STROKES} strokes"
            raise UndosableError(f"{stage.name}: strokes", f"{detail}; use a stronger stock")
        ways = [
            (len(strokes), pipette.most, index, strokes)
            for index, pipette in enumerate(pipettes)
            if pipette.channels == 1 and (strokes := pipette.strokes(volume, largest))
        ]
        if not ways:
            raise _too_little(
                stage, stock, volume, min(p.least for p in pipettes if p.channels == 1)
            )
        _, _, index, strokes = min(ways)
        return Dose(stock, by, amount, snap(sum(strokes)), pipette=index, strokes=strokes)


def _blend(solvents: dict[str, float]) -> str:
    """`THF`, or `THF/water 80:20`."""
    total = sum(solvents.values())
    shares = " " + ":".join(f"{100 * share / total:.3g}" for share in solvents.values())
    return "/".join(solvents) + shares * (len(solvents) > 1)


def _premixed(doses: list[Dose]) -> tuple[Dose, ...]:
    held = [dose.stock for dose in doses if dose.stock.form != "solvent"]
    if len(doses) < 2 or not held:
        return tuple(doses)
    volume = snap(sum(dose.volume for dose in doses))
    solvents: dict[str, float] = {}
    for dose in doses:
        if name := dose.stock.substance if dose.stock.form == "solvent" else dose.stock.solvent:
            solvents[name] = solvents.get(name, 0) + dose.volume
    stock = Stock(
        " + ".join(stock.substance for stock in held),
        "slurry" if any(stock.form == "slurry" for stock in held) else "solution",
        _blend(solvents) or None,
        parts=tuple((dose.stock, snap(dose.volume / volume)) for dose in doses),
    )
    return (Dose(stock, "hand", None, volume),)


def _too_little(stage: Stage, stock: Stock, volume: float, least: float) -> UndosableError:
    why = f"less than the pipette's minimum of {least:g} µL"
    if volume >= least:
        why = f"not within {TOLERANCE:.0%} of what the pipettes can measure"
    remedy = "change the stocks" if stock.form == "solvent" else "use a weaker stock"
    detail = f"{volume:.3g} µL of {stock.name} is {why}; {remedy}, or raise the scale"
    return UndosableError(f"{stage.name}: pipette minimum", detail)


def _value(quantity: float | str, condition: Condition) -> float:
    value = condition[quantity] if isinstance(quantity, str) else quantity
    if not isinstance(value, int | float):
        detail = f"{quantity} is {level_text(value)!r}, and not a number; cancel the plate"
        raise UndosableError(f"{quantity}: no number", detail)
    return value
