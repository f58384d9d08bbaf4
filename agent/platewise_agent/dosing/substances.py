"""What each step adds: its substances, with the keys that each level has for itself."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import ValidationError

from platewise_agent.chemistry.names import reagent_named
from platewise_agent.chemistry.reagents import means_nothing
from platewise_agent.core.errors import nearest
from platewise_agent.spec import Spec, Substance, faults_of
from platewise_agent.spec.dosing import AMOUNTS, By, Form, Portion, StepSpec
from platewise_agent.tables import heading_key, parse_number, split_unit

# The headings of a reagent list, and the units that each may state.
_COLUMNS = {
    "equivalents": (("equivalents", "equiv", "eq"), ("", "equiv", "eq")),
    "mol_percent": (("mol%", "molpercent"), ("", "%")),
    "ratio": (("ratio", "ratiotometal"), ("",)),
    "stock": (("stock", "stockconcentration", "molarity"), ("", "m", "mol/l")),
    "purity": (("purity",), ("", "%", "wt%")),
    "density": (("density",), ("", "g/ml", "g/cm3")),
    "mw": (("mw", "molecularweight", "molarmass"), ("", "g/mol", "da")),
    "form": (("form",), ("",)),
    "after": (("addafter",), ("",)),
}
# Scandium to zinc, and the rows below them with the lanthanides.
_METALS = {*range(21, 31), *range(39, 49), *range(57, 81)}


@dataclass(frozen=True)
class DosedReagent:
    """A substance as one step doses it. `measure` is the key, of `AMOUNTS`, that gives `amount`.

    `stock` is in mol/L, `purity` a fraction, `density` in g/mL and `mw` in g/mol.
    A member of a mixture gets its `share` of the amount. The measure is "micromoles" where only
    a kit gives the amount.
    """

    name: str
    measure: str
    amount: float | str
    form: Form
    by: By
    stock: float | None
    solvent: str | None
    purity: float
    density: float | None
    mw: float | None
    metals: int
    share: float = 1.0
    after: str | None = None


def reagents_of(spec: Spec, step: StepSpec, faults: list[str]) -> dict[str, DosedReagent | None]:
    """By level, or under its own name for a fixed substance. None adds nothing."""
    assert step.add is not None
    offered: Mapping[str, Substance | None]
    if (factor := spec.factors.get(step.add)) is None:
        smiles = spec.smiles_of(step)
        offered = {step.add: None if smiles is None else Substance(smiles=smiles)}
        if step.levels:
            faults.append(f"levels: {step.add!r} is no factor; {nearest(step.add, spec.factors)}")
    elif factor.numeric:
        faults.append(f"add: {step.add} is a number; add a substance, with this as its amount")
        return {}
    else:
        offered = {name: (factor.substances or {}).get(name) for name in factor.names}
        for name in step.levels.keys() - offered.keys():
            faults.append(f"levels: {name!r} is no level of {step.add}; {nearest(name, offered)}")
        if step.smiles is not None:
            faults.append(f"smiles: {step.add} is a factor, with its own structures; remove it")
    found: dict[str, DosedReagent | None] = {}
    for name, substance in offered.items():
        try:
            found[name] = _reagent(spec, step, name, substance)
        except ValidationError as error:
            faults += [f"{name}, in its reagent list: {fault}" for fault in faults_of(error)]
        except ValueError as error:
            faults.append(f"{name}: {error}")
    return found


def _reagent(
    spec: Spec, step: StepSpec, name: str, substance: Substance | None
) -> DosedReagent | None:
    assert spec.dosing is not None
    if means_nothing(name) if substance is None else not substance.smiles:
        return None
    known = substance or reagent_named(name)
    listed = Portion.model_validate(dict(_cells(substance.columns if substance else {})))
    keys: dict[str, Any] = {}
    for layer in (step, listed, step.levels.get(name, Portion())):
        own = {key: x for key in Portion.model_fields if (x := getattr(layer, key)) is not None}
        if own.keys() & set(AMOUNTS):
            keys = {key: x for key, x in keys.items() if key not in AMOUNTS}
        keys |= own
    mw, metals = _weigh(known.smiles) if known else (None, 0)
    measure = next((key for key in AMOUNTS if key in keys), None)
    by_volume = measure in ("volume", "volume_percent")
    if any(step.add in kit.factors for kit in spec.plate.kit):
        dry = "stock" not in keys and not by_volume
        keys = {"by": "pre-dosed", **({"form": "solid"} if dry else {}), **keys}
        if measure is None:
            vials = (
                v for kit in spec.plate.kit for v in kit.vials if v.levels[str(step.add)] == name
            )
            held = {one.held(keys.get("mw", mw), keys.get("purity", 100) / 100) for one in vials}
            if not held:
                return None
            if len(held) == 1 and None not in held:
                measure, keys["micromoles"] = "micromoles", held.pop()
    if measure is None:
        raise ValueError(f"has no amount; give one of {', '.join(AMOUNTS)}")
    form = keys.get("form", "neat" if by_volume and "stock" not in keys else "solution")
    robot = spec.dosing.robot
    by = keys.get("by", "hand" if form == "solid" or robot == "none" else "robot")
    dissolved = form in ("solution", "slurry")
    reagent = DosedReagent(
        name=name,
        measure=measure,
        amount=keys[measure],
        form=form,
        by=by,
        stock=keys.get("stock") if dissolved else None,
        solvent=keys.get("solvent", spec.dosing.solvent) if dissolved else None,
        purity=keys.get("purity", 100) / 100,
        density=keys.get("density"),
        mw=keys.get("mw", mw),
        metals=metals,
        after=keys.get("after"),
    )
    for problem in _problems(reagent, step, spec, by_volume):
        raise ValueError(problem)
    return reagent


def _problems(reagent: DosedReagent, step: StepSpec, spec: Spec, by_volume: bool) -> Iterator[str]:
    assert spec.dosing is not None
    robot, dissolved = spec.dosing.robot, reagent.form in ("solution", "slurry")
    if dissolved and reagent.stock is None:
        yield f'is a {reagent.form}; give its stock in mol/L, or form = "neat" or "solid"'
    if dissolved and reagent.solvent is None:
        yield f"is a {reagent.form}; give its solvent, here or for the whole of [dosing]"
    if reagent.form == "solid" and by_volume:
        yield "is a solid, which has no volume; give equivalents or mol_percent"
    fixed = step.add not in spec.factors
    weighed = not dissolved and (reagent.by, reagent.form) != ("pre-dosed", "solid")
    if reagent.mw is None and not by_volume and (fixed or weighed):
        factor = f", or name a factor ({nearest(reagent.name, spec.factors)})" if fixed else ""
        yield f"has no known structure; give its {'smiles or ' * fixed}mw{factor}"
    if reagent.form == "neat" and not by_volume and reagent.density is None:
        yield "is neat; give its density in g/mL"
    if reagent.by == "robot" and robot == "none":
        yield "is dosed by robot, but [dosing] names none; set robot"
    if reagent.by == "robot" and reagent.form == "solid" and robot != "other":
        yield f'is a solid, which the {robot} robot cannot dose; use by = "hand", or a slurry'
    if step.premix and (reagent.by != "hand" or reagent.form == "solid") and not reagent.after:
        yield 'is in a premix, which is pipetted by hand; give it a stock, and by = "hand"'
    if reagent.measure == "ratio" and step.to is None:
        yield "is dosed as a ratio; name the metal's step with to"
    if step.as_metal and not reagent.metals:
        yield "has no known metal atom; give its structure, or remove as_metal"


def _cells(columns: Mapping[str, str]) -> Iterator[tuple[str, float | str]]:
    for heading, text in columns.items():
        bare, unit = split_unit(heading)
        for key, (names, units) in _COLUMNS.items():
            if heading_key(heading) in names:
                unit = ""
            elif heading_key(bare) not in names:
                continue
            if heading_key(unit) not in units:
                raise ValueError(
                    f"column {heading!r} is in another unit; use {units[-1] or 'none'}"
                )
            # Only a molecular weight reaches 1,000, so any other comma is a decimal one.
            mark = "." if "," not in text else "" if key == "mw" else ","
            try:
                number = text.lstrip(">≥ ") if key == "purity" else text
                words = {"form": text.casefold(), "after": text}
                yield key, words[key] if key in words else parse_number(number, mark)
            except ValueError as error:
                raise ValueError(f"column {heading!r}: {error}") from None


@cache
def _weigh(smiles: str) -> tuple[float, int]:
    """The molecular weight in g/mol, and the number of transition-metal atoms."""
    from platewise_agent.chemistry.structures import parse

    atoms = list(parse(smiles).GetAtoms())
    mass = sum(atom.GetMass() + 1.008 * atom.GetTotalNumHs() for atom in atoms)
    return round(mass, 2), sum(atom.GetAtomicNum() in _METALS for atom in atoms)
