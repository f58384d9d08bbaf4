"""What a condition uses for each gram of product, from the recipe and a true yield."""

from dataclasses import dataclass

from platewise_agent.chemistry.solvents import find_solvent
from platewise_agent.core.conditions import Condition
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.dosing.contents import Added, added_to
from platewise_agent.dosing.doses import Dose, Doser
from platewise_agent.dosing.procedure import Stage, procedure_of
from platewise_agent.spec import Spec

TRUE_YIELDS = ("assay yield", "isolated yield")


@dataclass(frozen=True)
class Economy:
    """`mass_intensity` is the grams that go into the reaction for each gram of product.

    It counts no work-up, and no solvent that is evaporated beforehand. `lacking` says why a
    figure is missing.
    """

    mass_intensity: float | None = None
    cost_per_gram: float | None = None
    lacking: str = ""


def economy(
    spec: Spec, condition: Condition, values: dict[str, float], cost: float | None
) -> Economy:
    """`values` are the targets', and `cost` is that of one well."""
    from rdkit.Chem.Descriptors import MolWt

    from platewise_agent.chemistry.structures import parse

    if spec.dosing is None:
        return Economy()
    # A by-product may be assayed too, and is then to be minimized.
    wanted = {name: one for name, one in spec.targets.items() if one.goal != "min"}
    yields = [x for n, x in values.items() if n in wanted and wanted[n].measure in TRUE_YIELDS]
    if not yields:
        return Economy(lacking='no target has the measure "assay yield" or "isolated yield"')
    if (product := spec.reaction_in(condition).product) is None:
        return Economy(lacking="[reaction] gives no product")
    if yields[0] < 1:
        return Economy(lacking="next to no product is expected")
    doser = Doser(procedure_of(spec))
    made = doser.scale(condition) * MolWt(parse(product)) * min(yields[0], 100) / 1e5  # mg
    per_gram = None if cost is None else 1000 * cost / made
    try:
        return Economy(_milligrams(spec, added_to(doser, condition)) / made, per_gram)
    except PlatewiseError as error:
        return Economy(None, per_gram, str(error).partition(";")[0])


def _milligrams(spec: Spec, added: list[Added]) -> float:
    reagents = (one for one in added if not one.late and one.dose.stock.form != "solvent")
    dissolved = sum(_substance(one.stage, one.dose) for one in reagents)
    return dissolved + sum(x.dose.volume * _density(spec, x.solvent) for x in added if x.solvent)


def _substance(stage: Stage, dose: Dose) -> float:
    if dose.micromoles is not None and (weight := dose.stock.weight(dose.micromoles)):
        return weight
    reagent, name = stage.reagents.get(dose.stock.substance), dose.stock.substance
    density = (reagent and reagent.density) or getattr(find_solvent(name), "density", None)
    if dose.stock.form == "neat" and density:
        return dose.volume * density
    raise PlatewiseError(f"the molecular weight of {name} is not known")


def _density(spec: Spec, name: str) -> float:
    """Of a solvent, or of a blend such as `THF/water 80:20`, in g/mL."""
    structures = {
        n: s.smiles for f in spec.factors.values() for n, s in (f.substances or {}).items()
    }
    names, _, ratio = name.rpartition(" ") if "/" in name and ":" in name else (name, "", "1")
    parts = list(zip(names.split("/"), map(float, ratio.split(":")), strict=False))
    total = 0.0
    for part, share in parts:
        if (solvent := find_solvent(part, structures.get(part))) is None:
            raise PlatewiseError(f"the density of {part} is not known")
        total += share * solvent.density
    return total / sum(share for _, share in parts)
